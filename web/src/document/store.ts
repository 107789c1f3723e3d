/** The experiment that is being edited, its undo history, and what is selected in it. */

import { type Draft, produce } from "immer";
import { create } from "zustand";
import type { Experiment } from "./types";

const UNDO_STEPS = 100;

export interface Selection {
  nodes: ReadonlySet<string>;
  /** As `edgeId` gives it. */
  edge?: string;
}

interface DocumentState {
  /** An edit shares all that it does not change, so an untouched node keeps its identity. */
  experiment: Experiment;
  past: Experiment[];
  future: Experiment[];
  /** Of the last edit. */
  gesture?: string;
  selection: Selection;
  /** While its run goes. */
  isLocked: boolean;
}

export const useDocument = create<DocumentState>(() => ({
  experiment: { version: 9, name: "", nodes: [], edges: [] },
  past: [],
  future: [],
  selection: { nodes: new Set() },
  isLocked: false,
}));

/** Edits in a row that name the same `gesture`, such as typing in one field, are one undo step. */
export function edit(change: (draft: Draft<Experiment>) => void, gesture?: string): void {
  const state = useDocument.getState();
  if (state.isLocked) return;
  const experiment = produce(state.experiment, (draft) => void change(draft));
  if (experiment === state.experiment) return;
  const goesOn = gesture !== undefined && gesture === state.gesture;
  const past = goesOn ? state.past : [...state.past.slice(1 - UNDO_STEPS), state.experiment];
  useDocument.setState({ experiment, past, future: [], gesture });
}

export function undo(): void {
  const { experiment, past, future, isLocked } = useDocument.getState();
  const earlier = past.at(-1);
  if (isLocked || !earlier) return;
  travel(earlier, past.slice(0, -1), [...future, experiment]);
}

export function redo(): void {
  const { experiment, past, future, isLocked } = useDocument.getState();
  const later = future.at(-1);
  if (isLocked || !later) return;
  travel(later, [...past, experiment], future.slice(0, -1));
}

function travel(experiment: Experiment, past: Experiment[], future: Experiment[]): void {
  useDocument.setState({ experiment, past, future, gesture: undefined });
}

export function select(nodes: Iterable<string>, edge?: string): void {
  useDocument.setState({ selection: { nodes: new Set(nodes), edge }, gesture: undefined });
}
