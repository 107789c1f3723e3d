//! A load's part of a report.

use wiretrial_record::experiment::{LoadBin, LoadRecord};
use wiretrial_stats::Unit;

use super::{Block, ROWS};
use crate::content::load as content;
use crate::number::count;
use crate::plot::{Axis, Chart, Ink, Span};

/// As many as have room for their names on a phone.
const STATUS_BARS: usize = 4;

pub(super) fn blocks(load: &LoadRecord) -> [Block; 7] {
    [
        Block::remark(
            "Latency counts from when a request was due. One without an answer counts as its full timeout.",
        ),
        Block::Notes(content::local_warning(load).into_iter().collect()),
        Block::table(content::thresholds(&load.thresholds), "thresholds"),
        Block::Table(content::counts(load), None),
        Block::Table(content::latency(load), None),
        Block::Charts([rates(load), latency(load), statuses(load)].into_iter().flatten().collect()),
        Block::table(content::status_table(load, ROWS), "statuses"),
    ]
}

/// `value` is given each bin and its length in seconds, which for the last may be short.
fn series(load: &LoadRecord, value: impl Fn(&LoadBin, f64) -> Option<f64>) -> Vec<Span> {
    let edge = |at: usize| (at as f64 * load.bin_seconds as f64).min(load.duration_ms / 1000.0);
    let spans = load.seconds.iter().enumerate().map(|(at, bin)| (edge(at)..edge(at + 1), bin));
    let valued = |(span, bin): (std::ops::Range<f64>, _)| {
        let value = value(bin, span.end - span.start)?;
        Some((span, value))
    };
    spans.filter(|(span, _)| !span.is_empty()).filter_map(valued).collect()
}

/// Unless there is nothing to draw.
fn over_time(
    title: &str,
    figure: &str,
    unit: Unit,
    lines: &[(Ink, &str, Vec<Span>)],
) -> Option<Chart> {
    let spans = || lines.iter().flat_map(|(_, _, spans)| spans);
    let end = spans().map(|(span, _)| span.end).reduce(f64::max)?;
    let y = Axis::from_zero(spans().map(|(_, value)| *value), unit);
    let chart = Chart::new(title, figure, Axis::exact(0.0..end, Unit::Seconds), y);
    let drawn = lines.iter().filter(|(_, _, spans)| spans.iter().any(|(_, value)| *value > 0.0));
    Some(drawn.fold(chart, |chart, (ink, name, spans)| chart.line(*ink, name, spans)))
}

fn rates(load: &LoadRecord) -> Option<Chart> {
    let rate =
        |of: fn(&LoadBin) -> u64| series(load, |bin, seconds| Some(of(bin) as f64 / seconds));
    let lines = [
        (Ink::Planned, "planned", rate(|it| it.planned)),
        (Ink::Throughput, "sent", rate(|it| it.sent)),
        (Ink::Loss, "failed", rate(|it| it.failed)),
        (Ink::P99, "missed", rate(|it| it.missed)),
    ];
    let figure = format!("{} sent of {} planned", count(load.sent), count(load.planned));
    over_time("Requests a second", &figure, Unit::Number, &lines)
}

fn latency(load: &LoadRecord) -> Option<Chart> {
    let seconds = |of: fn(&LoadBin) -> Option<f64>| series(load, |bin, _| Some(of(bin)? / 1000.0));
    let lines = [
        (Ink::P95, "p95", seconds(|it| it.p95_ms)),
        (Ink::Delay, "mean", seconds(|it| it.mean_ms)),
    ];
    let figure = format!("p95 {}", content::figure("p95_ms", load.p95_ms));
    over_time("Latency, by time due", &figure, Unit::Seconds, &lines)
}

fn statuses(load: &LoadRecord) -> Option<Chart> {
    let bars: Vec<_> = content::statuses(load).take(STATUS_BARS).collect();
    let y = Axis::from_zero([bars.first()?.1 as f64], Unit::Number);
    let x = Axis::named(bars.iter().map(|(status, _)| *status));
    let figure = format!("error rate {}", content::figure("error_rate", load.error_rate));
    let bar = |chart: Chart, (at, &(status, requests)): (usize, &(&str, u64))| {
        let ink = if content::is_success(status) { Ink::Throughput } else { Ink::Loss };
        chart.area(ink, &[(at as f64 + 0.2..at as f64 + 0.8, requests as f64)])
    };
    Some(bars.iter().enumerate().fold(Chart::new("Statuses", &figure, x, y), bar))
}
