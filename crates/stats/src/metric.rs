//! The numbers that one run gives.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a metric's number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

/// Why a run has no value for a metric that it does not even name.
pub(crate) const NOT_MEASURED: &str = "it was not measured";

impl Nature {
    /// The nature of two runs taken together: a proportion's counts add up.
    pub(crate) fn pooled(self, other: Self) -> Self {
        match (self, other) {
            (Self::Proportion { hits, trials }, Self::Proportion { hits: more, trials: of }) => {
                Self::Proportion {
                    hits: hits.saturating_add(more),
                    trials: trials.saturating_add(of),
                }
            }
            _ => self,
        }
    }
}

impl Metric {
    /// The reason to give when a value is missing or cut short because the run's workload failed
    /// or timed out. Any other absence fails a check on a set; such a run ranks worst in it.
    pub const CUT_SHORT: &str = "its workload failed or did not finish";

    /// The value as it is judged: what is not finite is absent.
    pub(crate) fn reading(&self) -> Result<f64, &'static str> {
        match self.value? {
            // Adding zero turns −0 into 0, so that equal values have equal bits.
            value if value.is_finite() => Ok(value + 0.0),
            _ => Err("it is not a finite number"),
        }
    }
}
