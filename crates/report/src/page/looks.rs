//! How the intervals of a set that chose its own size closed in on their bounds.

use wiretrial_record::{SetRecord, Stopping};
use wiretrial_stats::{CheckResult, Interval, Outcome};

use super::Block;
use crate::Table;
use crate::content::{checks, set};
use crate::number::{apart, count, counted, range};
use crate::plot::{Axis, Estimate, EstimatePlot};

/// The most bounds that are followed.
const FOLLOWED: usize = 12;

/// A bound at one look.
struct Seen<'a> {
    runs: u64,
    outcome: Outcome,
    interval: &'a Interval,
}

pub(super) fn blocks(set: &SetRecord, stopping: &Stopping, all: &[CheckResult]) -> [Block; 2] {
    let followed = checks::shown(all, all.len()).into_iter();
    let followed = followed.map(|check| (check, history(stopping, check)));
    let followed = followed.filter(|(_, history)| !history.is_empty()).take(FOLLOWED);
    let name = set::interval_name(set);
    let mut table = Table::new(["check", "runs", "estimate", &name, "result"]).numeric(1..4);
    let mut charts = Vec::new();
    for (check, history) in followed {
        let title = format!("{} {}", checks::subject(check, 1), check.bound);
        for seen in &history {
            let (_, word, tone) = checks::look(seen.outcome);
            let [estimate, ends] = seen.in_words(check);
            let cells = [title.clone(), count(seen.runs), estimate, ends].map(Into::into);
            table.row(cells.into_iter().chain([tone.cell(word)]));
        }
        charts.push(chart(&title, check, &history, &name));
    }
    [Block::Estimates(charts), Block::folded(table, "each look")]
}

fn history<'a>(stopping: &'a Stopping, check: &CheckResult) -> Vec<Seen<'a>> {
    let seen = stopping.looks.iter().filter_map(|look| {
        let it = look.checks.iter().find(|it| it.name == check.name)?;
        Some(Seen { runs: look.runs, outcome: it.outcome, interval: it.interval.as_ref()? })
    });
    seen.collect()
}

fn chart(title: &str, check: &CheckResult, history: &[Seen], interval_name: &str) -> EstimatePlot {
    let estimate = |(at, seen): (u32, &Seen)| {
        let [estimate, ends] = seen.in_words(check);
        Some(Estimate {
            x: f64::from(at) + 0.5,
            value: seen.interval.estimate,
            interval: Some(seen.interval.low..seen.interval.high),
            tone: checks::look(seen.outcome).2,
            tip: format!("{}: {estimate}, {ends}", counted(seen.runs, "run")),
        })
    };
    let estimates: Vec<_> = (0..).zip(history).map(estimate).collect();
    let sizes: Vec<_> = history.iter().map(|seen| count(seen.runs)).collect();
    let x = Axis::named(sizes.iter().map(String::as_str));
    let ends = estimates.iter().flatten().flat_map(Estimate::extent);
    let y = Axis::around(ends.chain([check.threshold]), check.unit);
    let plot = EstimatePlot::new(title, interval_name, ("runs", x), y);
    // A band needs two looks.
    let plot = match &estimates[..] {
        [Some(only)] => plot.points("", vec![only.clone()]),
        _ => plot.curve("", &estimates),
    };
    plot.bound(check.threshold, &check.bound)
}

impl Seen<'_> {
    /// The estimate and the interval.
    fn in_words(&self, check: &CheckResult) -> [String; 2] {
        let Interval { estimate, low, high, .. } = *self.interval;
        let [estimate, low, high] = apart([estimate, low, high], &[check.threshold], check.unit);
        [estimate, range(&low, &high)]
    }
}
