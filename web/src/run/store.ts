/** The last run of the experiment in this session. */

import { create } from "zustand";
import type { Job, JobEnded } from "../api/generated";
import type { Problem } from "../api/invoke";
import { EMPTY_LOG, type Log, type NodeState } from "./log";

export type Ending = Pick<JobEnded, "outcome"> & Partial<JobEnded>;

interface RunState extends Log {
  /** From the press of Run experiment to the end of the run. */
  isRunning: boolean;
  job?: Job;
  ending?: Ending;
  /** Why the last press of Run experiment ran nothing. */
  refusal?: Problem;
  /** What is amiss between this page and the run. */
  warning?: string;
}

export const useRun = create<RunState>(() => ({ ...EMPTY_LOG, isRunning: false }));

export function useNodeState(nodeId: string): NodeState | undefined {
  return useRun((run) => run.states.get(nodeId));
}

export function learnVars(vars: Record<string, unknown>): void {
  useRun.setState((run) => ({ vars: { ...run.vars, ...vars } }));
}
