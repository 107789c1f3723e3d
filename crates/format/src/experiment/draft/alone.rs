//! One node of a draft, made ready to be tried whatever state the others are in.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};
use wiretrial_base::{Diagnostic, quoted};

use super::{Draft, id_of, items};
use crate::experiment::codes;
use crate::experiment::plan::{ExperimentPlan, Node};

const SENDS: [&str; 7] = ["http", "tcp", "osc", "udp", "mqtt", "ws_connect", "ws_send"];

#[derive(Clone, Debug)]
pub struct LoneNode {
    /// Between its start and its end: the `ws_connect` that the node uses, if any, and the node.
    /// They have no edges, Retry, Repeat or load.
    pub plan: Arc<ExperimentPlan>,
    /// The variables that they read.
    pub reads: IndexSet<String>,
    /// The `extract` nodes right after a request, or what is wrong with them.
    pub extracts: Vec<Result<Node, Diagnostic>>,
}

impl Draft {
    /// `None` if no node has this id.
    pub fn lone_node(&self, id: &str) -> Option<Result<LoneNode, Vec<Diagnostic>>> {
        let by_id: HashMap<_, _> = self.nodes().iter().map(|node| (id_of(node), node)).collect();
        let node = *by_id.get(id)?;
        let kind = node["type"].as_str().unwrap_or_default();
        if !SENDS.contains(&kind) && !kind.starts_with("wait_") {
            let problem = codes::node_cannot_be_tried(quoted(kind));
            return Some(Err(vec![Diagnostic { node: Some(id.to_owned()), ..problem }]));
        }
        let connect = node["connection"].as_str().and_then(|id| by_id.get(id).copied());
        let connect = connect.filter(|it| it["type"] == "ws_connect");
        Some(self.plan_of(connect.into_iter().chain([node])).map(|(plan, reads)| {
            let extracts =
                if kind == "http" { self.extracts_after(id, &by_id) } else { Vec::new() };
            LoneNode { plan: Arc::new(plan), reads, extracts }
        }))
    }

    fn extracts_after(
        &self,
        id: &str,
        by_id: &HashMap<&str, &Json>,
    ) -> Vec<Result<Node, Diagnostic>> {
        let is_extract = |id: &&str| by_id.get(id).is_some_and(|node| node["type"] == "extract");
        let mut next = HashMap::<_, Vec<_>>::new();
        for edge in items(&self.json["edges"]) {
            next.entry(edge["from"].as_str())
                .or_default()
                .extend(edge["to"].as_str().filter(is_extract));
        }
        let (mut reached, mut done) = (IndexSet::from([id]), 0);
        while let Some(&from) = reached.get_index(done) {
            reached.extend(next.get(&Some(from)).into_iter().flatten());
            done += 1;
        }
        let plan = |id: &&str| match self.plan_of([by_id[id]].into_iter()) {
            Ok((mut plan, _)) => Some(Ok(plan.nodes.swap_remove(1))),
            Err(problems) => problems.into_iter().next().map(Err),
        };
        reached.iter().skip(1).filter_map(plan).collect()
    }

    fn plan_of<'a>(
        &self,
        nodes: impl Iterator<Item = &'a Json>,
    ) -> Result<(ExperimentPlan, IndexSet<String>), Vec<Diagnostic>> {
        let nodes = Vec::from_iter(nodes.map(|node| without(node, &["retry", "repeat", "load"])));
        // Longer than the ids of the others, and so unlike them.
        let stem = String::from_iter(nodes.iter().map(id_of));
        let [start, end] =
            ["start", "end"].map(|it| json!({ "id": stem.clone() + it, "type": it }));
        let mut part = without(&self.json, &["nodes", "edges", "timeout_ms"]);
        part["nodes"] = [start].into_iter().chain(nodes).chain([end]).collect();
        part["edges"] = json!([]);
        part["name"] = "one node".into();
        self.load(&part)?.plan_unwired()
    }
}

fn without(map: &Json, keys: &[&str]) -> Json {
    let entries = map.as_object().into_iter().flatten();
    entries
        .filter(|(key, _)| !keys.contains(&key.as_str()))
        .map(|(key, it)| (key, it.clone()))
        .collect()
}
