//! Tidy tables for data frames and spreadsheets: seconds, bits per second, bytes, and ratios from
//! 0 to 1, with every digit.

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use ::csv::Error;
use ::csv::Writer;
use indexmap::IndexMap;
use wiretrial_base::Seed;
use wiretrial_record::{RunRecord, SetRecord, SweepAxis, SweepRecord};
use wiretrial_stats::{Interval, MetricSummary, PartialMetric, Statistic, Unit};

use crate::content::{checks, lab, sweep};

const OF_METRICS: [&str; 14] = [
    "metric",
    "unit",
    "statistic",
    "estimate",
    "low",
    "high",
    "level",
    "mean",
    "median",
    "min",
    "max",
    "stddev",
    "runs",
    "outcome",
];
const OF_RUNS: [&str; 5] = ["run", "seed", "metric", "unit", "value"];
const OF_SINGLES: [&str; 4] = ["seed", "metric", "value", "outcome"];

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// A metric at a point, with its interval.
    Metrics,
    /// A metric in one run.
    Runs,
}

/// A plain set, or a point of a sweep.
struct Point<'a> {
    params: Vec<String>,
    metrics: &'a [MetricSummary],
    partial: &'a [PartialMetric],
    /// The index and the seed of each.
    runs: Vec<(u64, Seed)>,
    outcome: &'static str,
}

/// The one run of a combination.
pub struct Single {
    pub params: IndexMap<String, String>,
    pub seed: Seed,
    pub passed: bool,
    pub metrics: IndexMap<String, f64>,
}

/// A single run has only values.
pub fn run(run: &RunRecord) -> Result<String, Error> {
    let mut out = Writer::from_writer(Vec::new());
    out.write_record(["seed", "metric", "value"])?;
    for (name, value) in &run.metrics {
        out.write_record([&run.seed.value.to_string(), &*inert(name), &value.to_string()])?;
    }
    finish(out)
}

pub fn set(set: &SetRecord, rows: Rows) -> Result<String, Error> {
    let point = Point {
        params: Vec::new(),
        metrics: &set.metrics,
        partial: &set.partial,
        runs: set.runs.iter().map(|run| (run.index, run.seed)).collect(),
        outcome: lab::fault(&set.lab).map_or(checks::look(set.outcome).1, |_| "invalid"),
    };
    table(&[], [point], set.confidence.statistic, rows)
}

pub fn sweep(sweep: &SweepRecord, rows: Rows) -> Result<String, Error> {
    let cells = axis_cells(&sweep.axes);
    let points = sweep.points.iter().map(|point| Point {
        params: cells(&point.params),
        metrics: &point.metrics,
        partial: &point.partial,
        runs: point.indices().map(|index| (index, point.seed.for_run(index))).collect(),
        outcome: sweep::look(point).1,
    });
    let names: Vec<_> = sweep.axes.iter().map(|axis| axis.name.as_str()).collect();
    table(&names, points, sweep.confidence.statistic, rows)
}

/// A matrix without repetitions.
pub fn singles(axes: &[SweepAxis], runs: &[Single]) -> Result<String, Error> {
    let names: Vec<_> = axes.iter().map(|axis| axis.name.as_str()).collect();
    let (mut out, cells) = (headed(&names, &OF_SINGLES)?, axis_cells(axes));
    for run in runs {
        let (params, seed) = (cells(&run.params), run.seed.to_string());
        let outcome = if run.passed { "passed" } else { "failed" };
        for (name, value) in &run.metrics {
            let (name, value) = (inert(name), value.to_string());
            let own = [seed.as_str(), &name, &value, outcome];
            out.write_record(params.iter().map(String::as_str).chain(own))?;
        }
    }
    finish(out)
}

/// Gives a point's cell on each axis: a number, if the axis has numbers.
fn axis_cells(axes: &[SweepAxis]) -> impl Fn(&IndexMap<String, String>) -> Vec<String> {
    let numbers: Vec<BTreeMap<_, _>> = (axes.iter())
        .map(|axis| axis.values.iter().zip(axis.numbers.iter().flatten()).collect())
        .collect();
    move |params| {
        let cells = axes.iter().zip(&numbers).map(|(axis, numbers)| {
            let Some(typed) = params.get(&axis.name) else { return String::new() };
            numbers.get(typed).map_or_else(|| inert(typed).into_owned(), ToString::to_string)
        });
        cells.collect()
    }
}

fn headed(params: &[&str], own: &[&str]) -> Result<Writer<Vec<u8>>, Error> {
    let heading = |name: &&str| match own.contains(name) {
        true => format!("param.{name}"),
        false => inert(name).into_owned(),
    };
    let mut out = Writer::from_writer(Vec::new());
    out.write_record(params.iter().map(heading).chain(own.iter().map(|it| (*it).to_owned())))?;
    Ok(out)
}

fn table<'a>(
    params: &[&str],
    points: impl IntoIterator<Item = Point<'a>>,
    statistic: Statistic,
    rows: Rows,
) -> Result<String, Error> {
    let own: &[&str] = if rows == Rows::Metrics { &OF_METRICS } else { &OF_RUNS };
    let mut out = headed(params, own)?;
    for point in points {
        let mut write = |cells: Vec<String>| out.write_record(point.params.iter().chain(&cells));
        match rows {
            Rows::Metrics => point.metric_rows(statistic).try_for_each(&mut write)?,
            Rows::Runs => point.run_rows().try_for_each(&mut write)?,
        }
    }
    finish(out)
}

impl Point<'_> {
    fn metric_rows(&self, statistic: Statistic) -> impl Iterator<Item = Vec<String>> {
        let row = move |words: [&str; 3], figures: [Option<f64>; 9], runs: usize| {
            let figures = figures.map(|it| it.map(|it| it.to_string()).unwrap_or_default());
            let words = words.map(|it| inert(it).into_owned()).into_iter();
            words.chain(figures).chain([runs.to_string(), self.outcome.to_owned()]).collect()
        };
        let ends = |it: &Option<Interval>| {
            it.as_ref().map_or([None; 3], |it| [it.low, it.high, it.level].map(Some))
        };
        let whole = self.metrics.iter().map(move |it| {
            let ([low, high, level], runs) = (ends(&it.interval), self.runs.len());
            let [mean, median, min, max] = [it.mean, it.median, it.min, it.max].map(Some);
            let estimate = if statistic == Statistic::Mean { mean } else { median };
            let stddev = (runs > 1).then_some(it.stddev);
            let words = [&it.name, unit_name(it.unit), checks::statistic_name(statistic)];
            row(words, [estimate, low, high, level, mean, median, min, max, stddev], runs)
        });
        let partial = self.partial.iter().map(move |it| {
            let ([low, high, level], median) = (ends(&it.median), it.median.as_ref());
            let [unit, statistic] = median.map_or([""; 2], |_| ["seconds", "median"]);
            let median = median.map(|it| it.estimate);
            let figures = [median, low, high, level, None, median, None, None, None];
            row([&it.name, unit, statistic], figures, it.present_in as usize)
        });
        whole.chain(partial)
    }

    fn run_rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.metrics.iter().flat_map(|metric| {
            self.runs.iter().zip(metric.values.iter()).map(|((index, seed), value)| {
                let (name, unit) = (inert(&metric.name).into(), unit_name(metric.unit).into());
                vec![(index + 1).to_string(), seed.to_string(), name, unit, value.to_string()]
            })
        })
    }
}

fn unit_name(unit: Unit) -> &'static str {
    match unit {
        Unit::Seconds => "seconds",
        Unit::BitsPerSecond => "bits-per-second",
        Unit::Ratio => "ratio",
        Unit::Number => "number",
    }
}

/// A spreadsheet runs a cell that begins like a formula, unless a `'` leads it.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula || text.starts_with(['\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn finish(out: Writer<Vec<u8>>) -> Result<String, Error> {
    let bytes = out.into_inner().map_err(|error| error.into_error())?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
