//! What a plan needs of the lab: which nodes get a kernel, how they are set up, and how much the
//! pump must be able to take at once.

use std::collections::BTreeSet;
use std::net::IpAddr;

use wiretrial_base::BitRate;
use wiretrial_format::Plan;
use wiretrial_format::plan::Way;
use wiretrial_network::{
    DirectionId, ETHERNET_HEADER, Extremes, Family, NodeId, Reach, TcpBuffers, Topology,
};

use crate::pump::RingSize;
use crate::{LabSpec, NodeSpec, RouteSpec};

/// Below this rate the model splits every super-packet anyway, and a kernel makes small ones,
/// each of which would take a ring's largest slot.
const OFFLOAD_FROM: BitRate = BitRate(500_000_000);

const SMALL_SLOT: u32 = 256;
const FRAME_SLOT: u32 = 2048;
/// Fifteen of them fill a block.
const SUPER_SLOT: u32 = 69_888;

pub(crate) struct Blueprint {
    /// Those that run something, in the order of the spec's.
    pub nodes: Vec<NodeId>,
    pub spec: LabSpec,
    pub rings: Vec<RingSize>,
    pub super_ring: Option<RingSize>,
    pub tcp_buffer: u64,
    pub far_loopback: Option<NodeId>,
    pub links_go_down: bool,
}

impl Blueprint {
    /// With a `guest`, that node runs a command for which the forwards answer at `localhost`.
    /// `roominess` multiplies the rings.
    pub(crate) fn new(plan: &Plan, guest: Option<NodeId>, roominess: u32) -> Self {
        let topology = &plan.topology;
        let tcp = plan.tcp.iter().flat_map(|workload| [workload.from, workload.to]);
        let others: BTreeSet<_> = plan
            .programs
            .iter()
            .map(|it| it.node)
            .chain(plan.doors.iter().map(|it| it.node))
            .chain(plan.experiments.iter().map(|it| it.node))
            .chain(plan.emulators.iter().map(|it| it.node))
            .chain(guest)
            .collect();
        let nodes = Vec::from_iter(tcp.chain(others.iter().copied()).collect::<BTreeSet<_>>());

        let reach = Reach::between(topology, &plan.timeline, &nodes);
        let TcpBuffers { most: tcp_buffer, at_once: tcp_buffer_at_once } = reach.tcp_buffers();
        let frame = RingSize { slot_bytes: FRAME_SLOT, mebibytes: 0 };
        let has_jumbos = nodes.iter().any(|&node| {
            u32::from(largest_mtu(topology, node)) + ETHERNET_HEADER > frame.longest_frame()
        });
        let is_fast = reach.rate >= OFFLOAD_FROM && describes_udp_offload();
        let connections = plan.tcp.iter().map(|workload| workload.connections).sum();
        let mut rings = frame_rings(!others.is_empty() || is_fast, connections, roominess);
        // What a sender may have in flight, it may send at once.
        let mebibytes = if is_fast { ((tcp_buffer >> 20) as u32).clamp(64, 128) } else { 8 };
        let mut super_ring =
            Some(RingSize { slot_bytes: SUPER_SLOT, mebibytes: mebibytes * roominess.min(4) });
        rings.extend(super_ring.take_if(|_| has_jumbos));

        let forwards = plan.doors.iter().filter_map(|door| {
            if let Way::Forward { port, .. } = door.way { Some((door.node, port)) } else { None }
        });
        let forwards: Vec<_> = forwards.filter(|_| guest.is_some()).collect();
        let far_loopback = forwards.first().map(|(node, _)| *node);
        let node_spec = |&node: &NodeId| {
            let ports: BTreeSet<_> =
                forwards.iter().filter(|_| guest == Some(node)).map(|(_, port)| *port).collect();
            NodeSpec {
                name: topology.node(node).name.clone(),
                addresses: addresses(topology, node).collect(),
                mac: mac(node),
                mtu: largest_mtu(topology, node),
                offload: is_fast && has_jumbos,
                routes: routes(topology, node),
                tcp_buffer,
                tcp_buffer_at_once,
                far_loopback: [guest, far_loopback].contains(&Some(node)),
                far_loopback_ports: ports.into_iter().collect(),
            }
        };
        let named = |node| {
            topology
                .families()
                .map(move |family| (topology.node(node).name.clone(), node.address(family)))
        };
        let spec = LabSpec {
            nodes: nodes.iter().map(node_spec).collect(),
            names: topology.node_ids().flat_map(named).collect(),
        };

        Self {
            nodes,
            spec,
            rings,
            super_ring: super_ring.filter(|_| is_fast),
            tcp_buffer,
            far_loopback,
            links_go_down: Extremes::of(topology, &plan.timeline).iter().any(|it| it.goes_down),
        }
    }
}

pub(crate) fn mac(node: NodeId) -> [u8; 6] {
    let [high, low] = node.0.to_be_bytes();
    [0x02, 0, 1, 0, high, low]
}

/// The node's own addresses come first.
fn addresses(topology: &Topology, node: NodeId) -> impl Iterator<Item = IpAddr> {
    let on_links = topology
        .exits(node)
        .iter()
        .flat_map(|exit| topology.families().map(|family| exit.address(family)));
    topology.families().map(move |family| node.address(family)).chain(on_links)
}

fn largest_mtu(topology: &Topology, node: NodeId) -> u16 {
    topology.exits(node).iter().map(|exit| topology.link(exit.link()).mtu).max().unwrap_or(1500)
}

/// The model chooses the link, so routes only tell the kernel which addresses are in the lab,
/// which source to use, and where the first link is smaller than the interface.
fn routes(topology: &Topology, node: NodeId) -> Vec<RouteSpec> {
    let (exits, largest) = (topology.exits(node), largest_mtu(topology, node));
    let smaller =
        |via: DirectionId| Some(topology.link(via.link()).mtu).filter(|&mtu| mtu < largest);
    let mut routes = Vec::new();
    for family in topology.families() {
        let (own, prefix) = (node.address(family), if family == Family::V4 { 32 } else { 128 });
        routes.extend(family.networks().map(|(to, prefix)| RouteSpec {
            to,
            prefix,
            source: own,
            mtu: None,
        }));
        routes.extend(exits.iter().map(|&exit| RouteSpec {
            to: exit.opposite().address(family),
            prefix,
            source: exit.address(family),
            mtu: smaller(exit),
        }));
        for to in topology.node_ids().filter(|_| exits.iter().any(|&exit| smaller(exit).is_some()))
        {
            let mtu = topology
                .choice(node, to, |_| true)
                .routes
                .iter()
                .filter_map(|route| smaller(route.via))
                .min();
            routes.extend(mtu.filter(|_| to != node).map(|mtu| RouteSpec {
                to: to.address(family),
                prefix,
                source: own,
                mtu: Some(mtu),
            }));
        }
    }
    routes
}

/// Before 6.2, Linux cannot tell a packet socket about a UDP super-packet, and drops it.
pub(crate) fn describes_udp_offload() -> bool {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let mut numbers =
        release.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().unwrap_or(0u32));
    (numbers.next(), numbers.next()) >= (Some(6), Some(2))
}

/// A ring must hold what is sent while the pump waits for a core. Where traffic may come in
/// `floods`, the rings get all that fits a lab of 30 MB. Slow TCP of our own is paced by its
/// acknowledgements, apart from each connection's first window.
fn frame_rings(floods: bool, connections: u32, roominess: u32) -> Vec<RingSize> {
    let sizes: &[_] = if floods { &[(SMALL_SLOT, 4), (FRAME_SLOT, 6)] } else { &[(FRAME_SLOT, 2)] };
    let size = |&(slot_bytes, mebibytes): &(u32, u32)| {
        let first_windows = (connections.saturating_mul(10 * slot_bytes) >> 20).min(64);
        RingSize { slot_bytes, mebibytes: (mebibytes + first_windows) * roominess }
    };
    sizes.iter().map(size).collect()
}
