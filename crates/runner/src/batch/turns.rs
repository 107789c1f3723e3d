//! Runs the entries of a batch, one after another.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Serialize;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_protocol::Inspector;
use wiretrial_record::experiment::RunOutcome;

use super::{Batch, Entry, Sequel, Work};
use crate::staging::portable_name;
use crate::{
    Control, Destination, Ended, Error, Events, Forecast, Kept, ScriptEvent, Scripted,
    Surroundings, Watcher,
};

/// How a batch is run.
pub struct Conduct<'a> {
    /// With several entries, a folder gets a folder for each.
    pub destination: Destination,
    /// Start nothing after an entry that does not pass.
    pub fail_fast: bool,
    pub inspector: Option<&'a Inspector>,
    pub control: &'a Control,
}

/// Is told how a batch goes.
pub trait Audience {
    /// One run of an experiment is next.
    fn watcher(&mut self, entry: &Entry, plan: &ExperimentPlan) -> Rc<dyn Watcher>;
    /// A sweep is next, and will be followed.
    fn announce(&mut self, name: &str, forecast: Forecast);
    /// A scenario or a set is next. It must call `job`, which runs it.
    fn follow<T>(&mut self, name: &str, job: impl FnOnce(Events) -> T) -> T;
    /// A script is running.
    fn hear(&mut self, event: ScriptEvent);
    /// An attempt has ended in a result that is to be retried. If that is futile, it is the last.
    fn attempted(&mut self, entry: &Entry, turn: &Turn, sequel: Sequel);
    /// Comes once for each entry, with its last attempt.
    fn finished(&mut self, entry: &Entry, turn: Turn);
}

/// What became of an entry.
pub enum Turn {
    /// It is invalid, or could not start.
    Refused(Error),
    /// Why its turn never came.
    NotStarted(&'static str),
    /// Why the retry that was due never began.
    CalledOff(&'static str),
    /// A scenario's run, or any set or sweep.
    Kept(Kept),
    /// One run of an experiment.
    Ended(Box<Ended>),
    Scripted(Box<Scripted>),
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub total: u64,
    pub passed: u64,
    /// With those that were refused or stopped.
    pub failed: u64,
    pub not_started: u64,
}

const STOPPED: &str = "stopped before it began";

impl Batch {
    /// Experiments and scripts act on real things, so a batch that holds one runs only if all of it is valid.
    pub fn run(mut self, conduct: &Conduct, audience: &mut impl Audience) -> Tally {
        let (contents, secrets) = (self.contents, self.keyring.secrets().clone());
        let (mut tally, mut taken, mut job_id) = (Tally::default(), BTreeSet::new(), 1);
        let retry = self.request.retry.clone();
        let mut coverage = std::mem::take(&mut self.coverage);
        for (entry, work) in self.entries() {
            let turn = match work {
                Err(error) => Turn::Refused(error),
                Ok(_)
                    if (contents.has_experiments || contents.has_scripts) && !contents.is_valid =>
                {
                    Turn::NotStarted("not started, since another is invalid")
                }
                Ok(_) if conduct.control.is_stopped() => Turn::NotStarted(STOPPED),
                Ok(_) if conduct.fail_fast && tally.failed > 0 => {
                    Turn::NotStarted("not started, since an earlier one did not pass")
                }
                Ok(work) => {
                    let destination = match &conduct.destination {
                        Destination::Folder(folder) if contents.entries > 1 => {
                            Destination::Folder(folder.join(free_name(&work, &entry, &mut taken)))
                        }
                        destination => destination.clone(),
                    };
                    let around = Surroundings {
                        job_id,
                        secrets: &secrets,
                        inspector: conduct.inspector,
                        destination: &destination,
                        control: conduct.control,
                    };
                    match work {
                        Work::Script(script) => script
                            .run(entry.number, around, &mut coverage, &mut |event| {
                                audience.hear(event)
                            })
                            .map_or_else(Turn::Refused, |ran| Turn::Scripted(Box::new(ran))),
                        work => work.run_with_retries(
                            &entry,
                            retry.as_ref(),
                            around,
                            &mut job_id,
                            audience,
                        ),
                    }
                }
            };
            tally.total += 1;
            match turn {
                Turn::NotStarted(_) => tally.not_started += 1,
                _ if turn.passed() => tally.passed += 1,
                _ => tally.failed += 1,
            }
            audience.finished(&entry, turn);
        }
        tally
    }
}

/// Its own name, or else that with its number. Some file systems take capitals for small letters.
fn free_name(work: &Work, entry: &Entry, taken: &mut BTreeSet<String>) -> String {
    let mut name = portable_name(work.name());
    while !taken.insert(name.to_lowercase()) {
        name = format!("{name}-{}", entry.number);
    }
    name
}

impl Work {
    pub(super) fn run(
        &self,
        entry: &Entry,
        around: Surroundings,
        audience: &mut impl Audience,
    ) -> Result<Turn, Error> {
        let Surroundings { destination, control, .. } = around;
        let kept = match self {
            Self::Scenario(job) => {
                audience.follow(self.name(), |events| job.run(destination, control, events))
            }
            Self::ExperimentSet(set) => {
                audience.follow(self.name(), |events| set.run(around, events))
            }
            Self::Sweep(sweep) => {
                audience.announce(self.name(), sweep.forecast());
                audience.follow(self.name(), |events| sweep.run(around, events))
            }
            Self::Script(_) => unreachable!("a script retries its own sections, and runs once"),
            Self::Experiment(job) => {
                let ended = job.run(around, audience.watcher(entry, job.plan()))?;
                return Ok(ended.map_or(Turn::NotStarted(STOPPED), |it| Turn::Ended(Box::new(it))));
            }
        };
        kept.map(Turn::Kept)
    }
}

impl Turn {
    pub fn passed(&self) -> bool {
        match self {
            Self::Refused(_) | Self::NotStarted(_) | Self::CalledOff(_) => false,
            Self::Kept(kept) => kept.record.passed() || kept.record.is_finished_shard(),
            Self::Ended(ended) => ended.record.outcome == RunOutcome::Passed,
            Self::Scripted(ran) => ran.record.passed,
        }
    }
}
