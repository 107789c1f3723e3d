//! A run of an experiment as a tree, with a leaf for each of its nodes.

use super::{Kind, Node, Status};
use crate::experiment::{Ending, ExperimentRecord, Log, NodeRun, RunOutcome, Timeline};

impl Node {
    /// The caller may add the properties that only it knows, such as `report`.
    pub fn of_experiment(record: &ExperimentRecord, timeline: &Timeline) -> Self {
        let nodes = timeline.nodes(record);
        let is_blamed = |id: &String| nodes.iter().any(|node| node.id == id);
        let own_error = record.error.iter().filter(|it| !it.node.as_ref().is_some_and(is_blamed));
        let (result, reason) = match record.outcome {
            RunOutcome::Passed => (Status::Passed, None),
            RunOutcome::Failed => (Status::Failed, None),
            RunOutcome::Stopped => (Status::Aborted, Some("stopped before its end".to_owned())),
        };
        let properties = [
            ("file", record.file.clone()),
            ("seed", Some(record.seed.to_string())),
            ("outcome", Some(record.outcome.name().to_owned())),
            ("profile", record.profile.clone()),
        ];
        let root = Self {
            reason,
            diagnostics: own_error.cloned().collect(),
            properties: (properties.into_iter())
                .filter_map(|(name, value)| Some((name.to_owned(), value?)))
                .collect(),
            started_at: record.started_at(),
            elapsed_ns: record.elapsed_ns,
            ..Self::new(&record.experiment, Kind::Experiment, result)
        };
        root.with_children(nodes.iter().map(leaf))
    }
}

/// A Retry is part of what the file asks for, so a node that needed it has simply passed.
fn leaf(node: &NodeRun) -> Node {
    let (result, reason) = match node.ending() {
        Some(Ending::Passed | Ending::Retried) => (Status::Passed, None),
        Some(Ending::Failed) => (Status::Failed, None),
        Some(Ending::Unfinished) => (Status::Skipped, Some("the run ended before this step did")),
        None => (Status::Skipped, Some("not reached")),
    };
    let name = match node.figures {
        Some(figures) => format!("{} ({})", figures.label, node.id),
        None => node.id.to_owned(),
    };
    Node {
        reason: reason.map(str::to_owned),
        diagnostics: node.error.into_iter().cloned().collect(),
        output: node.lane.map(|lane| lines(&lane.log)).unwrap_or_default(),
        elapsed_ns: node.busy,
        ..Node::new(name, Kind::Step, result)
    }
}

fn lines(log: &Log) -> Vec<String> {
    let mut lines = Vec::new();
    for (gap, entry) in log.entries() {
        lines.extend((gap > 0).then(|| format!("… events left out: {gap}")));
        let (at, state) = (entry.at.as_secs_f64(), entry.state.name());
        lines.push(format!("{at:.3} s  {state}  {}", entry.text).trim_end().to_owned());
    }
    lines
}
