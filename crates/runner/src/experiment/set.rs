//! The runs of an experiment's set, and their reports.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::mem::take;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use wiretrial_base::{Seed, Time};
use wiretrial_format::experiment::plan::{Binding, Node};
use wiretrial_format::plan::Expect;
use wiretrial_record::experiment::RunOutcome;
use wiretrial_record::{Backend, DirectionRecord, Event, Provenance, RunSeed, ScenarioFacts};
use wiretrial_stats::Metrics;

use super::{Ended, ExperimentJob, Surroundings};
use crate::metrics::values_of;
use crate::secrets::masked;
use crate::set::{FAILING_KEPT, Gathered, Sample, SetPlan, Subject};
use crate::staging::Staging;
use crate::{Error, Events, Kept, Options, Record, codes, record};

/// It passes if every run does.
pub struct ExperimentSet {
    job: ExperimentJob,
    set: SetPlan,
    /// `sha256:<hex>` of the document.
    hash: String,
}

/// A set while it runs.
struct Progress<'a> {
    set: &'a ExperimentSet,
    around: Surroundings<'a>,
    folder: &'a Path,
    /// The first runs to fail, of those that have finished.
    failing: Mutex<BTreeSet<u64>>,
    /// The nodes that have measured a latency.
    timed: Mutex<BTreeSet<usize>>,
    elapsed_ns: AtomicU64,
    carried: Mutex<Vec<DirectionRecord>>,
}

impl ExperimentSet {
    /// A set of `runs`, whatever `options` says of repetitions.
    pub fn new(
        job: ExperimentJob,
        runs: u64,
        hash: String,
        options: &Options,
    ) -> Result<Self, Error> {
        let set = SetPlan::new(runs, &Expect::default(), options)?;
        if set.jobs > Some(1)
            && job.backend() != Backend::Sim
            && let Some(Binding { address, place, .. }) =
                job.plan.nodes.iter().filter_map(Node::binding).find(|it| it.address.port() != 0)
        {
            return Err(place.blame(codes::run_fixed_port(address)).into());
        }
        Ok(Self { job, set, hash })
    }

    pub fn job(&self) -> &ExperimentJob {
        &self.job
    }

    pub fn runs(&self) -> u64 {
        self.set.runs
    }

    /// Runs it and keeps the result. A set that is stopped, or that this machine lets down, keeps
    /// the runs that were finished.
    pub fn run(&self, around: Surroundings, events: Events) -> Result<Kept, Error> {
        let staging = Staging::begin(around.destination)?;
        let (folder, provenance) = (staging.path(), record::provenance(self.job.backend()));
        let progress = Progress {
            set: self,
            around,
            folder: &folder,
            failing: Mutex::default(),
            timed: Mutex::default(),
            elapsed_ns: AtomicU64::new(0),
            carried: Mutex::default(),
        };
        // Simulated runs share nothing, unless their frames go to one file.
        let are_apart = self.job.backend() == Backend::Sim && around.inspector.is_none();
        let jobs = self.set.jobs.unwrap_or(if are_apart { provenance.cpus } else { 1 });
        let seed = self.job.seed.value;
        let (mut gathered, trouble) =
            self.set.gather(seed, jobs, around.control, events, |index, seed, metrics| {
                progress.run(index, seed, metrics)
            });
        let trouble = match trouble {
            Some(error) if gathered.runs.is_empty() => return Err(error),
            trouble => trouble,
        };
        for run in &mut gathered.runs {
            run.directory.take_if(|name| !folder.join(name).exists());
        }
        gathered.carried =
            take(&mut progress.carried.lock().unwrap_or_else(PoisonError::into_inner));
        let subject = progress.into_subject(provenance, &gathered);
        let record = self.set.conclude(subject, gathered, &folder)?;
        let folder = staging.commit(&self.job.plan.name, &record.provenance)?;
        events(Event::Finished { passed: record.passed });
        Ok(Kept { folder, record: Record::Set(Box::new(record)), trouble })
    }
}

impl Progress<'_> {
    fn run(&self, index: u64, seed: Seed, metrics: &mut Metrics) -> Result<Option<Sample>, Error> {
        let around = Surroundings { job_id: self.around.job_id + index, ..self.around };
        let ran = self.set.job.run_once(seed, around, self.folder, None)?;
        let ran = ran.filter(|(ended, _)| ended.record.outcome != RunOutcome::Stopped);
        let Some((mut ended, finished)) = ran else { return Ok(None) };
        ended.fault().map_or(Ok(()), Err)?;
        let passed = ended.record.outcome == RunOutcome::Passed;
        *metrics = finished.metrics("");
        let kept_as = self.keep(index, passed, &mut ended, metrics)?;
        let record = &ended.record;
        self.elapsed_ns.fetch_add(record.elapsed_ns.0, Ordering::Relaxed);
        let timed = (0..record.nodes.len()).filter(|&at| record.nodes[at].latency_ns.is_some());
        self.timed.lock().unwrap_or_else(PoisonError::into_inner).extend(timed);
        let failures = record.error.iter().cloned().collect();
        record.link.iter().for_each(|link| self.count_carried(&link.directions));
        let lab = record.link.as_ref().and_then(|link| link.lab.clone());
        let used_seed = finished.used_seed;
        Ok(Some(Sample { passed, kept_as, failures, lab, used_seed, ..Sample::default() }))
    }

    fn count_carried(&self, directions: &[DirectionRecord]) {
        let mut carried = self.carried.lock().unwrap_or_else(PoisonError::into_inner);
        carried.iter_mut().zip(directions).for_each(|(all, one)| all.counters += one.counters);
        if carried.is_empty() {
            *carried = directions.to_vec();
        }
    }

    /// A run cannot be made again, so it is written if it may be among the first to fail, and
    /// removed if enough earlier ones fail after all.
    fn keep(
        &self,
        index: u64,
        passed: bool,
        ended: &mut Ended,
        metrics: &Metrics,
    ) -> Result<Option<String>, Error> {
        let set = &self.set.set;
        let name = |index| set.run_name(index) + ".json";
        let mut failing = self.failing.lock().unwrap_or_else(PoisonError::into_inner);
        failing.extend((!passed).then_some(index));
        if failing.len() > FAILING_KEPT
            && let Some(last) = failing.pop_last()
            && last != index
            && !set.always_keeps(last)
        {
            let path = self.folder.join(name(last));
            fs::remove_file(&path).map_err(Error::writing(&path))?;
        }
        if !set.always_keeps(index) && !failing.contains(&index) {
            return Ok(None);
        }
        ended.record.metrics = values_of(metrics).collect();
        let path = self.folder.join(name(index));
        let written = File::create_new(&path).and_then(|file| ended.write_report(&file));
        written.inspect_err(|_| drop(fs::remove_file(&path))).map_err(Error::writing(&path))?;
        Ok(Some(name(index)))
    }

    fn into_subject(self, provenance: Provenance, gathered: &Gathered) -> Subject<'static> {
        let ExperimentJob { plan, seed, .. } = &self.set.job;
        let timed = self.timed.into_inner().unwrap_or_else(PoisonError::into_inner);
        let is_exact = provenance.backend == Backend::Sim;
        let because = (!is_exact).then(|| "Peers answer in real time.".to_owned());
        Subject {
            facts: ScenarioFacts {
                name: plan.name.clone(),
                hash: self.set.hash.clone(),
                params: masked(&plan.params, self.around.secrets),
                profiles: Default::default(),
                files: Default::default(),
                live_links: Vec::new(),
            },
            provenance,
            seed: RunSeed {
                value: seed.value,
                drawn: seed.drawn,
                used: gathered.used_seed || !is_exact,
                loss_reproducible: is_exact,
                not_reproducible_because: Vec::from_iter(because),
            },
            duration: Time(self.elapsed_ns.into_inner() / gathered.runs.len().max(1) as u64),
            settle: None,
            workloads: timed.into_iter().map(|at| plan.nodes[at].id.clone()).collect(),
            checks: &[],
        }
    }
}
