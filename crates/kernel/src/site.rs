//! A plan's lab, wired to the pump.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::Plan;
use wiretrial_network::{Action, LinkId, NodeId, Script, Step, Topology};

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
    routes: Mutex<Routes>,
}

/// What the nodes' kernels have been told.
#[derive(Default)]
struct Routes {
    /// Since when each link that has changed is up, or down.
    links: BTreeMap<LinkId, (Time, bool)>,
    /// Each node with a node that it has no route to.
    cut_off: BTreeSet<(NodeId, NodeId)>,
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
                routes: Mutex::default(),
            },
            wires,
        ))
    }

    /// Where the lab has a node that runs something.
    pub fn position(&self, node: NodeId) -> usize {
        self.nodes.partition_point(|&other| other < node)
    }

    /// The steps of a run for which nodes' routes change, each with the time at which they do.
    pub fn route_steps<'a>(
        &self,
        plan: &'a Plan,
        seed: Seed,
    ) -> impl Iterator<Item = (Time, Step)> + Send + use<'a> {
        let links_go_down = self.links_go_down;
        let script = Script::new(&plan.topology, &plan.timeline, plan.duration, seed);
        script.take_while(move |_| links_go_down).filter_map(|step| match step.action {
            Action::Down => Some((step.at, step)),
            Action::Up => Some((step.at - ROUTES_AHEAD, step)),
            _ => None,
        })
    }

    /// Makes the sends of nodes begin or cease to fail for want of a route, if `step` calls for
    /// that. The model alone decides what is lost; this only lets programs see it as they would.
    pub fn follow(&self, topology: &Topology, step: &Step) -> Result<(), Diagnostic> {
        let reachable = match step.action {
            Action::Down => false,
            Action::Up => true,
            _ => return Ok(()),
        };
        let Routes { links, cut_off } =
            &mut *self.routes.lock().unwrap_or_else(PoisonError::into_inner);
        // Live steps come on another thread than the timeline's, and may overtake them.
        if links.get(&step.link).is_some_and(|(since, _)| *since > step.at) {
            return Ok(());
        }
        links.insert(step.link, (step.at, reachable));
        let is_up = |link| links.get(&link).is_none_or(|(_, is_up)| *is_up);
        for exit in step.directions() {
            let node = topology.near_end(exit);
            let Ok(position) = self.nodes.binary_search(&node) else { continue };
            let changes = |&to: &NodeId| match topology.choice(node, to, is_up).routes[..] {
                [] => !reachable && to != node && cut_off.insert((node, to)),
                _ => reachable && cut_off.remove(&(node, to)),
            };
            let nodes = topology
                .node_ids()
                .filter(changes)
                .flat_map(|to| topology.families().map(move |family| to.address(family)));
            let addresses: Vec<_> = nodes
                .chain(topology.families().map(|family| exit.opposite().address(family)))
                .collect();
            let changed = self.lab.set_reachable(position, &addresses, reachable);
            changed.map_err(|error| lab_failure("change a route", &error))?;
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
