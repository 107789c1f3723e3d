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

interface Version {
  /** An edit shares all that it does not change, so an untouched node keeps its identity. */
  experiment: Experiment;
  /** Which of the session's opened experiments it comes from, counted from 1. */
  opening: number;
}

interface DocumentState extends Version {
  past: Version[];
  future: Version[];
  /** Of the last edit. */
  gesture?: string;
  selection: Selection;
  /** While its run goes. */
  isLocked: boolean;
}

export const useDocument = create<DocumentState>(() => ({
  experiment: { version: 9, name: "", nodes: [], edges: [] },
  opening: 0,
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
  const past = goesOn ? state.past : pastWith(state);
  useDocument.setState({ experiment, past, future: [], gesture });
}

/** Puts another experiment in the editor, which is one undo step. */
export function replace(version: Version): void {
  const state = useDocument.getState();
  travel(version, state.opening === 0 ? [] : pastWith(state), []);
}

export function undo(): void {
  const { experiment, opening, past, future, isLocked } = useDocument.getState();
  const earlier = past.at(-1);
  if (isLocked || !earlier) return;
  travel(earlier, past.slice(0, -1), [...future, { experiment, opening }]);
}

export function redo(): void {
  const state = useDocument.getState();
  const later = state.future.at(-1);
  if (state.isLocked || !later) return;
  travel(later, pastWith(state), state.future.slice(0, -1));
}

function pastWith({ experiment, opening, past }: DocumentState): Version[] {
  return [...past.slice(1 - UNDO_STEPS), { experiment, opening }];
}

function travel(version: Version, past: Version[], future: Version[]): void {
  useDocument.setState((state) => ({
    ...version,
    past,
    future,
    gesture: undefined,
    selection: version.opening === state.opening ? state.selection : { nodes: new Set() },
  }));
}

export function select(nodes: Iterable<string>, edge?: string): void {
  useDocument.setState({ selection: { nodes: new Set(nodes), edge }, gesture: undefined });
}
