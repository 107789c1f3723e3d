//! Which socket of one protocol is bound to which address.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use wiretrial_network::NodeId;

/// Linux's range. They are handed out in turn, where Linux draws them.
const EPHEMERAL: RangeInclusive<u16> = 32_768..=60_999;

/// What a port is wanted for: an address of the node, and the peer of a connection from it.
pub(super) type Claim = (NodeId, IpAddr, Option<SocketAddr>);

#[derive(Default)]
pub(super) struct Ports {
    bound: FxHashMap<(NodeId, u16), Vec<(IpAddr, usize)>>,
    /// By node, how many ports have been tried.
    tried: FxHashMap<NodeId, usize>,
    /// For each claim that once found every port taken, those that were given back since. No other
    /// can be free, so the range is never searched for it again.
    given_back: BTreeMap<Claim, BTreeSet<u16>>,
}

impl Ports {
    /// Gives `socket` the address, with a port of its own if that is 0.
    pub(super) fn bind(
        &mut self,
        node: NodeId,
        address: SocketAddr,
        socket: usize,
    ) -> io::Result<SocketAddr> {
        let ip = address.ip();
        let is_free = |ports: &Self, port| {
            !ports.on(node, port).any(|&(other, _)| covers(other, ip) || covers(ip, other))
        };
        let port = match address.port() {
            0 => self.pick((node, ip, None), is_free),
            port => is_free(self, port).then_some(port),
        };
        let port = port.ok_or(io::ErrorKind::AddrInUse)?;
        self.bound.entry((node, port)).or_default().push((ip, socket));
        Ok(SocketAddr::new(ip, port))
    }

    pub(super) fn release(&mut self, node: NodeId, address: SocketAddr) {
        let key = (node, address.port());
        if let Some(sockets) = self.bound.get_mut(&key) {
            sockets.retain(|&(ip, _)| ip != address.ip());
            if sockets.is_empty() {
                self.bound.remove(&key);
            }
        }
        for (_, ports) in self.given_back.iter_mut().filter(|(claim, _)| claim.0 == node) {
            ports.insert(address.port());
        }
    }

    /// A connection has given up `port`.
    pub(super) fn give_back(&mut self, claim: Claim, port: u16) {
        if let Some(ports) = self.given_back.get_mut(&claim) {
            ports.insert(port);
        }
    }

    /// The socket that hears what is sent to `address`.
    pub(super) fn find(&self, node: NodeId, address: SocketAddr) -> Option<usize> {
        let mut sockets = self.on(node, address.port());
        sockets.find(|(ip, _)| covers(*ip, address.ip())).map(|&(_, socket)| socket)
    }

    /// The next ephemeral port that `is_free`.
    pub(super) fn pick(
        &mut self,
        claim @ (node, ..): Claim,
        is_free: impl Fn(&Self, u16) -> bool,
    ) -> Option<u16> {
        while let Some(ports) = self.given_back.get_mut(&claim) {
            let port = ports.pop_first()?;
            if EPHEMERAL.contains(&port) && is_free(self, port) {
                return Some(port);
            }
        }
        let nth = |place: usize| EPHEMERAL.start() + (place % EPHEMERAL.len()) as u16;
        let first = self.tried.get(&node).copied().unwrap_or(0);
        let Some(place) = (first..first + EPHEMERAL.len()).find(|&place| is_free(self, nth(place)))
        else {
            self.given_back.insert(claim, BTreeSet::new());
            return None;
        };
        self.tried.insert(node, place + 1);
        Some(nth(place))
    }

    fn on(&self, node: NodeId, port: u16) -> impl Iterator<Item = &(IpAddr, usize)> {
        self.bound.get(&(node, port)).into_iter().flatten()
    }
}

/// Each family has its own unspecified address, as with `IPV6_V6ONLY`.
fn covers(bound: IpAddr, address: IpAddr) -> bool {
    bound == address || (bound.is_unspecified() && bound.is_ipv4() == address.is_ipv4())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn once_all_are_taken_only_those_given_back_are_looked_at() {
        let (mut ports, looks) = (Ports::default(), Cell::new(0));
        let claim = (NodeId(0), Ipv4Addr::LOCALHOST.into(), Some(([10, 0, 0, 2], 80).into()));
        let pick = |ports: &mut Ports, free| {
            let picked = ports.pick(claim, |_, port| {
                looks.update(|looks| looks + 1);
                port == free
            });
            (picked, looks.take())
        };
        assert_eq!(pick(&mut ports, 0), (None, 28_232));
        assert_eq!(pick(&mut ports, 0), (None, 0));
        ports.give_back(claim, 40_000);
        assert_eq!(pick(&mut ports, 40_000), (Some(40_000), 1));
        ports.release(NodeId(0), (Ipv4Addr::UNSPECIFIED, 50_000).into());
        assert_eq!(pick(&mut ports, 50_000), (Some(50_000), 1));
    }
}
