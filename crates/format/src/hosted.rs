//! Where a scenario's experiments send to, and why they may get no answer.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::Url;
use wiretrial_base::Diagnostic;
use wiretrial_network::{Family, NodeId};

use crate::experiment::plan::{Binding, Destination, Node};
use crate::plan::{ExperimentWorkload, Plan};

pub(crate) fn any_address(family: Family) -> IpAddr {
    match family {
        Family::V4 => Ipv4Addr::UNSPECIFIED.into(),
        Family::V6 => Ipv6Addr::UNSPECIFIED.into(),
    }
}

impl Plan {
    /// `problem`, which `workload` met, with who included its file. If a step got no answer since
    /// it and its peer are parted by a node's loopback, the help says so.
    pub fn explain(&self, workload: &ExperimentWorkload, mut problem: Diagnostic) -> Diagnostic {
        problem.chain.clone_from(&workload.chain);
        let is_unanswered = problem.code.starts_with("load.")
            || ["transport.refused", "transport.timeout", "wait.timeout"].contains(&&*problem.code);
        if is_unanswered {
            let mut targets = targets(workload, &problem).into_iter();
            problem.help = targets.find_map(|to| self.cause(workload.node, &to)).or(problem.help);
        }
        problem
    }

    /// The other nodes that `workload` is known to send to.
    pub fn nodes_reached_by(&self, workload: &ExperimentWorkload) -> BTreeSet<NodeId> {
        let peers = workload.plan.nodes.iter().flat_map(Node::peers);
        let nodes = peers.filter_map(|peer| self.node_at(&peer.destination));
        nodes.filter(|node| *node != workload.node).collect()
    }

    fn node_at(&self, Destination { host, .. }: &Destination) -> Option<NodeId> {
        let topology = &self.topology;
        match host.parse() {
            Ok(ip) => topology.owner(ip).map(|owner| topology.node_of(owner)),
            Err(_) => {
                topology.node_ids().find(|it| topology.node(*it).name.eq_ignore_ascii_case(host))
            }
        }
    }

    /// Each socket with its workload's id and node, and whether the workload is an emulator.
    fn bindings(&self) -> impl Iterator<Item = (&str, NodeId, Binding<'_>, bool)> {
        let of_emulators =
            self.emulators.iter().map(|it| (it.id.as_str(), it.node, it.plan.binding(), true));
        of_emulators.chain(self.experiments.iter().flat_map(|it| {
            let bindings = it.plan.nodes.iter().filter_map(Node::binding);
            bindings.map(|binding| (it.id.as_str(), it.node, binding, false))
        }))
    }

    fn cause(&self, from: NodeId, to: &Destination) -> Option<String> {
        let (topology, ip) = (&self.topology, to.host.parse::<IpAddr>().ok());
        let name = |node| &topology.node(node).name;
        let on_port = || self.bindings().filter(|it| it.2.address.port() == to.port);
        if ip.is_some_and(|ip| ip.is_loopback()) || to.host.eq_ignore_ascii_case("localhost") {
            let (id, node, ..) = on_port().next().filter(|_| on_port().all(|it| it.1 != from))?;
            let (host, own, other) = (&to.host, name(from), name(node));
            return Some(format!(
                "{host} is the node `{own}` itself, but `{id}` is on `{other}`: send to `{other}:{}`",
                to.port
            ));
        }
        let node = self.node_at(to)?;
        let there = || on_port().filter(|it| it.1 == node);
        let is_hidden = there().all(|it| it.2.address.ip().is_loopback());
        let (id, _, binding, is_emulator) = there().next().filter(|_| is_hidden)?;
        let any = any_address(topology.ip().default_family());
        let fix = match is_emulator {
            true => format!("give that workload `bind: \"{any}\"`"),
            false => format!("let it listen on {any}"),
        };
        Some(format!(
            "`{id}` listens only on {}, the loopback of the node `{}`: {fix}",
            binding.address,
            name(node)
        ))
    }
}

/// Where the step that `problem` is about sent to: by the plan, or else by the problem's words.
fn targets(workload: &ExperimentWorkload, problem: &Diagnostic) -> Vec<Destination> {
    let step = workload.plan.nodes.iter().find(|node| Some(&node.id) == problem.node.as_ref());
    let planned: Vec<_> = step.into_iter().flat_map(Node::peers).map(|it| it.destination).collect();
    // The target of a wait is its own socket.
    if !planned.is_empty() || !problem.code.starts_with("transport.") {
        return planned;
    }
    let told = problem.params.get("target").and_then(|target| {
        let scheme = if target.contains("://") { "" } else { "tcp://" };
        Destination::of_url(&Url::parse(&format!("{scheme}{target}")).ok()?)
    });
    Vec::from_iter(told)
}
