/** Follows one job's steps by their numbers, and fetches those that its events did not bring. */

import { onConnected } from "../api/connection";
import { onEvent } from "../api/events";
import type { Job, StepEvent } from "../api/generated";
import { ApiError, invoke } from "../api/invoke";
import type { Ending } from "./store";

const BATCH_MS = 60;
const RETRY_MS = 1000;

export interface Follower {
  /** Each step comes once, in order. */
  onSteps: (batch: StepEvent[]) => void;
  /** As soon as it is known, which may be before the last steps have been fetched. */
  onEnding: (ending: Ending) => void;
  /** Nothing more will come. `isLost` if the server no longer knows the job. */
  onDone: (isLost: boolean) => void;
}

/** Returns what gives it up. */
export function follow(job: Job, follower: Follower): () => void {
  let next = 0;
  let batch: StepEvent[] = [];
  let batchTimer: ReturnType<typeof setTimeout> | undefined;
  let isOver = false;
  let isFetching = false;
  let isBehind = false;

  function take(step: StepEvent, seq: number): void {
    if (seq !== next) return;
    next += 1;
    batch.push(step);
    batchTimer ??= setTimeout(flush, BATCH_MS);
  }

  function flush(): void {
    clearTimeout(batchTimer);
    if (batch.length > 0) follower.onSteps(batch);
    [batch, batchTimer] = [[], undefined];
  }

  function finish(isLost: boolean): void {
    flush();
    giveUp();
    follower.onDone(isLost);
  }

  async function fetchPage(): Promise<void> {
    const from = next;
    const state = await invoke("job_state", { jobId: job.id, from });
    if (isOver) return;
    // A server that was restarted gives the same id to another job.
    if (state.job.started_ms !== job.started_ms) return finish(true);
    state.steps.forEach((step, index) => take(step, from + index));
    const hasMore = next < state.step_count;
    isBehind ||= hasMore;
    if (!state.ended) return;
    follower.onEnding(state.ended);
    if (!hasMore) finish(false);
  }

  async function catchUp(): Promise<void> {
    isBehind = true;
    if (isFetching) return;
    isFetching = true;
    try {
      while (isBehind && !isOver) {
        isBehind = false;
        await fetchPage();
      }
    } catch (error) {
      if (error instanceof ApiError && error.isOutage) setTimeout(catchUp, RETRY_MS);
      else if (!isOver) finish(true);
    } finally {
      isFetching = false;
    }
  }

  const onEnd = ({ job_id }: { job_id: number }): void => void (job_id === job.id && catchUp());
  const subscriptions = [
    onEvent("experiment://step", (step) => {
      if (step.job_id !== job.id) return;
      if (step.seq > next) void catchUp();
      else take(step, step.seq);
    }),
    onEvent("job://ended", onEnd),
    onEvent("job://stopped", onEnd),
    onEvent("server://lagged", catchUp),
    onConnected(catchUp),
  ];

  function giveUp(): void {
    isOver = true;
    clearTimeout(batchTimer);
    subscriptions.forEach((end) => end());
  }

  // Its first events came before its id was known.
  void catchUp();
  return giveUp;
}
