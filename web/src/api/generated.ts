/* eslint-disable */
export type Commands = Record<string, { args: any; result: any }>;
export type Events = Record<string, any>;
