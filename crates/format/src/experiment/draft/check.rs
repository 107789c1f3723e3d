//! All the problems of a draft at once.

use std::collections::HashSet;

use serde_json::Value as Json;
use wiretrial_base::Diagnostic;

use super::{Draft, id_of, type_of};
use crate::experiment::Choices;

/// What is said of a node for lack of the nodes that will come before it.
const FOR_LACK_OF_A_PATH: [&str; 4] =
    ["graph.needs_http", "name.unknown", "name.not_on_every_path", "ws.connection_after"];

impl Draft {
    /// Those of every stage, where a run would name only those of the first.
    pub fn problems(&self, choices: &Choices) -> Vec<Diagnostic> {
        let mut problems = match &self.loaded {
            Ok(experiment) => experiment.all_problems(choices),
            Err(found) => [found.clone(), self.problems_beside(found, choices)].concat(),
        };
        let unreachable: HashSet<_> = self.unreachable().collect();
        problems.retain(|problem| {
            !(FOR_LACK_OF_A_PATH.contains(&problem.code.as_str())
                && problem.node.as_deref().is_some_and(|id| unreachable.contains(id)))
        });
        problems
    }

    /// Those that show once new nodes stand in for the ones that cannot be read.
    fn problems_beside(&self, found: &[Diagnostic], choices: &Choices) -> Vec<Diagnostic> {
        let broken: HashSet<_> = found.iter().filter_map(|it| it.node.as_deref()).collect();
        let mut json = self.json.clone();
        json["nodes"] =
            Json::from_iter(self.nodes().iter().map(|node| {
                if broken.contains(id_of(node)) { stand_in(node) } else { node.clone() }
            }));
        let mut problems = self.load(&json).map(|it| it.all_problems(choices)).unwrap_or_default();
        problems.retain(|problem| {
            let is_of_stand_in = problem.node.as_deref().is_some_and(|id| broken.contains(id));
            // A stand-in listens on its type's usual port, and sets the usual variable or none.
            let may_be_echo =
                problem.code.ends_with(".bind_taken") || self.is_set_by(&broken, problem);
            !is_of_stand_in && !may_be_echo
        });
        problems
    }

    fn is_set_by(&self, nodes: &HashSet<&str>, problem: &Diagnostic) -> bool {
        let Some(name) = problem.params.get("name") else { return false };
        let mut setters = self.nodes().iter().filter(|node| nodes.contains(id_of(node)));
        setters.any(|node| super::wiring::variable_of(node) == Some(name))
    }
}

fn stand_in(node: &Json) -> Json {
    let mut fresh = type_of(node).map(|kind| kind.fresh.clone()).unwrap_or_default();
    fresh["id"] = node["id"].clone();
    fresh
}
