//! Nodes and the links between them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::routing::Routing;
use crate::{Impairments, LinkModel, QueueSettings, RoutingRules};

/// A position in [`Topology::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u16);

/// A position in [`Topology::links`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u16);

/// One direction of one link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DirectionId(pub(crate) u16);

/// Which way along a link: forward is from its first node to its second.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Forward,
    Reverse,
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl LinkId {
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn direction(self, side: Side) -> DirectionId {
        DirectionId(self.0 * 2 + side as u16)
    }
}

impl DirectionId {
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn link(self) -> LinkId {
        LinkId(self.0 / 2)
    }

    pub fn side(self) -> Side {
        Side::BOTH[self.index() % 2]
    }

    pub fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Forward, Self::Reverse];

    /// Its place in a pair that is ordered forward, reverse.
    pub fn index(self) -> usize {
        self as usize
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::Reverse => "reverse",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Host,
    /// The only kind of node that forwards.
    Router,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    V4,
    V6,
}

/// The families that a network has addresses in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IpMode {
    #[default]
    V4,
    V6,
    Dual,
}

impl IpMode {
    pub fn has(self, family: Family) -> bool {
        !matches!((self, family), (Self::V4, Family::V6) | (Self::V6, Family::V4))
    }

    /// The family of whatever names none.
    pub fn default_family(self) -> Family {
        if self.has(Family::V4) { Family::V4 } else { Family::V6 }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub role: Role,
}

/// A link as it is before any step changes it. Pairs are ordered forward, reverse.
#[derive(Clone, Debug)]
pub struct Link {
    pub name: String,
    pub ends: [NodeId; 2],
    pub cost: u32,
    /// The largest IP packet, both ways.
    pub mtu: u16,
    pub impairments: [Impairments; 2],
    /// `None` is [`QueueSettings::default`], and is not listed among a result's queues.
    pub queues: [Option<QueueSettings>; 2],
    pub model: Option<LinkModel>,
}

/// The shape of a network, and its routes. It never changes during a run.
#[derive(Clone, Debug)]
pub struct Topology {
    nodes: Vec<Node>,
    links: Vec<Link>,
    ip: IpMode,
    pub(crate) routing: Routing,
}

impl Topology {
    pub const MAX_NODES: usize = 1024;
    pub const MAX_LINKS: usize = 4096;

    /// Every id in `links` and `rules` must be in range, and the lists within the limits above.
    pub fn new(nodes: Vec<Node>, links: Vec<Link>, ip: IpMode, rules: RoutingRules) -> Self {
        let routing = Routing::new(nodes.len(), &links, rules);
        Self { nodes, links, ip, routing }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn ip(&self) -> IpMode {
        self.ip
    }

    /// Those that it has addresses in, IPv4 first.
    pub fn families(&self) -> impl Iterator<Item = Family> + use<> {
        let ip = self.ip;
        [Family::V4, Family::V6].into_iter().filter(move |&family| ip.has(family))
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn link(&self, id: LinkId) -> &Link {
        &self.links[id.index()]
    }

    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u16).map(NodeId)
    }

    pub fn link_ids(&self) -> impl Iterator<Item = LinkId> + use<> {
        (0..self.links.len() as u16).map(LinkId)
    }

    pub fn direction_ids(&self) -> impl Iterator<Item = DirectionId> + use<> {
        (0..2 * self.links.len() as u16).map(DirectionId)
    }

    /// The node that sends into `direction`.
    pub fn near_end(&self, direction: DirectionId) -> NodeId {
        self.link(direction.link()).ends[direction.side().index()]
    }

    /// The node that `direction` delivers to.
    pub fn far_end(&self, direction: DirectionId) -> NodeId {
        self.near_end(direction.opposite())
    }
}
