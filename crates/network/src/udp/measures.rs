//! What is measured of a flow. These types are stored in results; bytes and bits are payload.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::Time;

use crate::Side;

/// The figures of a flow, or of what it sent in a span of time. Only a packet's first arrival
/// counts, except in `duplicates`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    pub sent: u64,
    pub received: u64,
    pub received_bytes: u64,
    pub lost: u64,
    pub loss_ratio: Option<f64>,
    /// Of `sent` and `lost`, those that the sender could not put on a link.
    pub refused: u64,
    pub duplicates: u64,
    pub reordered: u64,
    /// Arrivals with a damaged payload, which only a flow without checksums sees.
    pub corrupted: u64,
    /// The first thousand of them.
    pub corrupted_seq: Vec<u32>,
    pub reordering: Option<Reordering>,
    pub jitter: Option<InterarrivalJitter>,
    pub delay: Option<Spread>,
    pub loss_runs: LossRuns,
    pub throughput: Throughput,
    pub echo: Option<Echo>,
}

/// Percentiles are nearest-rank, and the mean is rounded down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spread {
    pub min_ns: Time,
    pub mean_ns: Time,
    pub p50_ns: Time,
    pub p90_ns: Time,
    pub p95_ns: Time,
    pub p99_ns: Time,
    pub p999_ns: Time,
    pub max_ns: Time,
}

/// The short form of [`Spread`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BriefSpread {
    pub mean_ns: Time,
    pub p50_ns: Time,
    pub p95_ns: Time,
    pub p99_ns: Time,
    pub max_ns: Time,
}

/// How far reordered packets were behind the earliest arrival with a higher number (RFC 4737).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reordering {
    pub extent: Extent,
    pub late_time: BriefSpread,
}

/// In places of the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub mean: f64,
    pub p50: u64,
    pub p95: u64,
    pub p99: u64,
    pub max: u64,
}

/// The estimate of RFC 3550 §6.4.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InterarrivalJitter {
    pub last_ns: Time,
    pub mean_ns: Time,
    pub max_ns: Time,
}

/// Stretches of consecutive lost sequence numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LossRuns {
    pub runs: u64,
    pub longest: u64,
    pub mean: f64,
    pub histogram: Vec<LossRunCount>,
    /// The first and last number of each of the first thousand.
    pub first: Vec<[u64; 2]>,
    /// A hash of all of them, in hex: equal when two runs lost the same packets.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LossRunCount {
    pub length: u64,
    pub runs: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Throughput {
    /// Over the longer of the send window and the time from first to last arrival.
    pub mean_bits_per_second: Option<f64>,
    pub bin_ns: Time,
    /// By arrival, in bins counted from the first send. The last is not scaled.
    pub bits_per_second: Vec<u64>,
}

/// The packets that came back to the sender, out of those sent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Echo {
    pub received: u64,
    pub lost: u64,
    pub loss_ratio: Option<f64>,
    /// Replies that the receiver could not put on a link.
    pub refused: u64,
    pub round_trip: Option<Spread>,
}

/// One bin of a flow's series.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    pub bin: u64,
    pub start_ns: Time,
    pub by_send: BySend,
    pub by_arrival: ByArrival,
}

/// The packets that were sent in a bin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BySend {
    pub sent: u64,
    pub received: u64,
    pub lost: u64,
    pub delivered_ratio: Option<f64>,
    pub bits: u64,
    pub delay: Option<BriefSpread>,
}

/// The packets that arrived in a bin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ByArrival {
    pub received: u64,
    pub bits: u64,
    pub delay: Option<BriefSpread>,
}

/// What plots are drawn from: the series, with bins joined until they are few enough to see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Point n starts at n times this.
    pub bin_ns: Time,
    pub points: Vec<OverviewPoint>,
    /// Pairs of a share of the received packets and the delay that they stayed within, rising
    /// from 0 (the minimum) to 1.
    pub delay_distribution: Vec<(f64, Time)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OverviewPoint {
    pub sent: u64,
    /// Of those sent here.
    pub loss_ratio: Option<f64>,
    /// Of those sent here.
    pub delay: Option<BriefSpread>,
    /// By arrival.
    pub bits_per_second: f64,
}

/// The fate of one packet, or of one further arrival of it. Times count from the first send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PacketFate {
    pub sequence: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub send_ns: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receive_ns: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay_ns: Option<Time>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub duplicate: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub corrupted: bool,
}

/// What a step did to a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    Set,
    OutageStart,
    OutageEnd,
    Down,
    Up,
}

/// How a flow came back after one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recovery {
    /// The position in the timeline; absent for a model's step.
    pub event: Option<u32>,
    pub kind: StepKind,
    pub link: String,
    /// Absent for `down` and `up`.
    pub direction: Option<Side>,
    /// `send`, `arrival` or, for TCP, `goodput`, whose levels are in bits per second.
    pub basis: String,
    /// The step's time.
    pub from_ns: Time,
    /// When the trouble began: the outage's start, the `down` before an `up`, or the step.
    pub disturbance_ns: Time,
    /// The share of packets delivered before the disturbance.
    pub baseline: Option<f64>,
    /// The share delivered in the window that reached the target.
    pub level: Option<f64>,
    pub baseline_bins: u32,
    pub window_bins: u32,
    pub fraction: f64,
    pub recovered_at_ns: Option<Time>,
    pub time_ns: Option<Time>,
    /// Why there is no time.
    pub reason: Option<String>,
}

/// The slowest recovery from the steps that fell while a flow was sending.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SlowestRecovery {
    #[default]
    NoStep,
    /// After some step, recovery was not seen.
    NotShown,
    #[serde(rename = "time_ns")]
    Took(Time),
}
