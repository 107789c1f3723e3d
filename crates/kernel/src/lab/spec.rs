//! What a lab is made of.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

/// Every frame that a node sends is addressed to this.
pub const GATEWAY_MAC: [u8; 6] = [0x02, 0xff, 0, 0, 0, 1];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LabSpec {
    pub nodes: Vec<NodeSpec>,
    /// What names resolve to inside the lab. A name may have several addresses.
    pub names: Vec<(String, IpAddr)>,
}

/// A network namespace with a loopback and one interface, `eth0`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeSpec {
    pub name: String,
    pub addresses: Vec<IpAddr>,
    pub mac: [u8; 6],
    /// The largest IP packet that the node sends or accepts, in bytes.
    pub mtu: u16,
    /// Whether TCP and UDP may send super-packets, to be cut into frames later.
    pub offload: bool,
    /// All that the node can reach: it has no default route.
    pub routes: Vec<RouteSpec>,
    /// The most that a TCP socket may buffer each way, in bytes.
    pub tcp_buffer: u64,
    /// A new socket has all of that at once, and need not grow to it.
    pub tcp_buffer_at_once: bool,
    /// Whether packets from and to 127.0.0.0/8 may cross `eth0`.
    pub far_loopback: bool,
    /// TCP and UDP for these ports of 127.0.0.1 leave by `eth0`, from the first IPv4 address.
    /// Both ends need `far_loopback`, and a UDP answer must come from 127.0.0.1.
    pub far_loopback_ports: Vec<u16>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RouteSpec {
    pub to: IpAddr,
    pub prefix: u8,
    /// The address of the node that packets on this route come from.
    pub source: IpAddr,
    /// Without one, the node's.
    pub mtu: Option<u16>,
}
