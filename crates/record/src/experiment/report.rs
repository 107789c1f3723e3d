//! The report of one run of an experiment, and its line in the history.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_stats::{Histogram, Quantile};

use super::{EmulatorRecord, ImpairmentRecord, LoadRecord};
use crate::{LinkRecord, NetworkRecord};

/// Every key of a report but `steps`, which may be millions and are therefore streamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExperimentRecord {
    pub version: u32,
    /// Its name.
    pub experiment: String,
    pub document_version: u32,
    /// The file or bundled template that was run, as the caller named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub seed: Seed,
    /// Absent for the defaults.
    pub profile: Option<String>,
    /// The values that were given for this run alone.
    pub overrides: IndexMap<String, String>,
    /// Every value that the run used.
    pub params: IndexMap<String, String>,
    pub started_ms: u64,
    pub ended_ms: u64,
    /// On the run's own clock.
    pub elapsed_ns: Time,
    pub outcome: RunOutcome,
    /// The first failure.
    pub error: Option<Diagnostic>,
    /// Every metric that has a value, by path. A scenario's result has them among its own instead.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub metrics: IndexMap<String, f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub emulators: Vec<EmulatorRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub impairments: Vec<ImpairmentRecord>,
    /// Of a run behind a link, as is `network`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<LinkRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkRecord>,
    /// In the order of the file, reached or not.
    pub nodes: Vec<NodeRecord>,
    /// Of another tool's report, which has no `nodes`: each node's last load among the steps.
    #[serde(skip)]
    pub loads_of_steps: IndexMap<String, LoadRecord>,
}

impl ExperimentRecord {
    /// The version that is written.
    pub const VERSION: u32 = 5;
    /// The last version that is read.
    pub const NEWEST_VERSION: u32 = 6;

    /// RFC 3339, in UTC.
    pub fn started_at(&self) -> Option<String> {
        let start = jiff::Timestamp::from_millisecond(self.started_ms.try_into().ok()?).ok()?;
        Some(format!("{start:.3}"))
    }

    /// What each node's last load measured, by its id.
    pub fn loads(&self) -> impl Iterator<Item = (&str, &LoadRecord)> {
        let own = self.nodes.iter().filter_map(|node| Some((&node.id, node.load.as_deref()?)));
        own.chain(&self.loads_of_steps).map(|(id, load)| (id.as_str(), load))
    }

    fn load_summary(&self, node: &str, load: &LoadRecord) -> LoadSummary {
        let LoadRecord { sent, rps, p95_ms, error_rate, .. } = *load;
        let is_blamed = self.error.as_ref().is_some_and(|it| it.node.as_deref() == Some(node));
        let held = !is_blamed && load.thresholds.iter().all(|threshold| threshold.held);
        LoadSummary { node: node.to_owned(), sent, rps, p95_ms, error_rate, held }
    }

    /// `name` is that of the report's file.
    pub fn summary(&self, name: impl Into<String>) -> Summary {
        Summary {
            name: name.into(),
            experiment: self.experiment.clone(),
            started_ms: self.started_ms,
            ended_ms: self.ended_ms,
            outcome: self.outcome,
            seed: self.seed,
            profile: self.profile.clone(),
            loads: self.loads().map(|(node, load)| self.load_summary(node, load)).collect(),
        }
    }
}

impl Default for ExperimentRecord {
    fn default() -> Self {
        Self {
            version: Self::VERSION,
            experiment: String::new(),
            document_version: 9,
            file: None,
            seed: Seed(0),
            profile: None,
            overrides: IndexMap::new(),
            params: IndexMap::new(),
            started_ms: 0,
            ended_ms: 0,
            elapsed_ns: Time::ZERO,
            // A report that does not say that it passed has not shown it.
            outcome: RunOutcome::Failed,
            error: None,
            metrics: IndexMap::new(),
            emulators: Vec::new(),
            impairments: Vec::new(),
            link: None,
            network: None,
            nodes: Vec::new(),
            loads_of_steps: IndexMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunOutcome {
    Passed,
    Failed,
    Stopped,
}

impl RunOutcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NodeRecord {
    pub id: String,
    /// As in the file, such as `http`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// What people call that type, such as `HTTP request`.
    pub label: String,
    /// Each send of a Repeat is one.
    pub executions: u64,
    /// The executions, and their retries.
    pub attempts: u64,
    /// Executions that failed for good.
    pub failures: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_ns: Option<Latency>,
    /// What its last load measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<Box<LoadRecord>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Latency {
    pub samples: u64,
    pub min: Time,
    pub mean: Time,
    pub p50: Time,
    pub p90: Time,
    pub p95: Time,
    pub p99: Time,
    pub max: Time,
}

impl Latency {
    /// Of a histogram of nanoseconds, unless it is empty.
    pub fn of(histogram: &mut Histogram) -> Option<Self> {
        use Quantile as Q;
        let [min, p50, p90, p95, p99, max] =
            histogram.quantiles([Q::MIN, Q::P50, Q::P90, Q::P95, Q::P99, Q::MAX])?.map(Time);
        let samples = histogram.count();
        let mean = Time((histogram.sum() / u128::from(samples)) as u64);
        Some(Self { samples, min, mean, p50, p90, p95, p99, max })
    }
}

/// A run in the history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// The name of the report's file.
    pub name: String,
    pub experiment: String,
    pub started_ms: u64,
    pub ended_ms: u64,
    pub outcome: RunOutcome,
    pub seed: Seed,
    pub profile: Option<String>,
    pub loads: Vec<LoadSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoadSummary {
    pub node: String,
    pub sent: u64,
    pub rps: Option<f64>,
    pub p95_ms: Option<f64>,
    pub error_rate: Option<f64>,
    /// Whether every threshold did, and the run did not fail at this node for another reason.
    pub held: bool,
}
