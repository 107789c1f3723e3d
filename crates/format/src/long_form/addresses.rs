//! Fills in `{<node>.addr}` in text whose other braces belong to an experiment.

use std::collections::BTreeMap;

use wiretrial_base::quoted;
use wiretrial_network::{Family, NodeId};

use crate::document::{Field, Topology};
use crate::findings::Findings;
use crate::source::Span;
use crate::tree::{Node, Value};

pub(super) struct Addresses<'a> {
    nodes: BTreeMap<&'a str, NodeId>,
    /// `None` if a fault of the topology, which has been reported, leaves addresses unknown.
    family: Option<Family>,
}

impl<'a> Addresses<'a> {
    pub(super) fn of(topology: Option<&'a Topology>) -> Self {
        let written = topology.map_or(&[][..], |it| it.nodes.fields());
        let ids = written.iter().zip(0..u16::MAX);
        let nodes: BTreeMap<_, _> =
            ids.filter_map(|(node, at)| Some((&**node.get()?.id.get()?, NodeId(at)))).collect();
        let is_whole = !nodes.is_empty() && nodes.len() == written.len();
        let ip = topology.filter(|_| is_whole).and_then(|it| it.ip.copied());
        Self { nodes, family: ip.map(|ip| ip.default_family()) }
    }

    pub(super) fn fill_field(
        &self,
        field: &mut Field<String>,
        findings: &mut Findings,
    ) -> Option<()> {
        let span = field.span();
        field.get_mut().map_or(Some(()), |text| self.fill(text, span, findings))
    }

    /// `None` if anything in it is wrong, and has been reported.
    pub(super) fn fill_tree(&self, node: &mut Node, findings: &mut Findings) -> Option<()> {
        let inner: Vec<_> = match &mut node.value {
            Value::Scalar(scalar) => return self.fill(&mut scalar.text, Some(node.span), findings),
            Value::Invalid => return None,
            Value::Null => Vec::new(),
            Value::List(items) => items.iter_mut().collect(),
            Value::Map(entries) => entries.iter_mut().map(|entry| &mut entry.value).collect(),
        };
        let faults =
            inner.into_iter().map(|it| self.fill_tree(it, findings)).filter(Option::is_none);
        (faults.count() == 0).then_some(())
    }

    fn fill(&self, text: &mut String, span: Option<Span>, findings: &mut Findings) -> Option<()> {
        let (mut filled, mut rest) = (String::new(), text.as_str());
        while let Some((before, after)) = rest.split_once(".addr}") {
            let is_of_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '_');
            let lead = before.trim_end_matches(is_of_name);
            let name = &before[lead.len()..];
            // `{{reply.addr}}` is a template of the experiment.
            match lead.strip_suffix('{').filter(|it| !it.ends_with('{') && !name.is_empty()) {
                Some(lead) => {
                    filled += lead;
                    filled += &self.address(name, span, findings)?;
                }
                None => filled += &rest[..rest.len() - after.len()],
            }
            rest = after;
        }
        *text = filled + rest;
        Some(())
    }

    fn address(&self, name: &str, span: Option<Span>, findings: &mut Findings) -> Option<String> {
        let (family, node) = (self.family?, self.nodes.get(name));
        if node.is_none() {
            let message = format!("there is no node {}", quoted(name));
            findings.add(span, "node.unknown", message).suggest(name, self.nodes.keys().copied());
        }
        Some(node?.address(family).to_string())
    }
}
