//! What must hold.

use wiretrial_base::{Probability, Time};
use wiretrial_stats::{MAX_RUNS, Statistic};

use crate::section::{List, Section, section, words};

section! {
    /// What must hold, of one run or of a set of runs.
    pub struct Expect {
        /// How many runs to make. Without it, one run is judged.
        repetitions: u64 => within(5, MAX_RUNS),
        /// What a set's intervals surround.
        statistic: Statistic => or(Statistic::Mean),
        /// The level of a set's intervals.
        confidence: Probability => positive().or(Probability::from_percent(95)),
        /// Bounds on metrics.
        checks: List<Check> => within(1, 200),
    }
}

impl Section for Expect {}

words!(Statistic { Mean = "mean", Median = "median", });

section! {
    /// Bounds on one metric. A bound is `<`, `<=`, `>` or `>=` and a value, such as `"< 150ms"`.
    pub struct Check {
        /// What the check is called in results.
        name: String => within(1, 120),
        /// The metric's path, such as `media.delay.p99`.
        metric: String => required(),
        /// Only what was sent from this time on counts.
        from: Time,
        /// Only what was sent before this time counts.
        to: Time,
        /// A bound on the run's value; in a set, on every run's.
        value: String,
        /// A bound on the share of a set's runs that meet `value`, such as `">= 95%"`.
        share: String,
        /// A bound on the mean over a set's runs.
        mean: String,
        /// A bound on the median over a set's runs.
        median: String,
        /// A bound on the least value in a set.
        min: String,
        /// A bound on the greatest value in a set.
        max: String,
        /// A bound on the low end of the 95% interval.
        ci95_low: String,
        /// A bound on the high end of the 95% interval.
        ci95_high: String,
        /// A bound on the low end of the interval at the level `confidence`.
        ci_low: String,
        /// A bound on the high end of the interval at the level `confidence`.
        ci_high: String,
    }
}

impl Section for Check {}
