//! A sweep as a tree: its points, and the checks of each.

use super::{Kind, Node, checks, overall, property};
use crate::{SweepPoint, SweepRecord};

impl From<&SweepRecord> for Node {
    fn from(sweep: &SweepRecord) -> Self {
        let name = &sweep.scenario.name;
        let root = Self {
            reason: sweep.interrupted.then(|| "interrupted".to_owned()),
            properties: vec![
                property(name, "seed", sweep.seed.value),
                property(name, "points", sweep.points.len()),
                property(name, "repetitions", sweep.repetitions),
                property(name, "confidence", sweep.confidence.level),
            ],
            started_at: Some(sweep.provenance.started_at.clone()),
            ..Self::new(name, Kind::Set, overall(sweep.passed, sweep.interrupted))
        };
        if let Some(shard) = sweep.finished_shard() {
            return root.awaiting_merge(shard);
        }
        root.with_children(sweep.points.iter().map(|it| point(it, sweep.interrupted)))
    }
}

fn point(point: &SweepPoint, interrupted: bool) -> Node {
    let SweepPoint { runs, repetitions, .. } = point;
    let is_unfinished = runs < repetitions && point.expect.is_none() && !point.passed;
    let node = Node {
        reason: is_unfinished.then(|| format!("it has {runs} of its {repetitions} runs")),
        diagnostics: point.failures.clone(),
        ..Node::new(point.label(), Kind::Set, overall(point.passed, is_unfinished && interrupted))
    };
    node.with_results(checks(point.expect.as_ref()), &point.lab)
}
