//! A judged check in words.

use std::collections::BTreeSet;

use wiretrial_base::Diagnostic;
use wiretrial_stats::{CheckResult, Comparison, Interval, Outcome, Statistic, Verdict};

use super::{or_absent, worst};
use crate::problem::Problem;
use crate::{Tone, number};

pub(crate) fn all(verdict: &Option<Verdict>) -> &[CheckResult] {
    verdict.as_ref().map_or(&[], |verdict| &verdict.checks)
}

pub(crate) fn shown(checks: &[CheckResult], limit: usize) -> Vec<&CheckResult> {
    worst(checks, limit, |check| badness(check))
}

/// The outcome, then the shortfall as a share of the threshold.
pub(crate) fn badness(check: &CheckResult) -> (Outcome, f64) {
    let scale = check.threshold.abs().max(f64::MIN_POSITIVE);
    (check.outcome, check.margin.map_or(f64::INFINITY, |margin| -margin / scale))
}

/// The ids of the workloads that have a check which did not pass.
pub(crate) fn suspects(checks: &[CheckResult]) -> BTreeSet<&str> {
    let missed = checks.iter().filter(|check| !check.passed);
    missed.filter_map(|check| check.metric.split('.').next()).collect()
}

/// An outcome's sign, word and tone.
pub(crate) fn look(outcome: Outcome) -> (&'static str, &'static str, Tone) {
    match outcome {
        Outcome::Passed => ("✓", "passed", Tone::Good),
        Outcome::Undecided => ("?", "undecided", Tone::Doubtful),
        Outcome::Failed => ("✗", "failed", Tone::Bad),
    }
}

/// The check's label, unless that was made from its metric and bound for want of a name.
pub(crate) fn given_name(check: &CheckResult) -> Option<&str> {
    let is_made = check.name.starts_with(&check.metric) && check.name.ends_with(&check.bound);
    (!is_made).then_some(&check.name)
}

/// The number that the bound is held against, such as `media.loss_ratio ci95-high`.
pub(crate) fn subject(check: &CheckResult, runs: u64) -> String {
    let CheckResult { metric, statistic, .. } = check;
    match &check.each {
        Some(each) => format!("share of {metric} {each}"),
        None if statistic == "value" && runs > 1 => format!("{metric} in the worst run"),
        None if statistic == "value" => metric.clone(),
        None => format!("{metric} {statistic}"),
    }
}

pub(crate) fn value(check: &CheckResult) -> String {
    or_absent(check.actual, |actual| beside_bound(check, actual))
}

fn beside_bound(check: &CheckResult, value: f64) -> String {
    number::beside(value, &[check.threshold], check.unit)
}

pub(crate) fn margin(check: &CheckResult) -> String {
    let Some(margin) = check.margin else { return "no value".to_owned() };
    let distance = number::difference(margin.abs(), check.unit);
    match check.comparison {
        _ if margin == 0.0 => "on the bound".to_owned(),
        _ if margin > 0.0 => format!("{distance} to spare"),
        Comparison::Below | Comparison::AtMost => format!("{distance} over"),
        Comparison::Above | Comparison::AtLeast => format!("{distance} short"),
    }
}

/// What stands behind a value that is one end of an interval.
pub(crate) fn estimate(check: &CheckResult) -> Option<String> {
    let Interval { statistic, estimate, low, high, level, .. } = *check.interval.as_ref()?;
    let [estimate, low, high] =
        number::apart([estimate, low, high], &[check.threshold], check.unit);
    let estimate = match check.each {
        Some(_) => format!("{estimate} of runs"),
        None => format!("{} {estimate}", statistic_name(statistic)),
    };
    Some(format!("{estimate}; {} interval {}", number::percent(level), number::range(&low, &high)))
}

pub(crate) fn statistic_name(statistic: Statistic) -> &'static str {
    match statistic {
        Statistic::Mean => "mean",
        Statistic::Median => "median",
    }
}

/// What was found, as a sentence.
pub(crate) fn finding(check: &CheckResult) -> String {
    let metric = &check.metric;
    let value = value(check);
    match (&check.each, &check.interval, check.statistic.as_str()) {
        _ if check.actual.is_none() => format!("{metric} cannot be judged"),
        (Some(each), Some(interval), _) => {
            format!("{metric} is {each} in {} of runs", beside_bound(check, interval.estimate))
        }
        (_, Some(interval), end) => format!(
            "the {} of {metric} may be as {} as {value}",
            statistic_name(interval.statistic),
            if end.ends_with("low") { "low" } else { "high" },
        ),
        (_, _, "value") if check.example_run.is_some() => {
            format!("{metric} is {value} in the worst run")
        }
        (_, _, "value") => format!("{metric} is {value}"),
        (_, _, "min") => format!("the lowest {metric} is {value}"),
        (_, _, "max") => format!("the highest {metric} is {value}"),
        (_, _, statistic) => format!("the {statistic} of {metric} is {value}"),
    }
}

/// A check that did not pass, pointing at its bound.
pub(crate) fn problem(check: &CheckResult) -> Problem {
    let doubtful = check.outcome == Outcome::Undecided;
    let code = if doubtful { "check.undecided" } else { "check.failed" };
    let help = (check.runs_to_settle)
        .map(|runs| format!("about {} would settle it", number::counted(runs, "run")));
    let whose = if check.interval.is_some() { "interval " } else { "" };
    let label = check.margin.map(|_| format!("{whose}{}", margin(check)));
    let missed = (check.runs_missed > 0 && check.example_run.is_some())
        .then(|| format!("missed by {}", number::counted(check.runs_missed, "run")));
    let unwritten_bound = check.location.is_none().then(|| format!("the bound is {}", check.bound));
    let notes = [unwritten_bound, estimate(check), missed, check.note.clone()];
    let diagnostic = Diagnostic::new(code, finding(check)).at(check.location.clone());
    Problem {
        diagnostic: Diagnostic { help, ..diagnostic },
        doubtful,
        label,
        notes: notes.into_iter().flatten().collect(),
        command: None,
    }
}
