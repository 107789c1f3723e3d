//! Holds checks against one run or a set.

use crate::quantile::first_that;
use crate::sample::Sample;
use crate::verdict::joined;
use crate::{
    Aspect, Bound, Check, CheckResult, Confidence, Interval, Metrics, Nature, Outcome, SetTable,
    Statistic, Unit, Verdict,
};

/// The most runs that a set may have.
pub const MAX_RUNS: u64 = 100_000;

const NO_MEAN: &str = "a mean needs every run's value, but a median does not";

/// How an interval decides a bound.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// On a number of runs that was chosen beforehand.
    Once,
    /// At one of several looks, whose intervals are built as `each` says.
    Repeatedly { each: Confidence },
    /// On runs that are all the same one.
    Exactly,
}

/// Judges the `value` checks on one run. The others speak of a set, and are left out.
pub fn judge_run(checks: &[Check], metrics: &Metrics) -> Verdict {
    let results = checks.iter().filter(|check| check.aspect == Aspect::Value).map(|check| {
        let finding = match check.reading(metrics) {
            Ok(value) => Finding::of_number(&check.bound, value),
            Err(reason) => Finding::no_data(format!("no value: {reason}")),
        };
        finding.into_result(check, check.misses(metrics).into(), None)
    });
    Verdict::new(1, results.collect())
}

/// Judges every check on the runs of one point of `table`.
pub fn judge_set(
    table: &SetTable,
    point: u32,
    checks: &[Check],
    confidence: Confidence,
) -> Verdict {
    judge_by(Rule::Once, table, point, checks, confidence)
}

pub(crate) fn judge_by(
    rule: Rule,
    table: &SetTable,
    point: u32,
    checks: &[Check],
    confidence: Confidence,
) -> Verdict {
    let results = checks.iter().map(|check| judge_over_runs(rule, table, point, check, confidence));
    Verdict::new(table.runs(point), results.collect())
}

/// Whether it is undecided because runs that were cut short leave no mean.
pub(crate) fn lacks_mean(result: &CheckResult) -> bool {
    result.note.as_ref().is_some_and(|note| note.starts_with(NO_MEAN))
}

fn judge_over_runs(
    rule: Rule,
    table: &SetTable,
    point: u32,
    check: &Check,
    confidence: Confidence,
) -> CheckResult {
    let runs = || table.values(point, &check.metric);
    let sample = match check.aspect {
        Aspect::Share { .. } => {
            // A miss lowers a share that has a floor, and raises one that has a ceiling.
            let wants_more = check.bound.comparison.wants_more();
            let counts = runs().map(|(_, value)| check.is_missed_by(value) != wants_more);
            Sample::new(counts.map(f64::from).collect(), Nature::YesNo)
        }
        _ if check.larger_is_better() => table.sample(point, &check.metric, f64::NEG_INFINITY),
        _ => table.sample(point, &check.metric, f64::INFINITY),
    };
    let absences = table.absences(point, &check.metric).map(|(absent, reason)| {
        (absent > 0)
            .then(|| format!("no value in {absent} of {} runs: {reason}", table.runs(point)))
    });
    let absence = absences.into_iter().fold(None, joined);
    let finding = match sample {
        Some(sample) => Finding::of_sample(rule, check, &sample, confidence).noting(absence),
        None => Finding::no_data(absence.unwrap_or_else(|| "no run was made".to_owned())),
    };

    let missed = runs().filter(|&(_, value)| check.is_missed_by(value)).count() as u64;
    let example = (missed > 0 || finding.outcome == Outcome::Failed)
        .then(|| runs().min_by(|one, other| check.merit(one.1).total_cmp(&check.merit(other.1))))
        .flatten();
    finding.into_result(check, missed, example.map(|(index, _)| index))
}

/// What the data says of one bound.
struct Finding {
    outcome: Outcome,
    actual: Option<f64>,
    interval: Option<Interval>,
    runs_to_settle: Option<u64>,
    note: Option<String>,
}

impl Finding {
    fn new(outcome: Outcome, actual: Option<f64>) -> Self {
        Self { outcome, actual, interval: None, runs_to_settle: None, note: None }
    }

    fn no_data(note: String) -> Self {
        Self::new(Outcome::Failed, None).noting(Some(note))
    }

    fn of_number(bound: &Bound, actual: f64) -> Self {
        let outcome = if bound.holds(actual) { Outcome::Passed } else { Outcome::Failed };
        Self::new(outcome, Some(actual).filter(|actual| actual.is_finite()))
    }

    fn of_unknown_mean() -> Self {
        Self::new(Outcome::Undecided, None).noting(Some(NO_MEAN.to_owned()))
    }

    fn of_sample(rule: Rule, check: &Check, sample: &Sample, confidence: Confidence) -> Self {
        let number = |actual| Self::of_number(&check.bound, actual);
        let low = |confidence| Self::of_interval(rule, check, sample, confidence, |ends| ends.low);
        let high =
            |confidence| Self::of_interval(rule, check, sample, confidence, |ends| ends.high);
        let at_95 = Confidence { level: 0.95, ..confidence };
        match (&check.aspect, check.bound.comparison.wants_more()) {
            (Aspect::Min, _) | (Aspect::Value, true) => number(sample.min()),
            (Aspect::Max, _) | (Aspect::Value, false) => number(sample.max()),
            (Aspect::Mean, _) if !sample.has_mean() => Self::of_unknown_mean(),
            (Aspect::Mean, _) => number(sample.mean()),
            (Aspect::Median, _) => number(sample.median()),
            (Aspect::CiLow, _) | (Aspect::Share { .. }, true) => low(confidence),
            (Aspect::CiHigh, _) | (Aspect::Share { .. }, false) => high(confidence),
            (Aspect::Ci95Low, _) => low(at_95),
            (Aspect::Ci95High, _) => high(at_95),
        }
    }

    fn of_interval(
        rule: Rule,
        check: &Check,
        sample: &Sample,
        confidence: Confidence,
        end: fn(&Interval) -> f64,
    ) -> Self {
        if !sample.has_mean() && sample.statistic(confidence) == Statistic::Mean {
            return Self::of_unknown_mean();
        }
        let bound = &check.bound;
        let Some(interval) = sample.interval(confidence) else {
            let outcome = Self::of_number(bound, sample.mean()).outcome.max(Outcome::Undecided);
            return Self::new(outcome, None).noting(Some("one run gives no interval".to_owned()));
        };
        let (interval, finding) = match rule {
            Rule::Once => {
                let finding = Self::of_one_end(check, sample, confidence, &interval, end);
                (interval, finding)
            }
            Rule::Repeatedly { each } => {
                let wider = sample.projected_interval(each, sample.runs());
                let finding = Self::of_both_ends(check, sample, each, &wider);
                // The level that is kept is that of all the looks together.
                (Interval { level: confidence.level, ..wider }, finding)
            }
            Rule::Exactly => {
                let finding = Self::of_number(bound, interval.estimate);
                (interval.exact(), finding)
            }
        };
        let actual = Some(end(&interval)).filter(|end| end.is_finite());
        let finding = Self { actual, ..finding };
        if interval.low.is_finite() && interval.high.is_finite() {
            Self { interval: Some(interval), ..finding }
        } else {
            finding.noting(Some("the interval reaches runs that have no value".to_owned()))
        }
    }

    fn of_one_end(
        check: &Check,
        sample: &Sample,
        confidence: Confidence,
        interval: &Interval,
        end: fn(&Interval) -> f64,
    ) -> Self {
        let bound = &check.bound;
        match (bound.holds(end(interval)), bound.holds(interval.estimate)) {
            (true, true) => Self::new(Outcome::Passed, None),
            (false, false) => Self::new(Outcome::Failed, None),
            // Such as `ci95-low: "< 5%"` around 6%: more runs would turn this into a failure.
            (true, false) => Self::new(Outcome::Failed, None).noting(Some(
                "the estimate misses the bound; this end meets it only because the interval is wide"
                    .to_owned(),
            )),
            (false, true) => Self::unsettled(check, interval, |runs| {
                bound.holds(end(&sample.projected_interval(confidence, runs)))
            }),
        }
    }

    /// An estimate that is looked at often enough will stray across the threshold, so it decides
    /// nothing here, either way.
    fn of_both_ends(check: &Check, sample: &Sample, each: Confidence, interval: &Interval) -> Self {
        let holds = |value| check.bound.holds(value);
        let is_on_one_side = |it: &Interval| holds(it.low) == holds(it.high);
        if is_on_one_side(interval) {
            return Self::of_number(&check.bound, interval.low);
        }
        Self::unsettled(check, interval, |runs| {
            is_on_one_side(&sample.projected_interval(each, runs))
        })
    }

    fn unsettled(check: &Check, interval: &Interval, settles: impl Fn(u64) -> bool) -> Self {
        let runs_to_settle = first_that(interval.runs + 1, MAX_RUNS, settles);
        let note = runs_to_settle.is_none().then(|| why_unsettled(check, interval));
        Self { runs_to_settle, note, ..Self::new(Outcome::Undecided, None) }
    }

    fn noting(self, more: Option<String>) -> Self {
        Self { note: joined(self.note, more), ..self }
    }

    fn into_result(self, check: &Check, runs_missed: u64, example_run: Option<u64>) -> CheckResult {
        let (unit, each) = match &check.aspect {
            Aspect::Share { each } => (Unit::Ratio, Some(each.text.clone())),
            _ => (check.unit, None),
        };
        CheckResult {
            name: check.label.clone(),
            metric: check.metric.clone(),
            statistic: check.aspect.key().to_owned(),
            unit,
            bound: check.bound.text.clone(),
            comparison: check.bound.comparison,
            threshold: check.bound.threshold,
            actual: self.actual,
            margin: self.actual.map(|actual| check.bound.margin(actual)),
            passed: self.outcome == Outcome::Passed,
            outcome: self.outcome,
            each,
            interval: self.interval,
            runs_to_settle: self.runs_to_settle,
            runs_missed,
            example_run,
            note: self.note,
            location: check.location.clone(),
        }
    }
}

/// Why no set that can be run would settle an undecided check.
fn why_unsettled(check: &Check, interval: &Interval) -> String {
    let threshold = check.bound.threshold;
    if interval.estimate != threshold {
        format!("settling this would take more than {MAX_RUNS} runs")
    } else if matches!(check.aspect, Aspect::Share { .. }) && [0.0, 1.0].contains(&threshold) {
        "no number of runs can show a share of exactly 0% or 100%; `value` without `share` asks \
         that every run made meets a bound"
            .to_owned()
    } else {
        "the estimate sits on the threshold, so more runs like these would not settle it".to_owned()
    }
}
