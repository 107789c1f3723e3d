//! The runs of a scenario's set, and their folders.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use wiretrial_base::Seed;
use wiretrial_record::{Backend, Event};
use wiretrial_stats::{Check, Metrics};

use super::{FAILING_KEPT, Keeping, POINT, Runs, Sample, Sampler, SetPlan, Subject};
use crate::gate::{Gate, MOST_LABS};
use crate::parts::Ledger;
use crate::staging::write_text;
use crate::store::SCENARIO_FILE;
use crate::threads::in_parallel;
use crate::trial::{Bench, ChosenSeed, Trial, has_outsiders};
use crate::{Control, Destination, Error, Events, Kept, notes, record};

struct ScenarioRuns<'a> {
    set: &'a SetPlan,
    bench: Arc<Bench<'a>>,
    seed: ChosenSeed,
    jobs: usize,
    gate: Option<Gate>,
    keeping: Option<Keeping<'a>>,
}

impl SetPlan {
    pub(crate) fn sampler<'a>(
        &'a self,
        bench: Arc<Bench<'a>>,
        seed: ChosenSeed,
        keeping: Option<Keeping<'a>>,
    ) -> Sampler<'a> {
        let (jobs, gate) = self.parallelism(&bench);
        let runs = ScenarioRuns { set: self, bench, seed, jobs, gate, keeping };
        Sampler::new(self, seed.value, Box::new(runs))
    }

    /// An error that comes after some runs have finished is given beside the set of those.
    pub(crate) fn run_scenario(
        &self,
        bench: Arc<Bench>,
        seed: ChosenSeed,
        destination: &Destination,
        control: &Control,
        events: Events,
    ) -> Result<Kept, Error> {
        let outline = self.sampler(bench.clone(), seed, None).outline();
        let ledger = Ledger::open(vec![outline], destination)?.delegated(control, events)?;
        let (folder, seed) =
            (&ledger.folder(), ChosenSeed { value: ledger.seed_at(POINT), ..seed });
        let sampler = self.sampler(bench.clone(), seed, Some(Keeping { folder, events }));
        let sampler = sampler.with_ledger(&ledger, POINT);
        sampler.runs.keep_source(folder, sampler.seed)?;
        let (mut gathered, trouble) = sampler.gather_all(control, events);
        // Simulated runs cost nothing to make again, so a full disk leaves none of them behind.
        let trouble = match trouble {
            Some(error) if gathered.lab.is_none() => return Err(error),
            trouble => trouble,
        };

        // Which runs are the first to fail is known only now, so they are made again in full.
        let failing = gathered.runs.iter().filter(|run| !run.passed).take(FAILING_KEPT);
        // Only the workers that made them may have had the secrets.
        let mut secrets = bench.plan.experiments.iter().flat_map(|it| &it.plan.secrets);
        let can_remake = secrets.all(|(name, _)| bench.secrets.get(name).is_some());
        let wanted: Vec<_> = failing
            .filter(|run| can_remake && run.directory.is_none())
            .map(|run| run.index)
            .collect();
        in_parallel(wanted.len() as u64, sampler.jobs(), control, |nth, metrics| {
            let index = wanted[nth as usize];
            let seed = ChosenSeed { value: seed.value.for_run(index), ..seed };
            let keeping = Keeping { folder: &folder.join(self.run_name(index)), events };
            run_in_folder(&bench, seed, keeping, None, metrics, control).map(drop)
        })?;
        for run in gathered.runs.iter_mut().filter(|run| wanted.contains(&run.index)) {
            run.directory =
                Some(self.run_name(run.index)).filter(|name| folder.join(name).exists());
        }

        let record = sampler.conclude(gathered, folder)?;
        drop(sampler);
        ledger.keep_set(record, trouble, events)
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

impl Runs for ScenarioRuns<'_> {
    fn make(
        &self,
        index: u64,
        seed: Seed,
        metrics: &mut Metrics,
        control: &Control,
    ) -> Result<Option<Sample>, Error> {
        let Self { set, bench, gate, .. } = self;
        // Only a simulated run comes back from its seed.
        let is_simulated = bench.backend == Backend::Sim;
        let keeping = self.keeping.filter(|_| set.always_keeps(index) || !is_simulated);
        let mut run_in = |folder: &Path, events: Events| {
            let seed = ChosenSeed { value: seed, ..self.seed };
            let keeping = Keeping { folder: &folder.join(set.run_name(index)), events };
            run_in_folder(bench, seed, keeping, gate.as_ref(), metrics, control)
        };
        let trial = match keeping {
            Some(Keeping { folder, events }) => run_in(folder, events)?,
            None if is_simulated => Some(bench.measure(seed, metrics, control)?),
            None => {
                let scratch = tempfile::tempdir().map_err(Error::writing(&env::temp_dir()))?;
                run_in(scratch.path(), &|_| {})?
            }
        };
        let finished = trial.filter(|trial| !trial.is_interrupted());
        Ok(finished.map(|trial| sample(bench, index, trial, keeping.map(|_| set.run_name(index)))))
    }

    fn jobs(&self) -> usize {
        self.jobs
    }

    fn checks(&self) -> &[Check] {
        &self.bench.plan.expect.checks
    }

    fn subject(&self) -> Subject {
        subject(&self.bench, self.seed)
    }

    fn keep_source(&self, folder: &Path, seed: Seed) -> Result<(), Error> {
        let as_run = self.bench.scenario.with_seed(seed);
        write_text(&folder.join(SCENARIO_FILE), &as_run.canonical_json())
    }
}

/// A run that does not finish leaves no folder.
fn run_in_folder(
    bench: &Bench,
    seed: ChosenSeed,
    Keeping { folder, events }: Keeping,
    gate: Option<&Gate>,
    metrics: &mut Metrics,
    control: &Control,
) -> Result<Option<Trial>, Error> {
    let doors_only = |event| {
        if matches!(event, Event::DoorOpened { .. }) {
            events(event);
        }
    };
    let made = bench.record(seed, folder, gate, metrics, control, &doors_only);
    let finished =
        made.map(|made| made.map(|(trial, _)| trial).filter(|trial| !trial.is_interrupted()));
    if !matches!(finished, Ok(Some(_))) && folder.exists() {
        fs::remove_dir_all(folder).map_err(Error::writing(folder))?;
    }
    finished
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
        ..Sample::default()
    }
}

fn subject(bench: &Bench, seed: ChosenSeed) -> Subject {
    let plan = bench.plan;
    let traffic = plan.flows.iter().map(|it| &it.id).chain(plan.tcp.iter().map(|it| &it.id));
    let hosted = plan.experiments.iter().map(|it| &it.id);
    let hosted = hosted.chain(plan.emulators.iter().map(|it| &it.id));
    let outsiders = plan.programs.iter().map(|it| &it.id).chain(plan.doors.iter().map(|it| &it.id));
    Subject {
        facts: record::scenario_facts(bench, &plan.hash_without_seed),
        provenance: bench.provenance.clone(),
        seed: record::seed_facts(bench, seed, false),
        duration: plan.duration,
        settle: bench.settle,
        workloads: traffic.chain(hosted).chain(outsiders).cloned().collect(),
        experiment: None,
    }
}
