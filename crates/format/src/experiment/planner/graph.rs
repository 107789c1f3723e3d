//! The shape of the graph: its outputs, its loops, and an order in which to walk it.
//!
//! A loop counts as two vertices: one that is entered from outside and leads into the body, and one
//! that the body returns to and that leads on. A sound graph then has no cycle.

use std::borrow::Cow;

use wiretrial_base::Diagnostic;

use super::Mark;
use crate::experiment::codes;
use crate::experiment::document::{Action, Node};
use crate::experiment::fields::shown;
use crate::experiment::plan::{self, Edge, NodeIndex, Port};
use crate::experiment::structure::Link;
use crate::findings::{Findings, one_of};
use crate::section::{Choice, Field};
use crate::source::Span;

/// A node's index; for the return to a loop, that plus the number of nodes.
pub(super) type Vertex = usize;

/// What unwired outputs and unreachable nodes mean for the checks that follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gaps {
    EndChecks,
    /// A graph that is being drawn nearly always has some.
    AreSteppedOver,
}

/// For each node, the positions of some of the links, in file order.
struct Adjacency {
    /// Where each node's links begin in `links`, and where the last one's end.
    starts: Vec<usize>,
    links: Vec<usize>,
}

impl Adjacency {
    fn by(nodes: usize, links: &[Link], node_of: impl Fn(&Link) -> NodeIndex) -> Self {
        let mut order: Vec<_> = (0..links.len()).collect();
        order.sort_by_key(|link| node_of(&links[*link]));
        let mut starts = vec![0; nodes + 1];
        links.iter().for_each(|link| starts[node_of(link) + 1] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        Self { starts, links: order }
    }

    fn of(&self, node: NodeIndex) -> &[usize] {
        &self.links[self.starts[node]..self.starts[node + 1]]
    }
}

pub(super) struct Graph<'a> {
    pub(super) nodes: &'a [Field<Node>],
    links: &'a [Link],
    outputs: Adjacency,
    inputs: Adjacency,
    /// For each node, the loop whose body it is in.
    loop_of: Vec<Option<NodeIndex>>,
    pub(super) start: NodeIndex,
    pub(super) end: NodeIndex,
    /// Every vertex after all that lead to it.
    pub(super) order: Vec<Vertex>,
}

impl<'a> Graph<'a> {
    /// The graph, if its shape is sound.
    pub(super) fn check(
        nodes: &'a [Field<Node>],
        links: &'a [Link],
        gaps: Gaps,
        findings: &mut Findings,
    ) -> Option<Self> {
        let position = |word| nodes.iter().position(|node| node.given().kind().word == word);
        let mut graph = Self {
            nodes,
            links,
            outputs: Adjacency::by(nodes.len(), links, |link| link.from),
            inputs: Adjacency::by(nodes.len(), links, |link| link.to),
            loop_of: vec![None; nodes.len()],
            start: position("start")?,
            end: position("end")?,
            order: Vec::new(),
        };
        // Each of these faults would show again as one of the next kind.
        let checks = [Self::check_outputs, Self::check_loops, Self::sort, Self::check_reach];
        let before = findings.len();
        for check in checks {
            check(&mut graph, findings);
            let is_gap = |problem: &&Diagnostic| {
                gaps == Gaps::AreSteppedOver
                    && matches!(&*problem.code, "graph.outputs_required" | "graph.unreachable")
            };
            if findings.len() > before + findings.iter().skip(before).filter(is_gap).count() {
                return None;
            }
        }
        Some(graph)
    }

    pub(super) fn action(&self, node: NodeIndex) -> &'a Action {
        &self.nodes[node].given().variant
    }

    pub(super) fn id(&self, node: NodeIndex) -> Cow<'a, str> {
        shown(self.nodes[node].given().id())
    }

    fn is_loop(&self, node: NodeIndex) -> bool {
        matches!(self.action(node), Action::Loop(_))
    }

    fn leaving(&self, node: NodeIndex) -> impl Iterator<Item = &'a Link> + Clone {
        self.outputs.of(node).iter().map(|link| &self.links[*link])
    }

    fn arriving(&self, node: NodeIndex) -> impl Iterator<Item = &'a Link> {
        self.inputs.of(node).iter().map(|link| &self.links[*link])
    }

    /// Blames `node`, at the edge that is written at `span` or else at the node itself.
    pub(super) fn blame(
        &self,
        node: NodeIndex,
        span: Option<Span>,
        problem: Diagnostic,
        findings: &mut Findings,
    ) {
        let span = span.or(self.nodes[node].span());
        Mark { node: Some(node), span, key: "", index: None }.report(problem, self.nodes, findings);
    }

    fn check_outputs(&mut self, findings: &mut Findings) {
        for link in self.arriving(self.start) {
            let problem = codes::graph_start_input(self.id(link.from));
            self.blame(self.start, link.span, problem, findings);
        }
        for (index, node) in self.nodes.iter().enumerate() {
            let (kind, before) = (node.given().kind(), findings.len());
            let outputs = kind.about.outputs;
            for link in self.leaving(index).filter(|link| !outputs.contains(&link.port)) {
                let mut problem = codes::graph_port_unexpected(link.port.word(), kind.word);
                if !outputs.is_empty() {
                    let ports = one_of(outputs.iter().map(|port| port.word()));
                    problem = problem.with_help(format!("give the edge the `port` {ports}"));
                }
                self.blame(index, link.span, problem, findings);
            }
            let is_unwired = |port: &&Port| self.leaving(index).all(|link| link.port != **port);
            let required = outputs.iter().filter(|port| !port.is_optional());
            // An edge on a wrong output is probably the one that is missing.
            for port in required.filter(is_unwired).skip(findings.len() - before) {
                let problem = codes::graph_outputs_required(self.id(index), port.word());
                self.blame(index, None, problem, findings);
            }
        }
    }

    /// A sound loop is walked only as far as its body goes. One that is not may be walked to the
    /// end of the graph, so their number is bounded.
    fn check_loops(&mut self, findings: &mut Findings) {
        let (mut reached_by, before) = (vec![None; self.nodes.len()], findings.len());
        for head in 0..self.nodes.len() {
            if self.is_loop(head) && (findings.has_room() || findings.len() == before) {
                let body = self.find_body(head, &mut reached_by);
                self.check_body(head, &body, findings);
            }
        }
    }

    /// The nodes that the output `body` of `head` leads to and that lead back to it.
    fn find_body(
        &mut self,
        head: NodeIndex,
        reached_by: &mut [Option<NodeIndex>],
    ) -> Vec<NodeIndex> {
        let entries = self.leaving(head).filter(|link| link.port == Port::Body);
        let mut ahead: Vec<_> = entries.map(|link| link.to).collect();
        while let Some(node) = ahead.pop() {
            if node != head && reached_by[node].replace(head) != Some(head) {
                ahead.extend(self.leaving(node).map(|link| link.to));
            }
        }
        let mut body = Vec::new();
        let mut behind: Vec<_> = self.arriving(head).map(|link| link.from).collect();
        while let Some(node) = behind.pop() {
            if reached_by[node] == Some(head) && self.loop_of[node].replace(head) != Some(head) {
                body.push(node);
                behind.extend(self.arriving(node).map(|link| link.from));
            }
        }
        body
    }

    fn check_body(&self, head: NodeIndex, body: &[NodeIndex], findings: &mut Findings) {
        use Action::{End, Fork, Join, Loop, Start};
        let (id, before) = (self.id(head), findings.len());
        if body.is_empty() {
            return self.blame(head, None, codes::loop_no_return(id), findings);
        }
        for &node in body {
            if matches!(self.action(node), Start(_) | End(_) | Fork(_) | Join(_) | Loop(_)) {
                let kind = self.nodes[node].given().kind().word;
                self.blame(node, None, codes::loop_body_unsupported(&id, kind), findings);
            }
        }
        if findings.len() > before {
            return;
        }
        let is_inside = |node: NodeIndex| self.loop_of[node] == Some(head);
        let is_entry = |link: &Link| link.from == head && link.port == Port::Body;
        for &node in body.iter().chain([&head]) {
            let mut used = Vec::new();
            for link in self.leaving(node).filter(|link| node != head || is_entry(link)) {
                if used.contains(&link.port) {
                    self.blame(node, link.span, codes::loop_body_parallel(&id), findings);
                    continue;
                }
                used.push(link.port);
                if link.to != head && !is_inside(link.to) {
                    let problem = codes::loop_body_leaves(&id, self.id(link.to));
                    self.blame(node, link.span, problem, findings);
                }
            }
        }
        for link in body.iter().flat_map(|node| self.arriving(*node)) {
            if !is_inside(link.from) && !is_entry(link) {
                let problem = codes::loop_body_entered(&id, self.id(link.from));
                self.blame(link.to, link.span, problem, findings);
            }
        }
    }

    fn returns(&self, link: &Link) -> bool {
        self.loop_of[link.from] == Some(link.to)
    }

    fn source(&self, link: &Link) -> Vertex {
        let is_after_body = matches!(link.port, Port::Done | Port::Limit);
        link.from + usize::from(is_after_body) * self.nodes.len()
    }

    fn target(&self, link: &Link) -> Vertex {
        link.to + usize::from(self.returns(link)) * self.nodes.len()
    }

    pub(super) fn node_of(&self, vertex: Vertex) -> NodeIndex {
        vertex % self.nodes.len()
    }

    /// The edges that arrive at `vertex`, each with the vertex that it leaves.
    pub(super) fn sources(&self, vertex: Vertex) -> impl Iterator<Item = (Vertex, &'a Link)> {
        let arriving = self.arriving(self.node_of(vertex));
        arriving
            .filter(move |link| self.target(link) == vertex)
            .map(|link| (self.source(link), link))
    }

    fn sort(&mut self, findings: &mut Findings) {
        let count = self.nodes.len();
        let mut waiting_for = vec![0_usize; 2 * count];
        self.links.iter().for_each(|link| waiting_for[self.target(link)] += 1);
        let mut order: Vec<_> = (0..count).filter(|node| waiting_for[*node] == 0).collect();
        let mut done = 0;
        while let Some(&vertex) = order.get(done) {
            for link in self.leaving(self.node_of(vertex)).filter(|it| self.source(it) == vertex) {
                let target = self.target(link);
                waiting_for[target] -= 1;
                order.extend((waiting_for[target] == 0).then_some(target));
            }
            done += 1;
        }
        self.order = order;

        // What still waits has a source that waits too, so walking backwards ends up in a cycle.
        let Some(mut vertex) = waiting_for.iter().position(|inputs| *inputs > 0) else { return };
        let mut trail = Vec::new();
        let mut step_at = vec![None; 2 * count];
        while step_at[vertex].is_none() {
            step_at[vertex] = Some(trail.len());
            let Some(step) = self.sources(vertex).find(|it| waiting_for[it.0] > 0) else { break };
            trail.push(step.1);
            vertex = step.0;
        }
        let cycle = trail.iter().skip(step_at[vertex].unwrap_or_default());
        if let Some(last) = cycle.filter(|link| !self.returns(link)).max_by_key(|link| link.span) {
            let problem = codes::graph_cycle(self.id(last.from), self.id(last.to));
            self.blame(last.from, last.span, problem, findings);
        }
    }

    /// Without cycles, every part that the start does not reach begins at a node without inputs.
    fn check_reach(&mut self, findings: &mut Findings) {
        for node in (0..self.nodes.len()).filter(|node| *node != self.start) {
            if self.sources(node).next().is_none() {
                self.blame(node, None, codes::graph_unreachable(self.id(node)), findings);
            }
        }
    }

    /// Gives the plans of all the nodes their edges.
    pub(super) fn wire(&self, nodes: &mut [plan::Node]) {
        for link in self.links {
            let input = nodes[link.to].inputs;
            nodes[link.to].inputs += 1;
            let edge = Edge { port: link.port, to: link.to, input, returns: self.returns(link) };
            nodes[link.from].outputs.push(edge);
        }
    }
}
