//! A set of runs: each with a seed that follows from the set's and its own index, so that the
//! result does not depend on how many run at once.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use wiretrial_base::Diagnostic;
use wiretrial_record::{Backend, Event, LabHealth, RunEntry, SetRecord};
use wiretrial_stats::{
    Confidence, Metric, Metrics, Nature, Outcome, SetTable, Unit, allow_for_lateness, judge_set,
};

use crate::gate::{Gate, MOST_LABS};
use crate::staging::write_json;
use crate::store::{SCENARIO_FILE, SET_FILE};
use crate::trial::{Bench, ChosenSeed, Trial, has_outsiders};
use crate::{Control, Error, Events, Keep, notes, record};

const FAILING_FOLDERS: usize = 20;
/// A set is the one point of its table.
const POINT: u32 = 0;

pub(crate) struct SetPlan {
    pub runs: u64,
    pub confidence: Confidence,
    pub jobs: Option<usize>,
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
    lab: Option<LabHealth>,
}

impl SetPlan {
    /// An error that comes after some runs have finished is given beside the set of those.
    pub(crate) fn run(
        &self,
        bench: &Bench,
        seed: ChosenSeed,
        folder: &Path,
        control: &Control,
        events: Events,
    ) -> Result<(SetRecord, Option<Error>), Error> {
        let path = folder.join(SCENARIO_FILE);
        std::fs::write(&path, bench.scenario.with_seed(seed.value).canonical_json())
            .map_err(Error::writing(&path))?;
        events(Event::SetStarted { seed: seed.value, total: self.runs });

        let seed_of = |index| ChosenSeed { value: seed.value.for_run(index), drawn: seed.drawn };
        let (jobs, gate) = self.parallelism(bench);
        let doors_only = |event| {
            if matches!(event, Event::DoorOpened { .. }) {
                events(event);
            }
        };
        let run_in_folder = |index, metrics: &mut Metrics| {
            let path = folder.join(self.folder_name(index));
            let made =
                bench.record(seed_of(index), &path, gate.as_ref(), metrics, control, &doors_only);
            let finished = made
                .map(|made| made.map(|(trial, _)| trial).filter(|trial| !trial.is_interrupted()));
            if !matches!(finished, Ok(Some(_))) && path.exists() {
                std::fs::remove_dir_all(&path).map_err(Error::writing(&path))?;
            }
            finished
        };

        let gathered = Mutex::new(Gathered::default());
        let outcome = in_parallel(self.runs, jobs, control, |index, metrics| {
            let seed = seed_of(index).value;
            // Only a simulated run comes back from its seed.
            let keeps_folder =
                index == 0 || self.keep == Keep::All || bench.backend != Backend::Sim;
            let trial = if keeps_folder {
                run_in_folder(index, metrics)?
            } else {
                Some(bench.measure(seed, metrics, control)?)
            };
            let Some(trial) = trial.filter(|trial| !trial.is_interrupted()) else { return Ok(()) };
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
                .add(bench, entry, &trial, metrics)?;
            events(Event::RepetitionFinished {
                index,
                total: self.runs,
                seed,
                passed: trial.passed,
            });
            Ok(())
        });
        let mut gathered = gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
        // Simulated runs cost nothing to make again, so a full disk leaves none of them behind.
        let trouble = match outcome {
            Err(error) if gathered.lab.is_none() => return Err(error),
            outcome => outcome.err(),
        };
        gathered.runs.sort_unstable_by_key(|run| run.index);

        // Which runs are the first to fail is known only now, so they are made again in full.
        let failing = gathered.runs.iter().filter(|run| !run.passed).take(FAILING_FOLDERS);
        let wanted: Vec<_> =
            failing.filter(|run| run.directory.is_none()).map(|run| run.index).collect();
        in_parallel(wanted.len() as u64, jobs, control, |nth, metrics| {
            run_in_folder(wanted[nth as usize], metrics).map(drop)
        })?;
        for run in gathered.runs.iter_mut().filter(|run| wanted.contains(&run.index)) {
            run.directory =
                Some(self.folder_name(run.index)).filter(|name| folder.join(name).exists());
        }

        let record = self.judge(bench, seed, gathered);
        write_json(&folder.join(SET_FILE), &record, false)?;
        Ok((record, trouble))
    }

    /// How many threads make runs, and what holds labs back.
    fn parallelism(&self, bench: &Bench) -> (usize, Option<Gate>) {
        if bench.backend == Backend::Sim {
            return (self.jobs.unwrap_or(bench.provenance.cpus), None);
        }
        // Programs and doors may share files, ports or a service.
        let most = self.jobs.or(has_outsiders(bench.plan).then_some(1));
        let last_start =
            bench.plan.tcp.iter().map(|workload| workload.start).max().unwrap_or_default();
        (most.unwrap_or(MOST_LABS), Some(Gate::new(most, Duration::from(last_start))))
    }

    fn folder_name(&self, index: u64) -> String {
        let digits = (self.runs.ilog10() as usize + 1).max(3);
        format!("run-{:0digits$}", index + 1)
    }

    fn judge(&self, bench: &Bench, seed: ChosenSeed, gathered: Gathered) -> SetRecord {
        let Gathered { table, runs, failures, used_seed, link_notes, lab } = gathered;
        let (plan, checks) = (bench.plan, &bench.plan.expect.checks);
        let interrupted = (runs.len() as u64) < self.runs;
        let expect = (!checks.is_empty() && !interrupted).then(|| {
            allow_for_lateness(record::lateness(lab.as_ref()), checks, |checks| {
                judge_set(&table, POINT, checks, self.confidence)
            })
        });
        let outcome = match &expect {
            _ if !failures.is_empty() => Outcome::Failed,
            _ if interrupted => Outcome::Undecided,
            Some(verdict) => verdict.outcome,
            None => Outcome::Passed,
        };
        let seed = record::seed_facts(bench, seed, used_seed);
        let runs_differ = used_seed || !seed.loss_reproducible;
        let link_notes = link_notes.into_iter().map(|note| format!("In the first run, {note}"));
        SetRecord {
            format: SetRecord::FORMAT.to_owned(),
            version: SetRecord::VERSION,
            scenario: record::scenario_facts(bench, &plan.hash_without_seed),
            backend: bench.backend,
            passed: outcome == Outcome::Passed,
            outcome,
            failures,
            expect,
            notes: notes::on_set(runs.len() as u64, runs_differ, self.confidence.level)
                .into_iter()
                .chain(link_notes)
                .collect(),
            provenance: bench.provenance.clone(),
            seed,
            repetitions: self.runs,
            interrupted,
            duration_ns: plan.duration,
            settle_ns: bench.settle,
            lab,
            confidence: self.confidence,
            workloads: (plan.flows.iter().map(|it| &it.id).chain(plan.tcp.iter().map(|it| &it.id)))
                .chain(
                    plan.programs.iter().map(|it| &it.id).chain(plan.doors.iter().map(|it| &it.id)),
                )
                .cloned()
                .collect(),
            failing_seeds: runs.iter().filter(|run| !run.passed).map(|run| run.seed).collect(),
            runs,
            metrics: table.summaries(POINT, self.confidence).collect(),
            partial: table.partial(POINT),
        }
    }
}

impl Gathered {
    /// A run whose lab fell behind is no sample, and ends the set.
    fn add(
        &mut self,
        bench: &Bench,
        entry: RunEntry,
        trial: &Trial,
        metrics: &mut Metrics,
    ) -> Result<(), Error> {
        if let Some(lab) = &trial.ran.live.lab {
            self.lab = Some(self.lab.take().map_or_else(|| lab.clone(), |so_far| so_far.with(lab)));
        }
        trial.invalidity().map_or(Ok(()), Err)?;
        metrics.insert(
            "passed".to_owned(),
            Metric { unit: Unit::Ratio, nature: Nature::YesNo, value: Ok(trial.passed.into()) },
        );
        self.table.append(POINT, entry.index, metrics).expect("each run of one plan is made once");
        // The thread fills the same metrics again, and a run by itself has no `passed`.
        metrics.pop();
        self.used_seed |= trial.ran.findings.used_seed;
        for failure in &trial.ran.failures {
            if !self
                .failures
                .iter()
                .any(|it| (&it.code, &it.location) == (&failure.code, &failure.location))
            {
                self.failures.push(failure.clone());
            }
        }
        if entry.index == 0 {
            self.link_notes = notes::on_links(bench.plan, &trial.ran.findings.counters);
        }
        self.runs.push(entry);
        Ok(())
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
