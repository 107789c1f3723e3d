//! Histograms, intervals, checks and the set table of wiretrial.

mod beta;
mod cells;
mod check;
mod contrast;
mod histogram;
mod judge;
mod lateness;
mod looks;
mod metric;
mod moments;
mod quantile;
mod regression;
mod sample;
mod table;
mod verdict;

pub use cells::Values;
pub use check::{Aspect, Bound, Check, Comparison, Confidence, Statistic};
pub use contrast::{Contrast, Grain, Series};
pub use histogram::{Histogram, Quantile};
pub use judge::{MAX_RUNS, judge_run, judge_set};
pub use lateness::allow_for_lateness;
pub use looks::{Looks, Stop};
pub use metric::{Metric, Metrics, Nature, Unit};
pub use quantile::could_have_missed;
pub use regression::{Better, Finding, GateOutcome, Regression, Tolerance, level_of_each};
pub use table::{SetTable, TableError};
pub use verdict::{CheckResult, Interval, MetricSummary, Outcome, PartialMetric, Verdict};
