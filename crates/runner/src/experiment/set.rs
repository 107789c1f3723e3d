//! The runs of an experiment's set, and their reports.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use wiretrial_base::{Diagnostic, Probability, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::plan::{Binding, Node};
use wiretrial_format::plan::Expect;
use wiretrial_protocol::Inspector;
use wiretrial_record::experiment::RunOutcome;
use wiretrial_record::{Backend, Provenance, RunSeed, ScenarioFacts};
use wiretrial_stats::{Aspect, Bound, Check, Comparison, Metrics, Unit};

use super::{Ended, ExperimentJob, Surroundings};
use crate::metrics::values_of;
use crate::parts::Ledger;
use crate::secrets::masked;
use crate::set::{Conditions, FAILING_KEPT, POINT, Runs, Sample, Sampler, SetPlan, Subject};
use crate::staging::write_staged;
use crate::{Control, Destination, Error, Events, Kept, Options, codes, record};

/// It passes if every run does, or the share of them that the caller asks for.
pub struct ExperimentSet {
    job: ExperimentJob,
    set: SetPlan,
    /// The bound on that share, if there is one.
    checks: Vec<Check>,
    /// `sha256:<hex>` of the document.
    pub(crate) hash: String,
}

struct ExperimentRuns<'a> {
    set: &'a ExperimentSet,
    /// Of the first.
    job_id: u64,
    secrets: &'a Arc<Secrets>,
    inspector: Option<&'a Inspector>,
    provenance: Provenance,
    /// Where reports are kept, if any are.
    folder: Option<&'a Path>,
    /// The first runs to fail, of those that have finished.
    failing: Mutex<BTreeSet<u64>>,
}

impl ExperimentSet {
    /// Without a number of `runs`, it goes on until the share is decided.
    pub fn new(
        job: ExperimentJob,
        runs: Option<u64>,
        hash: String,
        options: &Options,
    ) -> Result<Self, Error> {
        let checks = Vec::from_iter(options.share.map(share_check).transpose()?);
        let expect = Expect { checks, ..Expect::default() };
        let set = match runs {
            Some(runs) => SetPlan::new(runs, &expect, options)?,
            None => SetPlan::until_decided(&expect, options)?,
        };
        if set.jobs > Some(1)
            && job.backend() != Backend::Sim
            && let Some(Binding { address, place, .. }) =
                job.plan.nodes.iter().filter_map(Node::binding).find(|it| it.address.port() != 0)
        {
            return Err(place.blame(codes::run_fixed_port(address)).into());
        }
        Ok(Self { job, set, checks: expect.checks, hash })
    }

    pub fn job(&self) -> &ExperimentJob {
        &self.job
    }

    pub fn runs(&self) -> u64 {
        self.set.runs
    }

    /// Its runs count on from `job_id`, and keep their reports in `folder`.
    pub(crate) fn sampler<'a>(
        &'a self,
        job_id: u64,
        secrets: &'a Arc<Secrets>,
        inspector: Option<&'a Inspector>,
        folder: Option<&'a Path>,
    ) -> Sampler<'a> {
        let (provenance, failing) = (record::provenance(self.job.backend()), Mutex::default());
        let runs =
            ExperimentRuns { set: self, job_id, secrets, inspector, provenance, folder, failing };
        Sampler::new(&self.set, self.job.seed.value, Box::new(runs))
    }

    /// Runs it and keeps the result. A set that is stopped, or that this machine lets down, keeps
    /// the runs that were finished.
    pub fn run(&self, around: Surroundings, events: Events) -> Result<Kept, Error> {
        let outline = self.sampler(around.job_id, around.secrets, None, None).outline();
        let ledger = Ledger::open(vec![outline], around.destination)?;
        let ledger = ledger.delegated(around.control, events)?;
        let folder = ledger.folder();
        let sampler = self.sampler(around.job_id, around.secrets, around.inspector, Some(&folder));
        let sampler = sampler.with_ledger(&ledger, POINT);
        let (mut gathered, trouble) = sampler.gather_all(around.control, events);
        let trouble = match trouble {
            Some(error) if gathered.runs.is_empty() => return Err(error),
            trouble => trouble,
        };
        // Each command that resumed the set has kept its own first failures.
        let later = gathered.runs.iter().filter(|run| !run.passed).skip(FAILING_KEPT);
        for run in later.filter(|run| !self.set.always_keeps(run.index)) {
            run.directory.iter().for_each(|name| drop(fs::remove_file(folder.join(name))));
        }
        for run in &mut gathered.runs {
            run.directory.take_if(|name| !folder.join(name).exists());
        }
        let record = sampler.conclude(gathered, &folder)?;
        drop(sampler);
        ledger.keep_set(record, trouble, events)
    }
}

impl Runs for ExperimentRuns<'_> {
    fn make(
        &self,
        index: u64,
        seed: Seed,
        metrics: &mut Metrics,
        control: &Control,
    ) -> Result<Option<Sample>, Error> {
        let Self { secrets, inspector, .. } = *self;
        let scratch = self.folder.map_or_else(std::env::temp_dir, Path::to_owned);
        let (job_id, destination) = (self.job_id + index, &Destination::Folder(scratch.clone()));
        let around = Surroundings { job_id, secrets, inspector, destination, control };
        let ran = self.set.job.run_once(seed, around, &scratch, None)?;
        let ran = ran.filter(|(ended, _)| ended.record.outcome != RunOutcome::Stopped);
        let Some((mut ended, finished)) = ran else { return Ok(None) };
        ended.fault().map_or(Ok(()), Err)?;
        let passed = ended.record.outcome == RunOutcome::Passed;
        *metrics = finished.metrics("");
        let kept_as = self.keep(index, passed, &mut ended, metrics)?;
        let record = &ended.record;
        let timed = (0..record.nodes.len()).filter(|&at| record.nodes[at].latency_ns.is_some());
        Ok(Some(Sample {
            passed,
            kept_as,
            failures: record.error.iter().filter(|_| self.checks().is_empty()).cloned().collect(),
            lab: record.link.as_ref().and_then(|link| link.lab.clone()),
            used_seed: finished.used_seed,
            elapsed: record.elapsed_ns,
            timed: timed.collect(),
            carried: record.link.as_ref().map_or(Vec::new(), |link| link.directions.clone()),
            ..Sample::default()
        }))
    }

    fn jobs(&self) -> usize {
        // Simulated runs share nothing, unless their frames go to one file.
        let are_apart = self.provenance.backend == Backend::Sim && self.inspector.is_none();
        self.set.set.jobs.unwrap_or(if are_apart { self.provenance.cpus } else { 1 })
    }

    fn checks(&self) -> &[Check] {
        &self.set.checks
    }

    fn subject(&self) -> Subject {
        let ExperimentJob { plan, seed, time_limit, link, .. } = &self.set.job;
        let provenance = self.provenance.clone();
        let is_exact = provenance.backend == Backend::Sim;
        let because = (!is_exact).then(|| "Peers answer in real time.".to_owned());
        Subject {
            facts: ScenarioFacts {
                name: plan.name.clone(),
                hash: self.set.hash.clone(),
                params: masked(&plan.params, self.secrets),
                profiles: Default::default(),
                files: Default::default(),
                live_links: Vec::new(),
            },
            provenance,
            seed: RunSeed {
                value: seed.value,
                drawn: seed.drawn,
                used: !is_exact,
                loss_reproducible: is_exact,
                not_reproducible_because: Vec::from_iter(because),
            },
            duration: Time::ZERO,
            settle: None,
            workloads: plan.nodes.iter().map(|node| node.id.clone()).collect(),
            experiment: Some(Conditions {
                time_limit: *time_limit,
                link: link.as_ref().map(|link| link.scenario_hash().to_owned()),
            }),
        }
    }
}

impl ExperimentRuns<'_> {
    /// A run cannot be made again, so it is written if it may be among the first to fail, and
    /// removed if enough earlier ones fail after all.
    fn keep(
        &self,
        index: u64,
        passed: bool,
        ended: &mut Ended,
        metrics: &Metrics,
    ) -> Result<Option<String>, Error> {
        let Some(folder) = self.folder else { return Ok(None) };
        let set = &self.set.set;
        let name = |index| set.run_name(index) + ".json";
        let mut failing = self.failing.lock().unwrap_or_else(PoisonError::into_inner);
        failing.extend((!passed).then_some(index));
        if failing.len() > FAILING_KEPT
            && let Some(last) = failing.pop_last()
            && last != index
            && !set.always_keeps(last)
        {
            let path = folder.join(name(last));
            fs::remove_file(&path).map_err(Error::writing(&path))?;
        }
        if !set.always_keeps(index) && !failing.contains(&index) {
            return Ok(None);
        }
        ended.record.metrics = values_of(metrics).collect();
        write_staged(&folder.join(name(index)), |out| ended.write_report(out))?;
        Ok(Some(name(index)))
    }
}

fn share_check(share: Probability) -> Result<Check, Diagnostic> {
    if [Probability::NEVER, Probability::ALWAYS].contains(&share) {
        let message = "no number of runs can show a share of exactly 0% or 100%";
        let problem = Diagnostic::new("option.invalid", message);
        return Err(problem.with_help("without `--share`, every run must pass"));
    }
    let text = format!(">= {share}");
    Ok(Check {
        label: format!("passed {text}"),
        metric: "passed".to_owned(),
        unit: Unit::Ratio,
        aspect: Aspect::CiLow,
        bound: Bound { comparison: Comparison::AtLeast, threshold: share.as_f64(), text },
        location: None,
    })
}
