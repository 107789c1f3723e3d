//! What the edges of a draft say, however unfinished they are.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::{Draft, id_of, items, type_of};

#[derive(Clone, Copy)]
struct Wire<'a> {
    from: &'a str,
    to: &'a str,
    port: &'a str,
}

impl Draft {
    /// The ids of the nodes to which no edges lead from the start.
    pub fn unreachable(&self) -> impl Iterator<Item = &str> {
        let starts = self.nodes().iter().filter(|node| node["type"] == "start").map(id_of);
        let reached = reach(starts, self.wires().map(|it| (it.from, it.to)));
        self.nodes().iter().map(id_of).filter(move |id| !reached.contains(id))
    }

    /// The outputs that need an edge and have none, each after its node's id.
    pub fn unwired(&self) -> Vec<(&str, &'static str)> {
        let wired: HashSet<_> = self.wires().map(|it| (it.from, it.port)).collect();
        let kinds = self.nodes().iter().filter_map(|node| Some((id_of(node), type_of(node)?)));
        let required = kinds.flat_map(|(id, kind)| {
            let ports = kind.outputs.iter().filter(|port| !kind.optional_outputs.contains(port));
            ports.map(move |port| (id, *port))
        });
        required.filter(|output| !wired.contains(output)).collect()
    }

    /// The variables that are set on some path to the node `id`, nearest first, each with the id of
    /// the node that sets it.
    pub fn variables_before<'a>(&'a self, id: &'a str) -> IndexMap<&'a str, &'a str> {
        let nodes: HashMap<_, _> = self.nodes().iter().map(|node| (id_of(node), node)).collect();
        let is_loop = |id| nodes.get(id).is_some_and(|node| node["type"] == "loop");
        // The rest of a loop's body leads here too, but only in the next round.
        let onward = self.wires().filter(|it| !is_loop(it.from));
        let later = reach([id], onward.map(|it| (it.from, it.to)));
        let earlier = || self.wires().filter(|it| is_loop(it.from) || !later.contains(it.from));
        let before = reach([id], earlier().map(|it| (it.to, it.from)));
        let setting = earlier().filter(|it| it.port != "timeout" && before.contains(it.to));
        let setters: HashSet<_> = setting.map(|it| it.from).collect();
        let mut variables = IndexMap::new();
        for setter in before.into_iter().filter(|it| setters.contains(it)) {
            if let Some(name) = nodes.get(setter).and_then(|node| variable_of(node)) {
                variables.entry(name).or_insert(setter);
            }
        }
        variables
    }

    fn wires(&self) -> impl Iterator<Item = Wire<'_>> {
        items(&self.json["edges"]).iter().filter_map(|edge| {
            let port = edge["port"].as_str().unwrap_or("next");
            Some(Wire { from: edge["from"].as_str()?, to: edge["to"].as_str()?, port })
        })
    }
}

pub(super) fn variable_of(node: &Json) -> Option<&str> {
    let setter = node.get("reply").filter(|reply| reply.is_object()).unwrap_or(node);
    setter["variable"].as_str().filter(|name| !name.is_empty() && setter["count"] != 0)
}

/// `origins` and all that `steps` lead to from them, nearest first.
fn reach<'a>(
    origins: impl IntoIterator<Item = &'a str>,
    steps: impl Iterator<Item = (&'a str, &'a str)>,
) -> IndexSet<&'a str> {
    let mut next = HashMap::<_, Vec<_>>::new();
    steps.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut reached, mut done) = (IndexSet::from_iter(origins), 0);
    while let Some(&id) = reached.get_index(done) {
        reached.extend(next.remove(id).unwrap_or_default());
        done += 1;
    }
    reached
}
