//! Two runs' loads, side by side.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ExperimentRecord, LoadRecord, Summary, ThresholdRecord};

/// A smaller change, in percent, is taken for noise.
const NOTABLE_PERCENT: f64 = 5.0;
/// From 0.2 to 0.21 is 5%, though not quite in binary.
const ROUNDING: f64 = 1e-9;

/// `a` is the run before, and `b` the one after.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Comparison {
    pub a: Summary,
    pub b: Summary,
    /// Matched by node id: those of `a` in its order, then those that only `b` has.
    pub steps: Vec<LoadComparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct LoadComparison {
    pub node: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_in: Option<Compared>,
    pub sent: [u64; 2],
    /// One for each of [`LoadRecord::METRICS`].
    pub metrics: Vec<Change>,
    pub thresholds_a: Vec<ThresholdRecord>,
    pub thresholds_b: Vec<ThresholdRecord>,
}

/// One of the two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compared {
    A,
    B,
}

/// A figure that one run lacks has no change, and is neither worse nor better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Change {
    pub metric: &'static str,
    pub a: Option<f64>,
    pub b: Option<f64>,
    /// `b` − `a`.
    pub change: Option<f64>,
    /// Of `a`, unless that is 0.
    pub percent: Option<f64>,
    /// By at least 5%, or from 0.
    pub worse: bool,
    pub better: bool,
}

impl Comparison {
    /// Each run comes with the name of its report.
    pub fn of(runs: [(&str, &ExperimentRecord); 2]) -> Self {
        let mut pairs = IndexMap::<_, [Option<&LoadRecord>; 2]>::new();
        for (side, (_, record)) in runs.iter().enumerate() {
            for (node, load) in record.loads() {
                pairs.entry(node).or_default()[side] = Some(load);
            }
        }
        let [a, b] = runs.map(|(name, record)| record.summary(name));
        Self { a, b, steps: pairs.into_iter().map(LoadComparison::of).collect() }
    }
}

impl LoadComparison {
    fn of((node, loads): (&str, [Option<&LoadRecord>; 2])) -> Self {
        let change = |metric| Change::of(metric, loads.map(|load| load?.figure(metric)));
        let [thresholds_a, thresholds_b] =
            loads.map(|load| load.map(|it| it.thresholds.clone()).unwrap_or_default());
        Self {
            node: node.to_owned(),
            missing_in: match loads {
                [None, _] => Some(Compared::A),
                [_, None] => Some(Compared::B),
                _ => None,
            },
            sent: loads.map(|load| load.map_or(0, |it| it.sent)),
            metrics: LoadRecord::METRICS.map(change).into(),
            thresholds_a,
            thresholds_b,
        }
    }
}

impl Change {
    fn of(metric: &'static str, [a, b]: [Option<f64>; 2]) -> Self {
        let change = a.zip(b).map(|(a, b)| b - a);
        let percent = a.filter(|a| *a != 0.0).zip(change).map(|(a, change)| change / a * 100.0);
        let is_notable = percent.is_none_or(|it| it.abs() >= NOTABLE_PERCENT - ROUNDING);
        let notable = change.filter(|_| is_notable).unwrap_or(0.0);
        let harm = if metric == "rps" { -notable } else { notable };
        Self { metric, a, b, change, percent, worse: harm > 0.0, better: harm < 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::super::read_report;
    use super::*;

    #[test]
    fn a_change_counts_from_five_percent_or_from_zero() {
        let cases = [
            ("p95_ms", [Some(100.0), Some(104.9)], (false, false)),
            ("p95_ms", [Some(0.2), Some(0.21)], (true, false)),
            ("p95_ms", [Some(100.0), Some(95.0)], (false, true)),
            ("rps", [Some(100.0), Some(95.0)], (true, false)),
            ("rps", [Some(0.0), Some(1.0)], (false, true)),
            ("missed", [Some(0.0), Some(1.0)], (true, false)),
            ("missed", [Some(0.0), Some(0.0)], (false, false)),
            ("p95_ms", [Some(100.0), None], (false, false)),
            ("rps", [None, Some(100.0)], (false, false)),
        ];
        for (metric, figures, expected) in cases {
            let change = Change::of(metric, figures);
            assert_eq!((change.worse, change.better), expected, "{change:?}");
        }
        assert_eq!(Change::of("missed", [Some(0.0), Some(1.0)]).percent, None);
    }

    #[test]
    fn a_load_that_failed_without_a_threshold_has_not_held() {
        let report = json!({
            "experiment": "x", "error": { "code": "load.none_succeeded", "node": "bad" },
            "nodes": [{ "id": "good", "load": {} }, { "id": "bad", "load": {} }],
        });
        let loads = read_report(report.to_string().as_bytes(), drop).unwrap().summary("").loads;
        assert_eq!([loads[0].held, loads[1].held], [true, false]);
    }

    #[test]
    fn loads_are_matched_by_id_and_another_tools_are_found_in_its_steps() {
        let read = |report: Json| read_report(report.to_string().as_bytes(), drop).unwrap();
        let load = |sent: u64, p95: f64| json!({ "sent": sent, "p95_ms": p95 });
        let ours = read(json!({ "experiment": "x", "nodes": [
            { "id": "old", "load": load(5, 1.0) }, { "id": "both", "load": load(10, 40.0) },
        ] }));
        let theirs = read(json!({ "experiment": "x", "steps": [
            { "node_id": "new", "load": load(7, 1.0) },
            { "node_id": "both", "load": load(1, 1.0) },
            { "node_id": "both", "load": load(20, 50.0) },
        ] }));
        let Comparison { b, steps, .. } = Comparison::of([("a.json", &ours), ("b.json", &theirs)]);
        assert_eq!(
            Vec::from_iter(steps.iter().map(|it| (&*it.node, it.missing_in, it.sent))),
            [
                ("old", Some(Compared::B), [5, 0]),
                ("both", None, [10, 20]),
                ("new", Some(Compared::A), [0, 7])
            ]
        );
        let p95 = steps[1].metrics[2];
        assert_eq!((p95.change, p95.percent, p95.worse), (Some(10.0), Some(25.0), true));
        assert!(steps[0].metrics.iter().all(|it| !it.worse && !it.better));
        assert_eq!((&*b.loads[1].node, b.loads[1].p95_ms), ("both", Some(50.0)));
    }
}
