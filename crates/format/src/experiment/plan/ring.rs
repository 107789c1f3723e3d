//! Relays that lead back to themselves.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use super::Transport;

/// Where a relay listens, and where it sends.
#[derive(Clone, Debug)]
pub struct Hop {
    pub transport: Transport,
    pub listen: SocketAddr,
    /// Those that are known, in the order in which they are tried.
    pub targets: Vec<SocketAddr>,
}

impl Hop {
    /// Whether what is sent to `ip`, on its port, is sure to arrive at it.
    fn gets(&self, ip: IpAddr, is_own: &impl Fn(IpAddr) -> bool) -> bool {
        let (own, ip) = (self.listen.ip().to_canonical(), ip.to_canonical());
        let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
        own == ip
            || (own.is_unspecified() && (is_local(ip) || is_own(ip)))
            || (ip.is_unspecified() && is_local(own))
    }
}

/// For each ring, the position of the hop that closes it. `is_own` tells which addresses, besides
/// those of the loopback, are known to be of the relays' host.
pub fn rings(hops: &[Hop], is_own: impl Fn(IpAddr) -> bool) -> Vec<usize> {
    let mut on_port = BTreeMap::<_, Vec<usize>>::new();
    for (index, hop) in hops.iter().enumerate() {
        on_port.entry((hop.transport, hop.listen.port())).or_default().push(index);
    }
    let after = |hop: &Hop| {
        hop.targets.iter().find_map(|target| {
            let there = on_port.get(&(hop.transport, target.port()))?;
            there.iter().copied().find(|&it| hops[it].gets(target.ip(), &is_own))
        })
    };
    // Each relay leads to at most one other, so a walk that meets its own trail has found a ring.
    let (mut walked_from, mut closers) = (vec![None; hops.len()], Vec::new());
    for first in 0..hops.len() {
        let mut next = Some(first);
        while let Some(index) = next.filter(|index| walked_from[*index].is_none()) {
            walked_from[index] = Some(first);
            next = after(&hops[index]);
            if next.is_some_and(|next| walked_from[next] == Some(first)) {
                closers.push(index);
            }
        }
    }
    closers
}
