//! Trees as one line of JSON, in which each attempt is a node.

use serde::Serialize;

use super::{Kind, Node, Status};

/// All that a command ran, with a child for each attempt at each file.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "result")]
pub struct ResultLine<'a> {
    result: Status,
    children: Vec<Attempt<'a>>,
}

#[derive(Debug, Serialize)]
struct Attempt<'a> {
    uid: String,
    #[serde(flatten)]
    kind: &'a Kind,
    result: Status,
    attempt: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    /// Since 1970. What has no time of its own has its parent's, and what never began has none.
    started_ms: Option<i64>,
    elapsed_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<&'a str>,
    children: Vec<Self>,
}

impl<'a> ResultLine<'a> {
    pub fn new(trees: &'a [Node]) -> Self {
        Self { result: Status::of_all(trees), children: attempts(trees, None) }
    }
}

fn attempts(nodes: &[Node], parent_started_ms: Option<i64>) -> Vec<Attempt<'_>> {
    let each = nodes.iter().flat_map(Node::each_attempt).map(|(attempt, node)| {
        let start = node.started_at.as_ref().and_then(|it| it.parse::<jiff::Timestamp>().ok());
        let started_ms = start.map(|it| it.as_millisecond()).or(parent_started_ms);
        Attempt {
            uid: node.label(attempt),
            kind: &node.kind,
            result: node.result,
            attempt,
            reason: node.reason.as_deref().or(node.diagnostics.first().map(|it| &*it.message)),
            started_ms,
            elapsed_ms: node.elapsed_ns.as_millis_f64(),
            evidence: node.evidence(),
            children: attempts(&node.children, started_ms),
        }
    });
    each.collect()
}
