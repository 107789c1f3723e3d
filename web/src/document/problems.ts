/** What the engine last found wrong with the experiment that is being edited. */

import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { ProfileProblem } from "../api/generated";
import type { Problem } from "../api/invoke";

interface Problems {
  /** Those that keep it from running. One that is found again keeps its identity. */
  problems: Problem[];
  /** Those that would keep another profile from running. */
  profileIssues: ProfileProblem[];
  /** The nodes to which no edges lead from Start. */
  unreachable: ReadonlySet<string>;
  /** By node, the outputs that need an edge and have none. */
  unwired: ReadonlyMap<string, string[]>;
}

export const useProblems = create<Problems>(() => ({
  problems: [],
  profileIssues: [],
  unreachable: new Set(),
  unwired: new Map(),
}));

export function useNodeProblems(id: string): Problem[] {
  return useProblems(useShallow(({ problems }) => problems.filter((it) => it.node === id)));
}
