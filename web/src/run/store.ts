/** What the canvas and the forms show of the last run. */

import { create } from "zustand";

export type NodeState =
  "running" | "passed" | "failed" | "retry" | "repeating" | "load" | "stopped";

interface RunState {
  /** From the press of Run experiment to the end of the run. */
  isRunning: boolean;
  /** Each node's latest, by its id. */
  states: ReadonlyMap<string, NodeState>;
  /** The values known in this session: the last run's, and those of tries since. */
  vars: Readonly<Record<string, unknown>>;
}

export const useRun = create<RunState>(() => ({ isRunning: false, states: new Map(), vars: {} }));

export function useNodeState(nodeId: string): NodeState | undefined {
  return useRun((run) => run.states.get(nodeId));
}

export function learnVars(vars: Record<string, unknown>): void {
  useRun.setState((run) => ({ vars: { ...run.vars, ...vars } }));
}

/** To be called when another experiment is opened. */
export function forgetRun(): void {
  useRun.setState(useRun.getInitialState());
}
