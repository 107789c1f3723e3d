//! `--retry` on scenarios and experiments, each of which counts as a Testcase.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use wiretrial_base::Time;
use wiretrial_format::retry::{RetrySettings, SectionName};
use wiretrial_record::Backend;
use wiretrial_record::experiment::RunOutcome;
use wiretrial_record::tree::{Kind, Node, Status};

use super::{Audience, Entry, Turn, Work};
use crate::{Control, Destination, Record, Surroundings};

/// What follows an attempt whose result the settings would retry.
#[derive(Clone, Copy, Debug)]
pub enum Sequel {
    /// Retry `number` of at most `retries`, after the `wait`.
    Again { number: usize, retries: u32, wait: Time },
    /// Why another attempt would show nothing new.
    Futile(&'static str),
}

impl Sequel {
    pub(crate) const OF_A_SET: &str =
        "a set's verdict rests on many runs, and is not tried for again";
    pub(crate) const STOPPED: &str = "stopped while it waited for a retry";
}

impl Work {
    /// What `testcases` may call it.
    pub(super) fn names(&self, file: &Path) -> [String; 3] {
        let stem = file.file_stem().unwrap_or_default();
        [self.name().to_owned(), file.display().to_string(), stem.display().to_string()]
    }

    /// Gives the last attempt. All have the seed that the work was prepared with, and each has
    /// its own `job_id` and its own place for evidence.
    pub(super) fn run_with_retries(
        &self,
        entry: &Entry,
        settings: Option<&RetrySettings>,
        around: Surroundings,
        next_job_id: &mut u64,
        audience: &mut impl Audience,
    ) -> Turn {
        let retry = settings.and_then(|settings| {
            let names = self.names(&entry.file);
            let container = &names.each_ref().map(String::as_str);
            settings.policy_for(&Kind::Testcase, SectionName { container, method: None })
        });
        let mut number = 0;
        loop {
            let destination = &match around.destination {
                Destination::Folder(folder) if number > 0 => {
                    Destination::Folder(folder.join(format!("retry-{number}")))
                }
                destination => destination.clone(),
            };
            let attempt = Surroundings { job_id: *next_job_id, destination, ..around };
            *next_job_id += match self {
                Self::ExperimentSet(set) => set.runs(),
                Self::Sweep(sweep) => sweep.runs(),
                _ => 1,
            };
            let turn = match self.run(entry, attempt, audience).unwrap_or_else(Turn::Refused) {
                Turn::NotStarted(why) if number > 0 => Turn::CalledOff(why),
                turn => turn,
            };

            let Some(retry) = retry.as_ref().filter(|_| !around.control.is_stopped()) else {
                return turn;
            };
            let Some(wait) = retry.wait_before(number + 1, turn.result()) else { return turn };
            if let Some(why) = turn.futility() {
                audience.attempted(entry, &turn, Sequel::Futile(why));
                return turn;
            }
            number += 1;
            let sequel = Sequel::Again { number, retries: retry.retries, wait };
            audience.attempted(entry, &turn, sequel);
            if !around.control.wait(wait) {
                return Turn::CalledOff(Sequel::STOPPED);
            }
        }
    }
}

impl Turn {
    fn result(&self) -> Status {
        match self {
            Self::Refused(_) => Status::Errored,
            Self::NotStarted(_) => Status::Skipped,
            Self::CalledOff(_) => Status::Aborted,
            Self::Scripted(ran) => ran.record.tree.result,
            Self::Kept(kept) => match &kept.record {
                Record::Run(run) => Node::from(run.as_ref()).result,
                Record::Set(set) => Node::from(set.as_ref()).result,
                Record::Sweep(sweep) => Node::from(sweep.as_ref()).result,
            },
            Self::Ended(ended) => match ended.record.outcome {
                RunOutcome::Passed => Status::Passed,
                RunOutcome::Failed => Status::Failed,
                RunOutcome::Stopped => Status::Aborted,
            },
        }
    }

    fn futility(&self) -> Option<&'static str> {
        let backend = match self {
            Self::Kept(kept) => match &kept.record {
                Record::Set(set)
                    if set.backend != Backend::Sim && self.result() == Status::Failed =>
                {
                    return Some(Sequel::OF_A_SET);
                }
                Record::Sweep(_) if self.result() == Status::Failed => {
                    return Some(Sequel::OF_A_SET);
                }
                Record::Sweep(sweep) => sweep.backend,
                Record::Set(set) => set.backend,
                Record::Run(run) => run.backend,
            },
            Self::Ended(ended) => ended.record.link.as_ref()?.backend,
            _ => return None,
        };
        (backend == Backend::Sim)
            .then_some("it ran wholly in `sim`, where the same seed gives the same result")
    }
}

impl Control {
    /// Lets `time` pass. False if the job is stopped before it has.
    pub(crate) fn wait(&self, time: Time) -> bool {
        // A signal handler can only set the flag.
        const LOOK_EVERY: Duration = Duration::from_millis(20);
        let end = Instant::now() + Duration::from(time);
        while !self.is_stopped() && Instant::now() < end {
            thread::sleep(end.saturating_duration_since(Instant::now()).min(LOOK_EVERY));
        }
        !self.is_stopped()
    }
}
