//! What a node knows of the way to an address: who has it, whether there is a route, and the MTU.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use etherparse::IpNumber;
use rustc_hash::FxHashMap;
use wiretrial_network::{DirectionId, Family, LinkId, NodeId, Owner, Topology};

use crate::packet::{Envelope, flow_of};

pub(crate) struct Paths {
    pub topology: Topology,
    /// By link.
    pub is_up: Vec<bool>,
    /// What routers have reported, by sender and destination.
    mtus: FxHashMap<(NodeId, IpAddr), u16>,
}

impl Paths {
    pub(crate) fn new(topology: Topology) -> Self {
        Self { is_up: vec![true; topology.links().len()], topology, mtus: FxHashMap::default() }
    }

    /// Who has `address`, as `node` sees it.
    fn owner(&self, node: NodeId, address: IpAddr) -> Option<Owner> {
        if address.is_loopback() {
            return Some(Owner::Node(node));
        }
        self.topology.owner(address).filter(|_| self.topology.ip().has(Family::of(address)))
    }

    /// Fails unless `node` may bind a socket to `address`.
    pub(super) fn check_local(&self, node: NodeId, address: IpAddr) -> io::Result<()> {
        let holder = self.owner(node, address).map(|owner| self.topology.node_of(owner));
        if address.is_unspecified() || holder == Some(node) {
            Ok(())
        } else {
            Err(io::ErrorKind::AddrNotAvailable.into())
        }
    }

    /// The address from which `node` reaches `address`, or why it cannot now. One of the network's
    /// own that no node has is an unreachable host; any other is in an unreachable network.
    pub(super) fn source_for(&self, node: NodeId, address: IpAddr) -> io::Result<IpAddr> {
        let (topology, family) = (&self.topology, Family::of(address));
        let Some(owner) = self.owner(node, address) else {
            return Err(if topology.ip().has(family) && is_in_the_plan(address) {
                io::ErrorKind::HostUnreachable.into()
            } else {
                io::ErrorKind::NetworkUnreachable.into()
            });
        };
        let (to, is_up) = (topology.node_of(owner), |link: LinkId| self.is_up[link.index()]);
        match topology.direct_exit(node, owner) {
            Some(exit) => Ok(exit.address(family)),
            None if to == node => Ok(address),
            None if topology.choice(node, to, is_up).routes.is_empty() => {
                Err(io::ErrorKind::NetworkUnreachable.into())
            }
            None => Ok(node.address(family)),
        }
    }

    /// For what `node` sends from the first of `ends` to the second, if a node has that.
    pub(super) fn envelope(
        &self,
        node: NodeId,
        protocol: IpNumber,
        ends @ [source, destination]: [SocketAddr; 2],
    ) -> Option<Envelope> {
        let owner = self.owner(node, destination.ip())?;
        let flow = flow_of(protocol, ends, matches!(protocol, IpNumber::TCP | IpNumber::UDP));
        Some(Envelope {
            source,
            destination,
            from: node,
            to: self.topology.node_of(owner),
            owner,
            flow,
        })
    }

    /// The largest packet that `node` believes to get through.
    pub(super) fn mtu(&self, envelope: &Envelope) -> u16 {
        let node = envelope.from;
        let mtu = |via: DirectionId| self.topology.link(via.link()).mtu;
        let first_link = match self.topology.direct_exit(node, envelope.owner) {
            Some(exit) => Some(mtu(exit)),
            None if envelope.to == node => None,
            None => {
                let choice = self.topology.choice(node, envelope.to, |_| true);
                choice.routes.iter().map(|route| mtu(route.via)).min()
            }
        };
        let reported = self.mtus.get(&(node, envelope.destination.ip())).copied();
        first_link.into_iter().chain(reported).min().unwrap_or(u16::MAX)
    }

    pub(super) fn learn_mtu(&mut self, node: NodeId, destination: IpAddr, mtu: u16) {
        let known = self.mtus.entry((node, destination)).or_insert(mtu);
        *known = mtu.min(*known);
    }
}

fn is_in_the_plan(address: IpAddr) -> bool {
    let bits = |address| match address {
        IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
        IpAddr::V6(address) => address.to_bits(),
    };
    let networks = Family::of(address).networks();
    networks
        .iter()
        .any(|&(network, prefix)| (bits(network) ^ bits(address)).leading_zeros() >= prefix.into())
}

/// The address that a socket means by `peer`: as on Linux, the unspecified one is the node itself.
pub(super) fn meant_by(peer: SocketAddr) -> SocketAddr {
    let address = match peer.ip() {
        IpAddr::V4(any) if any.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(any) if any.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
        address => address.to_canonical(),
    };
    SocketAddr::new(address, peer.port())
}
