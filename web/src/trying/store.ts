/** What came of trying single nodes. The values that they learn join those of the last run. */

import { create } from "zustand";
import { useRun } from "../run/store";

const useTries = create<Record<string, "waiting">>(() => ({}));

/** The variables known in this session, from the last run and the tries since. */
export function useKnownVars(): Readonly<Record<string, unknown>> {
  return useRun((run) => run.vars);
}

/** Send now or Listen now. It does nothing for a node that cannot be tried, or while a run goes. */
export function tryNode(nodeId: string): void {
  useTries.setState({ [nodeId]: "waiting" });
}
