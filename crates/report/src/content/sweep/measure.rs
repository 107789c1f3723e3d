//! What a sweep's tables and plots show of each point.

use std::ops::Range;

use indexmap::IndexMap;
use wiretrial_record::{Backend, SweepPoint, SweepRecord};
use wiretrial_stats::{CheckResult, Interval, Statistic, Unit};

use super::checks_of;
use crate::content::set::{Measured, headlines_of, presence};
use crate::content::{ABSENT, checks, lab};
use crate::number::{apart, quantity, range};

/// The most workloads whose metrics are headlines.
const HEADLINED: usize = 2;

/// A metric, or the share of runs that meet a check's `value`.
#[derive(Clone, Debug)]
pub(crate) struct Measure {
    pub(crate) name: String,
    pub(crate) unit: Unit,
    statistic: Statistic,
}

pub(crate) struct Reading {
    pub(crate) value: f64,
    pub(crate) interval: Option<Range<f64>>,
}

impl Measure {
    /// All that some point has.
    pub(crate) fn all(sweep: &SweepRecord) -> IndexMap<String, Self> {
        let mut all = IndexMap::new();
        let mut add = |name: &str, unit| {
            if !all.contains_key(name) {
                let statistic = sweep.confidence.statistic;
                all.insert(name.to_owned(), Self { name: name.to_owned(), unit, statistic });
            }
        };
        for point in &sweep.points {
            point.metrics.iter().for_each(|it| add(&it.name, it.unit));
            checks_of(point).iter().for_each(|it| add(&name_of(it), it.unit));
        }
        all
    }

    /// Those that checks name, or else the headlines.
    pub(crate) fn main(sweep: &SweepRecord) -> Vec<Self> {
        let mut names: Vec<_> = sweep.points.iter().flat_map(checks_of).map(name_of).collect();
        let fullest = sweep.points.iter().rev().max_by_key(|it| it.metrics.len());
        if let Some(point) = fullest.filter(|_| names.is_empty()) {
            let is_of_experiment =
                sweep.backend == Backend::Host || point.metric("elapsed").is_some();
            let (metrics, workloads) = (&point.metrics, &sweep.workloads);
            let measured = Measured { metrics, workloads, checks: &[], is_of_experiment };
            names.extend(headlines_of(&measured, HEADLINED).iter().map(|it| it.name.clone()));
        }
        let mut all = Self::all(sweep);
        names.iter().filter_map(|name| all.swap_remove(name)).collect()
    }

    /// What an invalid lab measured says nothing of the network, and is left out.
    pub(crate) fn at(&self, point: &SweepPoint) -> Option<Reading> {
        if lab::fault(&point.lab).is_some() {
            return None;
        }
        let ends = |it: &Interval| it.low..it.high;
        if let Some(metric) = point.metric(&self.name) {
            let value = if self.statistic == Statistic::Mean { metric.mean } else { metric.median };
            return Some(Reading { value, interval: metric.interval.as_ref().map(ends) });
        }
        let share = self.checks(point).find(|it| it.each.is_some());
        let partial = point.partial.iter().find(|it| it.name == self.name);
        let median = partial.filter(|_| self.statistic == Statistic::Median);
        let it = share.map_or_else(|| median?.median.as_ref(), |it| it.interval.as_ref())?;
        Some(Reading { value: it.estimate, interval: Some(ends(it)) })
    }

    /// The checks of `point` that bound it.
    pub(crate) fn checks<'a>(
        &self,
        point: &'a SweepPoint,
    ) -> impl Iterator<Item = &'a CheckResult> {
        checks_of(point).iter().filter(|check| name_of(check) == self.name)
    }

    /// Its value and its interval, or why it has none.
    pub(crate) fn words(&self, point: &SweepPoint) -> [String; 2] {
        let Some(Reading { value, interval }) = self.at(point) else {
            let partial = point.partial.iter().find(|it| it.name == self.name);
            let why = partial.map(|it| format!("in {} runs", presence(it)));
            return [ABSENT.to_owned(), why.unwrap_or_default()];
        };
        match interval {
            None => [quantity(value, self.unit), String::new()],
            Some(it) if it.start == it.end => [quantity(value, self.unit), "no spread".to_owned()],
            Some(it) => {
                let [value, low, high] = apart([value, it.start, it.end], &[], self.unit);
                [value, range(&low, &high)]
            }
        }
    }
}

fn name_of(check: &CheckResult) -> String {
    if check.each.is_some() { checks::subject(check, 0) } else { check.metric.clone() }
}
