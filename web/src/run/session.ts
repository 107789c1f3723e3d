/** Starts and stops the experiment's run, and finds it again after a reload. */

import type { Job } from "../api/generated";
import { type Args, invoke, type Problem, problemOf } from "../api/invoke";
import { revealNode } from "../document/operations";
import { useDocument } from "../document/store";
import { currentHome } from "../files/homes";
import { saveNow } from "../files/saving";
import { showPanel } from "../shell/layout";
import { follow } from "./follow";
import { EMPTY_LOG, appended, settled } from "./log";
import { useRun } from "./store";

const KEPT_AS = "wiretrial.run";
const LOST = "The server no longer knows this run, so its last steps may be missing.";

type Values = Pick<Args<"experiment_start">, "profile" | "overrides" | "seed" | "timeout">;

/** From the press of Run experiment until there is a job to stop. */
let starting: AbortController | undefined;
let giveUp: (() => void) | undefined;

export function watchRuns(): void {
  useRun.subscribe(({ isRunning }, before) => {
    if (isRunning !== before.isRunning) useDocument.setState({ isLocked: isRunning });
  });
  useDocument.subscribe((state, before) => {
    if (state.opening !== before.opening) queueMicrotask(before.opening === 0 ? resume : forget);
    else if (state.experiment !== before.experiment && useRun.getState().refusal) {
      useRun.setState({ refusal: undefined });
    }
  });
}

export async function startRun(values: Values = {}): Promise<void> {
  if (useRun.getState().isRunning) return;
  starting = new AbortController();
  const { signal } = starting;
  useRun.setState({ isRunning: true, refusal: undefined, warning: undefined });
  const started = await launch(values, signal).catch((error: unknown) => refuse(problemOf(error)));
  starting = undefined;
  if (!started) return useRun.setState({ isRunning: false });
  sessionStorage.setItem(KEPT_AS, JSON.stringify({ job: started, of: currentHome()?.keptAt }));
  show(started);
  showPanel("timeline");
  if (signal.aborted) await stopRun();
}

async function launch(values: Values, signal: AbortSignal): Promise<Job | undefined> {
  const document = { ...useDocument.getState().experiment };
  const path = currentHome()?.path;
  const { problems } = await invoke("experiment_check", {
    document: { ...document, profile: (values.profile ?? document.profile) || null },
    overrides: values.overrides,
    path,
  });
  if (problems[0]) return refuse(problems[0]);
  await saveNow();
  return signal.aborted ? undefined : invoke("experiment_start", { document, path, ...values });
}

function refuse(refusal: Problem): undefined {
  useRun.setState({ refusal });
  showPanel("timeline");
  if (refusal.node) revealNode(refusal.node);
}

export async function stopRun(): Promise<void> {
  const { job } = useRun.getState();
  if (starting || !job) return starting?.abort();
  await invoke("job_stop", { id: job.id }).catch((error: unknown) =>
    useRun.setState({ warning: `The run was not stopped. ${problemOf(error).message}` }),
  );
}

function show(job: Job, isResumed = false): void {
  giveUp?.();
  useRun.setState(({ vars }) => ({ ...EMPTY_LOG, vars, job, isRunning: true }), true);
  // The next run may be starting while the last steps of this one are fetched.
  const noteEnd = (): void => useRun.setState({ isRunning: starting !== undefined });
  giveUp = follow(job, {
    onSteps: (batch) => useRun.setState((run) => appended(run, batch)),
    onEnding: (ending) => {
      useRun.setState({ ending });
      noteEnd();
    },
    onDone: (isLost) => {
      noteEnd();
      const { steps, states, ending = { outcome: "stopped" } } = useRun.getState();
      // How it ended is not known, and there is nothing to show of it.
      if (isLost && isResumed && steps.length === 0) return forget();
      useRun.setState({ states: settled(states), ending, warning: isLost ? LOST : undefined });
    },
  });
}

function resume(): void {
  const kept = JSON.parse(sessionStorage.getItem(KEPT_AS) ?? "{}") as { job?: Job; of?: string };
  if (kept.job && kept.of === currentHome()?.keptAt) show(kept.job, true);
}

function forget(): void {
  // Its file may be read again while it runs, and Stop must stay within reach.
  if (useRun.getState().isRunning) return;
  giveUp?.();
  sessionStorage.removeItem(KEPT_AS);
  useRun.setState(useRun.getInitialState(), true);
}
