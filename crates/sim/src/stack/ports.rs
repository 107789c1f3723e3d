//! Which socket of one protocol is bound to which address.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use wiretrial_network::NodeId;

/// Linux's range. They are handed out in turn, where Linux draws them.
const EPHEMERAL: RangeInclusive<u16> = 32_768..=60_999;

#[derive(Default)]
pub(super) struct Ports {
    bound: FxHashMap<(NodeId, u16), Vec<(IpAddr, usize)>>,
    /// By node, how many ports have been tried.
    tried: FxHashMap<NodeId, usize>,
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
            0 => self.pick(node, is_free),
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
    }

    /// The socket that hears what is sent to `address`.
    pub(super) fn find(&self, node: NodeId, address: SocketAddr) -> Option<usize> {
        let mut sockets = self.on(node, address.port());
        sockets.find(|(ip, _)| covers(*ip, address.ip())).map(|&(_, socket)| socket)
    }

    /// The next ephemeral port that `is_free`.
    pub(super) fn pick(
        &mut self,
        node: NodeId,
        is_free: impl Fn(&Self, u16) -> bool,
    ) -> Option<u16> {
        let nth = |place: usize| EPHEMERAL.start() + (place % EPHEMERAL.len()) as u16;
        let first = self.tried.get(&node).copied().unwrap_or(0);
        let place = (first..first + EPHEMERAL.len()).find(|&place| is_free(self, nth(place)))?;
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
