//! Two sets or two sweeps, side by side.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use wiretrial_stats::{Better, Finding, GateOutcome, Tolerance, Unit};

/// `a` came before a change, and `b` after it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct SetComparison {
    /// `wiretrial-comparison`.
    pub format: &'static str,
    pub version: u32,
    pub a: ComparedSet,
    pub b: ComparedSet,
    /// At which all the intervals hold together.
    pub level: f64,
    /// How many intervals share that level.
    pub intervals: usize,
    pub level_of_each: f64,
    /// Null unless a tolerance was given.
    pub gate: Option<Gate>,
    /// Things that a reader might miss or misread, as sentences.
    pub notes: Vec<String>,
    /// Those of `a` in its order, then those that only `b` has. Two sets have one.
    pub points: Vec<ComparedPoint>,
}

impl SetComparison {
    pub const FORMAT: &str = "wiretrial-comparison";
    pub const VERSION: u32 = 0;

    /// Those of every point.
    pub fn differences(&self) -> impl Iterator<Item = (&ComparedPoint, &Difference)> {
        self.points.iter().flat_map(|point| point.metrics.iter().map(move |it| (point, it)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ComparedSet {
    /// Of the scenario or experiment.
    pub name: String,
    /// The name of the result's folder.
    pub result: String,
    /// In decimal, since it may be too large for JavaScript.
    pub seed: String,
    /// At all points together.
    pub runs: u64,
    /// Those that the other side lacks or has another value for, apart from a sweep's axes.
    pub params: IndexMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Gate {
    pub tolerance: Tolerance,
    /// The worst of the metrics' outcomes.
    pub outcome: GateOutcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ComparedPoint {
    /// Of a sweep's axes.
    pub params: IndexMap<String, String>,
    /// Whether runs with the same seed were compared with each other.
    pub paired: bool,
    /// How many of `a` and of `b` were used.
    pub runs: [usize; 2],
    pub metrics: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Difference {
    pub metric: String,
    /// Null if neither side has it in all runs.
    pub unit: Option<Unit>,
    pub better: Option<Better>,
    pub finding: Finding,
    /// The mean of the runs.
    pub a: Option<f64>,
    pub b: Option<f64>,
    /// `b` − `a`.
    pub difference: Option<f64>,
    /// The ends of its interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The difference as a share of `a`, unless that is 0.
    pub relative: Option<f64>,
    /// Every run of both sides gave the same value.
    pub constant: bool,
    /// Why it was not compared.
    pub reason: Option<String>,
    pub gate: Option<MetricGate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct MetricGate {
    pub outcome: GateOutcome,
    /// The tolerance, in the metric's unit.
    pub allowed: Option<f64>,
    /// The largest change for the worse that is not ruled out, in the metric's unit.
    pub at_most: Option<f64>,
    /// If it cannot tell, about how many runs on each side would.
    pub runs_to_settle: Option<u64>,
    /// If it cannot tell and no number of runs is given, why.
    pub reason: Option<String>,
}
