//! The verdict at one value, from as few runs as show it. It makes no run.

use std::collections::BTreeSet;

use wiretrial_base::Time;
use wiretrial_stats::{
    Aspect, Check, CheckResult, Confidence, Looks, Outcome, SetTable, Statistic, allow_for_lateness,
};

use crate::set::POINT;

/// For each of [`Self::sizes`], make the runs up to it and [`Self::look`], until that gives a
/// verdict.
///
/// A bound on a share, a mean or a median is a claim about all possible runs: it holds or fails
/// only if its whole interval does. A bound on every run gets harder with each run, so it is judged
/// on the first `repetitions`, as in a set.
pub(super) struct Settling {
    /// Each with its latest result.
    claims: Vec<(Claim, Option<CheckResult>)>,
    looks: Looks,
    repetitions: u64,
}

struct Claim {
    check: Check,
    looks: Looks,
}

impl Settling {
    pub(super) fn new(
        checks: &[Check],
        confidence: Confidence,
        repetitions: u64,
        most: u64,
    ) -> Self {
        let claims = Vec::from_iter(checks.iter().map(|check| on_interval(check, confidence)));
        let open = claims.iter().filter(|(check, _)| check.aspect.has_interval());
        // Any of them can fail the value, so they share the error.
        let level = 1.0 - (1.0 - confidence.level) / open.count().max(1) as f64;
        let looks = |checks: &[Check], statistic, least| {
            Looks::new(checks, Confidence { statistic, level }, least, most)
        };
        let first_look = |(check, statistic): &(Check, _)| {
            looks(std::slice::from_ref(check), *statistic, 0).sizes().next()
        };
        let first = claims.iter().filter_map(first_look).max().unwrap_or_default();
        let claim =
            |(check, statistic)| (Claim { check, looks: looks(&[], statistic, first) }, None);
        Self {
            claims: claims.into_iter().map(claim).collect(),
            looks: looks(&[], confidence.statistic, first),
            repetitions,
        }
    }

    /// One run comes first, since it tells whether there is any chance.
    pub(super) fn sizes(&self) -> BTreeSet<u64> {
        self.looks.sizes().chain([1, self.repetitions]).collect()
    }

    /// `None` if more runs are needed. `lateness` is that of the lab.
    pub(super) fn look(
        &mut self,
        table: &SetTable,
        runs_differ: bool,
        lateness: Time,
    ) -> Option<Outcome> {
        let runs = table.runs(POINT);
        let is_a_look = self.looks.sizes().any(|size| size == runs);
        let mut wants_more = runs_differ && runs < self.repetitions;
        for (Claim { check, looks }, latest) in &mut self.claims {
            let is_due = match check.aspect.has_interval() {
                true => is_a_look,
                false => {
                    runs == self.repetitions
                        || runs < self.repetitions && check.for_one_run().is_some()
                }
            };
            if runs_differ && !is_due {
                let is_open = latest.as_ref().is_none_or(|it| it.outcome == Outcome::Undecided);
                wants_more |= is_open && check.aspect.has_interval();
                continue;
            }
            let check = if runs_differ { check.clone() } else { on_the_only_run(check) };
            let checks = std::slice::from_ref(&check);
            let mut verdict = allow_for_lateness(lateness, checks, |it| {
                looks.judge(table, POINT, it, runs_differ)
            });
            wants_more |= looks.stop(checks, &verdict, runs_differ).is_none();
            let of_one_run = |it: CheckResult| CheckResult { example_run: None, ..it };
            *latest = verdict.checks.pop().map(|it| if runs == 1 { of_one_run(it) } else { it });
        }
        let worst = self.results().map(|result| result.outcome).max().unwrap_or(Outcome::Passed);
        (worst == Outcome::Failed || !wants_more).then_some(worst)
    }

    /// Of the checks that have been judged.
    pub(super) fn results(&self) -> impl Iterator<Item = &CheckResult> {
        self.claims.iter().filter_map(|(_, latest)| latest.as_ref())
    }
}

/// The check with an allowance for chance, if it can have one, and what its interval surrounds.
fn on_interval(check: &Check, confidence: Confidence) -> (Check, Statistic) {
    use wiretrial_stats::Comparison::{Above, AtLeast};
    let statistic = match check.aspect {
        Aspect::Mean => Statistic::Mean,
        Aspect::Median => Statistic::Median,
        Aspect::Value | Aspect::Min | Aspect::Max | Aspect::Share { .. } => {
            return (check.clone(), confidence.statistic);
        }
        Aspect::CiLow | Aspect::CiHigh | Aspect::Ci95Low | Aspect::Ci95High => confidence.statistic,
    };
    let is_floor = matches!(check.bound.comparison, Above | AtLeast);
    let aspect = if is_floor { Aspect::CiLow } else { Aspect::CiHigh };
    (Check { aspect, ..check.clone() }, statistic)
}

/// One run has no interval but, without chance, its value is the mean and the median.
fn on_the_only_run(check: &Check) -> Check {
    match check.aspect {
        Aspect::CiLow | Aspect::CiHigh => Check { aspect: Aspect::Value, ..check.clone() },
        _ => check.clone(),
    }
}

#[cfg(test)]
mod tests {
    use wiretrial_base::Seed;
    use wiretrial_stats::{Bound, Comparison, Metric, Metrics, Nature, Unit};

    use super::*;

    fn below(threshold: f64) -> Bound {
        Bound { comparison: Comparison::Below, threshold, text: String::new() }
    }

    fn check(aspect: Aspect, threshold: f64) -> Check {
        let (label, metric) = (aspect.key().to_owned(), "x".to_owned());
        Check { label, metric, unit: Unit::Number, aspect, bound: below(threshold), location: None }
    }

    /// The verdict and the runs that it took, of at most 320.
    fn settle(
        checks: &[Check],
        repetitions: u64,
        mut run: impl FnMut(u64) -> f64,
    ) -> (Outcome, u64) {
        let mut settling = Settling::new(checks, Confidence::default(), repetitions, 320);
        let mut table = SetTable::new();
        let verdict = settling.sizes().into_iter().find_map(|size| {
            for index in table.runs(POINT)..size {
                let x =
                    Metric { unit: Unit::Number, nature: Nature::Magnitude, value: Ok(run(index)) };
                table.append(POINT, index, &Metrics::from([("x".to_owned(), x)])).unwrap();
            }
            settling.look(&table, true, Time::ZERO)
        });
        (verdict.unwrap(), table.runs(POINT))
    }

    #[test]
    fn a_claim_on_its_threshold_is_decided_no_more_often_than_the_level_allows() {
        let mut stream = Seed(1).stream(&["runs"]);
        let median = std::f64::consts::LN_2;
        let share = check(Aspect::Share { each: below(median) }, 0.5);
        let checks = [share, check(Aspect::Mean, 1.0), check(Aspect::Median, median)];
        let verdicts = (0..300).map(|_| settle(&checks, 20, |_| stream.exponential(1.0)).0);
        let decided = verdicts.filter(|verdict| *verdict != Outcome::Undecided).count();
        assert!(decided <= 15, "{decided} of 300");
    }

    #[test]
    fn a_clear_failure_takes_few_runs_and_a_pass_those_that_the_file_asks_for() {
        let run = |index| (index % 3) as f64;
        assert_eq!(settle(&[check(Aspect::Mean, 0.1)], 100, run), (Outcome::Failed, 30));
        assert_eq!(settle(&[check(Aspect::Mean, 1.9)], 100, run), (Outcome::Passed, 100));
        assert_eq!(settle(&[check(Aspect::Mean, 1.0)], 100, run), (Outcome::Undecided, 320));
    }

    #[test]
    fn a_bound_on_every_run_sees_only_the_runs_that_the_file_asks_for() {
        let run = |index| if index == 50 { 3.0 } else { (index % 3) as f64 };
        let checks = [check(Aspect::Value, 2.5), check(Aspect::Mean, 1.2)];
        assert_eq!(settle(&checks, 50, run), (Outcome::Passed, 240));
        assert_eq!(settle(&checks, 51, run), (Outcome::Failed, 51));
        // The first runs miss it, and a later one meets it.
        let falling = |index| 50.0 - index as f64;
        assert_eq!(settle(&[check(Aspect::Min, 2.0)], 50, falling), (Outcome::Passed, 50));
    }
}
