/** Where the engine's problems are in the text. */

import type { Diagnostic } from "../api/generated";

export interface Place {
  /** From 1. */
  line: number;
  /** From 1, in characters, of which JavaScript counts some twice. */
  column: number;
  marked: string;
}

/** A problem of an included file is shown where `path` includes it. */
export function placeIn(path: string, problem: Diagnostic): Place | undefined {
  const found = [problem, ...(problem.chain ?? [])].find((it) => it.file === path);
  const { line, column, excerpt, mark } = found ?? {};
  if (!line || !column || !mark) return undefined;
  const bytes = new TextEncoder().encode(excerpt ?? "").subarray(mark.start, mark.end);
  return { line, column, marked: new TextDecoder().decode(bytes) };
}
