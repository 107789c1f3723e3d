//! A plan's lab, wired to the pump.

use std::collections::BTreeSet;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::Plan;
use wiretrial_network::{Action, LinkId, NodeId, Script};

use crate::Lab;
use crate::blueprint::{Blueprint, families, mac};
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

    /// Makes a node's sends fail while it has no route, until `ended` hangs up. The model alone
    /// decides what is lost; this only lets programs see it as they would.
    pub fn follow_links(
        &self,
        plan: &Plan,
        seed: Seed,
        origin: Instant,
        ended: &Receiver<()>,
    ) -> io::Result<()> {
        let topology = &plan.topology;
        let (mut down, mut cut_off) = (BTreeSet::<LinkId>::new(), BTreeSet::new());
        for step in Script::new(topology, &plan.timeline, plan.duration, seed)
            .take_while(|_| self.links_go_down)
        {
            let at = match step.action {
                Action::Down if down.insert(step.link) => step.at,
                Action::Up if down.remove(&step.link) => step.at - ROUTES_AHEAD,
                _ => continue,
            };
            let wait = Duration::from_nanos(at.0).saturating_sub(origin.elapsed());
            if ended.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                break;
            }
            for (node, position) in topology
                .link(step.link)
                .ends
                .into_iter()
                .filter_map(|node| Some((node, self.nodes.binary_search(&node).ok()?)))
            {
                let reachable = step.action == Action::Up;
                let changes = |&to: &NodeId| match (
                    reachable,
                    topology.choice(node, to, |link| !down.contains(&link)).routes.is_empty(),
                ) {
                    (true, false) => cut_off.remove(&(node, to)),
                    (false, true) => to != node && cut_off.insert((node, to)),
                    _ => false,
                };
                let addresses: Vec<_> = topology
                    .node_ids()
                    .filter(changes)
                    .flat_map(|to| families(topology).map(move |family| to.address(family)))
                    .collect();
                self.lab.set_reachable(position, &addresses, reachable)?;
            }
        }
        Ok(())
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
