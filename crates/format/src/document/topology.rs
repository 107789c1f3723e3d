//! Nodes, links, routes, and the shortcuts for common shapes.

use schemars::{Schema, SchemaGenerator};
use serde_json::Value as Json;
use wiretrial_network::{IpMode, Role};

use super::{Impairments, Model};
use crate::findings::Findings;
use crate::section::{Field, List, Name, Section, Written, choice, section, words};
use crate::tree;

pub(crate) const MOST_NODES: usize = wiretrial_network::Topology::MAX_NODES;
const MOST_LINKS: usize = wiretrial_network::Topology::MAX_LINKS;

const NO_ADDRESS: &[(&str, &str)] =
    &[("address", "addresses are assigned; a program is given them as `{<node>.addr}`")];

section! {
    /// Either `nodes` and `links`, or one shortcut.
    pub struct Topology {
        /// The IP versions that the network carries.
        ip: IpMode => or(IpMode::V4),
        /// The hosts, by name, and the routers, as `{ id: edge, role: router }`.
        nodes: List<Node> => within(2, MOST_NODES),
        /// What joins the nodes.
        links: List<Link> => within(1, MOST_LINKS),
        /// Shortcut: nodes in a row.
        chain: Chain,
        /// Shortcut: hosts around one router.
        star: Star,
        /// Shortcut: two groups of hosts that share one link.
        dumbbell: Dumbbell,
        /// Shortcut: two hosts with several paths between them.
        multipath: Multipath,
        /// Whether routes are found by least cost, or only those in `routes` exist.
        routing: Routing => or(Routing::Auto),
        /// Whether flows are spread over all routes of equal cost.
        ecmp: bool => or(false),
        /// Routes that replace the automatic ones from their node to their target.
        routes: List<Route> => within(0, 8192),
    }
}

impl Section for Topology {}

words!(IpMode { V4 = "v4", V6 = "v6", Dual = "dual", });

choice! {
    /// Where routes come from.
    pub enum Routing {
        Auto = "auto",
        Manual = "manual",
    }
}

section! {
    /// A host or a router. A bare name is a host.
    pub struct Node {
        /// The node's name.
        id: Name => required(),
        /// Only a router forwards packets.
        role: Role => or(Role::Host),
    }
}

impl Section for Node {
    const REFUSED: &[(&str, &str)] = &[
        NO_ADDRESS[0],
        ("kind", "there are no containers: a node has a `role`, and runs a `command` workload"),
    ];

    fn from_scalar(node: &tree::Node, findings: &mut Findings) -> Option<Self> {
        Some(Self { id: Field::read(node, findings), ..Self::default() })
    }

    fn scalar_schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(Name::schema(generator))
    }

    fn to_scalar(&self) -> Option<Json> {
        self.id.get().filter(|_| self.role.copied() != Some(Role::Router)).map(Name::write)
    }
}

words!(Role { Host = "host", Router = "router", });

section! {
    /// A link between two nodes.
    pub struct Link {
        /// The link's name.
        id: Name => required(),
        /// Its two nodes. From the first to the second is `forward`.
        between: List<Name> => required().within(2, 2),
        /// What automatic routing counts for crossing it.
        cost: u64 => within(1, 1_000_000).or(1),
        /// The largest IP packet, as a bare number of bytes; 1500 if absent.
        mtu: u64 => within(68, 65_535),
        /// Values to start from; see `wiretrial profiles`. The first node is the terminal.
        profile: String,
        /// What happens to frames from the first node to the second.
        forward: Impairments,
        /// What happens to frames from the second node to the first.
        reverse: Impairments,
        /// What happens to frames either way.
        both: Impairments,
        /// How the link changes by itself over time.
        model: Model,
    }
}

impl Section for Link {
    const REFUSED: &[(&str, &str)] = &[
        NO_ADDRESS[0],
        ("delay", IN_A_DIRECTION),
        ("jitter", IN_A_DIRECTION),
        ("loss", IN_A_DIRECTION),
        ("rate", IN_A_DIRECTION),
        ("queue", IN_A_DIRECTION),
    ];
}

pub(super) const IN_A_DIRECTION: &str = "put it under `both`, `forward` or `reverse`";

section! {
    /// A way from one node towards another.
    pub struct Route {
        /// The node that has the route.
        node: Name => required(),
        /// The node that it leads to, or `default`.
        to: Name => required(),
        /// The link to take, which must touch `node`.
        via: Name => required(),
        /// The lowest metric whose link is up wins.
        metric: u64 => within(1, u32::MAX.into())
            .or(wiretrial_network::Route::DEFAULT_METRIC.into()),
        /// This route's share of the flows, among those of equal metric.
        weight: u64 => within(1, 256).or(1),
    }
}

impl Section for Route {}

section! {
    /// The values of the links that a shortcut makes.
    pub struct LinkValues {
        /// What automatic routing counts for crossing each link; 1 if absent.
        cost: u64 => within(1, 1_000_000),
        /// The largest IP packet, as a bare number of bytes; 1500 if absent.
        mtu: u64 => within(68, 65_535),
        /// What happens to frames from `x` to `y` on a link named `x-y`.
        forward: Impairments,
        /// What happens to frames from `y` to `x` on a link named `x-y`.
        reverse: Impairments,
        /// What happens to frames either way.
        both: Impairments,
    }
}

impl Section for LinkValues {
    const REFUSED: &[(&str, &str)] = Link::REFUSED;
}

section! {
    /// Nodes in a row, joined by links named `<a>-<b>`.
    pub struct Chain {
        /// The nodes in order. The ends are hosts, and the others routers.
        nodes: List<Name> => required().within(2, MOST_NODES),
        /// The values of every link.
        link: LinkValues,
        /// The values of each link in turn. They win over `link`.
        links: List<LinkValues>,
    }
}

impl Section for Chain {}

section! {
    /// Hosts around one router, joined to it by links named `<leaf>-<hub>`.
    pub struct Star {
        /// The router.
        hub: Name => required(),
        /// The hosts.
        leaves: List<Name> => required().within(2, MOST_NODES - 1),
        /// The values of every link.
        link: LinkValues,
        /// The values of each link in turn. They win over `link`.
        links: List<LinkValues>,
    }
}

impl Section for Star {}

section! {
    /// Hosts on `router-left` and on `router-right`, which the link `bottleneck` joins.
    pub struct Dumbbell {
        /// The hosts on the left, with links named `<host>-router-left`.
        left: List<Name> => required().within(1, MOST_NODES),
        /// The hosts on the right, with links named `<host>-router-right`.
        right: List<Name> => required().within(1, MOST_NODES),
        /// The values of every host's link.
        access: LinkValues,
        /// The values of the shared link. From left to right is `forward`.
        bottleneck: LinkValues,
    }
}

impl Section for Dumbbell {}

section! {
    /// Two hosts with several rows of routers between them.
    pub struct Multipath {
        /// The first host.
        from: Name => required(),
        /// The second host.
        to: Name => required(),
        /// The ways from one to the other.
        paths: List<RouterPath> => required().within(2, MOST_NODES),
    }
}

impl Section for Multipath {}

section! {
    /// One path of a `multipath`, made of links named `<a>-<b>`.
    pub struct RouterPath {
        /// The routers in order.
        routers: List<Name> => required().within(1, MOST_NODES),
        /// The values of each link of the path.
        link: LinkValues,
    }
}

impl Section for RouterPath {}
