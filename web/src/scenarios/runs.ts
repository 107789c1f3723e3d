/** Each scenario's last run in this session. It goes on while other pages are shown. */

import { create } from "zustand";
import { onEvent } from "../api/events";
import type { Job, ScenarioProgress } from "../api/generated";
import { invoke } from "../api/invoke";
import { scenarioHomes } from "../files/homes";
import { saveAll } from "../files/saving";
import { follow } from "../run/follow";
import type { Ending } from "../run/store";

export interface ScenarioRun {
  job: Job;
  progress?: ScenarioProgress;
  ending?: Ending;
}

/** By the scenario's path. */
export const useScenarioRuns = create<ReadonlyMap<string, ScenarioRun>>(() => new Map());

export async function startScenario(path: string): Promise<void> {
  await saveAll();
  watch(path, await invoke("scenario_start", { path, text: scenarioHomes.get(path)?.wanted }));
}

/** Takes up a run that began before this page was loaded, or in another tab. */
export async function findRun(path: string): Promise<void> {
  const jobs = await invoke("jobs_list");
  const job = jobs.findLast(({ kind, params }) => kind === "scenario" && params.path === path);
  const known = useScenarioRuns.getState().get(path);
  if (job && (!known || known.ending)) watch(path, job);
}

function watch(path: string, job: Job): void {
  let run: ScenarioRun = { job };
  function update(change: Partial<ScenarioRun>): void {
    run = { ...run, ...change };
    useScenarioRuns.setState((runs) => new Map(runs).set(path, run), true);
  }
  update({});
  const stopListening = onEvent("scenario://progress", (progress) => {
    if (progress.job_id === job.id) update({ progress });
  });
  follow(job, {
    onSteps: () => undefined,
    onEnding: (ending) => update({ ending }),
    onDone: () => {
      stopListening();
      update({ ending: run.ending ?? { outcome: "stopped" } });
    },
  });
}
