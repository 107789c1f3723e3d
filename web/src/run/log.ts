/** What is kept of a run's step events. */

import type { LoadRecord, StepEvent } from "../api/generated";

/** A browser cannot scroll through many more. The report has them all. */
export const MOST_STEPS = 200_000;

export type NodeState = StepEvent["state"] | "stopped";

/** What a load says of itself each second. */
export interface LoadTick {
  s: number;
  sent: number;
  rps: number;
  p95: number | null;
  failed: number;
}

export interface Log {
  /** Oldest first. */
  steps: readonly StepEvent[];
  /** How many came before those. */
  omitted: number;
  /** By node id, as are `loads` and `frames`: its latest state. */
  states: ReadonlyMap<string, NodeState>;
  /** Its latest load: the seconds so far, or what it measured. */
  loads: ReadonlyMap<string, LoadTick[] | LoadRecord>;
  /** The captured frame that it last matched. */
  frames: ReadonlyMap<string, number>;
  /** The values known in this session: the last run's, and those of tries since. */
  vars: Readonly<Record<string, unknown>>;
}

export const EMPTY_LOG: Log = {
  steps: [],
  omitted: 0,
  states: new Map(),
  loads: new Map(),
  frames: new Map(),
  vars: {},
};

/** A part that the batch does not touch keeps its identity. */
export function appended(log: Log, batch: StepEvent[]): Log {
  let { vars } = log;
  const states = new Map(log.states);
  const loads = new Map<string, LoadTick[] | LoadRecord>();
  const frames = new Map<string, number>();
  for (const step of batch) {
    const id = step.node_id;
    states.set(id, step.state);
    if (step.vars) vars = { ...vars, ...step.vars };
    if (typeof step.frame === "number") frames.set(id, step.frame);
    if (step.load) loads.set(id, step.load);
    else if (step.message_key === "exp.step.loading") {
      const before = loads.get(id) ?? log.loads.get(id);
      // Copied once a batch, however many of its seconds that holds.
      const ticks = !Array.isArray(before) ? [] : loads.has(id) ? before : [...before];
      ticks.push(step.message_params as unknown as LoadTick);
      loads.set(id, ticks);
    }
  }
  const steps = log.steps.concat(batch);
  const excess = Math.max(0, steps.length - MOST_STEPS);
  return {
    steps: excess ? steps.slice(excess) : steps,
    omitted: log.omitted + excess,
    states,
    loads: loads.size ? new Map([...log.loads, ...loads]) : log.loads,
    frames: frames.size ? new Map([...log.frames, ...frames]) : log.frames,
    vars,
  };
}

/** Once a run is over, a node that was still at work has been stopped. */
export function settled(states: Log["states"]): Log["states"] {
  const isFinal = (state: NodeState): boolean => state === "passed" || state === "failed";
  return new Map([...states].map(([id, state]) => [id, isFinal(state) ? state : "stopped"]));
}
