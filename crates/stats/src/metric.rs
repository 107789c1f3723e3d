//! The numbers that one run gives.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What a metric's number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Seconds,
    BitsPerSecond,
    Ratio,
    Number,
}

/// What a metric can be, which decides how its interval is built and where it is clipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Zero or more.
    Magnitude,
    /// Any finite number, such as a program's reading.
    Signed,
    /// `hits` out of `trials`, such as lost out of sent.
    Proportion { hits: u64, trials: u64 },
    /// 1 or 0.
    YesNo,
}

/// One metric of one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub unit: Unit,
    pub nature: Nature,
    /// The value, or why there is none, such as "no packet arrived".
    pub value: Result<f64, &'static str>,
}

/// A run's metrics by path, in the order in which they are shown.
pub type Metrics = IndexMap<String, Metric>;
