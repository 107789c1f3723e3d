//! Nodes, links and routes.

use std::collections::BTreeSet;

use wiretrial_base::Time;
use wiretrial_network::{IpMode, Link, LinkId, ListedRoute, Node, NodeId, RoutingRules, Topology};

use super::link::{LinkDraft, Surroundings};
use super::names::Names;
use crate::document::{self, Field, Name, Routing};
use crate::findings::Findings;

/// The target of the route that is used when no other is.
const DEFAULT_ROUTE: &str = "default";

/// What could be made of the topology.
pub(super) struct Network<'a> {
    pub(super) nodes: Names<'a>,
    pub(super) link_names: Names<'a>,
    pub(super) links: Vec<Option<LinkDraft<'a>>>,
    pub(super) ip: Option<IpMode>,
    /// Present if paths can be found, even if some link has wrong impairments.
    pub(super) topology: Option<Topology>,
}

impl<'a> Network<'a> {
    pub(super) fn new(
        written: &'a document::Topology,
        duration: Option<Time>,
        findings: &mut Findings,
    ) -> Self {
        let nodes = Names::of("node", &written.nodes, |node| &node.id, findings);
        let link_names = Names::of("link", &written.links, |link| &link.id, findings);
        let ids = written.nodes.items().map(|node| &node.id);
        for id in ids.chain(written.links.items().map(|link| &link.id)) {
            if id.get().is_some_and(|name| **name == *DEFAULT_ROUTE) {
                findings
                    .add(id.span(), "name.reserved", "no node or link may be named `default`")
                    .help("routes use that word; choose another");
            }
        }
        let ip = written.ip.copied();
        let (contents, playback) = Default::default();
        let mut around = Surroundings { nodes: &nodes, ip, duration, contents, playback };
        let draft = |link: &'a Field<_>| Some(LinkDraft::new(link.get()?, &mut around, findings));
        let links = written.links.fields().iter().map(draft).collect();
        let mut network = Self { nodes, link_names, links, ip, topology: None };
        network.topology = network.build(written, findings);
        network
    }

    pub(super) fn node(&self, name: &Field<Name>, findings: &mut Findings) -> Option<NodeId> {
        self.nodes.resolve(name, findings).map(|position| NodeId(position as u16))
    }

    pub(super) fn link(&self, name: &Field<Name>, findings: &mut Findings) -> Option<LinkId> {
        self.link_names.resolve(name, findings).map(|position| LinkId(position as u16))
    }

    fn build(&self, written: &document::Topology, findings: &mut Findings) -> Option<Topology> {
        let rules = self.routing(written, findings);
        let links: Vec<_> =
            self.links.iter().map(|link| link.as_ref()?.build()).collect::<Option<_>>()?;
        if !self.nodes.are_sound() || !self.link_names.are_sound() {
            return None;
        }
        let linked: BTreeSet<_> = links.iter().flat_map(|link| link.ends).collect();
        let node = |(id, node): (u16, &document::Node)| {
            let name = node.id.get()?.to_string();
            if !linked.contains(&NodeId(id)) {
                let message = format!("the node `{name}` has no link");
                findings
                    .add(node.id.span(), "node.unlinked", message)
                    .help("link it, or remove it");
                return None;
            }
            Some(Node { name, role: node.role.copied()? })
        };
        let nodes = super::all((0..).zip(written.nodes.items()).map(node))?;
        Some(Topology::new(nodes, links, self.ip?, rules?))
    }

    fn routing(
        &self,
        written: &document::Topology,
        findings: &mut Findings,
    ) -> Option<RoutingRules> {
        let mut seen = BTreeSet::new();
        let listed = super::all(written.routes.fields().iter().map(|field| {
            let route = self.route(field.get()?, findings)?;
            if !seen.insert((route.node, route.to, route.via)) {
                findings
                    .add(field.span(), "route.repeated", "this route is listed twice")
                    .help("to give it more of the flows, raise its `weight`");
            }
            Some(route)
        }));
        let (manual, ecmp) = (*written.routing.get()? == Routing::Manual, written.ecmp.copied()?);
        if manual && ecmp {
            findings
                .add(
                    written.ecmp.span(),
                    "key.conflict",
                    "`ecmp` does not go with `routing: manual`",
                )
                .help("listed routes of equal `metric` share the flows anyway");
        }
        written.routes.optional()?;
        Some(RoutingRules { manual, ecmp, listed: listed? })
    }

    fn route(&self, route: &document::Route, findings: &mut Findings) -> Option<ListedRoute> {
        let (node, via) = (self.node(&route.node, findings), self.link(&route.via, findings));
        let to = match route.to.get()? {
            name if **name == *DEFAULT_ROUTE => None,
            _ => Some(self.node(&route.to, findings)?),
        };
        let (node, via, name) = (node?, via?, route.node.get()?);
        if to == Some(node) {
            let message = format!("the route leads from `{name}` to itself");
            findings
                .add(route.to.span(), "route.loop", message)
                .help("name another node, or `default`");
            return None;
        }
        if !self.links[via.index()].as_ref()?.ends?.contains(&node) {
            let message = format!("the link `{}` does not touch `{name}`", route.via.get()?);
            let help = "`via` is the link on which the route leaves its `node`";
            findings.add(route.via.span(), "route.via", message).help(help);
            return None;
        }
        let (metric, weight) = (route.metric.copied()? as u32, route.weight.copied()? as u16);
        Some(ListedRoute { node, to, via, metric, weight })
    }
}

impl LinkDraft<'_> {
    fn build(&self) -> Option<Link> {
        Some(Link {
            name: self.written.id.get()?.to_string(),
            ends: self.ends?,
            cost: self.written.cost.copied()? as u32,
            mtu: self.mtu,
            impairments: self.directions.each_ref().map(|direction| direction.impairments.clone()),
            queues: self.queues,
            model: self.model.clone(),
        })
    }
}
