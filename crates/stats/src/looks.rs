//! When to stop making runs: a rule that may look many times and still keeps its level.

use serde::{Deserialize, Serialize};

use crate::judge::{Rule, judge_by, lacks_mean};
use crate::{Aspect, Check, Confidence, Interval, Outcome, SetTable, Statistic, Verdict};

/// Below this, skewed values make the far tails of a mean's interval too short.
const FIRST_LOOK_AT_A_MEAN: u64 = 30;
/// Earlier looks would take their part of the error and seldom decide anything.
const FIRST_LOOK: u64 = 10;

/// Looks at sizes that are fixed beforehand, each twice the last. Each takes an equal part of the
/// error, so all their intervals hold the truth at once as often as the level says, wherever the
/// set stops.
///
/// For each of [`Self::sizes`]: make the runs up to it, [`Self::judge`] them, and ask
/// [`Self::stop`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Looks {
    first: u64,
    most: u64,
    confidence: Confidence,
    has_mean: bool,
}

/// Why no more runs were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// Every bound on an interval or a share has passed or failed.
    Decided,
    /// Nothing was drawn at random, so every run is the same one.
    NoChance,
    /// What is still open is the mean of runs that were cut short, which no further run can give.
    Undecidable,
    MaxRepetitions,
}

impl Looks {
    /// `most` wins over `least`.
    pub fn new(checks: &[Check], confidence: Confidence, least: u64, most: u64) -> Self {
        let is_on_mean = |check: &Check| {
            let is_share = matches!(check.aspect, Aspect::Share { .. });
            check.aspect.has_interval() && !is_share && confidence.statistic == Statistic::Mean
        };
        let has_mean = checks.iter().any(is_on_mean);
        let floor = if has_mean { FIRST_LOOK_AT_A_MEAN } else { FIRST_LOOK };
        Self { first: least.max(floor).min(most), most, confidence, has_mean }
    }

    /// How many runs each look has, in all. The last has `most`.
    pub fn sizes(&self) -> impl Iterator<Item = u64> + use<> {
        let most = self.most;
        let next = move |&runs: &u64| {
            // A look just before the last would cost more than it could save.
            (runs < most).then(|| if runs >= most.div_ceil(5) * 2 { most } else { runs * 2 })
        };
        std::iter::successors(Some(self.first), next)
    }

    /// How the intervals of a single look are built.
    pub fn each(&self) -> Confidence {
        // A mean's interval is approximate, and errs more than it says on skewed values.
        let parts = self.sizes().count() * if self.has_mean { 2 } else { 1 };
        let level = 1.0 - (1.0 - self.confidence.level) / parts as f64;
        Confidence { level: level.min(1.0_f64.next_down()), ..self.confidence }
    }

    /// Like [`crate::judge_set`], but a bound on an interval or a share passes only if the whole
    /// interval meets it, and fails only if the whole interval misses it. Unless `runs_differ`,
    /// the estimate is the truth.
    pub fn judge(
        &self,
        table: &SetTable,
        point: u32,
        checks: &[Check],
        runs_differ: bool,
    ) -> Verdict {
        let rule = if runs_differ { Rule::Repeatedly { each: self.each() } } else { Rule::Exactly };
        judge_by(rule, table, point, checks, self.confidence)
    }

    /// An interval that was built as [`Self::each`] says, as the set states it.
    pub fn stated(&self, interval: Interval, runs_differ: bool) -> Interval {
        let interval = Interval { level: self.confidence.level, ..interval };
        if runs_differ { interval } else { interval.exact() }
    }

    /// `None` if the next look is needed. `verdict` is that of `checks`.
    pub fn stop(&self, checks: &[Check], verdict: &Verdict, runs_differ: bool) -> Option<Stop> {
        let mut open = checks
            .iter()
            .zip(&verdict.checks)
            .filter(|(check, it)| check.aspect.has_interval() && it.outcome == Outcome::Undecided)
            .peekable();
        if !runs_differ {
            Some(Stop::NoChance)
        } else if open.peek().is_none() {
            Some(Stop::Decided)
        } else if open.all(|(_, result)| lacks_mean(result)) {
            Some(Stop::Undecidable)
        } else {
            (verdict.runs >= self.most).then_some(Stop::MaxRepetitions)
        }
    }
}
