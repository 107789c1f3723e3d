//! The runs of a scenario's set, and their folders.

use std::fs;
use std::path::Path;
use std::time::Duration;

use wiretrial_record::{Backend, Event, SetRecord};
use wiretrial_stats::Metrics;

use super::{FAILING_KEPT, Sample, SetPlan, Subject};
use crate::gate::{Gate, MOST_LABS};
use crate::store::SCENARIO_FILE;
use crate::threads::in_parallel;
use crate::trial::{Bench, ChosenSeed, Trial, has_outsiders};
use crate::{Control, Error, Events, notes, record};

impl SetPlan {
    /// An error that comes after some runs have finished is given beside the set of those.
    pub(crate) fn run_scenario(
        &self,
        bench: &Bench,
        seed: ChosenSeed,
        folder: &Path,
        control: &Control,
        events: Events,
    ) -> Result<(SetRecord, Option<Error>), Error> {
        let path = folder.join(SCENARIO_FILE);
        fs::write(&path, bench.scenario.with_seed(seed.value).canonical_json())
            .map_err(Error::writing(&path))?;

        let (jobs, gate) = self.parallelism(bench);
        let doors_only = |event| {
            if matches!(event, Event::DoorOpened { .. }) {
                events(event);
            }
        };
        let run_in_folder = |index, metrics: &mut Metrics| {
            let path = folder.join(self.run_name(index));
            let seed = ChosenSeed { value: seed.value.for_run(index), ..seed };
            let made = bench.record(seed, &path, gate.as_ref(), metrics, control, &doors_only);
            let finished = made
                .map(|made| made.map(|(trial, _)| trial).filter(|trial| !trial.is_interrupted()));
            if !matches!(finished, Ok(Some(_))) && path.exists() {
                fs::remove_dir_all(&path).map_err(Error::writing(&path))?;
            }
            finished
        };

        let (mut gathered, trouble) =
            self.gather(seed.value, jobs, control, events, |index, seed, metrics| {
                // Only a simulated run comes back from its seed.
                let keeps_folder = self.always_keeps(index) || bench.backend != Backend::Sim;
                let trial = if keeps_folder {
                    run_in_folder(index, metrics)?
                } else {
                    Some(bench.measure(seed, metrics, control)?)
                };
                let kept_as = keeps_folder.then(|| self.run_name(index));
                let finished = trial.filter(|trial| !trial.is_interrupted());
                Ok(finished.map(|trial| sample(bench, index, trial, kept_as)))
            });
        // Simulated runs cost nothing to make again, so a full disk leaves none of them behind.
        let trouble = match trouble {
            Some(error) if gathered.lab.is_none() => return Err(error),
            trouble => trouble,
        };

        // Which runs are the first to fail is known only now, so they are made again in full.
        let failing = gathered.runs.iter().filter(|run| !run.passed).take(FAILING_KEPT);
        let wanted: Vec<_> =
            failing.filter(|run| run.directory.is_none()).map(|run| run.index).collect();
        in_parallel(wanted.len() as u64, jobs, control, |nth, metrics| {
            run_in_folder(wanted[nth as usize], metrics).map(drop)
        })?;
        for run in gathered.runs.iter_mut().filter(|run| wanted.contains(&run.index)) {
            run.directory =
                Some(self.run_name(run.index)).filter(|name| folder.join(name).exists());
        }

        let subject = subject(bench, seed, gathered.used_seed);
        Ok((self.conclude(subject, gathered, folder)?, trouble))
    }

    /// How many threads make runs, and what holds labs back.
    fn parallelism(&self, bench: &Bench) -> (usize, Option<Gate>) {
        if bench.backend == Backend::Sim {
            return (self.jobs.unwrap_or(bench.provenance.cpus), None);
        }
        // Programs and doors may share files, ports or a service.
        let most = self.jobs.or(has_outsiders(bench.plan).then_some(1));
        let starts = bench.plan.tcp.iter().map(|workload| workload.start);
        let starts = starts.chain(bench.plan.experiments.iter().map(|workload| workload.start));
        let last_start = starts.max().unwrap_or_default();
        (most.unwrap_or(MOST_LABS), Some(Gate::new(most, Duration::from(last_start))))
    }
}

fn sample(bench: &Bench, index: u64, trial: Trial, kept_as: Option<String>) -> Sample {
    let (invalidity, used_seed) = (trial.invalidity(), trial.ran.used_seed());
    let Trial { ran, passed, digest } = trial;
    // Those of the first run stand for all.
    let notes = (index == 0).then(|| notes::on_links(bench.plan, &ran.findings.counters));
    let notes = notes.into_iter().flatten().map(|note| format!("In the first run, {note}"));
    Sample {
        passed,
        kept_as,
        digest,
        failures: ran.failures,
        used_seed,
        notes: notes.collect(),
        lab: ran.live.lab,
        invalidity,
    }
}

fn subject<'a>(bench: &Bench<'a>, seed: ChosenSeed, used_seed: bool) -> Subject<'a> {
    let plan = bench.plan;
    let traffic = plan.flows.iter().map(|it| &it.id).chain(plan.tcp.iter().map(|it| &it.id));
    let hosted = plan.experiments.iter().map(|it| &it.id);
    let hosted = hosted.chain(plan.emulators.iter().map(|it| &it.id));
    let outsiders = plan.programs.iter().map(|it| &it.id).chain(plan.doors.iter().map(|it| &it.id));
    Subject {
        facts: record::scenario_facts(bench, &plan.hash_without_seed),
        provenance: bench.provenance.clone(),
        seed: record::seed_facts(bench, seed, used_seed),
        duration: plan.duration,
        settle: bench.settle,
        workloads: traffic.chain(hosted).chain(outsiders).cloned().collect(),
        checks: &plan.expect.checks,
    }
}
