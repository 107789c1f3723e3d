//! What must hold.

use serde::{Deserialize, Serialize};
use wiretrial_base::Location;

use crate::metric::NOT_MEASURED;
use crate::{Metric, Metrics, Unit};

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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub comparison: Comparison,
    /// In the metric's unit.
    pub threshold: f64,
    /// As it is shown, such as `< 2%`.
    pub text: String,
}

/// The number that a bound is held against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl Comparison {
    /// Whether larger numbers are the better ones.
    pub(crate) fn wants_more(self) -> bool {
        matches!(self, Self::Above | Self::AtLeast)
    }
}

impl Bound {
    pub fn holds(&self, value: f64) -> bool {
        match self.comparison {
            Comparison::Below => value < self.threshold,
            Comparison::AtMost => value <= self.threshold,
            Comparison::Above => value > self.threshold,
            Comparison::AtLeast => value >= self.threshold,
        }
    }

    fn negated(&self) -> Self {
        let (comparison, sign) = match self.comparison {
            Comparison::Below => (Comparison::AtLeast, ">="),
            Comparison::AtMost => (Comparison::Above, ">"),
            Comparison::Above => (Comparison::AtMost, "<="),
            Comparison::AtLeast => (Comparison::Below, "<"),
        };
        let threshold = self.text.trim_start_matches(['<', '>', '=', ' ']);
        Self { comparison, threshold: self.threshold, text: format!("{sign} {threshold}") }
    }

    /// How far `value` is on the right side of the threshold; negative on the wrong side.
    pub(crate) fn margin(&self, value: f64) -> f64 {
        if self.comparison.wants_more() { value - self.threshold } else { self.threshold - value }
    }
}

impl Aspect {
    /// Whether it is judged on an interval, which more runs make narrower.
    pub fn has_interval(&self) -> bool {
        !matches!(self, Self::Value | Self::Mean | Self::Median | Self::Min | Self::Max)
    }

    /// The key that a bound on this aspect is written under.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Share { .. } => "share",
            Self::Mean => "mean",
            Self::Median => "median",
            Self::Min => "min",
            Self::Max => "max",
            Self::Ci95Low => "ci95-low",
            Self::Ci95High => "ci95-high",
            Self::CiLow => "ci-low",
            Self::CiHigh => "ci-high",
        }
    }
}

impl Check {
    /// Whether this run by itself counts against the check: it lacks the metric, or misses a
    /// `value`, a ceiling on `max`, a floor on `min` or the `each` of a share. Under a ceiling on
    /// a share, such as `< 5%`, it is the runs that meet `each` that count against it.
    pub fn misses(&self, metrics: &Metrics) -> bool {
        self.is_missed_by(self.reading(metrics).ok())
    }

    /// The run's value, or why it has none.
    pub fn reading(&self, metrics: &Metrics) -> Result<f64, &'static str> {
        metrics.get(&self.metric).map_or(Err(NOT_MEASURED), Metric::reading)
    }

    pub(crate) fn is_missed_by(&self, value: Option<f64>) -> bool {
        let Some(value) = value else { return true };
        self.bound_on_each_run().is_some_and(|(bound, must_hold)| bound.holds(value) != must_hold)
    }

    /// What the check asks of each run by itself, if anything, as a `value` check.
    pub fn for_one_run(&self) -> Option<Self> {
        let (bound, must_hold) = self.bound_on_each_run()?;
        let bound = if must_hold { bound.clone() } else { bound.negated() };
        Some(Self { aspect: Aspect::Value, bound, ..self.clone() })
    }

    fn bound_on_each_run(&self) -> Option<(&Bound, bool)> {
        let wants_more = self.bound.comparison.wants_more();
        match (&self.aspect, wants_more) {
            (Aspect::Value, _) | (Aspect::Min, true) | (Aspect::Max, false) => {
                Some((&self.bound, true))
            }
            (Aspect::Share { each }, _) => Some((each, wants_more)),
            _ => None,
        }
    }

    /// Orders runs by how well they serve the check: the lowest is the worst.
    pub(crate) fn merit(&self, value: Option<f64>) -> f64 {
        let sign = if self.larger_is_better() { 1.0 } else { -1.0 };
        value.map_or(f64::NEG_INFINITY, |value| sign * value)
    }

    pub(crate) fn larger_is_better(&self) -> bool {
        let wants_more = self.bound.comparison.wants_more();
        match &self.aspect {
            Aspect::Share { each } => each.comparison.wants_more() == wants_more,
            _ => wants_more,
        }
    }
}
