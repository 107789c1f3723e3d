//! Where a network's nodes, addresses and routes are.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use wiretrial_network::Role;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub nodes: Vec<NodeRecord>,
    pub addresses: Vec<AddressRecord>,
    /// Of a network of more than 64 nodes, only the routes that its workloads can take.
    pub routes: Vec<RouteRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeRecord {
    pub node: String,
    pub role: Role,
    pub address: Option<IpAddr>,
    pub address_v6: Option<IpAddr>,
}

/// One address of a node's end of a link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddressRecord {
    pub node: String,
    pub link: String,
    pub address: IpAddr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RouteRecord {
    pub node: String,
    /// A node, or `default`.
    pub to: String,
    pub link: String,
    pub next_hop: String,
    pub metric: u32,
    pub weight: u16,
    /// Listed in the scenario.
    pub given: bool,
}

/// A workload's way while every link is up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PathRecord {
    pub nodes: Vec<String>,
    pub links: Vec<String>,
    /// Some node on it shares flows among several routes.
    pub shared: bool,
}
