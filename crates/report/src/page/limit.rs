//! The report of a search for a limit.

use std::ops::Range;

use wiretrial_record::{LimitPoint, LimitRecord, LimitUnit};
use wiretrial_stats::{CheckResult, Unit};

use super::{Block, Page};
use crate::content::verdict::{self, Conclusion};
use crate::content::{checks, limit};
use crate::number::{count, percent, quantity};
use crate::plot::{Axis, Estimate, EstimatePlot};

/// The most checks that have a plot.
const PLOTTED: usize = 4;

impl Page {
    pub(crate) fn of_limit(record: &LimitRecord) -> Self {
        let subtitle = format!("{}, seed {}", limit::extent(record), record.seed.value);
        let mut page = Self::new(&record.scenario.name, subtitle, Conclusion::of_limit(record));
        page.section(
            "Values",
            [Block::Estimates(plots(record)), Block::table(limit::points(record), "values")],
        );
        page.judgement(None, &limit::problems(record), &record.notes);
        let facts = [
            ("seed", verdict::seed(&record.seed)),
            ("runs at one value", format!("up to {}", count(record.max_repetitions))),
            ("confidence", format!("{} in each verdict", percent(record.confidence.level))),
        ];
        page.facts(&facts, &None, ("file", &record.scenario), &record.provenance);
        page
    }
}

/// One for each of the checks that fare worst at the limit or, without checks, one of the runs.
fn plots(record: &LimitRecord) -> Vec<EstimatePlot> {
    let at_limit = record.point_at(record.fails.or(record.holds)).or(record.points.first());
    let Some(at_limit) = at_limit else { return Vec::new() };
    let all = record.points.iter().flat_map(|point| &point.checks);
    let mut charted = checks::shown(&at_limit.checks, PLOTTED);
    charted.extend(all.take(charted.is_empty().into()));
    if charted.is_empty() {
        let share = |point: &LimitPoint| {
            Some(estimate(point, point.runs_passed as f64 / point.runs as f64, None, Unit::Ratio))
        };
        let shares = Vec::from_iter(record.points.iter().map(share));
        return vec![plot(
            record,
            "runs that passed",
            Axis::from_zero([1.0], Unit::Ratio),
            &shares,
        )];
    }
    charted.into_iter().map(|check| of_check(record, check)).collect()
}

fn of_check(record: &LimitRecord, check: &CheckResult) -> EstimatePlot {
    let at = |point: &LimitPoint| {
        let there = point.checks.iter().find(|it| it.name == check.name)?;
        let interval = there.interval.as_ref();
        let value = interval.map(|it| it.estimate).or(there.actual)?;
        Some(estimate(point, value, interval.map(|it| it.low..it.high), check.unit))
    };
    let estimates = Vec::from_iter(record.points.iter().map(at));
    let values = estimates.iter().flatten().flat_map(Estimate::extent).chain([check.threshold]);
    plot(record, &check.name, Axis::around(values, check.unit), &estimates)
        .bound(check.threshold, &check.bound)
}

fn estimate(point: &LimitPoint, value: f64, interval: Option<Range<f64>>, unit: Unit) -> Estimate {
    let tip = format!("{}: {}", point.text, quantity(value, unit));
    Estimate { x: point.value, value, interval, tone: checks::look(point.outcome).2, tip }
}

/// With the gap in which the limit lies.
fn plot(
    record: &LimitRecord,
    title: &str,
    y: Axis,
    estimates: &[Option<Estimate>],
) -> EstimatePlot {
    let (unit, suffix) = match record.unit {
        LimitUnit::Seconds => (Unit::Seconds, ""),
        LimitUnit::BitsPerSecond => (Unit::BitsPerSecond, ""),
        LimitUnit::Ratio => (Unit::Ratio, ""),
        LimitUnit::Bytes => (Unit::Number, " in bytes"),
        LimitUnit::Number => (Unit::Number, ""),
    };
    let (x_title, x) =
        (record.parameter.clone() + suffix, Axis::exact(record.from..record.to, unit));
    let plot = EstimatePlot::new(title, "", (&x_title, x), y).curve("", estimates);
    let plot = plot.meaning("fails", "undecided");
    match (record.point_at(record.holds), record.fails) {
        (Some(holds), Some(fails)) => {
            plot.shade(holds.value..fails).mark(holds.value, &format!("holds at {}", holds.text))
        }
        _ => plot,
    }
}
