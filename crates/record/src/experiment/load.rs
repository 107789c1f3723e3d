//! What a load measured. Here the keys that end in `_ms` are spans, and a figure that has no data
//! behind it is absent.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Latency runs from the time a request was due to its last byte. A request without an answer, be
/// it refused, broken, timed out or missed, counts as its full timeout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoadRecord {
    pub planned: u64,
    /// Finished attempts: `ok`, `failed` and `local`.
    pub sent: u64,
    /// Answered with 2xx.
    pub ok: u64,
    /// Any other status, or no answer.
    pub failed: u64,
    /// Not sent, since `concurrency` left no room in time.
    pub missed: u64,
    /// Requests that this machine could not make. They are in no rate and no latency.
    pub local: u64,
    /// The profile's length, or the time to the last dispatch if that is longer. Of a load that was
    /// cut short, the time for which it sent.
    pub duration_ms: f64,
    /// `ok` and `failed`, for each second of `duration_ms`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rps: Option<f64>,
    /// `failed` and `missed`, in percent of those and `ok`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p50_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p90_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p95_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99_ms: Option<f64>,
    /// Of bodies.
    pub received_bytes: u64,
    /// By status, such as `204`, or by cause, such as `refused`.
    pub statuses: BTreeMap<String, u64>,
    /// How many seconds each item of `seconds` covers: 1, unless the load is long.
    pub bin_seconds: u64,
    /// By due time. At most [`Self::MOST_BINS`].
    pub seconds: Vec<LoadBin>,
    pub histogram: Vec<LatencyBand>,
    /// In file order.
    pub thresholds: Vec<ThresholdRecord>,
}

impl LoadRecord {
    pub const MOST_BINS: u64 = 600;
    /// The upper ends of the histogram's bands but the last, which has none.
    pub const BANDS_MS: [u64; 13] = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000];
    /// The figures that a threshold may bound.
    pub const METRICS: [&str; 9] = [
        "p50_ms",
        "p90_ms",
        "p95_ms",
        "p99_ms",
        "mean_ms",
        "max_ms",
        "error_rate",
        "rps",
        "missed",
    ];

    /// The value of one of [`Self::METRICS`].
    pub fn figure(&self, metric: &str) -> Option<f64> {
        match metric {
            "p50_ms" => self.p50_ms,
            "p90_ms" => self.p90_ms,
            "p95_ms" => self.p95_ms,
            "p99_ms" => self.p99_ms,
            "mean_ms" => self.mean_ms,
            "max_ms" => self.max_ms,
            "error_rate" => self.error_rate,
            "rps" => self.rps,
            "missed" => Some(self.missed as f64),
            _ => None,
        }
    }
}

impl Default for LoadRecord {
    fn default() -> Self {
        Self {
            planned: 0,
            sent: 0,
            ok: 0,
            failed: 0,
            missed: 0,
            local: 0,
            duration_ms: 0.0,
            rps: None,
            error_rate: None,
            min_ms: None,
            mean_ms: None,
            max_ms: None,
            p50_ms: None,
            p90_ms: None,
            p95_ms: None,
            p99_ms: None,
            received_bytes: 0,
            statuses: BTreeMap::new(),
            bin_seconds: 1,
            seconds: Vec::new(),
            histogram: Vec::new(),
            thresholds: Vec::new(),
        }
    }
}

/// The requests that were due in one span of a load. The counts are for the whole span.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoadBin {
    pub planned: u64,
    pub sent: u64,
    pub failed: u64,
    pub missed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p95_ms: Option<f64>,
}

/// The latencies above the band before, and up to `upto_ms`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LatencyBand {
    pub upto_ms: Option<u64>,
    pub count: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ThresholdRecord {
    /// One of [`LoadRecord::METRICS`].
    pub metric: String,
    /// `lt`, `le`, `gt` or `ge`.
    pub op: String,
    pub value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<f64>,
    /// Never without `actual`.
    pub held: bool,
}

impl ThresholdRecord {
    /// `<` for `lt`.
    pub fn sign(&self) -> &str {
        match self.op.as_str() {
            "lt" => "<",
            "le" => "<=",
            "gt" => ">",
            "ge" => ">=",
            other => other,
        }
    }

    /// `p95_ms < 500`.
    pub fn bound(&self) -> String {
        format!("{} {} {}", self.metric, self.sign(), self.value)
    }
}
