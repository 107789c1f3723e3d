//! The result of a set at each combination of a matrix: `sweep.json`.

use std::ops::Deref;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed};
use wiretrial_stats::{MetricSummary, Outcome, PartialMetric, Unit, Verdict};

use crate::{LabHealth, SetHead};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepRecord {
    /// [`Self::FORMAT`].
    pub format: String,
    pub version: u32,
    /// `backend`, `seed`, `repetitions` and `confidence` are the first point's; a point has others
    /// only if the matrix varies them. The scenario's `params` are those that do not vary, its `hash`
    /// covers every point's, and `outcome` is the worst of theirs.
    #[serde(flatten)]
    pub head: SetHead,
    pub axes: Vec<SweepAxis>,
    /// The first axis varies slowest. A point that was never begun is here too, without runs.
    pub points: Vec<SweepPoint>,
}

/// A parameter that varies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepAxis {
    pub name: String,
    /// As they were typed, in that order, and masked.
    pub values: Vec<String>,
    /// The same in `unit`, if all are quantities of one kind. A size is a number of bytes.
    pub numbers: Option<Vec<f64>>,
    pub unit: Option<Unit>,
}

/// The set of one combination.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepPoint {
    /// Its value on each axis, as in [`SweepAxis::values`]. A row of a matrix file may lack some.
    pub params: IndexMap<String, String>,
    /// Of its set. The run with index `i` has the seed `seed.for_run(i)`.
    pub seed: Seed,
    pub passed: bool,
    /// A point that lacks runs is undecided.
    pub outcome: Outcome,
    /// The runs that were asked for.
    pub repetitions: u64,
    /// The runs that were finished.
    pub runs: u64,
    /// The index of each of those, unless they count from 0 without a gap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub indices: Option<Vec<u64>>,
    /// What failed runs apart from their checks, each kind once.
    pub failures: Vec<Diagnostic>,
    /// Absent without checks, and if it lacks runs.
    pub expect: Option<Verdict>,
    /// Of the runs that missed a check by themselves, in order.
    pub failing_seeds: Vec<Seed>,
    /// Of a point in real time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lab: Option<LabHealth>,
    /// Their `values` are in the order of [`Self::indices`].
    pub metrics: Vec<MetricSummary>,
    pub partial: Vec<PartialMetric>,
}

impl Deref for SweepRecord {
    type Target = SetHead;

    fn deref(&self) -> &SetHead {
        &self.head
    }
}

impl SweepRecord {
    pub const FORMAT: &str = "wiretrial-sweep";
    pub const VERSION: u32 = 0;
}

impl SweepAxis {
    /// Which of its values `point` has.
    pub fn position(&self, point: &SweepPoint) -> Option<usize> {
        let value = point.params.get(&self.name)?;
        self.values.iter().position(|it| it == value)
    }
}

impl SweepPoint {
    /// `loss=1%, delay=20ms`.
    pub fn label(&self) -> String {
        let values = self.params.iter().map(|(name, value)| format!("{name}={value}"));
        values.collect::<Vec<_>>().join(", ")
    }

    pub fn metric(&self, name: &str) -> Option<&MetricSummary> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    /// The index of each finished run, ascending.
    pub fn indices(&self) -> impl Iterator<Item = u64> {
        (0..self.runs).filter_map(|nth| match &self.indices {
            Some(indices) => indices.get(nth as usize).copied(),
            None => Some(nth),
        })
    }
}
