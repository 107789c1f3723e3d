/** An experiment as the engine writes it. The catalogue describes the fields of each type of node. */

import type { ExperimentJson } from "../api/generated";

export interface Experiment extends ExperimentJson {
  version: number;
  name: string;
  params?: Param[];
  profiles?: Profile[];
  profile?: string | null;
  seed?: number | null;
  cookies?: boolean;
  timeout_ms?: number;
  nodes: Node[];
  edges: Edge[];
}

export interface Param {
  name: string;
  value: string;
}

export interface Profile {
  name: string;
  values: Record<string, string>;
}

export interface Node {
  id: string;
  type: string;
  x?: number;
  y?: number;
  [field: string]: unknown;
}

/** Where an edge begins. */
export interface Output {
  from: string;
  port: string;
}

export interface Edge extends Output {
  to: string;
}

export interface Point {
  x: number;
  y: number;
}
