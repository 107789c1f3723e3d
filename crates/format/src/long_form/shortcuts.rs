//! Writes a topology shortcut out as nodes and links.

use std::collections::BTreeSet;
use std::iter::once;

use wiretrial_network::Role;

use crate::document::{
    Chain, Dumbbell, Field, Link, LinkValues, List, MOST_NODES, Multipath, Name, Node, Star,
    Topology,
};
use crate::findings::Findings;
use crate::section::Presence;
use crate::source::Span;

/// The nodes of a shortcut, and the pairs of them that it joins.
#[derive(Default)]
struct Shape<'a> {
    nodes: Vec<(Field<Name>, Role)>,
    joins: Vec<Join<'a>>,
}

struct Join<'a> {
    /// Absent for `<first>-<second>`.
    id: Option<&'static str>,
    ends: [Field<Name>; 2],
    values: &'a Field<LinkValues>,
}

impl<'a> Shape<'a> {
    fn add<'n>(&mut self, names: impl IntoIterator<Item = &'n Field<Name>>, role: Role) {
        self.nodes.extend(names.into_iter().map(|name| (name.clone(), role)));
    }

    fn join(&mut self, first: &Field<Name>, second: &Field<Name>, values: &'a Field<LinkValues>) {
        self.joins.push(Join { id: None, ends: [first.clone(), second.clone()], values });
    }

    /// Gives each link its own item of `links`, if there is such a list.
    fn override_values(&mut self, links: &'a Field<List<LinkValues>>, findings: &mut Findings) {
        let Some(items) = links.get() else { return };
        if items.len() != self.joins.len() {
            let (items, made) = (items.len(), self.joins.len());
            let message = format!("`links` has {items} item(s), but there are {made} links");
            let help = "write one item for each link, `{}` for a plain one; or use `link` for all";
            findings.add(links.span(), "shortcut.links", message).help(help);
        }
        self.joins.iter_mut().zip(items).for_each(|(join, values)| join.values = values);
    }
}

pub(super) fn write_out(topology: &mut Topology, span: Option<Span>, findings: &mut Findings) {
    let (chain, star) = (topology.chain.take(), topology.star.take());
    let (dumbbell, multipath) = (topology.dumbbell.take(), topology.multipath.take());
    let shortcuts = [
        chain.presence("chain"),
        star.presence("star"),
        dumbbell.presence("dumbbell"),
        multipath.presence("multipath"),
    ];
    let long = [topology.nodes.presence("nodes"), topology.links.presence("links")];
    let help = "write `nodes` and `links`, or one of `chain`, `star`, `dumbbell` and `multipath`";
    let mut forms = shortcuts.into_iter().filter(|key| key.is_written);
    let Some(Presence { name: shortcut, span: shortcut_span, .. }) = forms.next() else {
        if let Some(missing) = long.iter().find(|key| !key.is_written) {
            findings.add(span, "key.missing", format!("`{}` is missing", missing.name)).help(help);
        }
        return;
    };
    let shape = if let Some(other) = forms.chain(long).find(|key| key.is_written) {
        let message = format!("`{shortcut}` and `{}` exclude each other", other.name);
        findings.add(other.span.max(shortcut_span), "key.conflict", message).help(help);
        None
    } else {
        None.or_else(|| chain_shape(chain.get()?, findings))
            .or_else(|| star_shape(star.get()?, findings))
            .or_else(|| dumbbell_shape(dumbbell.get()?, shortcut_span))
            .or_else(|| multipath_shape(multipath.get()?))
    };
    let is_sound = |shape: &Shape| {
        is_within_limits(shape, shortcut_span, findings) && has_sound_nodes(shape, findings)
    };
    match shape.filter(is_sound) {
        Some(Shape { nodes, joins }) => {
            let node = |(id, role): (Field<Name>, Role)| {
                let span = id.span();
                Field::at(Node { id, role: role.into() }, span)
            };
            let links = joins.into_iter().map(|join| link(join, findings)).collect();
            topology.nodes = Field::at(nodes.into_iter().map(node).collect(), shortcut_span);
            topology.links = Field::at(links, shortcut_span);
        }
        None => {
            topology.nodes.refuse();
            topology.links.refuse();
        }
    }
}

fn chain_shape<'a>(chain: &'a Chain, findings: &mut Findings) -> Option<Shape<'a>> {
    let [first, routers @ .., last] = chain.nodes.fields() else { return None };
    let mut shape = Shape::default();
    shape.add([first], Role::Host);
    shape.add(routers, Role::Router);
    shape.add([last], Role::Host);
    for pair in chain.nodes.fields().windows(2) {
        shape.join(&pair[0], &pair[1], &chain.link);
    }
    shape.override_values(&chain.links, findings);
    Some(shape)
}

fn star_shape<'a>(star: &'a Star, findings: &mut Findings) -> Option<Shape<'a>> {
    let mut shape = Shape::default();
    shape.add([&star.hub], Role::Router);
    shape.add(star.leaves.get()?, Role::Host);
    for leaf in star.leaves.fields() {
        shape.join(leaf, &star.hub, &star.link);
    }
    shape.override_values(&star.links, findings);
    Some(shape)
}

fn dumbbell_shape(dumbbell: &Dumbbell, span: Option<Span>) -> Option<Shape<'_>> {
    let (left, right) = (dumbbell.left.get()?, dumbbell.right.get()?);
    let routers =
        ["router-left", "router-right"].map(|name| Field::at(Name::unchecked(name), span));
    let mut shape = Shape::default();
    shape.add(left, Role::Host);
    shape.add(&routers, Role::Router);
    shape.add(right, Role::Host);
    left.iter().for_each(|host| shape.join(host, &routers[0], &dumbbell.access));
    let values = &dumbbell.bottleneck;
    shape.joins.push(Join { id: Some("bottleneck"), ends: routers.clone(), values });
    right.iter().for_each(|host| shape.join(host, &routers[1], &dumbbell.access));
    Some(shape)
}

fn multipath_shape(multipath: &Multipath) -> Option<Shape<'_>> {
    let Multipath { from, to, paths } = multipath;
    let mut shape = Shape::default();
    shape.add([from], Role::Host);
    for path in paths.get()? {
        let path = path.get()?;
        let routers = path.routers.get()?;
        shape.add(routers, Role::Router);
        for (first, second) in once(from).chain(routers).zip(routers.iter().chain([to])) {
            shape.join(first, second, &path.link);
        }
    }
    shape.add([to], Role::Host);
    Some(shape)
}

fn is_within_limits(shape: &Shape, span: Option<Span>, findings: &mut Findings) -> bool {
    const MOST_DROPS: usize = 1_000_000;
    let values = shape.joins.iter().filter_map(|join| join.values.get());
    let directions = values.flat_map(|values| [&values.forward, &values.reverse, &values.both]);
    let drops = directions.filter_map(Field::get).map(|direction| direction.drop.fields().len());
    let totals = [(shape.nodes.len(), MOST_NODES, "nodes"), (drops.sum(), MOST_DROPS, "drops")];
    let Some((total, most, what)) = totals.iter().find(|(total, most, _)| total > most) else {
        return true;
    };
    let message = format!("this shortcut makes {total} {what}");
    findings.add(span, "limit.shortcut", message).help(format!("the limit is {most}"));
    false
}

/// Links are named after their nodes, so a fault in those would be reported again for each link.
fn has_sound_nodes(shape: &Shape, findings: &mut Findings) -> bool {
    let mut seen = BTreeSet::new();
    for (field, _) in &shape.nodes {
        if let Some(name) = field.get().filter(|name| !seen.insert(*name)) {
            let message = format!("this shortcut has two nodes named `{name}`");
            findings.add(field.span(), "name.repeated", message).help("rename one of them");
        }
    }
    seen.len() == shape.nodes.len()
}

fn link(Join { id, ends, values }: Join, findings: &mut Findings) -> Field<Link> {
    let span = ends[0].span();
    let names: Vec<&str> = ends.iter().filter_map(|end| end.get().map(|name| &**name)).collect();
    let text = id.map_or_else(|| names.join("-"), str::to_owned);
    let id = Name::new(&text).map(|name| Field::at(name, span)).unwrap_or_else(|| {
        let message = format!("the link's name would be `{text}`, which is too long");
        let help = format!("shorten its nodes' names: {}", Name::RULE);
        findings.add(span, "name.invalid", message).help(help);
        Field::refused(span)
    });
    let mut link = Link { id, between: Field::at(ends.into(), span), ..Link::default() };
    if let Some(LinkValues { cost, mtu, forward, reverse, both }) = values.get().cloned() {
        link = Link { cost, mtu, forward, reverse, both, ..link };
    } else if values.is_refused() {
        link.both.refuse();
    }
    Field::at(link, span)
}
