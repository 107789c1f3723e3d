//! A scenario's experiments and emulators, on either backend: their steps, failures and records.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use wiretrial_base::{Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::Plan;
use wiretrial_format::plan::ExperimentWorkload;
use wiretrial_host::Host;
use wiretrial_network::{DirectionId, NodeId};
use wiretrial_record::HostedExperiment;
use wiretrial_record::experiment::{ExperimentRecord, RunOutcome, StepEvent};
use wiretrial_workload::hosting::{self, Control, Findings, Terms};

use crate::Error;
use crate::backend::Ran;
use crate::experiment::{Steps, record_of, write_report};
use crate::metrics::values_of;
use crate::staging::write_staged;
use crate::trial::Bench;

/// What a run gives its experiments and emulators.
#[derive(Clone)]
pub(crate) struct Lodging {
    seed: Seed,
    secrets: Arc<Secrets>,
    /// Where steps that outgrow memory wait. A run without a folder keeps none.
    folder: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Hosted {
    pub found: Findings,
    /// By experiment, or empty.
    steps: Vec<Steps>,
}

impl Lodging {
    pub(crate) fn new(bench: &Bench, seed: Seed, folder: Option<&Path>) -> Self {
        Self { seed, secrets: bench.secrets.clone(), folder: folder.map(Path::to_owned) }
    }

    /// As [`hosting::host`].
    pub(crate) async fn host(
        self,
        hosts: impl Fn(NodeId) -> Host,
        plan: &Plan,
        origin: impl Future<Output = Time>,
        control: &Control,
    ) -> Result<Hosted, Error> {
        let Self { seed, secrets, folder } = self;
        let lists = plan.experiments.iter().filter_map(|_| folder.as_deref().map(Steps::new));
        let lists = Rc::new(RefCell::new(Vec::from_iter(lists)));
        let steps = folder.map(|_| -> Rc<dyn Fn(usize, StepEvent)> {
            let lists = lists.clone();
            Rc::new(move |position, event| lists.borrow_mut()[position].push(&event))
        });
        let found = hosting::host(hosts, plan, Terms { seed, secrets, steps }, origin, control);
        Ok(Hosted { found: found.await.map_err(Error::of_opening)?, steps: lists.take() })
    }
}

impl Hosted {
    /// Writes each experiment's report into `folder`.
    pub(crate) fn keep(
        &self,
        bench: &Bench,
        folder: &Path,
    ) -> Result<Vec<HostedExperiment>, Error> {
        let plan = bench.plan;
        let keep = |(position, (hosted, file)): (usize, (&hosting::Hosted, &String))| {
            let (workload, steps) = (&plan.experiments[position], &self.steps[position]);
            let ExperimentWorkload { id, node, plan: experiment, .. } = workload;
            let hosting::Hosted { start, finished } = hosted;
            let record = record_of(experiment, finished, &bench.secrets);
            let metrics = values_of(&finished.metrics("")).collect();
            let report = ExperimentRecord { metrics, ..record.clone() };
            write_staged(&folder.join(file), |out| write_report(&report, steps, out))?;
            Ok(HostedExperiment {
                id: id.clone(),
                node: plan.topology.node(*node).name.clone(),
                start_ns: *start,
                steps: Some(file.clone()),
                lanes: Vec::new(),
                record,
            })
        };
        self.found.experiments.iter().zip(&bench.files.reports).enumerate().map(keep).collect()
    }
}

pub(crate) fn has_any(plan: &Plan) -> bool {
    !plan.experiments.is_empty() || !plan.emulators.is_empty()
}

/// Those between an experiment and anything that could answer it.
pub(crate) fn directions(plan: &Plan) -> BTreeSet<DirectionId> {
    let own: BTreeSet<_> = plan.experiments.iter().map(|it| it.node).collect();
    let peers = plan.emulators.iter().map(|it| it.node).chain(own.iter().copied());
    let outsiders = plan.programs.iter().map(|it| it.node);
    let peers: BTreeSet<_> =
        peers.chain(outsiders).chain(plan.doors.iter().map(|it| it.node)).collect();
    let mut found = BTreeSet::new();
    for &to in &peers {
        let senders = if own.contains(&to) { &peers } else { &own };
        found.extend(plan.topology.reachable_from_any(senders.iter().copied(), to));
    }
    found
}

/// Enters how each experiment ended among the run's failures and notes.
pub(crate) fn judge(plan: &Plan, Ran { hosted, failures, counted_failures, notes, .. }: &mut Ran) {
    for (workload, hosted) in plan.experiments.iter().zip(&hosted.found.experiments) {
        match (hosted.finished.outcome, &hosted.finished.error) {
            // A branch may have failed before the others were stopped.
            (_, Some(error)) => {
                let list = if workload.may_fail { &mut *counted_failures } else { &mut *failures };
                list.push(error.clone());
            }
            (RunOutcome::Stopped, None) => {
                notes.push(format!("`{}` had not finished when the run ended.", workload.id));
            }
            (_, None) => {}
        }
    }
}
