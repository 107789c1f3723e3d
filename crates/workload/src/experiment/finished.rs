//! How a run went.

use std::sync::Arc;

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::experiment::plan::{ExperimentPlan, Step};
use wiretrial_network::udp::spread;
use wiretrial_record::catalogue::{self, LoadCounts, Sink, StepMeasures};
use wiretrial_record::experiment::{
    EmulatorRecord, ImpairmentRecord, Latency, LoadRecord, NodeRecord, RunOutcome,
};
use wiretrial_stats::{Histogram, Metric, Metrics};

/// Holds no secret.
pub struct Finished {
    pub outcome: RunOutcome,
    /// The first failure.
    pub error: Option<Diagnostic>,
    /// Whether `error` is a fault of this machine, and so no verdict on the peer.
    pub is_local_fault: bool,
    pub started_ms: u64,
    pub ended_ms: u64,
    pub elapsed: Time,
    /// In the plan's order.
    pub emulators: Vec<EmulatorRecord>,
    /// In the plan's order.
    pub relays: Vec<ImpairmentRecord>,
    /// In the plan's order.
    pub nodes: Vec<NodeTally>,
    pub seed: Seed,
    /// Whether another seed could have given another run.
    pub used_seed: bool,
    /// A hash of what each step event said, and when.
    pub digest: u64,
    pub(super) plan: Arc<ExperimentPlan>,
}

/// What one node did, over all branches.
#[derive(Clone, Debug, Default)]
pub struct NodeTally {
    /// Each send of a Repeat is one.
    pub executions: u64,
    /// The executions, and their retries.
    pub attempts: u64,
    /// Executions that failed for good.
    pub failures: u64,
    /// Of each attempt, in nanoseconds. One that got no answer counts as its full timeout.
    pub latency: Histogram,
    /// Steps that have begun and not ended.
    pub(super) under_way: u64,
    pub(super) load: Loads,
}

/// The loads of one node, taken together.
#[derive(Clone, Debug, Default)]
pub(super) struct Loads {
    pub counts: LoadCounts,
    /// The last value of `counter` that a request has been given or promised.
    pub counter: u64,
    pub is_cut_short: bool,
    pub last: Option<Box<LoadRecord>>,
}

impl NodeTally {
    /// Gives the execution's number, from 1.
    pub(super) fn begin_execution(&mut self) -> u64 {
        self.executions += 1;
        self.attempts += 1;
        self.executions
    }
}

impl Finished {
    pub fn node_records(&self) -> Vec<NodeRecord> {
        let records = self.plan.nodes.iter().zip(&self.nodes).map(|(node, tally)| NodeRecord {
            id: node.id.clone(),
            type_name: node.type_name.to_owned(),
            label: node.label.to_owned(),
            executions: tally.executions,
            attempts: tally.attempts,
            failures: tally.failures,
            latency_ns: Latency::of(&mut tally.latency.clone()),
            load: tally.load.last.clone(),
        });
        records.collect()
    }

    /// Those of [`ExperimentPlan::metric_names`], each after `prefix` and a dot unless that is empty.
    pub fn metrics(&self, prefix: &str) -> Metrics {
        let mut metrics = Metrics::new();
        let prefix = Some(prefix).filter(|prefix| !prefix.is_empty());
        self.measure(&mut |parts, metric| {
            let path = Vec::from_iter(prefix.into_iter().chain(parts.iter().copied()));
            metrics.insert(path.join("."), metric);
        });
        metrics
    }

    pub fn measure(&self, sink: &mut Sink) {
        let has_passed = self.outcome == RunOutcome::Passed;
        catalogue::experiment(has_passed, self.elapsed, sink);
        let (mut emulators, mut relays) = (self.emulators.iter(), self.relays.iter());
        for (node, tally) in self.plan.nodes.iter().zip(&self.nodes) {
            let sink = &mut |parts: &[&str], metric: Metric| {
                sink(&[&node.id, &parts.join(".")], metric);
            };
            let &NodeTally { executions, attempts, failures, under_way, .. } = tally;
            let is_done = executions > 0 && under_way == 0 && !tally.load.is_cut_short;
            let measures = (has_passed || is_done).then(|| {
                let latency = spread(&mut tally.latency.clone());
                StepMeasures { executions, attempts, failures, latency }
            });
            catalogue::step(measures, node.step.patience().is_some(), sink);
            if let Step::Load(_) = node.step {
                catalogue::load(measures.map(|_| tally.load.counts), sink);
            }
            if let Step::Impairment(_) = node.step
                && let Some(relay) = relays.next()
            {
                catalogue::relay(&relay.counts, sink);
            }
            if let Step::Emulator(_) = node.step
                && let Some(emulator) = emulators.next()
            {
                catalogue::emulator(&emulator.counts, sink);
            }
        }
    }
}
