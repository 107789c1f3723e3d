//! Histograms, intervals, checks and the set table of wiretrial.

mod check;
mod metric;
mod verdict;

pub use check::{Aspect, Bound, Check, Comparison, Confidence, Statistic};
pub use metric::{Metric, Metrics, Nature, Unit};
pub use verdict::{CheckResult, Interval, MetricSummary, Outcome, PartialMetric, Verdict};
