//! The metrics of many runs, kept by column.

use std::collections::BTreeMap;
use std::mem::discriminant;

use indexmap::IndexMap;

use crate::cells::Cells;
use crate::metric::NOT_MEASURED;
use crate::sample::Sample;
use crate::{
    Confidence, Metric, MetricSummary, Metrics, Nature, PartialMetric, Statistic, Unit, Values,
};

/// An append-only table with one row for each run, keyed by point and index.
///
/// A point is one setting of a sweep's parameters; a plain set has only point 0. Indices may have
/// gaps and rows may arrive in any order: nothing read from the table depends on that order.
#[derive(Clone, Debug, Default)]
pub struct SetTable {
    points: BTreeMap<u32, Point>,
}

/// Why a row was refused. The table is then as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    #[error("run {index} of point {point} is already in the set")]
    Repeated { point: u32, index: u64 },
    #[error("`{metric}` is a different kind of number in run {index} than in the other runs")]
    Mismatched { metric: String, index: u64 },
}

#[derive(Clone, Debug, Default)]
struct Point {
    /// From a run's index to its row in the columns, which fill in order of arrival.
    rows: BTreeMap<u64, usize>,
    columns: IndexMap<String, Column>,
}

#[derive(Clone, Debug)]
struct Column {
    cells: Cells,
    /// Known from the first value on. A proportion's counts are summed over the runs.
    kind: Option<(Unit, Nature)>,
    /// How many runs have a value.
    present: u64,
    /// How many lack one for the reason [`Metric::CUT_SHORT`].
    cut_short: u64,
    /// The lowest index that names this metric, and where in its row. Columns are shown by it.
    first_named: (u64, usize),
    /// The lowest index that says why else it has no value, and what it says.
    first_reason: Option<(u64, &'static str)>,
}

impl SetTable {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn append(&mut self, point: u32, index: u64, metrics: &Metrics) -> Result<(), TableError> {
        let Point { rows, columns } = self.points.entry(point).or_default();
        if rows.contains_key(&index) {
            return Err(TableError::Repeated { point, index });
        }
        for (position, (name, metric)) in metrics.iter().enumerate() {
            if find(columns, name, position).is_some_and(|at| !columns[at].accepts(metric)) {
                return Err(TableError::Mismatched { metric: name.clone(), index });
            }
        }
        let row = rows.len();
        rows.insert(index, row);
        for (position, (name, metric)) in metrics.iter().enumerate() {
            let at = find(columns, name, position)
                .unwrap_or_else(|| columns.insert_full(name.clone(), Column::new()).0);
            columns[at].add(row, (index, position), metric);
        }
        Ok(())
    }

    /// How many runs `point` has.
    pub fn runs(&self, point: u32) -> u64 {
        self.points.get(&point).map_or(0, |point| point.rows.len() as u64)
    }

    /// The indices of the runs of `point`, ascending: the order of [`MetricSummary::values`].
    pub fn indices(&self, point: u32) -> impl Iterator<Item = u64> {
        self.points.get(&point).into_iter().flat_map(|point| point.rows.keys().copied())
    }

    /// The metrics that every run of `point` has. Each is computed when it is asked for, so a
    /// caller that writes and drops them holds one column at a time.
    pub fn summaries(
        &self,
        point: u32,
        confidence: Confidence,
    ) -> impl Iterator<Item = MetricSummary> {
        let runs = self.runs(point);
        let complete = self.columns(point).filter(move |(_, column)| column.present == runs);
        complete.filter_map(move |(name, column)| {
            let (unit, nature) = column.kind?;
            let values: Values = self.values(point, name).filter_map(|run| run.1).collect();
            let sample = Sample::new(values.to_vec(), nature)?;
            Some(MetricSummary {
                name: name.clone(),
                unit,
                values,
                mean: sample.mean(),
                median: sample.median(),
                min: sample.min(),
                max: sample.max(),
                stddev: sample.stddev(),
                interval: sample.interval(confidence).filter(|_| runs > 1),
            })
        })
    }

    /// The metrics that some runs of `point` have and others lack.
    pub fn partial(&self, point: u32, confidence: Confidence) -> Vec<PartialMetric> {
        let of = self.runs(point);
        let median = |name: &str, column: &Column| {
            column.kind.filter(|(unit, _)| *unit == Unit::Seconds)?;
            let of_median = Confidence { statistic: Statistic::Median, ..confidence };
            let interval = self.sample(point, name, f64::INFINITY)?.interval(of_median);
            interval.filter(|it| it.low.is_finite() && it.high.is_finite())
        };
        self.columns(point)
            .filter(|(_, column)| (1..of).contains(&column.present))
            .map(|(name, column)| PartialMetric {
                name: name.clone(),
                present_in: column.present,
                cut_short_in: column.cut_short,
                of,
                median: median(name, column),
            })
            .collect()
    }

    /// Each run's index and its value of `metric`, by index.
    pub(crate) fn values(
        &self,
        point: u32,
        metric: &str,
    ) -> impl Iterator<Item = (u64, Option<f64>)> {
        let column = self.column(point, metric);
        let rows = self.points.get(&point).into_iter().flat_map(|point| &point.rows);
        rows.map(move |(&index, &row)| {
            (index, column.map(|column| column.cells.get(row)).filter(|value| !value.is_nan()))
        })
    }

    /// The values of `metric`, with `worst` for each run that was cut short. There is none if a
    /// run lacks a value for another reason, or if no run has one.
    pub(crate) fn sample(&self, point: u32, metric: &str, worst: f64) -> Option<Sample> {
        let column = self.column(point, metric)?;
        if column.present + column.cut_short < self.runs(point) {
            return None;
        }
        let values = self.values(point, metric).filter_map(|run| run.1).collect();
        Some(Sample::new(values, column.kind?.1)?.with_cut_short(column.cut_short, worst))
    }

    /// How many runs lack `metric` and why: those that were cut short, and the others, for which
    /// the first that gives a reason speaks.
    pub(crate) fn absences(&self, point: u32, metric: &str) -> [(u64, &'static str); 2] {
        let column = self.column(point, metric);
        let reason = column.and_then(|column| column.first_reason);
        let (present, cut_short) = column.map_or((0, 0), |it| (it.present, it.cut_short));
        let others = self.runs(point) - present - cut_short;
        [(cut_short, Metric::CUT_SHORT), (others, reason.map_or(NOT_MEASURED, |it| it.1))]
    }

    fn column(&self, point: u32, metric: &str) -> Option<&Column> {
        self.points.get(&point)?.columns.get(metric)
    }

    fn columns(&self, point: u32) -> impl Iterator<Item = (&String, &Column)> {
        let mut columns: Vec<_> =
            self.points.get(&point).into_iter().flat_map(|point| &point.columns).collect();
        columns.sort_unstable_by_key(|(_, column)| column.first_named);
        columns.into_iter()
    }
}

/// Rows nearly always list the same names in the same order, which saves hashing them.
fn find(columns: &IndexMap<String, Column>, name: &str, position: usize) -> Option<usize> {
    match columns.get_index(position) {
        Some((known, _)) if known == name => Some(position),
        _ => columns.get_index_of(name),
    }
}

impl Column {
    fn new() -> Self {
        Self {
            cells: Cells::default(),
            kind: None,
            present: 0,
            cut_short: 0,
            first_named: (u64::MAX, usize::MAX),
            first_reason: None,
        }
    }

    fn accepts(&self, metric: &Metric) -> bool {
        metric.reading().is_err()
            || self.kind.is_none_or(|(unit, nature)| {
                unit == metric.unit && discriminant(&nature) == discriminant(&metric.nature)
            })
    }

    fn add(&mut self, row: usize, (index, position): (u64, usize), metric: &Metric) {
        self.first_named = self.first_named.min((index, position));
        match metric.reading() {
            Ok(value) => {
                self.cells.set(row, value);
                self.present += 1;
                let nature = self.kind.map_or(metric.nature, |kind| kind.1.pooled(metric.nature));
                self.kind = Some((metric.unit, nature));
            }
            Err(Metric::CUT_SHORT) => self.cut_short += 1,
            Err(reason) if self.first_reason.is_none_or(|(first, _)| index < first) => {
                self.first_reason = Some((index, reason));
            }
            Err(_) => {}
        }
    }
}
