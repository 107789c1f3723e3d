//! A search for a limit in words.

use wiretrial_record::{LimitPoint, LimitRecord, LimitShape};
use wiretrial_stats::{CheckResult, Outcome};

use super::checks;
use super::verdict::Conclusion;
use crate::number::{beside, count, counted};
use crate::problem::Problem;
use crate::{Table, Tone};

impl Conclusion {
    pub(crate) fn of_limit(limit: &LimitRecord) -> Self {
        let (word, tone) = match limit.shape {
            _ if limit.interrupted => ("INTERRUPTED", Tone::Doubtful),
            LimitShape::HoldsBelow | LimitShape::HoldsAbove => ("LIMIT", Tone::Good),
            LimitShape::AlwaysHolds => ("NO LIMIT", Tone::Good),
            LimitShape::AlwaysFails => ("NO LIMIT", Tone::Bad),
            LimitShape::NotMonotonic => ("SEVERAL LIMITS", Tone::Doubtful),
            LimitShape::Undecided => ("UNDECIDED", Tone::Doubtful),
        };
        let check = limit.check.as_ref().map(|check| format!("; first to break: {check}"));
        Self { word, tone, detail: limit.answer() + &check.unwrap_or_default() }
    }
}

/// Such as `limit of loss, 412 runs at 15 values on sim`.
pub(crate) fn extent(limit: &LimitRecord) -> String {
    format!(
        "limit of {}, {} at {} on {}",
        limit.parameter,
        counted(limit.runs, "run"),
        counted(limit.points.len() as u64, "value"),
        limit.provenance.backend.name()
    )
}

/// Each value that was tried, with the check that breaks first or, without one, that fares worst.
pub(crate) fn points(limit: &LimitRecord) -> Table {
    let mut table = Table::new([&limit.parameter, "verdict", "runs", "found"]).numeric([0, 2]);
    for point in &limit.points {
        let (sign, undecided, tone) = checks::look(point.outcome);
        let word = match point.outcome {
            Outcome::Passed => "holds",
            Outcome::Undecided => undecided,
            Outcome::Failed => "fails",
        };
        let is_edge = [limit.holds, limit.fails].contains(&Some(point.value));
        let weight = if is_edge { Tone::Strong } else { Tone::Plain };
        table.row([
            weight.cell(&point.text),
            tone.cell(format!("{sign}\u{a0}{word}")),
            count(point.runs).into(),
            weight.cell(found(limit, point)),
        ]);
    }
    table
}

fn found(limit: &LimitRecord, point: &LimitPoint) -> String {
    let breaking = point.checks.iter().find(|it| Some(&it.name) == limit.check.as_ref());
    let telling = breaking.filter(|check| check.outcome == point.outcome);
    let check = telling.or_else(|| checks::shown(&point.checks, 1).pop());
    match (check.filter(|check| check.outcome == point.outcome), point.failures.first()) {
        (Some(check), _) => figure(check),
        (None, Some(failure)) => failure.message.clone(),
        (None, None) => format!("{} of {} passed", count(point.runs_passed), count(point.runs)),
    }
}

fn figure(check: &CheckResult) -> String {
    let Some(interval) = &check.interval else { return checks::finding(check) };
    let [estimate, low, high] = [interval.estimate, interval.low, interval.high]
        .map(|it| beside(it, &[check.threshold], check.unit));
    let subject = match &check.each {
        Some(_) => checks::subject(check, interval.runs),
        None => format!("{} {}", checks::statistic_name(interval.statistic), check.metric),
    };
    format!("{subject} is {estimate} ({})", crate::number::range(&low, &high))
}

/// What is wrong at the value from which it fails.
pub(crate) fn problems(limit: &LimitRecord) -> Vec<Problem> {
    let Some(point) = limit.point_at(limit.fails) else { return Vec::new() };
    let failed = point.checks.iter().filter(|check| check.outcome == Outcome::Failed);
    let all = failed.map(problem).chain(point.failures.iter().map(Problem::from));
    let placed = |mut problem: Problem| {
        problem.notes.push(format!("with {} at {}", limit.parameter, point.text));
        problem
    };
    all.map(placed).collect()
}

/// The whole of an interval misses the bound, so its far end is not the news.
fn problem(check: &CheckResult) -> Problem {
    let mut problem = checks::problem(check);
    if check.interval.is_some() {
        (problem.diagnostic.message, problem.label) = (figure(check), None);
        problem.notes.retain(|note| Some(note) != checks::estimate(check).as_ref());
    }
    problem
}
