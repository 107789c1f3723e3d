//! What a difference between two sets means, and whether it rules out a regression.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::quantile::first_that;
use crate::{Contrast, MAX_RUNS};

/// From 0.2 to 0.21 is 5%, though not quite in binary.
const ROUNDING: f64 = 1e-9;

/// Which way a metric should go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Better {
    Lower,
    Higher,
}

/// What an interval shows, with what most needs a reader's eye first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    Worse,
    Better,
    /// Of a metric with no better way.
    Higher,
    Lower,
    /// A set lacks the metric in some runs or in all, or has too few runs for an interval.
    NotCompared,
    /// The interval holds 0.
    Unclear,
    /// Known to be equal, since chance has no part in the difference.
    Same,
}

/// The smallest change for the worse that counts as a regression.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Tolerance {
    /// A share of the earlier mean.
    Relative(f64),
    /// In the metric's unit.
    Absolute(f64),
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GateOutcome {
    /// The interval rules out a regression as large as the tolerance.
    Passed,
    CannotTell,
    /// It is shown to be worse, and estimated to be so by the tolerance or more.
    Regressed,
}

/// A contrast, held against a tolerance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regression {
    pub outcome: GateOutcome,
    /// The tolerance, in the metric's unit.
    pub allowed: f64,
    /// The largest change for the worse that the interval leaves open.
    pub at_most: f64,
    /// If it cannot tell, about how many runs in each set would.
    pub runs_to_settle: Option<u64>,
}

/// The level at which each of `intervals` must hold for all to hold together at `level`. This is
/// Bonferroni's rule, which is right however the metrics depend on each other.
pub fn level_of_each(level: f64, intervals: usize) -> f64 {
    (1.0 - (1.0 - level) / intervals.max(1) as f64).min(1.0f64.next_down())
}

impl Finding {
    pub fn of((low, high): (f64, f64), has_chance: bool, better: Option<Better>) -> Self {
        let way = match (low > 0.0, high < 0.0) {
            (true, _) => Better::Higher,
            (_, true) => Better::Lower,
            _ if has_chance => return Self::Unclear,
            _ => return Self::Same,
        };
        match (better, way) {
            (Some(better), _) if better == way => Self::Better,
            (Some(_), _) => Self::Worse,
            (None, Better::Higher) => Self::Higher,
            (None, Better::Lower) => Self::Lower,
        }
    }
}

impl Contrast {
    pub fn regression(&self, better: Better, tolerance: Tolerance, level: f64) -> Regression {
        let (sign, before) = (if better == Better::Lower { 1.0 } else { -1.0 }, self.means()[0]);
        let (allowed, weight) = match tolerance {
            Tolerance::Relative(share) => {
                (share * before.abs(), 1.0 + sign * share * before.signum())
            }
            Tolerance::Absolute(amount) => (amount, 1.0),
        };
        // The least and the most harm.
        let harm = |weight, runs| {
            let (low, high) = self.projected_interval(level, weight, runs);
            if sign > 0.0 { (low, high) } else { (-high, -low) }
        };
        let is_within = |harm: f64| harm <= 0.0 || harm < allowed * (1.0 - ROUNDING);
        let looks_within = is_within(sign * self.estimate());
        let is_settled = |runs| {
            if looks_within { is_within(harm(weight, runs).1) } else { harm(1.0, runs).0 > 0.0 }
        };
        let (outcome, runs_to_settle) = match (is_settled(0), looks_within) {
            (true, true) => (GateOutcome::Passed, None),
            (true, false) => (GateOutcome::Regressed, None),
            (false, _) => {
                (GateOutcome::CannotTell, first_that(self.runs() + 1, MAX_RUNS, is_settled))
            }
        };
        Regression { outcome, allowed, at_most: harm(weight, 0).1, runs_to_settle }
    }
}
