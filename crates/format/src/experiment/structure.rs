//! What even an unfinished graph must get right, and the migration of older versions.

use std::collections::{HashMap, HashSet};

use super::document::{Action, Document, Edge};
use super::fields::shown;
use super::plan::{NodeIndex, Port};
use super::reading::read_checked;
use super::{VERSION, codes};
use crate::findings::Findings;
use crate::section::{Field, List};
use crate::source::Span;
use crate::tree::Node;

/// The version that brought the cookie jar. An older file runs as it did, without one.
const FIRST_WITH_COOKIES: u64 = 8;
const LARGEST_PARAM: usize = 64 << 10;

/// An edge between two nodes that exist.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) from: NodeIndex,
    pub(super) to: NodeIndex,
    pub(super) port: Port,
    pub(super) span: Option<Span>,
}

pub(super) fn read(root: &Node, findings: &mut Findings) -> Option<(Document, Vec<Link>)> {
    // A newer file is not also blamed for the keys that its version brought.
    if let Some(written) = root.get("version")
        && let Some(version) = written.text().and_then(|text| text.parse::<u64>().ok())
        && !(1..=VERSION).contains(&version)
    {
        findings.push(Some(written.span), codes::doc_version_unsupported(version, VERSION));
        return None;
    }
    let mut document: Document = read_checked(root, findings)?;
    if document.version.copied().is_some_and(|version| version < FIRST_WITH_COOKIES) {
        document.cookies = false.into();
    }
    document.version = VERSION.into();
    check_param_sizes(&document, findings);
    if !document.edges.is_written() {
        document.edges = edges_in_order(&document).into();
    }
    let links = check_graph(&document, findings)?;
    Some((document, links))
}

fn check_param_sizes(document: &Document, findings: &mut Findings) {
    let defaults = document.params.items().filter_map(|it| Some((it.name.get()?, &it.value)));
    let of_profiles = document.profiles.items().filter_map(|it| it.values.get()).flatten();
    for (name, value) in defaults.chain(of_profiles) {
        if value.get().is_some_and(|text| text.len() > LARGEST_PARAM) {
            findings.push(value.span(), codes::param_too_large(shown(name), LARGEST_PARAM));
        }
    }
}

/// From the first output of each node to the node that is written next.
fn edges_in_order(document: &Document) -> List<Edge> {
    let edge = |pair: &[Field<super::document::Node>]| {
        let (from, to) = (pair[0].get()?, pair[1].get()?);
        let port = (*from.kind().about.outputs.first()?).into();
        let (from, to) = (from.common.id.clone(), to.common.id.clone());
        (from != to).then(|| Field::at(Edge { from, to, port }, pair[1].span()))
    };
    document.nodes.fields().windows(2).filter_map(edge).collect()
}

/// `None` if a node could not be read, since edges to it would be blamed in vain.
fn check_graph(document: &Document, findings: &mut Findings) -> Option<Vec<Link>> {
    let nodes = document.nodes.get().filter(|nodes| !nodes.is_empty())?;
    let mut index_of = HashMap::with_capacity(nodes.len());
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for (index, field) in nodes.iter().enumerate() {
        let node = field.get()?;
        let (id, span) = (node.common.id.get()?.as_str(), node.common.id.span());
        let is_repeated = index_of.insert(id, index).is_some();
        if id.trim().is_empty() {
            findings.push(span, codes::doc_node_id_empty());
        } else if is_repeated {
            findings.push(span, codes::doc_node_id_duplicate(shown(id)));
        }
        match node.variant {
            Action::Start(_) => starts.push(field.span()),
            Action::End(_) => ends.push(field.span()),
            _ => {}
        }
    }
    if (starts.len(), ends.len()) != (1, 1) {
        let surplus = starts.get(1).or(ends.get(1)).copied();
        let problem = codes::doc_start_end_count(starts.len(), ends.len());
        findings.push(surplus.unwrap_or(document.nodes.span()), problem);
    }

    let mut seen = HashSet::with_capacity(document.edges.fields().len());
    let link = |field: &Field<Edge>| {
        let (edge, span) = (field.get()?, field.span());
        let (from_id, to_id, port) = (edge.from.get()?, edge.to.get()?, edge.port.copied()?);
        let invalid = || codes::doc_connection_invalid(shown(from_id), shown(to_id));
        let [from, to] = [(from_id, &edge.from), (to_id, &edge.to)].map(|(id, end)| {
            let index = index_of.get(id.as_str()).copied();
            if index.is_none() {
                let ids = document.nodes.items().map(|node| node.id());
                let hint = findings.hint(id, ids);
                let help = hint.unwrap_or_else(|| format!("no node has the id `{}`", shown(id)));
                findings.push(end.span(), invalid().with_help(help));
            }
            index
        });
        let (from, to) = (from?, to?);
        if from == to {
            findings.push(span, invalid());
        } else if !seen.insert((from, to, port as u8)) {
            findings.push(span, codes::doc_connection_duplicate(shown(from_id), shown(to_id)));
        }
        Some(Link { from, to, port, span })
    };
    Some(document.edges.fields().iter().filter_map(link).collect())
}
