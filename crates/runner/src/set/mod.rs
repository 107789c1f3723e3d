//! A set of runs: each with a seed that follows from the set's and its own index, so that the
//! result does not depend on how many run at once.

mod auto;
mod outline;
mod sampler;
mod scenario;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::plan::Expect;
use wiretrial_record::{DirectionRecord, LabHealth, Look, RunEntry, SetHead, SetRecord};
use wiretrial_stats::{
    Aspect, Confidence, Looks, MAX_RUNS, Metric, Metrics, Nature, Outcome, SetTable, Stop, Unit,
};

pub(crate) use self::outline::{Conditions, Outline, Subject};
pub(crate) use self::sampler::{Judged, Keeping, Runs, Sampler};
use crate::parts::Ledger;
use crate::staging::write_json;
use crate::store::SET_FILE;
use crate::{Error, Keep, Options, Part, notes, parts};

const MIN_RUNS: u64 = 5;
/// How many failing runs keep their files, unless all do.
pub(crate) const FAILING_KEPT: usize = 20;
/// A set is the one point of its table.
pub(crate) const POINT: u32 = 0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SetPlan {
    pub runs: u64,
    pub confidence: Confidence,
    pub jobs: Option<usize>,
    pub keep: Keep,
    #[serde(skip)]
    pub part: Part,
    /// If it runs until its bounds are decided.
    #[serde(skip)]
    pub looks: Option<Looks>,
}

/// What one run gives its set, apart from its metrics.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sample {
    pub passed: bool,
    /// What it left inside the set's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_as: Option<String>,
    pub digest: String,
    /// What fails the set, whatever its checks say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Diagnostic>,
    pub used_seed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lab: Option<LabHealth>,
    /// Why it is no sample, and ends the set.
    #[serde(skip)]
    pub invalidity: Option<Error>,
    /// Of an experiment: how long it took, the nodes that measured a latency, and what its link
    /// carried.
    pub elapsed: Time,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timed: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<DirectionRecord>,
}

/// What the finished runs have given.
#[derive(Default)]
pub(crate) struct Gathered {
    pub table: SetTable,
    /// By index.
    pub runs: Vec<RunEntry>,
    /// Each kind once, from the first run that has it.
    failures: Vec<(u64, Diagnostic)>,
    pub used_seed: bool,
    notes: Vec<String>,
    pub lab: Option<LabHealth>,
    /// Of an experiment's runs together, as in [`Sample`].
    pub elapsed: Time,
    pub timed: BTreeSet<usize>,
    pub carried: Vec<DirectionRecord>,
    /// Of a set that runs until its bounds are decided.
    looks: Vec<Look>,
    stop: Option<Stop>,
}

impl SetPlan {
    pub(crate) fn new(runs: u64, expect: &Expect, options: &Options) -> Result<Self, Diagnostic> {
        if !(MIN_RUNS..=MAX_RUNS).contains(&runs) {
            return Err(Diagnostic::new(
                "option.repetitions",
                format!("a set has {MIN_RUNS} to {MAX_RUNS} runs, not {runs}"),
            ));
        }
        if let Some(asked) = expect.repetitions.filter(|&asked| asked > runs) {
            let problem = Diagnostic::new(
                "option.repetitions",
                format!("the scenario's checks ask for {asked} runs, so {runs} are too few"),
            );
            return Err(problem.with_help("ask for more, or lower `expect.repetitions`"));
        }

        if options.until_decided && options.part.shard.is_some() {
            return Err(parts::codes::shard_auto());
        }

        let default = Confidence::default();
        let statistic = options.statistic.or(expect.statistic).unwrap_or(default.statistic);
        let level = options.confidence.or(expect.confidence).unwrap_or(default.level);
        if !(level > 0.0 && level < 1.0) {
            return Err(Diagnostic::new(
                "option.confidence",
                "a confidence level lies strictly between 0% and 100%",
            ));
        }
        let at_95 = expect
            .checks
            .iter()
            .find(|check| matches!(check.aspect, Aspect::Ci95Low | Aspect::Ci95High));
        if let Some(check) = at_95.filter(|_| level != default.level) {
            let key = check.aspect.key();
            let problem = Diagnostic::new(
                "option.confidence",
                format!("`{key}` is a bound at 95%, but another level was asked for"),
            );
            return Err(problem
                .with_help("`ci-low` and `ci-high` follow the set's level")
                .at(check.location.clone()));
        }
        Ok(Self {
            runs,
            confidence: Confidence { statistic, level },
            jobs: options.jobs.map(usize::from),
            keep: options.keep,
            part: options.part,
            looks: None,
        })
    }

    /// Whether the run at `index` keeps its files even if it passes.
    pub(crate) fn always_keeps(&self, index: u64) -> bool {
        index == 0 || self.keep == Keep::All
    }

    /// `run-001` for index 0.
    pub(crate) fn run_name(&self, index: u64) -> String {
        let digits = (self.runs.ilog10() as usize + 1).max(3);
        format!("run-{:0digits$}", index + 1)
    }
}

impl Sampler<'_> {
    /// Judges the runs, and writes the record into the set's `folder`.
    pub(crate) fn conclude(&self, gathered: Gathered, folder: &Path) -> Result<SetRecord, Error> {
        let record = self.record(gathered);
        write_json(&folder.join(SET_FILE), &record, false)?;
        Ok(record)
    }

    /// A set that lacks runs is not judged.
    pub(crate) fn record(&self, mut gathered: Gathered) -> SetRecord {
        gathered.sort();
        let (mut subject, confidence) =
            (self.runs.subject().after(&gathered), self.plan.confidence);
        subject.seed.value = self.seed;
        let shard = self.plan.part.shard;
        let repetitions = self.wanted(&gathered);
        let own = self.ledger.map_or(repetitions, |it| it.own_among(self.point, repetitions));
        let interrupted = (gathered.runs.len() as u64) < own;
        let Judged { outcome, verdict: expect, failures } = match interrupted {
            _ if shard.is_some() => Judged {
                outcome: Outcome::Undecided,
                ..Judged::new(Outcome::Undecided, None, &gathered)
            },
            true => Judged::new(Outcome::Undecided, None, &gathered),
            false => self.judge(&gathered),
        };
        let (stopping, (metrics, partial)) = (self.stopping(&gathered), self.summaries(&gathered));
        let runs_differ = self.runs_differ(&gathered);
        let Gathered { runs, notes, lab, carried, .. } = gathered;
        let on_set = notes::on_set(runs.len() as u64, runs_differ, confidence.level);
        let on_stopping = stopping.as_ref().and_then(notes::on_stopping);
        SetRecord {
            format: SetRecord::FORMAT.to_owned(),
            version: SetRecord::VERSION,
            head: SetHead {
                scenario: subject.facts,
                backend: subject.provenance.backend,
                passed: outcome == Outcome::Passed,
                outcome,
                notes: on_set
                    .into_iter()
                    .filter(|_| shard.is_none())
                    .chain(on_stopping)
                    .chain(notes)
                    .collect(),
                provenance: subject.provenance,
                seed: subject.seed,
                repetitions,
                interrupted,
                shard,
                resumed: self.ledger.map_or(0, Ledger::resumed),
                confidence,
                workloads: subject.workloads,
            },
            failures,
            expect,
            stopping,
            duration_ns: subject.duration,
            settle_ns: subject.settle,
            lab,
            carried,
            failing_seeds: runs.iter().filter(|run| !run.passed).map(|run| run.seed).collect(),
            runs,
            metrics,
            partial,
        }
    }
}

impl Gathered {
    /// What failed runs apart from their checks, each kind once.
    pub(crate) fn failures(&self) -> impl Iterator<Item = &Diagnostic> {
        self.failures.iter().map(|(_, failure)| failure)
    }

    /// Puts it in the order of the indices, whatever that of arrival was.
    pub(crate) fn sort(&mut self) {
        self.runs.sort_unstable_by_key(|run| run.index);
        self.failures.sort_by_key(|(index, _)| *index);
    }

    pub(crate) fn add(
        &mut self,
        index: u64,
        seed: Seed,
        sample: Sample,
        metrics: &mut Metrics,
    ) -> Result<(), Error> {
        let Sample { passed, kept_as, digest, failures, used_seed, notes, lab, invalidity, .. } =
            sample;
        if let Some(lab) = lab {
            self.lab =
                Some(self.lab.take().map_or_else(|| lab.clone(), |so_far| so_far.with(&lab)));
        }
        invalidity.map_or(Ok(()), Err)?;
        let verdict = Metric { unit: Unit::Ratio, nature: Nature::YesNo, value: Ok(passed.into()) };
        let own = metrics.insert("passed".to_owned(), verdict);
        let appended = self.table.append(POINT, index, metrics);
        // The next row builds on these metrics. An experiment has `passed`, and a scenario does not.
        match own {
            Some(own) => metrics["passed"] = own,
            None => drop(metrics.pop()),
        }
        appended.map_err(parts::codes::journal_mismatch)?;
        self.used_seed |= used_seed;
        for failure in failures {
            let is_alike = |it: &Diagnostic| {
                (&it.code, &it.node, &it.location)
                    == (&failure.code, &failure.node, &failure.location)
            };
            match self.failures.iter_mut().find(|(_, known)| is_alike(known)) {
                Some(known) if index < known.0 => *known = (index, failure),
                Some(_) => {}
                None => self.failures.push((index, failure)),
            }
        }
        self.notes.extend(notes);
        self.elapsed = Time(self.elapsed.0.saturating_add(sample.elapsed.0));
        self.timed.extend(sample.timed);
        let both = self.carried.iter_mut().zip(&sample.carried);
        both.for_each(|(all, one)| all.counters += one.counters);
        if self.carried.is_empty() {
            self.carried = sample.carried;
        }
        self.runs.push(RunEntry { index, seed, passed, directory: kept_as, digest });
        Ok(())
    }
}
