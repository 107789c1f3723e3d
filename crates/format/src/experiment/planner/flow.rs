//! What is known at each node, whichever path led there: variables, a response, open connections.

use indexmap::IndexSet;
use wiretrial_expr::Params;

use super::graph::Graph;
use super::{Mark, with_hint};
use crate::experiment::codes;
use crate::experiment::document::Action;
use crate::experiment::fields::shown;
use crate::experiment::plan::{NodeIndex, Port};
use crate::findings::Findings;

/// What a node takes from its branch, and what it leaves there.
#[derive(Default)]
pub(super) struct Effects<'a> {
    pub(super) reads: Vec<(String, Mark)>,
    /// A variable, on every output but `timeout`.
    pub(super) sets: Option<&'a str>,
    pub(super) needs_response: bool,
    pub(super) gives_response: bool,
    /// The `ws_connect` node that it uses.
    pub(super) connection: Option<(NodeIndex, Mark)>,
}

/// Something that a node makes true for those after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact<'a> {
    Variable(&'a str),
    Connection(NodeIndex),
}

/// A set of positions in the list of facts.
#[derive(Clone, Default)]
struct Facts(Vec<u64>);

impl Facts {
    fn has(&self, fact: usize) -> bool {
        self.0[fact / 64] & (1 << (fact % 64)) != 0
    }

    fn add(&mut self, fact: usize) {
        self.0[fact / 64] |= 1 << (fact % 64);
    }

    fn merge(&mut self, other: &Self, combine: fn(u64, u64) -> u64) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = combine(*ours, *theirs));
    }
}

#[derive(Clone, Default)]
struct Knowledge {
    on_every_path: Facts,
    on_some_path: Facts,
    has_response: bool,
}

impl Knowledge {
    /// Two paths meet. At a join both have run; elsewhere only one has.
    fn meet(mut self, other: &Self, is_join: bool) -> Self {
        let (either, both) = (|a, b| a | b, |a, b| a & b);
        self.on_every_path.merge(&other.on_every_path, if is_join { either } else { both });
        self.on_some_path.merge(&other.on_some_path, either);
        self.has_response &= other.has_response;
        self
    }
}

pub(super) fn check(graph: &Graph, effects: &[Effects], params: &Params, findings: &mut Findings) {
    let fact_of = |node: NodeIndex| match graph.action(node) {
        Action::WsConnect(_) => Some(Fact::Connection(node)),
        _ => effects[node].sets.map(Fact::Variable),
    };
    let facts: IndexSet<_> = (0..effects.len()).filter_map(fact_of).collect();
    let none = Facts(vec![0; facts.len().div_ceil(64)]);
    let nothing =
        Knowledge { on_every_path: none.clone(), on_some_path: none, has_response: false };

    let mut before = vec![Knowledge::default(); 2 * effects.len()];
    for &vertex in &graph.order {
        let node = graph.node_of(vertex);
        let arriving = graph.sources(vertex).map(|(source, link)| {
            let mut known = before[source].clone();
            known.has_response |= effects[link.from].gives_response;
            let fact = fact_of(link.from).filter(|_| link.port != Port::Timeout);
            if let Some(fact) = fact.and_then(|fact| facts.get_index_of(&fact)) {
                known.on_every_path.add(fact);
                known.on_some_path.add(fact);
            }
            known
        });
        let is_join = matches!(graph.action(node), Action::Join(_));
        let known = arriving.reduce(|one, other| one.meet(&other, is_join));
        before[vertex] = known.unwrap_or_else(|| nothing.clone());
    }

    for (node, effects_here) in effects.iter().enumerate() {
        // A loop reads its `until` when the body returns.
        let is_loop = matches!(graph.action(node), Action::Loop(_));
        let known = &before[node + usize::from(is_loop) * effects.len()];
        let holds = |among: &Facts, fact| facts.get_index_of(&fact).is_some_and(|it| among.has(it));
        if effects_here.needs_response && !known.has_response {
            graph.blame(node, None, codes::graph_needs_http(), findings);
        }
        if let Some((connect, mark)) = effects_here.connection
            && !holds(&known.on_some_path, Fact::Connection(connect))
        {
            mark.report(codes::ws_connection_after(graph.id(connect)), graph.nodes, findings);
        }
        for (name, mark) in &effects_here.reads {
            let problem = match Fact::Variable(name) {
                fact if holds(&known.on_every_path, fact) => continue,
                fact if holds(&known.on_some_path, fact) => {
                    codes::name_not_on_every_path(shown(name))
                }
                fact if facts.contains(&fact) => codes::name_unknown(shown(name)).with_help(
                    "no step on a path to here sets it; a wait does so only on `matched`, and a \
                     loop's body cannot read what an earlier round set",
                ),
                _ => {
                    let variables = effects.iter().filter_map(|it| it.sets);
                    let names = params.keys().map(String::as_str).chain(variables);
                    with_hint(codes::name_unknown(shown(name)), name, names, findings)
                }
            };
            mark.report(problem, graph.nodes, findings);
        }
    }
}
