//! Experiments on this machine's own sockets, or behind a link: one run, or a set.

mod addresses;
mod ended;
mod frames;
mod link;
mod remote;
mod run;
mod set;
mod steps;

use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wiretrial_base::{Seed, Time};
use wiretrial_expr::{Params, Secrets};
use wiretrial_format::experiment::codes::seed_range;
use wiretrial_format::experiment::plan::{ExperimentPlan, LONGEST_RUN};
use wiretrial_protocol::Inspector;
use wiretrial_record::Backend;
use wiretrial_record::experiment::{RunOutcome, StepEvent};

pub use self::ended::Ended;
pub(crate) use self::ended::{record_of, write_report};
pub use self::frames::FrameLog;
use self::link::Link;
pub use self::link::LinkChoice;
pub use self::remote::Remote;
pub(crate) use self::remote::Submission;
pub use self::set::ExperimentSet;
pub(crate) use self::steps::Steps;
use crate::metrics::values_of;
use crate::staging::StagedFile;
use crate::trial::ChosenSeed;
use crate::{Control, Destination, Error, Options, codes};

/// A plan with the caller's options, checked against each other and ready to run.
pub struct ExperimentJob {
    plan: Arc<ExperimentPlan>,
    /// The file or bundled template, as the caller named it.
    file: Option<String>,
    seed: ChosenSeed,
    time_limit: Time,
    link: Option<Link>,
    submission: Option<Submission>,
}

/// What a run is given from outside its plan.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// Its `{{run.id}}`. The runs of a set count on from it.
    pub job_id: u64,
    /// With all that the plan uses.
    pub secrets: &'a Arc<Secrets>,
    pub inspector: Option<&'a Inspector>,
    pub destination: &'a Destination,
    pub control: &'a Control,
}

/// Follows a run, on the run's own thread: the run stands still during each call.
pub trait Watcher {
    /// Its ports are open, and the first step is next.
    fn started(&self, started: &Started);
    fn step(&self, event: &StepEvent);
    /// Comes a hundred times a second while the run waits, so that output may be buffered and
    /// still be live.
    fn idle(&self);
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Started {
    pub job_id: u64,
    pub experiment: String,
    pub seed: Seed,
    pub profile: Option<String>,
    pub overridden: bool,
    /// Masked.
    pub overrides: Params,
    pub started_ms: u64,
}

impl ExperimentJob {
    pub fn new(
        plan: Arc<ExperimentPlan>,
        file: Option<String>,
        options: &Options,
    ) -> Result<Self, Error> {
        let time_limit = options.time_limit.unwrap_or(plan.timeout);
        if time_limit == Time::ZERO || time_limit > LONGEST_RUN {
            return Err(codes::run_limit_range(time_limit, LONGEST_RUN).into());
        }
        let largest_seed = Seed::from_bits(u64::MAX);
        if options.seed > Some(largest_seed) {
            return Err(seed_range(largest_seed).into());
        }
        let seed = options.chosen_seed(plan.seed)?;
        Ok(Self { plan, file, seed, time_limit, link: None, submission: None })
    }

    /// Puts it on the first node of `link`, and all that it talks to behind the second.
    pub(crate) fn behind(self, link: Arc<LinkChoice>, options: &Options) -> Result<Self, Error> {
        let link = Link::new(link, options.backend.flatten(), &self.plan)?;
        Ok(Self { link: Some(link), ..self })
    }

    /// Has a server run it, with the server's secrets and files.
    pub(crate) fn submitted(self, submission: Submission) -> Self {
        Self { submission: Some(submission), ..self }
    }

    pub(crate) fn seed(&self) -> Seed {
        self.seed.value
    }

    pub(crate) fn backend(&self) -> Backend {
        self.link.as_ref().map_or(Backend::Host, |link| link.backend)
    }

    pub fn plan(&self) -> &ExperimentPlan {
        &self.plan
    }

    /// Runs it once and keeps its report, unless it is stopped. `None` if it was stopped before
    /// its first step. When this returns, its ports are free.
    pub fn run(
        &self,
        around: Surroundings,
        watcher: Rc<dyn Watcher>,
    ) -> Result<Option<Ended>, Error> {
        let file = StagedFile::begin(around.destination)?;
        let mut ended = if let Some(submission) = &self.submission {
            self.run_remotely(submission, around.control, file.folder(), watcher)?
        } else {
            let ran = self.run_once(self.seed.value, around, file.folder(), Some(watcher))?;
            let Some((mut ended, finished)) = ran else { return Ok(None) };
            ended.record.metrics = values_of(&finished.metrics("")).collect();
            ended
        };
        if ended.record.outcome != RunOutcome::Stopped {
            let stem = format!("run-{}-{}", ended.record.started_ms, ended.job_id);
            // A server may share this history, and have put it there already.
            let shared = self.submission.as_ref().and_then(|_| file.rival(&stem, ".json"));
            ended.report = Some(
                shared
                    .map(Ok)
                    .unwrap_or_else(|| file.commit(&stem, ".json", |out| ended.write_report(out))),
            );
        }
        Ok(Some(ended))
    }
}
