//! A set or a sweep, in the terms in which both are compared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::IndexMap;
use wiretrial_base::{Quantity, Seed};
use wiretrial_record::{
    Backend, LabHealth, Provenance, RunSeed, SetRecord, SweepPoint, SweepRecord,
};
use wiretrial_stats::{
    Better, CheckResult, Comparison, Confidence, MetricSummary, PartialMetric, Verdict,
};

use crate::{Record, Stored};

pub(super) struct Side<'a> {
    pub name: &'a str,
    pub folder: &'a Path,
    pub seed: Seed,
    pub confidence: Confidence,
    pub provenance: &'a Provenance,
    /// Apart from the axes.
    pub params: IndexMap<String, String>,
    /// In the order of their names.
    pub axes: BTreeSet<&'a str>,
    pub points: Vec<Point<'a>>,
}

/// The default stands for a point that a sweep lacks.
#[derive(Default)]
pub(super) struct Point<'a> {
    /// Empty for a set.
    pub values: IndexMap<String, String>,
    /// Of each run, in the order of the metrics' values.
    pub seeds: Vec<Seed>,
    pub metrics: IndexMap<&'a str, &'a MetricSummary>,
    pub partial: IndexMap<&'a str, &'a PartialMetric>,
    pub checks: &'a [CheckResult],
    pub has_chance: bool,
    /// Why its runs may not be a fair sample, as in "A was interrupted".
    pub flaw: Option<&'static str>,
    /// The hash of a scenario on `sim`, which decides what each seed gives.
    pub recipe: Option<&'a str>,
}

impl<'a> Side<'a> {
    pub(super) fn of(stored: &'a Stored) -> Option<Self> {
        let Stored::Folder(kept) = stored else { return None };
        match &kept.record {
            Record::Set(set) => Some(Self::of_set(set, &kept.folder)),
            Record::Sweep(sweep) => Some(Self::of_sweep(sweep, &kept.folder)),
            _ => None,
        }
    }

    fn of_set(set: &'a SetRecord, folder: &'a Path) -> Self {
        let is_simulated = set.backend == Backend::Sim;
        let point = Point {
            seeds: set.runs.iter().map(|run| run.seed).collect(),
            has_chance: has_chance(&set.seed, set.backend),
            flaw: flaw(set.interrupted, set.lab.as_ref()),
            recipe: (is_simulated && !set.is_of_experiment()).then_some(&set.scenario.hash),
            ..Point::measured(&set.metrics, &set.partial, set.expect.as_ref())
        };
        Self {
            name: &set.scenario.name,
            folder,
            seed: set.seed.value,
            confidence: set.confidence,
            provenance: &set.provenance,
            params: set.scenario.params.clone(),
            axes: BTreeSet::new(),
            points: vec![point],
        }
    }

    fn of_sweep(sweep: &'a SweepRecord, folder: &'a Path) -> Self {
        let point = |point: &'a SweepPoint| {
            // Only a scenario measures its links. An experiment's hash leaves out its network.
            let is_scenario = point.metrics.iter().any(|it| it.name.ends_with(".delivered_bytes"));
            let is_simulated = sweep.backend == Backend::Sim && point.lab.is_none();
            Point {
                values: point.params.clone(),
                seeds: point.indices().map(|index| point.seed.for_run(index)).collect(),
                has_chance: has_chance(&sweep.seed, sweep.backend) || !is_simulated,
                flaw: flaw(point.runs < point.repetitions, point.lab.as_ref()),
                recipe: (is_simulated && is_scenario).then_some(&sweep.scenario.hash),
                ..Point::measured(&point.metrics, &point.partial, point.expect.as_ref())
            }
        };
        Self {
            name: &sweep.scenario.name,
            folder,
            seed: sweep.seed.value,
            confidence: sweep.confidence,
            provenance: &sweep.provenance,
            params: sweep.scenario.params.clone(),
            axes: sweep.axes.iter().map(|axis| axis.name.as_str()).collect(),
            points: sweep.points.iter().map(point).collect(),
        }
    }
}

impl<'a> Point<'a> {
    fn measured(
        metrics: &'a [MetricSummary],
        partial: &'a [PartialMetric],
        verdict: Option<&'a Verdict>,
    ) -> Self {
        Self {
            metrics: metrics.iter().map(|it| (it.name.as_str(), it)).collect(),
            partial: partial.iter().map(|it| (it.name.as_str(), it)).collect(),
            checks: verdict.map_or(&[], |it| &it.checks),
            ..Self::default()
        }
    }

    /// The same whatever the order of the axes, and however a quantity is spelt.
    pub(super) fn key(&self) -> BTreeMap<&str, String> {
        self.values.iter().map(|(name, value)| (name.as_str(), spelt_alike(value))).collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.metrics.keys().chain(self.partial.keys()).copied()
    }

    /// The way that each check on `metric` wants it to go.
    pub(super) fn wishes(&self, metric: &str) -> impl Iterator<Item = Better> {
        self.checks.iter().filter(move |check| check.metric == metric).map(|check| {
            let is_floor = matches!(check.comparison, Comparison::Above | Comparison::AtLeast);
            // A ceiling on the share of runs above a bound is a wish for less.
            let wants_more =
                check.each.as_ref().map_or(is_floor, |it| it.starts_with('>') == is_floor);
            if wants_more { Better::Higher } else { Better::Lower }
        })
    }
}

fn spelt_alike(value: &str) -> String {
    let quantity = Quantity::dimension_of(value).and_then(|it| Quantity::parse(value, it).ok());
    let number = || value.parse::<f64>().ok().filter(|it| it.abs() < 1e15).map(|it| it.to_string());
    let quantity = quantity.map(|it| format!("{} {}", it.amount, it.dimension.resolution()));
    quantity.or_else(number).unwrap_or_else(|| value.to_owned())
}

fn has_chance(seed: &RunSeed, backend: Backend) -> bool {
    seed.used || !seed.loss_reproducible || backend != Backend::Sim
}

fn flaw(is_interrupted: bool, lab: Option<&LabHealth>) -> Option<&'static str> {
    let fell_behind = lab.is_some_and(|lab| !lab.valid).then_some("had a lab that did not keep up");
    fell_behind.or(is_interrupted.then_some("was interrupted"))
}
