//! One job, as its own thread and the commands about it both see it.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::value::RawValue;
use tokio::sync::mpsc::UnboundedSender;
use wiretrial_base::Diagnostic;
use wiretrial_host::Signal;
use wiretrial_record::experiment::{EmulatorRecord, ImpairmentRecord, NodeRecord, RunOutcome};
use wiretrial_runner::{Control, Error};

use super::codes;
use super::service::Order;
use super::steps::StepLog;
use super::wire::{Event, Job, JobEnded, JobKind, JobState, ScenarioProgress};
use crate::hub::Hub;
use crate::workbench::locked;

pub(super) struct Handle {
    pub id: u64,
    pub kind: JobKind,
    pub hub: Arc<Hub>,
    /// A Stop sets both. The runner takes the one, and a task can await the other.
    pub control: Control,
    pub stop: Signal,
    pub steps: StepLog,
    /// Of an emulator or a relay.
    pub orders: OnceLock<UnboundedSender<Order>>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    job: Job,
    has_begun: bool,
    progress: Option<ScenarioProgress>,
    /// An error if it never began.
    ended: Option<Result<JobEnded, Error>>,
}

pub(super) struct Ending {
    pub outcome: RunOutcome,
    pub error: Option<Diagnostic>,
    /// Where its result is kept, or why it could not be.
    pub report: Option<Result<PathBuf, Error>>,
    pub emulators: Vec<EmulatorRecord>,
    pub impairments: Vec<ImpairmentRecord>,
    pub timed_nodes: Vec<NodeRecord>,
}

impl Ending {
    pub(super) const STOPPED: Self = Self {
        outcome: RunOutcome::Stopped,
        error: None,
        report: None,
        emulators: Vec::new(),
        impairments: Vec::new(),
        timed_nodes: Vec::new(),
    };

    pub(super) fn judged_by(error: Option<Diagnostic>) -> Self {
        let outcome = if error.is_some() { RunOutcome::Failed } else { RunOutcome::Passed };
        Self { outcome, error, ..Self::STOPPED }
    }
}

impl Handle {
    pub(super) fn new(job: Job, hub: Arc<Hub>, folder: &Path) -> Self {
        Self {
            id: job.id,
            kind: job.kind,
            hub,
            control: Control::default(),
            stop: Signal::default(),
            steps: StepLog::new(folder),
            orders: OnceLock::new(),
            state: Mutex::new(State { job, has_begun: false, progress: None, ended: None }),
            changed: Condvar::new(),
        }
    }

    pub(super) fn job(&self) -> Job {
        locked(&self.state).job.clone()
    }

    pub(super) fn has_begun(&self) -> bool {
        locked(&self.state).has_begun
    }

    /// Makes it known, with what `amend` has learnt while it opened.
    pub(super) fn begin(&self, amend: impl FnOnce(&mut Job)) {
        let mut state = locked(&self.state);
        amend(&mut state.job);
        state.has_begun = true;
        self.hub.tell(Event::JobStarted(state.job.clone()));
        self.changed.notify_all();
    }

    pub(super) fn tell_progress(&self, progress: ScenarioProgress) {
        locked(&self.state).progress = Some(progress.clone());
        self.hub.tell(Event::ScenarioProgress(progress));
    }

    pub(super) fn end(&self, ending: Result<Ending, Error>) {
        let mut state = locked(&self.state);
        state.ended = Some(match ending {
            _ if !state.has_begun => Err(ending.err().unwrap_or(codes::job_stopped().into())),
            Ok(ending) => Ok(self.tell_end(&state.job, ending)),
            Err(error) => Ok(self.tell_end(&state.job, Ending::judged_by(first_of(&error)))),
        });
        self.steps.close();
        self.changed.notify_all();
    }

    fn tell_end(&self, job: &Job, ending: Ending) -> JobEnded {
        let Ending { outcome, error, report, emulators, impairments, timed_nodes } = ending;
        let path = report.as_ref().and_then(|report| report.as_deref().ok());
        let ended = JobEnded {
            job_id: job.id,
            kind: job.kind,
            outcome,
            error,
            seed: job.params.seed,
            profile: job.params.profile.clone(),
            overridden: job.params.overridden,
            report_path: path.map(|path| path.display().to_string()),
            report_name: path.and_then(Path::file_name).map(|name| name.display().to_string()),
            report_error: report.and_then(|report| first_of(&report.err()?)),
            emulators,
            impairments,
            timed_nodes,
        };
        let events: &[fn(JobEnded) -> Event] = match (outcome, job.kind) {
            (RunOutcome::Stopped, _) => &[Event::JobStopped],
            (_, JobKind::Experiment) => &[Event::JobEnded, Event::ExperimentEnded],
            _ => &[Event::JobEnded],
        };
        self.hub.tell_all(events.iter().map(|event| event(ended.clone())));
        ended
    }

    pub(super) fn ask_to_stop(&self) {
        self.control.stop_flag().store(true, Ordering::Relaxed);
        self.stop.raise();
    }

    pub(super) fn wait_until_begun(&self) -> Result<(), Error> {
        match &self.wait_until(|state| state.has_begun || state.ended.is_some()).ended {
            Some(Err(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub(super) fn wait_until_ended(&self) {
        drop(self.wait_until(|state| state.ended.is_some()));
    }

    fn wait_until(&self, is_reached: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_while(locked(&self.state), |state| !is_reached(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// The steps are read last, so with an outcome their count is the final one.
    pub(super) fn state(&self, from: u64) -> Result<JobState, Error> {
        let (job, progress, ended) = {
            let State { job, progress, ended, .. } = &*locked(&self.state);
            (job.clone(), progress.clone(), ended.clone().and_then(Result::ok))
        };
        let page = self.steps.read(from)?;
        let steps = page.lines().map(|line| RawValue::from_string(line.to_owned()));
        let steps = steps.map_while(Result::ok).collect();
        Ok(JobState { job, steps, step_count: self.steps.count(), progress, ended })
    }
}

pub(super) fn first_of(error: &Error) -> Option<Diagnostic> {
    error.diagnostics().first().cloned()
}
