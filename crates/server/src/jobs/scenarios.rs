//! Runs of the served folder's scenarios.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use wiretrial_expr::Params;
use wiretrial_record::Event;
use wiretrial_record::experiment::RunOutcome;
use wiretrial_runner::{Destination, Error, Options};

use super::handle::{Ending, Handle, first_of};
use super::wire::{Job, JobKind, JobParams, ScenarioProgress, StartScenario};
use crate::Workbench;
use crate::workbench::locked;

/// Between two events of the kinds that come in floods.
const PAUSE: Duration = Duration::from_millis(50);

pub(crate) fn start(bench: &Workbench, asked: StartScenario) -> Result<Job, Error> {
    let StartScenario { path, text, params, seed } = asked;
    let values = Params::from(params.unwrap_or_default());
    let overridden = !values.is_empty();
    let scenario = bench.scenario_of(&path, text.as_deref(), values.into_iter().collect())?;
    let options = Options { seed, ..Options::default() };
    let job = wiretrial_runner::Job::with_keyring(scenario, &options, &mut bench.keyring())?;

    let params =
        JobParams { seed: Some(job.seed()), overridden, path: Some(path), ..JobParams::default() };
    let (name, destination) = (job.name().to_owned(), Destination::History(bench.store.clone()));
    let work = move |handle: &Arc<Handle>| {
        handle.begin(|_| {});
        let told = Mutex::new(Told::default());
        let kept = job.run(&destination, &handle.control, &|it| locked(&told).take(it, handle))?;
        let outcome = match kept.record.passed() && kept.trouble.is_none() {
            true => RunOutcome::Passed,
            false if handle.control.is_stopped() => RunOutcome::Stopped,
            false => RunOutcome::Failed,
        };
        let error = kept.trouble.as_ref().and_then(first_of);
        Ok(Ending { outcome, error, report: Some(Ok(kept.folder)), ..Ending::STOPPED })
    };
    Ok(bench.jobs.launch(JobKind::Scenario, &name, params, work)?.job())
}

#[derive(Default)]
struct Told {
    runs_finished: u64,
    last_of_flood: Option<Instant>,
}

impl Told {
    fn take(&mut self, stage: Event, handle: &Handle) {
        use Event::{Progress, RepetitionFinished, RepetitionStarted, StepDone};
        self.runs_finished += u64::from(matches!(stage, RepetitionFinished { .. }));
        if let Progress { .. }
        | RepetitionStarted { .. }
        | RepetitionFinished { .. }
        | StepDone { .. } = stage
        {
            if self.last_of_flood.is_some_and(|last| last.elapsed() < PAUSE) {
                return;
            }
            self.last_of_flood = Some(Instant::now());
        }
        let runs_finished = self.runs_finished;
        handle.tell_progress(ScenarioProgress { job_id: handle.id, runs_finished, stage });
    }
}
