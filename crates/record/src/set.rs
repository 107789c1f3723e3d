//! The result of a set of runs: `runset.json`.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_stats::{Confidence, Interval, MetricSummary, Outcome, PartialMetric, Stop, Verdict};

use crate::{Backend, DirectionRecord, LabHealth, Provenance, RunSeed, ScenarioFacts, Shard};

/// What a set and a sweep both tell of themselves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetHead {
    pub scenario: ScenarioFacts,
    pub backend: Backend,
    pub passed: bool,
    /// One that lacks runs is undecided.
    pub outcome: Outcome,
    /// Things that a reader might miss or misread, as sentences.
    pub notes: Vec<String>,
    pub provenance: Provenance,
    pub seed: RunSeed,
    /// The runs that were asked for; in a sweep, at each point.
    pub repetitions: u64,
    pub interrupted: bool,
    /// A shard has only some of the runs, and is not judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// How many of its runs an earlier command had finished.
    #[serde(default)]
    pub resumed: u64,
    pub confidence: Confidence,
    /// The ids of the workloads, or of an experiment's nodes that measure a latency.
    pub workloads: Vec<String>,
}

impl SetHead {
    /// Its shard, if it has done all that was asked of that.
    pub fn finished_shard(&self) -> Option<Shard> {
        self.shard.filter(|_| !self.interrupted)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetRecord {
    /// [`Self::FORMAT`].
    pub format: String,
    pub version: u32,
    #[serde(flatten)]
    pub head: SetHead,
    /// What failed runs apart from their checks, each kind once.
    pub failures: Vec<Diagnostic>,
    /// Absent without checks, and for an interrupted set.
    pub expect: Option<Verdict>,
    /// Of a set that ran until its bounds were decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopping: Option<Stopping>,
    /// Of each run; of an experiment's runs, the mean.
    pub duration_ns: Time,
    /// The fixed wait after each run, if the caller gave one.
    pub settle_ns: Option<Time>,
    /// Of a set in real time: the worst lateness of any run, and all their drops and tries.
    pub lab: Option<LabHealth>,
    /// Of an experiment behind a link: what that carried in all runs together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<DirectionRecord>,
    /// Of the runs that are not `passed`, in order.
    pub failing_seeds: Vec<Seed>,
    pub runs: Vec<RunEntry>,
    pub metrics: Vec<MetricSummary>,
    pub partial: Vec<PartialMetric>,
}

impl Deref for SetRecord {
    type Target = SetHead;

    fn deref(&self) -> &SetHead {
        &self.head
    }
}

impl SetRecord {
    pub const FORMAT: &str = "wiretrial-runset";
    pub const VERSION: u32 = 0;

    /// The runs that were asked for, or a shard's share of them.
    pub fn own_runs(&self) -> u64 {
        self.shard.unwrap_or(Shard::WHOLE).share_of(self.repetitions)
    }

    /// Then its runs cannot be replayed, but one can be made again from its seed.
    pub fn is_of_experiment(&self) -> bool {
        self.backend == Backend::Host || !self.carried.is_empty()
    }
}

/// How a set chose its own size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stopping {
    /// Absent for an interrupted set.
    pub reason: Option<Stop>,
    pub max_repetitions: u64,
    /// The level that each interval is built at, so that all the looks together keep the set's.
    pub look_level: f64,
    pub looks: Vec<Look>,
}

/// The bounds on intervals and shares, as they stood after so many runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub runs: u64,
    pub checks: Vec<CheckAtLook>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckAtLook {
    pub name: String,
    pub outcome: Outcome,
    pub interval: Option<Interval>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunEntry {
    /// From 0. People count from 1: index 0 is `run-001` and `replay --run 1`.
    pub index: u64,
    pub seed: Seed,
    /// It missed no check by itself. Under `share`, a set can pass with runs that did.
    pub passed: bool,
    /// Inside the set's folder, if the run kept one. An experiment's run keeps a report instead.
    pub directory: Option<String>,
    /// Empty for an experiment, whose runs cannot be replayed.
    pub digest: String,
}
