//! What a load measured, and how two compare.

use wiretrial_record::experiment::{Change, LoadComparison, LoadRecord, ThresholdRecord};
use wiretrial_stats::{Outcome, Unit};

use super::{checks, or_absent, worst_first};
use crate::number::{beside, bytes, count, counted, difference, percent, quantity};
use crate::{Table, Tone};

/// One of a load's metrics, with the digits that show on which side of `bound` it is.
fn figure_beside(metric: &str, value: f64, bound: Option<f64>) -> String {
    let (unit, parts) = unit_of(metric);
    let text = beside(value / parts, bound.map(|it| it / parts).as_slice(), unit);
    match (metric, unit) {
        ("rps", _) => text + "/s",
        (_, Unit::Seconds) if value == 0.0 => "0 ms".to_owned(),
        _ => text,
    }
}

/// With how many of the metric's own units make one of it.
fn unit_of(metric: &str) -> (Unit, f64) {
    match metric {
        "error_rate" => (Unit::Ratio, 100.0),
        _ if metric.ends_with("_ms") => (Unit::Seconds, 1000.0),
        _ => (Unit::Number, 1.0),
    }
}

pub(crate) fn figure(metric: &str, value: Option<f64>) -> String {
    or_absent(value, |value| figure_beside(metric, value, None))
}

pub(crate) fn counts(load: &LoadRecord) -> Table {
    let headings = ["planned", "sent", "ok", "failed", "missed", "rate", "error rate", "bodies"];
    let mut table = Table::new(headings).numeric(0..headings.len());
    let bad = |number| if number > 0 { Tone::Bad } else { Tone::Plain }.cell(count(number));
    table.row([
        count(load.planned).into(),
        count(load.sent).into(),
        count(load.ok).into(),
        bad(load.failed),
        bad(load.missed),
        figure("rps", load.rps).into(),
        figure("error_rate", load.error_rate).into(),
        bytes(load.received_bytes).into(),
    ]);
    table
}

pub(crate) fn latency(load: &LoadRecord) -> Table {
    let LoadRecord { min_ms, p50_ms, p90_ms, p95_ms, p99_ms, max_ms, mean_ms, .. } = *load;
    let mut table = Table::new(["min", "p50", "p90", "p95", "p99", "max", "mean"]).numeric(0..7);
    let figures = [min_ms, p50_ms, p90_ms, p95_ms, p99_ms, max_ms, mean_ms];
    if figures.iter().any(Option::is_some) {
        table.row(figures.map(|value| figure("_ms", value)));
    }
    table
}

/// The most frequent first.
pub(crate) fn statuses(load: &LoadRecord) -> impl Iterator<Item = (&str, u64)> {
    worst_first(load.statuses.iter().map(|(status, &it)| (&**status, it)), |(_, count)| *count)
}

pub(crate) fn is_success(status: &str) -> bool {
    status.starts_with('2')
}

pub(crate) fn status_table(load: &LoadRecord, limit: usize) -> Table {
    let mut table = Table::new(["status", "requests", "share"]).numeric([1, 2]);
    let all: f64 = load.statuses.values().map(|&it| it as f64).sum();
    for (status, requests) in statuses(load).take(limit) {
        let tone = if is_success(status) { Tone::Plain } else { Tone::Bad };
        let share = percent(requests as f64 / all.max(1.0));
        table.row([tone.cell(status), count(requests).into(), share.into()]);
    }
    table.out_of(load.statuses.len(), "outcome")
}

pub(crate) fn thresholds(thresholds: &[ThresholdRecord]) -> Table {
    let mut table = Table::new(["threshold", "value", "bound"]).numeric([1]);
    for threshold @ ThresholdRecord { metric, value, actual, held, .. } in thresholds {
        let (sign, _, tone) = checks::look(if *held { Outcome::Passed } else { Outcome::Failed });
        let actual = actual.map(|actual| figure_beside(metric, actual, Some(*value)));
        table.row([
            tone.cell(format!("{sign} {metric}")),
            Tone::Strong.cell(actual.as_deref().unwrap_or("no data")),
            format!("{} {}", threshold.sign(), figure_beside(metric, *value, threshold.actual))
                .into(),
        ]);
    }
    table
}

pub(crate) fn local_warning(load: &LoadRecord) -> Option<String> {
    (load.local > 0).then(|| {
        let requests = counted(load.local, "request");
        format!("This machine could not make {requests}. That says nothing about the server.")
    })
}

pub(crate) fn changes(load: &LoadComparison) -> Table {
    let mut table = Table::new(["metric", "A", "B", "change", "", ""]).numeric(1..5);
    table.row(["sent".to_owned(), count(load.sent[0]), count(load.sent[1])]);
    for &Change { metric, a, b, change, percent, worse, better } in &load.metrics {
        let (unit, parts) = unit_of(metric);
        let signed = |value: f64, size: String| match value {
            0.0 => "0".to_owned(),
            _ => format!("{}{size}", if value > 0.0 { '+' } else { '-' }),
        };
        let share = percent.filter(|it| *it != 0.0);
        let share = share.map(|it| signed(it, quantity(it.abs() / 100.0, Unit::Ratio)));
        table.row([
            metric.into(),
            figure(metric, a).into(),
            figure(metric, b).into(),
            or_absent(change, |it| signed(it, difference(it.abs() / parts, unit))).into(),
            share.unwrap_or_default().into(),
            match (worse, better) {
                (true, _) => Tone::Bad.cell("worse"),
                (_, true) => Tone::Good.cell("better"),
                _ => "".into(),
            },
        ]);
    }
    table
}
