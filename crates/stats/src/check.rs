//! What must hold.

use serde::{Deserialize, Serialize};
use wiretrial_base::Location;

use crate::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    #[serde(rename = "<")]
    Below,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Above,
    #[serde(rename = ">=")]
    AtLeast,
}

/// One side of a range, such as `< 2%`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub comparison: Comparison,
    /// In the metric's unit.
    pub threshold: f64,
    /// As it is shown, such as `< 2%`.
    pub text: String,
}

/// The number that a bound is held against.
#[derive(Clone, Debug, PartialEq)]
pub enum Aspect {
    /// The value of a run; in a set, of every run.
    Value,
    /// The share of a set's runs whose value meets `each`.
    Share {
        each: Bound,
    },
    Mean,
    Median,
    Min,
    Max,
    /// The ends of the interval at 95%, which is then the set's level.
    Ci95Low,
    Ci95High,
    /// The ends of the interval at the set's level.
    CiLow,
    CiHigh,
}

/// One bound on one metric.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// Unique among the checks of a plan.
    pub label: String,
    /// A key of [`crate::Metrics`].
    pub metric: String,
    pub unit: Unit,
    pub aspect: Aspect,
    pub bound: Bound,
    /// Where the bound is written.
    pub location: Option<Location>,
}

/// What a set's intervals surround.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Statistic {
    #[default]
    Mean,
    Median,
}

/// How a set's intervals are built.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confidence {
    pub statistic: Statistic,
    /// Two-sided, strictly between 0 and 1.
    pub level: f64,
}

impl Default for Confidence {
    fn default() -> Self {
        Self { statistic: Statistic::Mean, level: 0.95 }
    }
}
