//! Applies every rule that a document must meet to run, and builds its plan.
//!
//! Every pass goes on after a problem, whatever the earlier ones found. A function gives `None`
//! only after a problem has been reported, and so looks at all its fields before it gives up.

mod actions;
mod emulator;
mod filling;
mod flow;
mod graph;
mod names;
mod node;
mod ports;
mod relay;
mod settings;
mod waits;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use wiretrial_base::{Diagnostic, FieldName, Place, Seed, Time};
use wiretrial_expr::Params;

use self::flow::Effects;
pub(super) use self::graph::Gaps;
use self::graph::Graph;
pub(super) use self::names::choose_values;
use self::ports::Socket;
use super::Choices;
use super::document::{Document, Emulator, Node};
use super::plan::{EmulatorPlan, ExperimentPlan, NodeIndex, Tls};
use super::reading::locating_param;
use super::structure::Link;
use crate::files::Files;
use crate::findings::Findings;
use crate::section::{Field, List};
use crate::source::{Sources, Span};

pub(super) fn plan(
    document: &Document,
    links: &[Link],
    choices: &Choices,
    gaps: Gaps,
    sources: &Sources,
    files: Files,
    findings: &mut Findings,
) -> Option<ExperimentPlan> {
    let (plan, written) = (without_nodes(document, choices, findings), document.nodes.fields());
    let mut planner = Planner::new(written, &plan.params, sources, files, findings);
    let (mut nodes, effects) = planner.each_node();
    let Planner { sockets, secrets, findings, .. } = planner;
    ports::check(&sockets, written, findings);
    let graph = Graph::check(written, links, gaps, findings)?;
    flow::check(&graph, &effects, &plan.params, findings);
    if findings.len() > 0 {
        return None;
    }
    graph.wire(&mut nodes);
    let secrets = secrets.into_iter().collect();
    Some(ExperimentPlan { nodes, start: graph.start, end: graph.end, secrets, ..plan })
}

/// A plan without edges, from the first node to the last, and the variables that it reads.
pub(super) fn plan_unwired(
    document: &Document,
    sources: &Sources,
    files: Files,
    findings: &mut Findings,
) -> Option<(ExperimentPlan, IndexSet<String>)> {
    let plan = without_nodes(document, &Choices::default(), findings);
    let mut planner = Planner::new(document.nodes.fields(), &plan.params, sources, files, findings);
    let (nodes, effects) = planner.each_node();
    let reads = effects.into_iter().flat_map(|it| it.reads).map(|(name, _)| name).collect();
    let (secrets, end) = (planner.secrets.into_iter().collect(), nodes.len().checked_sub(1)?);
    Some((ExperimentPlan { nodes, end, secrets, ..plan }, reads))
}

fn without_nodes(
    document: &Document,
    choices: &Choices,
    findings: &mut Findings,
) -> ExperimentPlan {
    let (profile, params) = choose_values(document, choices, findings);
    ExperimentPlan {
        name: document.name.given().clone(),
        seed: document.seed.given().map(Seed),
        profile,
        params,
        overrides: choices.overrides.clone(),
        cookies: *document.cookies.given(),
        timeout: millis(&document.timeout_ms),
        nodes: Vec::new(),
        start: 0,
        end: 0,
        secrets: Vec::new(),
    }
}

pub(super) fn plan_emulators(
    emulators: &[&Field<Emulator>],
    params: &Params,
    sources: &Sources,
    findings: &mut Findings,
) -> Option<Vec<Arc<EmulatorPlan>>> {
    let no_files = Files::new("".as_ref(), false);
    let mut planner = Planner::new(&[], params, sources, no_files, findings);
    all(emulators.iter().map(|emulator| planner.emulator(emulator)))
}

/// Every item, if none is missing. Unlike `collect`, it works them all out.
fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

fn millis(field: &Field<u64>) -> Time {
    Time::from_millis(1).times(*field.given())
}

/// A number whose key has a range that `T` can hold. Outside that range no plan is made.
fn narrow<T: TryFrom<u64> + Default>(field: &Field<u64>) -> T {
    T::try_from(*field.given()).unwrap_or_default()
}

/// Stands for the node or the row in hand as a whole.
static HERE: Field<()> = Field::ABSENT;

/// What is being planned.
#[derive(Clone, Copy, Default)]
struct Whereabouts {
    node: Option<NodeIndex>,
    /// Of the node or the row, for a key that is not written.
    span: Option<Span>,
    /// The key of a list, and the position in it from 1.
    row: Option<(&'static str, usize)>,
    is_in_emulator: bool,
}

/// A field that may be blamed once more is known.
#[derive(Clone, Copy)]
struct Mark {
    node: Option<NodeIndex>,
    span: Option<Span>,
    key: &'static str,
    index: Option<usize>,
}

impl Mark {
    fn place(self, nodes: &[Field<Node>]) -> Place {
        let Self { key, index, .. } = self;
        Place {
            node: self.node.map(|node| nodes[node].given().id().to_owned()),
            field: (!key.is_empty()).then(|| FieldName { key: key.to_owned(), index }),
            location: None,
        }
    }

    fn report(self, problem: Diagnostic, nodes: &[Field<Node>], findings: &mut Findings) {
        findings.push(self.span, self.place(nodes).blame(problem.at(None)));
    }
}

struct Planner<'a> {
    nodes: &'a [Field<Node>],
    index_of: OnceCell<HashMap<&'a str, NodeIndex>>,
    params: &'a Params,
    sources: &'a Sources,
    files: Files,
    /// By the path of its `ca`, so that all who name one file share one copy.
    trusted: HashMap<String, Tls>,
    findings: &'a mut Findings,
    at: Whereabouts,
    /// Of the node in hand.
    effects: Effects<'a>,
    sockets: Vec<Socket>,
    secrets: IndexMap<String, Place>,
    /// Of all fields so far, with their parameters filled in.
    filled_bytes: usize,
}

impl<'a> Planner<'a> {
    fn new(
        nodes: &'a [Field<Node>],
        params: &'a Params,
        sources: &'a Sources,
        files: Files,
        findings: &'a mut Findings,
    ) -> Self {
        Self {
            nodes,
            index_of: OnceCell::new(),
            params,
            sources,
            files,
            trusted: HashMap::new(),
            findings,
            at: Whereabouts::default(),
            effects: Effects::default(),
            sockets: Vec::new(),
            secrets: IndexMap::new(),
            filled_bytes: 0,
        }
    }

    fn mark<T>(&self, field: &Field<T>) -> Mark {
        let (key, index) = self.at.row.map_or((field.key, None), |(key, row)| (key, Some(row)));
        Mark { node: self.at.node, span: field.span().or(self.at.span), key, index }
    }

    fn place_of(&self, mark: Mark) -> Place {
        let location = mark.span.map(|span| self.sources.locate(span));
        Place { location, ..mark.place(self.nodes) }
    }

    fn place<T>(&self, field: &Field<T>) -> Place {
        self.place_of(self.mark(field))
    }

    fn refuse<T>(&mut self, field: &Field<T>, problem: Diagnostic) {
        self.mark(field).report(problem, self.nodes, self.findings);
    }

    /// The value, or else `None` after blaming `field`.
    fn accept<F, T>(&mut self, field: &Field<F>, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|problem| self.refuse(field, problem)).ok()
    }

    /// What `parse` makes of a field that is no template.
    fn literal<T>(
        &mut self,
        field: &Field<String>,
        parse: impl FnOnce(&str) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        self.accept(field, parse(field.given()))
    }

    /// The plan of a key that may be absent: `Some(None)` if it is.
    fn optional<F, T>(
        &mut self,
        field: &'a Field<F>,
        plan: impl FnOnce(&mut Self, &'a F) -> Option<T>,
    ) -> Option<Option<T>> {
        field.get().map_or(Some(None), |value| plan(self, value).map(Some))
    }

    /// The plans of the rows of the list `key`, each of which is written at its span.
    fn rows<R, T>(
        &mut self,
        key: &'static str,
        rows: impl Iterator<Item = (Option<Span>, R)>,
        mut plan: impl FnMut(&mut Self, R) -> Option<T>,
    ) -> Option<Vec<T>> {
        let outer = self.at;
        let planned = all(rows.enumerate().map(|(index, (span, item))| {
            let row = locating_param(key).is_none().then_some((key, index + 1));
            self.at = Whereabouts { span, row, ..outer };
            plan(self, item)
        }));
        self.at = outer;
        planned
    }

    fn items<F, T>(
        &mut self,
        list: &'a Field<List<F>>,
        plan: impl FnMut(&mut Self, &'a F) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.rows(list.key, list.fields().iter().map(|item| (item.span(), item.given())), plan)
    }

    /// The node whose id is in `field`, which must be of the type `kind`.
    fn reference(
        &mut self,
        field: &Field<String>,
        kind: &str,
        unknown: fn(String) -> Diagnostic,
    ) -> Option<NodeIndex> {
        let (nodes, id) = (self.nodes, field.given().as_str());
        let by_id = || nodes.iter().map(|node| node.given().id()).zip(0..).collect();
        let is_of_kind = |node: &Field<Node>| node.given().kind().word == kind;
        let index = self.index_of.get_or_init(by_id).get(id).copied();
        let index = index.filter(|index| is_of_kind(&nodes[*index]));
        if index.is_none() {
            let ids = nodes.iter().filter(|node| is_of_kind(node)).map(|node| node.given().id());
            let problem = unknown(super::fields::shown(id).into_owned());
            let problem = match id.is_empty() {
                true => {
                    Diagnostic { message: format!("choose the `{kind}` node to use"), ..problem }
                }
                false => with_hint(problem, id, ids, self.findings),
            };
            self.refuse(field, problem);
        }
        index
    }
}

/// `problem`, with the word in `known` that `typed` is a slip for, if there is one.
fn with_hint<'a>(
    problem: Diagnostic,
    typed: &str,
    known: impl Iterator<Item = &'a str>,
    findings: &Findings,
) -> Diagnostic {
    Diagnostic { help: findings.hint(typed, known).or(problem.help), ..problem }
}
