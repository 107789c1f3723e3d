//! A file at one point, which can make any run of its set.

use std::mem::take;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use wiretrial_base::{Diagnostic, Seed};
use wiretrial_record::Event;
use wiretrial_stats::{Check, Metrics, Outcome, Verdict, allow_for_lateness, judge_set};

use super::{Gathered, POINT, Sample, SetPlan, Subject};
use crate::parts::Ledger;
use crate::threads::in_parallel;
use crate::{Control, Error, Events, record};

/// What differs between the runs of a scenario and those of an experiment.
pub(crate) trait Runs: Send + Sync {
    /// Fills `metrics`, and gives `None` if it was stopped.
    fn make(
        &self,
        index: u64,
        seed: Seed,
        metrics: &mut Metrics,
        control: &Control,
    ) -> Result<Option<Sample>, Error>;
    /// How many threads may make them.
    fn jobs(&self) -> usize;
    fn checks(&self) -> &[Check];
    fn subject(&self) -> Subject;
    /// Writes what a replay needs into the set's folder.
    fn keep_source(&self, _folder: &Path, _seed: Seed) -> Result<(), Error> {
        Ok(())
    }
}

pub(crate) struct Sampler<'a> {
    pub plan: &'a SetPlan,
    /// Of the set.
    pub seed: Seed,
    pub runs: Box<dyn Runs + 'a>,
    pub ledger: Option<&'a Ledger>,
    /// Which of the ledger's it is.
    pub point: u32,
}

/// Where the runs that keep their files do so, and who hears of their doors.
#[derive(Clone, Copy)]
pub(crate) struct Keeping<'a> {
    pub folder: &'a Path,
    pub events: Events<'a>,
}

/// What some runs amount to.
pub(crate) struct Judged {
    pub outcome: Outcome,
    /// Absent without checks.
    pub verdict: Option<Verdict>,
    /// What failed runs apart from their checks, each kind once.
    pub failures: Vec<Diagnostic>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(plan: &'a SetPlan, seed: Seed, runs: Box<dyn Runs + 'a>) -> Self {
        Self { plan, seed, runs, ledger: None, point: POINT }
    }

    /// It then gathers only the runs of its shard, takes those that are finished from `ledger`,
    /// and enters the others there.
    pub(crate) fn with_ledger(self, ledger: &'a Ledger, point: u32) -> Self {
        Self { seed: ledger.seed_at(point), ledger: Some(ledger), point, ..self }
    }

    /// The run at `index`, whose metrics replace those in `metrics`. `None` if it was stopped.
    pub(crate) fn sample(
        &self,
        index: u64,
        metrics: &mut Metrics,
        control: &Control,
    ) -> Result<Option<Sample>, Error> {
        self.runs.make(index, self.seed.for_run(index), metrics, control)
    }

    /// How many threads may sample at once.
    pub(crate) fn jobs(&self) -> usize {
        self.runs.jobs()
    }

    pub(crate) fn checks(&self) -> &[Check] {
        self.runs.checks()
    }

    /// Makes these runs, which `gathered` must lack, and adds them. After an error or a Stop it has
    /// those that were finished.
    pub(crate) fn gather(
        &self,
        indices: impl IntoIterator<Item = u64>,
        gathered: &mut Gathered,
        control: &Control,
        events: Events,
    ) -> Result<(), Error> {
        let mut indices = Vec::from_iter(indices);
        if let Some(ledger) = self.ledger {
            indices.sort_unstable();
            ledger.restore(
                |(point, index)| point == self.point && indices.binary_search(&index).is_ok(),
                |(_, index), sample, metrics| {
                    gathered.add(index, self.seed.for_run(index), sample, metrics)
                },
            )?;
            indices.retain(|&index| ledger.wants((self.point, index)));
        }
        let shared = Mutex::new(take(gathered));
        let outcome = in_parallel(indices.len() as u64, self.jobs(), control, |nth, metrics| {
            self.gather_one(indices[nth as usize], &shared, metrics, control, events)
        });
        *gathered = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        gathered.sort();
        outcome
    }

    /// Makes one run and adds it, unless it is stopped.
    pub(crate) fn gather_one(
        &self,
        index: u64,
        gathered: &Mutex<Gathered>,
        metrics: &mut Metrics,
        control: &Control,
        events: Events,
    ) -> Result<(), Error> {
        let total = self.plan.runs;
        events(Event::RepetitionStarted { index, total });
        let Some(sample) = self.sample(index, metrics, control)? else { return Ok(()) };
        let (seed, passed) = (self.seed.for_run(index), sample.passed);
        self.ledger.map_or(Ok(()), |it| it.record((self.point, index), &sample, metrics))?;
        gathered
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add(index, seed, sample, metrics)?;
        events(Event::RepetitionFinished { index, total, seed, passed });
        Ok(())
    }

    /// Makes all the runs of the set. An error ends it, and comes beside what it has.
    pub(crate) fn gather_all(
        &self,
        control: &Control,
        events: Events,
    ) -> (Gathered, Option<Error>) {
        if control.workers.is_none() {
            let total = self.ledger.map_or(self.plan.runs, Ledger::left);
            events(Event::SetStarted { seed: self.seed, total });
        }
        let mut gathered = Gathered::default();
        let mut asked = 0;
        // A Stop leaves the set wanting what it wanted before.
        while asked < self.wanted(&gathered) {
            let indices = asked..self.wanted(&gathered);
            asked = indices.end;
            if let Err(trouble) = self.gather(indices, &mut gathered, control, events) {
                return (gathered, Some(trouble));
            }
            self.look(&mut gathered);
        }
        (gathered, None)
    }

    /// Of the runs so far, as if they were all.
    pub(crate) fn judge(&self, gathered: &Gathered) -> Judged {
        let verdict = (!self.checks().is_empty()).then(|| {
            allow_for_lateness(record::lateness(gathered.lab.as_ref()), self.checks(), |checks| {
                match self.plan.looks {
                    Some(looks) => {
                        looks.judge(&gathered.table, POINT, checks, self.runs_differ(gathered))
                    }
                    None => judge_set(&gathered.table, POINT, checks, self.plan.confidence),
                }
            })
        });
        let outcome = verdict.as_ref().map_or(Outcome::Passed, |verdict| verdict.outcome);
        Judged::new(outcome, verdict, gathered)
    }
}

impl Judged {
    /// A failure of a run outweighs `outcome`.
    pub(super) fn new(outcome: Outcome, verdict: Option<Verdict>, gathered: &Gathered) -> Self {
        let failures: Vec<_> = gathered.failures().cloned().collect();
        let outcome = if failures.is_empty() { outcome } else { Outcome::Failed };
        Self { outcome, verdict, failures }
    }
}
