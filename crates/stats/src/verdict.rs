//! What judging gives. These types are stored in results.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::Location;

use crate::{Comparison, Statistic, Unit, Values};

/// Ordered from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    /// Shown neither to hold nor to fail: the runs are too few, some of them were cut short, or
    /// the miss may be the lab's own.
    Undecided,
    Failed,
}

/// The checks of a run or a set, judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub passed: bool,
    /// The worst of the checks' outcomes.
    pub outcome: Outcome,
    pub runs: u64,
    pub checks: Vec<CheckResult>,
}

impl Verdict {
    pub(crate) fn new(runs: u64, checks: Vec<CheckResult>) -> Self {
        let outcome = checks.iter().map(|check| check.outcome).max().unwrap_or(Outcome::Passed);
        Self { passed: outcome == Outcome::Passed, outcome, runs, checks }
    }
}

/// Two notes on a check as one.
pub(crate) fn joined(note: Option<String>, more: Option<String>) -> Option<String> {
    note.into_iter().chain(more).reduce(|note, more| format!("{note}; {more}"))
}

/// One bound, judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub metric: String,
    /// The key that the bound is written under: `value`, `share`, `mean`, `ci95-high` and so on.
    pub statistic: String,
    /// Of `threshold`, `actual` and `margin`: the metric's, or a ratio for `share`.
    pub unit: Unit,
    pub bound: String,
    pub comparison: Comparison,
    pub threshold: f64,
    /// The number held against the threshold. For `value` in a set it is the worst run's; for
    /// `share` it is the deciding end of the interval.
    pub actual: Option<f64>,
    /// How far `actual` is on the right side of the threshold; negative on the wrong side.
    pub margin: Option<f64>,
    pub passed: bool,
    pub outcome: Outcome,
    /// For `share`, the bound that each run is held against.
    pub each: Option<String>,
    /// For `share` and the ends of an interval, the whole interval.
    pub interval: Option<Interval>,
    /// For an undecided check, about how many runs in all would settle it.
    pub runs_to_settle: Option<u64>,
    /// How many runs missed the bound by themselves.
    pub runs_missed: u64,
    /// The index of the run that best shows the miss.
    pub example_run: Option<u64>,
    pub note: Option<String>,
    pub location: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub statistic: Statistic,
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
    pub level: f64,
    pub method: String,
    pub runs: u64,
}

impl Interval {
    /// For runs that are all the same one, whose estimate is therefore the truth.
    pub(crate) fn exact(self) -> Self {
        Self { low: self.estimate, high: self.estimate, method: "exact".to_owned(), ..self }
    }
}

/// A metric over all the runs of a set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricSummary {
    pub name: String,
    pub unit: Unit,
    /// By run index.
    pub values: Values,
    pub mean: f64,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// Divides by n − 1.
    pub stddev: f64,
    /// Absent below two runs.
    pub interval: Option<Interval>,
}

/// A metric that only some runs have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartialMetric {
    pub name: String,
    pub present_in: u64,
    /// The runs that lack it because their workload failed or did not finish.
    #[serde(default)]
    pub cut_short_in: u64,
    pub of: u64,
    /// Of a time that only such runs lack, which rank slowest; absent if they reach its interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub median: Option<Interval>,
}
