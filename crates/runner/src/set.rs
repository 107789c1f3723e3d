//! A set of runs: each with a seed that follows from the set's and its own index, so that the
//! result does not depend on how many run at once.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use wiretrial_base::Diagnostic;
use wiretrial_record::{Backend, Event, RunEntry, SetRecord};
use wiretrial_stats::{Confidence, Metric, Metrics, Nature, Outcome, SetTable, Unit, judge_set};

use crate::staging::write_json;
use crate::store::{SCENARIO_FILE, SET_FILE};
use crate::trial::{Bench, ChosenSeed, Trial};
use crate::{Control, Error, Events, Keep, notes, record};

const FAILING_FOLDERS: usize = 20;
/// A set is the one point of its table.
const POINT: u32 = 0;

pub(crate) struct SetPlan {
    pub runs: u64,
    pub confidence: Confidence,
    pub jobs: usize,
    pub keep: Keep,
}

/// What the finished runs have given.
#[derive(Default)]
struct Gathered {
    table: SetTable,
    runs: Vec<RunEntry>,
    failures: Vec<Diagnostic>,
    used_seed: bool,
    /// Those of the first run stand for all.
    link_notes: Vec<String>,
}

impl SetPlan {
    pub(crate) fn run(
        &self,
        bench: &Bench,
        seed: ChosenSeed,
        folder: &Path,
        control: &Control,
        events: Events,
    ) -> Result<SetRecord, Error> {
        let path = folder.join(SCENARIO_FILE);
        std::fs::write(&path, bench.scenario.with_seed(seed.value).canonical_json())
            .map_err(Error::writing(&path))?;
        events(Event::SetStarted { seed: seed.value, total: self.runs });

        let seed_of = |index| ChosenSeed { value: seed.value.for_run(index), drawn: seed.drawn };
        let run_in_folder = |index, metrics: &mut Metrics| {
            let path = folder.join(self.folder_name(index));
            std::fs::create_dir(&path).map_err(Error::writing(&path))?;
            let (trial, _) = bench.record(seed_of(index), &path, metrics, control, &|_| {})?;
            if trial.simulated.interrupted_at.is_some() {
                std::fs::remove_dir_all(&path).map_err(Error::writing(&path))?;
            }
            Ok(trial)
        };

        let gathered = Mutex::new(Gathered::default());
        in_parallel(self.runs, self.jobs, control, |index, metrics| {
            let seed = seed_of(index).value;
            let keeps_folder = index == 0 || self.keep == Keep::All;
            let trial = if keeps_folder {
                run_in_folder(index, metrics)?
            } else {
                bench.measure(seed, metrics, control)
            };
            if trial.simulated.interrupted_at.is_none() {
                let directory = keeps_folder.then(|| self.folder_name(index));
                let entry = RunEntry {
                    index,
                    seed,
                    passed: trial.passed,
                    directory,
                    digest: trial.digest.clone(),
                };
                gathered
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .add(bench, entry, &trial, metrics);
                events(Event::RepetitionFinished {
                    index,
                    total: self.runs,
                    seed,
                    passed: trial.passed,
                });
            }
            Ok(())
        })?;
        let mut gathered = gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        gathered.runs.sort_unstable_by_key(|run| run.index);

        // Which runs are the first to fail is known only now, so they are made again in full.
        let failing = gathered.runs.iter().filter(|run| !run.passed).take(FAILING_FOLDERS);
        let wanted: Vec<_> =
            failing.filter(|run| run.directory.is_none()).map(|run| run.index).collect();
        in_parallel(wanted.len() as u64, self.jobs, control, |nth, metrics| {
            run_in_folder(wanted[nth as usize], metrics).map(drop)
        })?;
        for run in gathered.runs.iter_mut().filter(|run| wanted.contains(&run.index)) {
            run.directory =
                Some(self.folder_name(run.index)).filter(|name| folder.join(name).exists());
        }

        let record = self.judge(bench, seed, gathered);
        write_json(&folder.join(SET_FILE), &record, false)?;
        Ok(record)
    }

    fn folder_name(&self, index: u64) -> String {
        let digits = (self.runs.ilog10() as usize + 1).max(3);
        format!("run-{:0digits$}", index + 1)
    }

    fn judge(&self, bench: &Bench, seed: ChosenSeed, gathered: Gathered) -> SetRecord {
        let Gathered { table, runs, failures, used_seed, link_notes } = gathered;
        let (plan, checks) = (bench.plan, &bench.plan.expect.checks);
        let interrupted = (runs.len() as u64) < self.runs;
        let expect = (!checks.is_empty() && !interrupted)
            .then(|| judge_set(&table, POINT, checks, self.confidence));
        let outcome = match &expect {
            _ if !failures.is_empty() => Outcome::Failed,
            _ if interrupted => Outcome::Undecided,
            Some(verdict) => verdict.outcome,
            None => Outcome::Passed,
        };
        let link_notes = link_notes.into_iter().map(|note| format!("In the first run, {note}"));
        SetRecord {
            format: SetRecord::FORMAT.to_owned(),
            version: SetRecord::VERSION,
            scenario: record::scenario_facts(bench, &plan.hash_without_seed),
            backend: Backend::Sim,
            passed: outcome == Outcome::Passed,
            outcome,
            failures,
            expect,
            notes: notes::on_set(runs.len() as u64, used_seed, self.confidence.level)
                .into_iter()
                .chain(link_notes)
                .collect(),
            provenance: bench.provenance.clone(),
            seed: record::seed_facts(seed, used_seed),
            repetitions: self.runs,
            interrupted,
            duration_ns: plan.duration,
            settle_ns: bench.settle,
            lab: None,
            confidence: self.confidence,
            workloads: plan.flows.iter().map(|flow| flow.id.clone()).collect(),
            failing_seeds: runs.iter().filter(|run| !run.passed).map(|run| run.seed).collect(),
            runs,
            metrics: table.summaries(POINT, self.confidence).collect(),
            partial: table.partial(POINT),
        }
    }
}

impl Gathered {
    fn add(&mut self, bench: &Bench, entry: RunEntry, trial: &Trial, metrics: &mut Metrics) {
        metrics.insert(
            "passed".to_owned(),
            Metric { unit: Unit::Ratio, nature: Nature::YesNo, value: Ok(trial.passed.into()) },
        );
        self.table.append(POINT, entry.index, metrics).expect("each run of one plan is made once");
        // The thread fills the same metrics again, and a run by itself has no `passed`.
        metrics.pop();
        self.used_seed |= trial.simulated.findings.used_seed;
        for failure in &trial.failures {
            if !self.failures.contains(failure) {
                self.failures.push(failure.clone());
            }
        }
        if entry.index == 0 {
            self.link_notes = notes::on_links(bench.plan, &trial.simulated.findings.counters);
        }
        self.runs.push(entry);
    }
}

/// Does `work` for each number below `count`, until it fails or is stopped. Each thread has
/// metrics of its own to fill.
fn in_parallel(
    count: u64,
    jobs: usize,
    control: &Control,
    work: impl Fn(u64, &mut Metrics) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let next = AtomicU64::new(0);
    let worker = || {
        let mut metrics = Metrics::new();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= count || control.is_stopped() {
                return Ok(());
            }
            work(number, &mut metrics).inspect_err(|_| next.store(count, Ordering::Relaxed))?;
        }
    };
    std::thread::scope(|scope| {
        // If the machine grants fewer threads, those that there are do all the work.
        let others: Vec<_> = (1..count.min(jobs as u64))
            .map_while(|_| std::thread::Builder::new().spawn_scoped(scope, worker).ok())
            .collect();
        let own = worker();
        others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .fold(own, Result::and)
    })
}
