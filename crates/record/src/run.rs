//! The result of one run: `result.json`.

use std::net::IpAddr;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_network::udp::{Measures, Overview, Recovery, SlowestRecovery, StepKind};
use wiretrial_network::{Counters, QueueSample, Side};
use wiretrial_stats::Verdict;

use crate::experiment::{EmulatorRecord, ExperimentRecord, LaneRecord, Timeline};
use crate::{DoorRecord, LabHealth, Layout, NetworkRecord, PathRecord, ProgramRecord, TcpRecord};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    /// [`Self::FORMAT`].
    pub format: String,
    pub version: u32,
    pub scenario: ScenarioFacts,
    pub backend: Backend,
    /// It ran to its end, nothing is in `failures`, and every check holds.
    pub passed: bool,
    /// What failed the run apart from its checks.
    pub failures: Vec<Diagnostic>,
    /// Absent without checks, and for an interrupted run.
    pub expect: Option<Verdict>,
    /// Every metric that has a value, by path.
    pub metrics: IndexMap<String, f64>,
    /// Things that a reader might miss or misread, as sentences.
    pub notes: Vec<String>,
    pub provenance: Provenance,
    pub seed: RunSeed,
    pub reproducibility: Reproducibility,
    /// A hash of the main figures and of which packets were lost: equal when two runs went alike.
    pub digest: String,
    pub timing: Timing,
    /// Of a run in real time.
    pub lab: Option<LabHealth>,
    #[serde(flatten)]
    pub layout: Layout,
    pub workloads: Vec<UdpRecord>,
    pub tcp: Vec<TcpRecord>,
    pub programs: Vec<ProgramRecord>,
    pub doors: Vec<DoorRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub experiments: Vec<HostedExperiment>,
    /// The `node` of each is its workload's id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub emulators: Vec<EmulatorRecord>,
    /// Of a run with experiments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkRecord>,
    /// The first ten thousand steps, and all live ones.
    pub events: Vec<StepRecord>,
    pub events_omitted: u64,
    /// The directions that a workload can use or a check names.
    pub directions: Vec<DirectionRecord>,
    /// One for each `queue` in the scenario.
    pub queues: Vec<QueueRecord>,
    pub captures: Vec<CaptureRecord>,
}

impl RunRecord {
    pub const FORMAT: &str = "wiretrial-result";
    pub const VERSION: u32 = 0;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScenarioFacts {
    pub name: String,
    /// `sha256:<hex>` of the canonical form: with its seed for a run, without for a set.
    pub hash: String,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, String>,
    /// The profile of each link that names one.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub profiles: IndexMap<String, String>,
    /// The files that it was read from, each with its SHA-256.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub files: IndexMap<String, String>,
    /// The links that could be changed while it ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub live_links: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    /// Virtual time.
    Sim,
    /// Real time, on Linux's own TCP/IP.
    Kernel,
    /// An experiment without a topology, on the sockets of the machine itself.
    Host,
}

impl Backend {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sim => "sim",
            Self::Kernel => "kernel",
            Self::Host => "host",
        }
    }
}

/// Where and when a result was made. It names no host and no user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The version.
    pub wiretrial: String,
    /// RFC 3339, in UTC.
    pub started_at: String,
    pub backend: Backend,
    /// Such as `linux x86_64`.
    pub platform: String,
    pub cpus: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunSeed {
    pub value: Seed,
    /// Nobody gave one.
    pub drawn: bool,
    /// Something was drawn from it. If not, every seed gives this run.
    pub used: bool,
    /// The seed loses the same sequence numbers again.
    pub loss_reproducible: bool,
    pub not_reproducible_because: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reproducibility {
    pub class: ReproducibilityClass,
    pub because: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReproducibilityClass {
    Exact,
    Statistical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    pub duration_ns: Time,
    /// How long the run went on after the phase, for the links to empty.
    pub settle_ns: Time,
    /// That wait was given by the caller.
    pub settle_fixed: bool,
    pub interrupted_ns: Option<Time>,
    /// When the phase ended before `duration`: at `until`, at a failure, or with all TCP done.
    pub ended_early_ns: Option<Time>,
}

/// An experiment that ran on one of the scenario's nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostedExperiment {
    pub id: String,
    pub node: String,
    /// When its own clock, which its steps are timed on, read zero.
    pub start_ns: Time,
    /// Its report with every step: a file in the run's folder.
    pub steps: Option<String>,
    pub record: ExperimentRecord,
    /// When each node was at work. It is read from `steps` as the run's folder is finished.
    #[serde(default)]
    pub lanes: Vec<LaneRecord>,
}

impl HostedExperiment {
    /// Without a log.
    pub fn timeline(&self) -> Timeline {
        self.lanes.as_slice().into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UdpRecord {
    pub id: String,
    pub kind: String,
    pub from: String,
    pub to: String,
    pub from_address: IpAddr,
    pub to_address: IpAddr,
    pub path: PathRecord,
    /// The mean payload rate that was offered.
    pub rate_bits_per_second: f64,
    /// Of a replayed trace, the largest.
    pub packet_size_bytes: u16,
    pub frames_per_packet: u32,
    pub start_ns: Time,
    pub duration_ns: Time,
    #[serde(flatten)]
    pub measures: Measures,
    pub series: SeriesFacts,
    pub overview: Overview,
    /// The first thousand. The rows of a trace have none.
    pub recoveries: Vec<Recovery>,
    pub slowest_recovery: SlowestRecovery,
    pub packets_file: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeriesFacts {
    pub bin_ns: Time,
    pub bins: u64,
    pub file: String,
}

/// A step as it was applied. An event for both directions is two steps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepRecord {
    /// The position in the timeline; absent for a model's step.
    pub event: Option<u32>,
    pub kind: StepKind,
    pub link: String,
    /// Absent for `down` and `up`.
    pub direction: Option<Side>,
    /// What a `set` changed, such as `rate 2mbit`.
    pub changes: Vec<String>,
    pub scheduled_ns: Time,
    pub applied_ns: Time,
    /// The next sequence number of the first workload that uses this direction.
    pub packet: Option<u64>,
    pub from_model: bool,
    /// One of the many steps of a trace, which a plot leaves unmarked.
    pub from_trace: bool,
    /// It was asked for while the run went on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub live: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DirectionRecord {
    pub link: String,
    pub direction: Side,
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub counters: Counters,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueueRecord {
    pub link: String,
    pub direction: Side,
    pub discipline: String,
    /// At the end of the phase.
    #[serde(flatten)]
    pub last: QueueSample,
    /// One each second; of a long run, a thousand.
    pub samples: Vec<QueueSample>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaptureRecord {
    pub link: String,
    pub node: String,
    pub file: String,
    pub packets: u64,
    pub bytes: u64,
    pub first_ns: Option<Time>,
    pub last_ns: Option<Time>,
}
