//! A load's part of a report.

use wiretrial_record::experiment::{LatencyBand, LoadBin, LoadRecord};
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
        Block::notes(content::local_warning(load)),
        Block::table(content::thresholds(&load.thresholds), "thresholds"),
        Block::Table(content::counts(load), None),
        Block::Table(content::latency(load), None),
        Block::Charts(
            [rates(load), latency(load), statuses(load), bands(load)]
                .into_iter()
                .flatten()
                .collect(),
        ),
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
    let ink = |status| if content::is_success(status) { Ink::Throughput } else { Ink::Loss };
    let all =
        content::statuses(load).map(|(status, count)| (ink(status), status.to_owned(), count));
    let figure = format!("error rate {}", content::figure("error_rate", load.error_rate));
    bars("Statuses", &figure, &Vec::from_iter(all.take(STATUS_BARS)))
}

fn bands(load: &LoadRecord) -> Option<Chart> {
    let is_used = |band: &LatencyBand| band.count > 0;
    let used =
        load.histogram.iter().position(is_used)?..=load.histogram.iter().rposition(is_used)?;
    let name = |band: &LatencyBand| match band.upto_ms {
        Some(ms @ 1000..) => format!("{}k", ms / 1000),
        Some(ms) => ms.to_string(),
        None => "∞".to_owned(),
    };
    let all = load.histogram[used].iter().map(|band| (Ink::Delay, name(band), band.count));
    bars("Requests by latency", "in bands of up to so many ms", &Vec::from_iter(all))
}

/// Unless there are none.
fn bars(title: &str, figure: &str, bars: &[(Ink, String, u64)]) -> Option<Chart> {
    let y = Axis::from_zero([bars.iter().map(|(_, _, count)| *count).max()? as f64], Unit::Number);
    let x = Axis::named(bars.iter().map(|(_, name, _)| name.as_str()));
    Some((0..).zip(bars).fold(Chart::new(title, figure, x, y), |chart, (at, (ink, _, count))| {
        chart.area(*ink, &[(f64::from(at) + 0.2..f64::from(at) + 0.8, *count as f64)])
    }))
}
