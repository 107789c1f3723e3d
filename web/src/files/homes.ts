/** The files that this tab has opened, and what it has yet to write to them. */

import { create } from "zustand";
import type { Problem } from "../api/invoke";
import { useDocument } from "../document/store";
import type { Experiment } from "../document/types";

/** A file, as this tab knows it. One that is read again after someone changed it is a new home. */
export interface Home<Content = Experiment> {
  /** In the served folder. The working experiment has none. */
  readonly path?: string;
  readonly keptAt: string;
  revision?: string;
  /** What the file holds at `revision`. */
  saved?: Content;
  /** What the file should hold. */
  wanted?: Content;
  /** Sent without an answer, so the file may hold it. */
  unconfirmed?: Content;
  /** Until the user allows that, it is not saved. */
  dropsComments?: boolean;
  trouble?: Trouble;
}

/** A scenario is kept as its text. */
export type AnyHome = Home<Experiment | string>;

export type Trouble =
  | { kind: "outage" | "conflict" | "refused"; problem: Problem }
  | { kind: "comments"; problem?: undefined };

export interface Opening {
  home: Home;
  /** What it pushed out of its home, which undoing it puts back. */
  displaced?: Experiment;
}

/** By a version's `opening`, so that each undo step is saved to the file that it came from. */
export const openings = new Map<number, Opening>();
/** In the order in which they were last read or written. */
export const homes = new Set<Home>();

/** By their paths. */
export const scenarioHomes = new Map<string, Home<string>>();
/** Copies of those, as they were last published. */
export const useScenarioHomes = create<ReadonlyMap<string, Home<string>>>(() => new Map());

export function allHomes(): AnyHome[] {
  return [...homes, ...scenarioHomes.values()];
}

export function currentHome(): Home | undefined {
  return openings.get(useDocument.getState().opening)?.home;
}

export function isUnsaved(home: AnyHome): boolean {
  return home.wanted !== home.saved || home.unconfirmed !== undefined;
}

export function latestHome(keptAt: string): Home | undefined {
  return [...homes].findLast((it) => it.keptAt === keptAt);
}

/** Also if undo has brought back a version that someone else has since replaced. */
export function needsSaving(home: AnyHome): boolean {
  return isUnsaved(home) || (home === currentHome() && home !== latestHome(home.keptAt));
}

export function isGone(home: AnyHome): boolean {
  return home.trouble?.problem?.params?.revision === "";
}

export function statusOf(home: AnyHome): Files["status"] {
  return home.trouble ? "failed" : needsSaving(home) ? "saving" : "saved";
}

interface Files {
  /** Of the experiment in the editor, like `keptAt` and `status`. */
  path?: string;
  keptAt?: string;
  status: "saved" | "saving" | "failed";
  /** The first file that cannot be saved, be it one that was open earlier. */
  troubled?: Home;
  trouble?: Trouble;
  /** Why nothing could be opened when the page loaded. */
  unreadable?: Problem;
  /** The path of the copy that settling a conflict left. */
  keptCopy?: string;
}

export const useFiles = create<Files>(() => ({ status: "saved" }));

/** Shows what has changed in the homes. */
export function publish(): void {
  useScenarioHomes.setState(new Map([...scenarioHomes].map(([at, it]) => [at, { ...it }])), true);
  const home = currentHome();
  if (!home) return;
  const troubled = [home, ...homes].find((it) => it.trouble);
  useFiles.setState({
    path: home.path,
    keptAt: home.keptAt,
    status: statusOf(home),
    troubled,
    trouble: troubled?.trouble,
  });
}
