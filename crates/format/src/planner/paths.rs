//! Whether a workload's packets can get where they are going.

use std::collections::BTreeMap;

use wiretrial_network::{DirectionId, Family, LinkId, NodeId, PathError, Topology};

use super::network::Network;
use crate::document::Workload;
use crate::findings::Findings;
use crate::source::Span;

const UDP_HEADER: u32 = 8;
const IPV6_FRAGMENT_HEADER: u32 = 8;
/// What every link carries unless it writes `mtu`.
const ETHERNET_MTU: u32 = 1500;

/// What matters of all the paths between two nodes.
#[derive(Clone)]
struct Way {
    first_hops: Vec<DirectionId>,
    narrowest: Option<LinkId>,
    writes_mtu: bool,
}

pub(super) struct Paths<'a> {
    network: &'a Network<'a>,
    known: BTreeMap<[NodeId; 2], Result<Way, PathError>>,
}

pub(super) struct Datagrams<'a> {
    /// Payload sizes, in rising order.
    pub(super) sizes: &'a [u16],
    pub(super) family: Family,
    pub(super) dont_fragment: bool,
    pub(super) span: Option<Span>,
}

impl Datagrams<'_> {
    fn ip_header(&self) -> u32 {
        if self.family == Family::V4 { 20 } else { 40 }
    }

    /// The largest IP packet or fragment that leaves over a first link with `mtu`.
    fn largest_piece(&self, mtu: u32) -> u32 {
        let whole = |size: &u16| u32::from(*size) + UDP_HEADER + self.ip_header();
        let (fitting, split) =
            self.sizes.split_at(self.sizes.partition_point(|it| whole(it) <= mtu));
        let headers =
            self.ip_header() + if self.family == Family::V6 { IPV6_FRAGMENT_HEADER } else { 0 };
        // Fragment offsets count in units of eight bytes.
        let fragment = headers + (mtu - headers) / 8 * 8;
        let fragment = (!split.is_empty() && !self.dont_fragment).then_some(fragment);
        fitting.last().map(whole).max(fragment).unwrap_or(0)
    }
}

impl<'a> Paths<'a> {
    pub(super) fn new(network: &'a Network<'a>) -> Self {
        Self { network, known: BTreeMap::new() }
    }

    fn way(&mut self, topology: &Topology, [from, to]: [NodeId; 2]) -> Result<Way, PathError> {
        let links = &self.network.links;
        let find = || {
            let hops = topology.all_paths(from, to)?;
            let crossed = hops.iter().map(|hop| hop.link());
            let mut drafts = crossed.clone().filter_map(|link| links[link.index()].as_ref());
            Ok(Way {
                first_hops: hops
                    .iter()
                    .copied()
                    .filter(|hop| topology.near_end(*hop) == from)
                    .collect(),
                narrowest: crossed.min_by_key(|link| topology.link(*link).mtu),
                writes_mtu: drafts.any(|link| link.written.mtu.is_written()),
            })
        };
        self.known.entry([from, to]).or_insert_with(find).clone()
    }

    /// Checks that there is a way between `ends`, and one back if the workload is `answered`.
    pub(super) fn check(
        &mut self,
        workload: &Workload,
        [from, to]: [NodeId; 2],
        answered: bool,
        findings: &mut Findings,
    ) -> Option<()> {
        if from == to {
            findings
                .add(workload.to.span(), "workload.loop", "both ends are the same node")
                .help("traffic must cross a link, so name two different nodes");
            return None;
        }
        let topology = self.network.topology.as_ref()?;
        let name = |node| &topology.node(node).name;
        for (ends, what) in [([from, to], "traffic"), ([to, from], "answers")] {
            let (code, fault, help) = match self.way(topology, ends) {
                Ok(_) if answered => continue,
                Ok(_) => break,
                Err(PathError::NoRoute(node)) => (
                    "path.none",
                    format!("`{}` has no route", name(node)),
                    "only routers forward, and `routing: manual` has only the listed `routes`",
                ),
                Err(PathError::CrossesHost(node)) => (
                    "path.host",
                    format!("the route leads through the host `{}`", name(node)),
                    "only a node with `role: router` forwards",
                ),
                Err(PathError::Loops(node)) => (
                    "path.loop",
                    format!("the routes loop through `{}`", name(node)),
                    "check `routes` for nodes that send to each other",
                ),
            };
            let [from, to] = ends.map(name);
            let message = format!("{what} cannot get from `{from}` to `{to}`: {fault}");
            findings.add(workload.to.span(), code, message).help(help);
            return None;
        }
        Some(())
    }

    /// Whether every link between `ends` carries what the first one lets through.
    pub(super) fn carry(
        &mut self,
        datagrams: &Datagrams,
        ends: [NodeId; 2],
        findings: &mut Findings,
    ) -> bool {
        let Some(topology) = &self.network.topology else { return false };
        let Ok(way) = self.way(topology, ends) else { return false };
        let most = ETHERNET_MTU - datagrams.ip_header() - UDP_HEADER;
        if let Some(size) =
            datagrams.sizes.last().filter(|size| u32::from(**size) > most && !way.writes_mtu)
        {
            let message = format!("a packet of {size}b does not fit a frame, which holds {most}b");
            let help = "write `mtu` on a link of the path to send larger frames, or fragments";
            findings.add(datagrams.span, "packet.size", message).help(help);
            return false;
        }
        for hop in way.first_hops {
            let piece = datagrams.largest_piece(topology.link(hop.link()).mtu.into());
            if way.narrowest.is_some_and(|link| piece <= topology.link(link).mtu.into()) {
                continue;
            }
            let onwards = self.way(topology, [topology.far_end(hop), ends[1]]);
            let narrowest = onwards.ok().and_then(|way| way.narrowest).map(|it| topology.link(it));
            if let Some(link) = narrowest.filter(|link| u32::from(link.mtu) < piece) {
                let (name, mtu) = (&link.name, link.mtu);
                let message = format!(
                    "an IP packet of {piece} bytes is too large for `{name}`, whose MTU is {mtu}"
                );
                let help = "only the sender fragments: send less, or lower the first link's `mtu`";
                findings.add(datagrams.span, "packet.mtu", message).help(help);
                return false;
            }
        }
        true
    }
}
