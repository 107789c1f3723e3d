/** The server's captured frames, and which of them the Inspector shows. */

import { create } from "zustand";
import { onConnected } from "../api/connection";
import { onEvent } from "../api/events";
import type { Frame } from "../api/generated";
import { type Result, invoke, problemOf } from "../api/invoke";
import { showPanel } from "../shell/layout";
import { type Filter, NO_FILTER, merged } from "./frames";

type Stats = Result<"inspect_stats">;

/** As many as the server holds. */
const CAPACITY = 8192;
const CALM_MS = 1000;

interface InspectorState {
  stats?: Stats;
  /** Newest first. */
  frames: Frame[];
  /** What is listed instead, while the list is paused. */
  paused?: Frame[];
  filter: Filter;
  /** The `seq` of the frame whose detail is shown. */
  selected?: number;
  isFetching: boolean;
  problem?: string;
}

export const useInspector = create<InspectorState>(() => ({
  frames: [],
  filter: NO_FILTER,
  isFetching: true,
}));

/** Keeps the frames up to date, until what it returns is called. */
export function watchFrames(): () => void {
  let refetch: number | undefined;
  const ends = [
    onConnected(fetchFrames),
    onEvent("server://lagged", fetchFrames),
    onEvent("inspect://batch", ({ frames: batch, stats, skipped_now }) => {
      const { frames } = useInspector.getState();
      useInspector.setState({ stats, frames: merged(frames, batch, stats.buffered) });
      // A batch leaves frames out when they come too fast. They are fetched once that is over.
      if (skipped_now === 0) return;
      clearTimeout(refetch);
      refetch = window.setTimeout(fetchFrames, CALM_MS);
    }),
    () => clearTimeout(refetch),
  ];
  fetchFrames();
  return () => ends.forEach((end) => end());
}

function fetchFrames(): void {
  useInspector.setState({ isFetching: true });
  const known = new Set(useInspector.getState().frames);
  void attempt(async () => {
    const snapshot = await invoke("inspect_snapshot", { limit: CAPACITY });
    const stats = await invoke("inspect_stats");
    // A server that was restarted numbers its frames anew, so only those that came meanwhile stay.
    const since = useInspector.getState().frames.filter((it) => !known.has(it));
    useInspector.setState({ stats, frames: merged(since, snapshot, CAPACITY) });
  }).then(() => useInspector.setState({ isFetching: false }));
}

export function setCapturing(enabled: boolean): void {
  void attempt(async () => {
    useInspector.setState({ stats: await invoke("inspect_set_enabled", { enabled }) });
  });
}

export function clearFrames(): void {
  void attempt(async () => {
    const stats = await invoke("inspect_clear");
    useInspector.setState(({ paused }) => ({
      stats,
      frames: [],
      paused: paused && [],
      selected: undefined,
    }));
  });
}

export function togglePause(): void {
  useInspector.setState(({ paused, frames }) => ({ paused: paused ? undefined : frames }));
}

/** Opens the Inspector at a frame, whatever would hide it. */
export function showFrame(seq: number): void {
  useInspector.setState({ selected: seq, filter: NO_FILTER, paused: undefined });
  showPanel("inspector");
}

/** The panel shows what goes wrong. */
export async function attempt(action: () => Promise<void>): Promise<void> {
  try {
    await action();
    useInspector.setState({ problem: undefined });
  } catch (error) {
    useInspector.setState({ problem: problemOf(error).message });
  }
}
