//! Describes a plan's nodes, addresses, routes and paths.

use std::collections::BTreeSet;

use serde::Serialize;
use wiretrial_format::Plan;
use wiretrial_format::plan::Way;
use wiretrial_network::{DirectionId, Family, NodeId, Topology};
use wiretrial_record::{AddressRecord, Layout, NodeRecord, PathRecord, RouteRecord};

/// Above this many nodes, all routes would be too many to read.
const ALL_ROUTES_UP_TO: usize = 64;

#[derive(Clone, Debug, Serialize)]
pub struct WorkloadPath {
    pub id: String,
    #[serde(flatten)]
    pub path: PathRecord,
}

pub fn layout(plan: &Plan) -> Layout {
    let topology = &plan.topology;
    let name = |node| topology.node(node).name.clone();
    let link_name = |direction: DirectionId| topology.link(direction.link()).name.clone();
    let has = |family| topology.ip().has(family);

    let nodes = topology.node_ids().map(|node| {
        let [address, address_v6] =
            [Family::V4, Family::V6].map(|family| has(family).then(|| node.address(family)));
        NodeRecord { node: name(node), role: topology.node(node).role, address, address_v6 }
    });
    let addresses = topology.direction_ids().flat_map(|direction| {
        let families = topology.families();
        families.map(move |family| AddressRecord {
            node: name(topology.near_end(direction)),
            link: link_name(direction),
            address: direction.address(family),
        })
    });
    let routes = routes_to_list(plan).into_iter().flat_map(|(node, to)| {
        topology.routes(node, to).into_iter().map(move |route| RouteRecord {
            node: name(node),
            to: to.map_or_else(|| "default".to_owned(), name),
            link: link_name(route.via),
            next_hop: name(topology.far_end(route.via)),
            metric: route.metric,
            weight: route.weight,
            given: route.listed,
        })
    });
    Layout { nodes: nodes.collect(), addresses: addresses.collect(), routes: routes.collect() }
}

/// The paths of the UDP workloads, then of the TCP ones, the `expose` doors and the experiments.
pub fn workload_paths(plan: &Plan) -> Vec<WorkloadPath> {
    let udp = plan.flows.iter().map(|flow| (&flow.id, flow.from, flow.to, flow.flow_hash()));
    udp.chain(real_ends(plan).map(|(id, from, to)| (id, from, to, 0)))
        .map(|(id, from, to, flow)| WorkloadPath {
            id: id.clone(),
            path: path(&plan.topology, from, to, flow),
        })
        .collect()
}

/// The ids and ends of the workloads that send through sockets to a node that the plan names.
fn real_ends(plan: &Plan) -> impl Iterator<Item = (&String, NodeId, NodeId)> {
    let tcp = plan.tcp.iter().map(|workload| (&workload.id, workload.from, workload.to));
    let of_experiments = plan
        .experiments
        .iter()
        .flat_map(|it| plan.nodes_reached_by(it).into_iter().map(move |to| (&it.id, it.node, to)));
    tcp.chain(plan.doors.iter().filter_map(|door| match door.way {
        Way::Expose { to: (to, _), .. } => Some((&door.id, door.node, to)),
        Way::Forward { .. } => None,
    }))
    .chain(of_experiments)
}

fn path(topology: &Topology, from: NodeId, to: NodeId, flow: u32) -> PathRecord {
    let hops = topology.path(from, to, flow).unwrap_or_default();
    let nodes = [from].into_iter().chain(hops.iter().map(|&hop| topology.far_end(hop)));
    PathRecord {
        nodes: nodes.map(|node| topology.node(node).name.clone()).collect(),
        links: hops.iter().map(|hop| topology.link(hop.link()).name.clone()).collect(),
        shared: hops
            .iter()
            .any(|&hop| topology.choice(topology.near_end(hop), to, |_| true).routes.len() > 1),
    }
}

fn routes_to_list(plan: &Plan) -> BTreeSet<(NodeId, Option<NodeId>)> {
    let topology = &plan.topology;
    if topology.nodes().len() <= ALL_ROUTES_UP_TO {
        let targets = || topology.node_ids().map(Some).chain([None]);
        return topology.node_ids().flat_map(|node| targets().map(move |to| (node, to))).collect();
    }
    let udp = plan
        .flows
        .iter()
        .flat_map(|flow| [Some((flow.from, flow.to)), flow.echo.then_some((flow.to, flow.from))]);
    let real = real_ends(plan).flat_map(|(_, from, to)| [(from, to), (to, from)]);
    let ends: BTreeSet<_> = udp.flatten().chain(real).collect();
    let on_the_way = |(from, to)| {
        topology
            .reachable(from, to)
            .into_iter()
            .flat_map(move |hop| [Some(to), None].map(|to| (topology.near_end(hop), to)))
    };
    ends.into_iter().flat_map(on_the_way).collect()
}
