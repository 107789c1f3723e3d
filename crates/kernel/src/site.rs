//! A plan's lab, wired to the pump.

use std::collections::BTreeSet;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::Plan;
use wiretrial_network::{Action, DirectionId, LinkId, NodeId, Script};

use crate::Lab;
use crate::blueprint::{Blueprint, describes_udp_offload, mac};
use crate::pump::{Port, Wires, Wiring};

/// A node's routes come back this much before its link, so that no send after that is refused.
const ROUTES_AHEAD: Time = Time::from_millis(2);

pub struct Site {
    pub lab: Arc<Lab>,
    /// Every node by name, with each of its addresses.
    pub names: Vec<(String, IpAddr)>,
    /// The most that a TCP socket may buffer.
    pub tcp_buffer: u64,
    pub(crate) wiring: Wiring,
    /// In the lab's order.
    nodes: Vec<NodeId>,
    links_go_down: bool,
}

pub struct RouteChange {
    pub at: Time,
    position: usize,
    addresses: Vec<IpAddr>,
    reachable: bool,
}

impl Site {
    /// With a `guest`, that node runs a command for which the forwards answer at `localhost`.
    /// `roominess` multiplies what the pump can take at once.
    pub fn build(
        plan: &Plan,
        guest: Option<NodeId>,
        roominess: u32,
    ) -> Result<(Self, Wires), Diagnostic> {
        let Blueprint { nodes, spec, rings, super_ring, tcp_buffer, far_loopback, links_go_down } =
            Blueprint::new(plan, guest, roominess);
        let lab = Lab::start(&spec)?;
        let wires = Wires::open(&lab, &rings)
            .map_err(|error| lab_failure("open its packet rings", &error))?;
        let port = |node| {
            Some(Port {
                interface: lab.interface_index(nodes.binary_search(&node).ok()?),
                mac: mac(node),
            })
        };
        let wiring = Wiring {
            ports: plan.topology.node_ids().map(port).collect(),
            far_loopback,
            super_ring,
            joins_datagrams: describes_udp_offload(),
        };
        Ok((
            Self {
                lab: Arc::new(lab),
                names: spec.names,
                tcp_buffer,
                wiring,
                nodes,
                links_go_down,
            },
            wires,
        ))
    }

    /// Where the lab has a node that runs something.
    pub fn position(&self, node: NodeId) -> usize {
        self.nodes.partition_point(|&other| other < node)
    }

    /// When a node's sends must begin and cease to fail for want of a route. The model alone
    /// decides what is lost; this only lets programs see it as they would.
    pub fn route_changes<'a>(
        &'a self,
        plan: &'a Plan,
        seed: Seed,
    ) -> impl Iterator<Item = RouteChange> + Send + 'a {
        let topology = &plan.topology;
        let (mut down, mut cut_off) = (BTreeSet::<LinkId>::new(), BTreeSet::new());
        let script = Script::new(topology, &plan.timeline, plan.duration, seed)
            .take_while(|_| self.links_go_down);
        script.filter(|step| matches!(step.action, Action::Down | Action::Up)).flat_map(
            move |step| {
                let reachable = step.action == Action::Up;
                if reachable {
                    down.remove(&step.link)
                } else {
                    down.insert(step.link)
                };
                let change = |exit: DirectionId| {
                    let node = topology.near_end(exit);
                    let position = self.nodes.binary_search(&node).ok()?;
                    let changes = |&to: &NodeId| match topology
                        .choice(node, to, |link| !down.contains(&link))
                        .routes[..]
                    {
                        [] => !reachable && to != node && cut_off.insert((node, to)),
                        _ => reachable && cut_off.remove(&(node, to)),
                    };
                    let nodes = topology
                        .node_ids()
                        .filter(changes)
                        .flat_map(|to| topology.families().map(move |family| to.address(family)));
                    let addresses = nodes
                        .chain(topology.families().map(|family| exit.opposite().address(family)))
                        .collect();
                    Some(RouteChange {
                        at: if reachable { step.at - ROUTES_AHEAD } else { step.at },
                        position,
                        addresses,
                        reachable,
                    })
                };
                step.directions().filter_map(change).collect::<Vec<_>>()
            },
        )
    }

    pub fn apply(&self, change: &RouteChange) -> Result<(), Diagnostic> {
        let changed = self.lab.set_reachable(change.position, &change.addresses, change.reachable);
        changed.map_err(|error| lab_failure("change a route", &error))
    }

    /// Ends every process and namespace of the lab.
    pub fn close(self, wires: Wires) {
        wires.close_beside(|| drop(self));
    }
}

/// `what` finishes "the lab could not …".
pub fn lab_failure(what: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::new("lab.failed", format!("the lab could not {what}: {error}"))
        .with_help("`wiretrial doctor` checks what it needs")
}
