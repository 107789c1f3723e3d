//! Finds the value of a parameter at which a file's checks stop holding. Every value has the same
//! seeds.

mod question;
mod range;
mod search;
mod settle;

use std::collections::BTreeMap;
use std::path::PathBuf;

use wiretrial_record::{Backend, Event, LimitPoint, LimitRecord, LimitShape};
use wiretrial_stats::Outcome;

pub use self::question::{Limit, LimitQuestion, LinkAt};
use self::search::{Finding, Search};
use self::settle::Settling;
use crate::set::{Gathered, Subject};
use crate::staging::{Staging, write_json};
use crate::store::LIMIT_FILE;
use crate::{Control, Destination, Error, Events, record};

/// A result and its folder.
pub struct KeptLimit {
    pub folder: PathBuf,
    pub record: LimitRecord,
    /// What cut the search short, though it left this result.
    pub trouble: Option<Error>,
}

/// A search while it runs.
struct Progress {
    search: Search,
    /// By step.
    points: BTreeMap<u64, LimitPoint>,
    /// Also those of a value that was not finished.
    runs: u64,
    used_seed: bool,
}

impl Limit<'_> {
    /// Searches, and keeps the result. One that is stopped keeps the values that were judged. Each
    /// `SetStarted` brings a new estimate of all the runs.
    pub fn run(
        mut self,
        destination: &Destination,
        control: &Control,
        events: Events,
    ) -> Result<KeptLimit, Error> {
        let staging = Staging::begin(destination)?;
        let subject = self.at(0)?.sampler().runs.subject();
        let search = Search::new(self.range.last());
        let mut progress = Progress { search, points: BTreeMap::new(), runs: 0, used_seed: false };
        let mut trouble = None;
        while let Some(step) = progress.search.next() {
            match self.judge(step, &mut progress, control, events) {
                Ok(Some(point)) => {
                    progress.search.tell(step, point.outcome);
                    progress.points.insert(step, point);
                }
                Err(error) if progress.points.is_empty() => return Err(error),
                ended => {
                    trouble = ended.err();
                    break;
                }
            }
        }
        let record = self.conclude(subject, progress);
        write_json(&staging.path().join(LIMIT_FILE), &record, false)?;
        let folder = staging.commit(&record.scenario.name, &record.provenance)?;
        events(Event::Finished { passed: record.passed });
        Ok(KeptLimit { folder, record, trouble })
    }

    /// `None` if it was stopped.
    fn judge(
        &mut self,
        step: u64,
        progress: &mut Progress,
        control: &Control,
        events: Events,
    ) -> Result<Option<LimitPoint>, Error> {
        let point = self.at(step)?;
        let sampler = point.sampler();
        let mut settling = Settling::new(
            sampler.checks(),
            self.confidence,
            self.repetitions,
            self.max_repetitions,
        );
        let usual = progress.runs.checked_div(progress.points.len() as u64);
        let later = (progress.search.steps_left() - 1) * usual.unwrap_or(self.repetitions);
        let (earlier, mut gathered) = (progress.runs, Gathered::default());
        for size in settling.sizes() {
            events(Event::SetStarted { seed: sampler.seed, total: earlier + size + later });
            let made = gathered.runs.len() as u64;
            let trouble = sampler.gather(made..size, &mut gathered, control, events).err();
            let runs = gathered.runs.len() as u64;
            progress.runs = earlier + runs;
            progress.used_seed |= gathered.used_seed;
            if runs < size {
                return trouble.map_or(Ok(None), Err);
            }
            let runs_differ = gathered.used_seed || self.backend != Backend::Sim;
            let lateness = record::lateness(gathered.lab.as_ref());
            let verdict = settling.look(&gathered.table, runs_differ, lateness);
            let failures = Vec::from_iter(gathered.failures().cloned());
            if let Some(outcome) = (!failures.is_empty()).then_some(Outcome::Failed).or(verdict) {
                return Ok(Some(LimitPoint {
                    value: self.range.value(step),
                    text: self.range.text(step),
                    outcome,
                    runs,
                    runs_passed: gathered.runs.iter().filter(|run| run.passed).count() as u64,
                    checks: settling.results().cloned().collect(),
                    failures,
                }));
            }
        }
        unreachable!("the last look gives a verdict")
    }

    fn conclude(&self, subject: Subject, progress: Progress) -> LimitRecord {
        let Progress { search, points, runs, used_seed } = progress;
        let Subject { mut facts, provenance, mut seed, .. } = subject;
        facts.params.shift_remove(&self.parameter);
        seed.used |= used_seed;
        let (Finding { shape, holds, fails }, interrupted) =
            (search.finding(), search.next().is_some());
        let is_constant = matches!(shape, LimitShape::AlwaysHolds | LimitShape::AlwaysFails);
        let shape = if interrupted && is_constant { LimitShape::Undecided } else { shape };
        let outcome = match shape {
            _ if interrupted => Outcome::Undecided,
            LimitShape::HoldsBelow | LimitShape::HoldsAbove | LimitShape::AlwaysHolds => {
                Outcome::Passed
            }
            LimitShape::NotMonotonic | LimitShape::Undecided => Outcome::Undecided,
            LimitShape::AlwaysFails => Outcome::Failed,
        };
        let check = fails.and_then(|step| cause(&points[&step]));
        let points = Vec::from_iter(points.into_values());
        LimitRecord {
            format: LimitRecord::FORMAT.to_owned(),
            version: LimitRecord::VERSION,
            scenario: facts,
            parameter: self.parameter.clone(),
            unit: self.range.unit(),
            from: self.range.value(0),
            to: self.range.value(self.range.last()),
            precision: self.range.precision(),
            shape,
            holds: holds.map(|step| self.range.value(step)),
            fails: fails.map(|step| self.range.value(step)),
            check,
            runs,
            passed: outcome == Outcome::Passed,
            outcome,
            interrupted,
            repetitions: self.repetitions,
            max_repetitions: self.max_repetitions,
            confidence: self.confidence,
            notes: self.notes(&points, used_seed || self.backend != Backend::Sim),
            provenance,
            seed,
            points,
        }
    }

    fn notes(&self, points: &[LimitPoint], runs_differ: bool) -> Vec<String> {
        let most = self.max_repetitions;
        let is_cut_off =
            points.iter().any(|it| it.outcome == Outcome::Undecided && it.runs == most);
        let cut_off = is_cut_off.then(|| {
            format!(
                "Some values are still undecided after {most} runs. Four times as many \
                 (`--max-repetitions`) would about halve their stretch."
            )
        });
        let by_luck = (runs_differ && points.iter().all(|point| point.runs == 1)).then(|| {
            "Runs differ, and each value had only one, so another search may find another limit. \
             A bound on a share or a mean, or `--share` for an experiment, allows for chance."
                .to_owned()
        });
        cut_off.into_iter().chain(by_luck).collect()
    }
}

/// The check that misses by the largest part of its bound, or else what went wrong.
fn cause(point: &LimitPoint) -> Option<String> {
    let failed = point.checks.iter().filter(|check| check.outcome == Outcome::Failed);
    let worst = failed.min_by(|one, other| {
        let [one, other] =
            [one, other].map(|it| it.margin.map_or(f64::MIN, |by| by / it.threshold.abs()));
        one.total_cmp(&other)
    });
    let failure = || {
        let failure = point.failures.first()?;
        let node = failure.node.as_ref().map(|node| format!("{node}: "));
        Some(node.unwrap_or_default() + &failure.message)
    };
    worst.map(|check| check.name.clone()).or_else(failure)
}
