//! The sockets that a run opens must not take each other's ports, nor relay in a ring.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::{Mark, Planner};
use crate::experiment::codes;
use crate::experiment::document::Node;
use crate::experiment::fields::shown;
use crate::experiment::plan::{Destination, Transport};
use crate::findings::Findings;
use crate::section::Field;

pub(super) struct Socket {
    transport: Transport,
    address: SocketAddr,
    owner: Owner,
    written: Mark,
}

pub(super) enum Owner {
    /// Or a reply.
    Wait,
    Emulator {
        is_http: bool,
    },
    Relay {
        target: Destination,
        written: Mark,
    },
}

impl Planner<'_> {
    /// Takes note of a socket whose address is in `field`.
    pub(super) fn open<F>(
        &mut self,
        field: &Field<F>,
        transport: Transport,
        address: SocketAddr,
        owner: Owner,
    ) {
        self.sockets.push(Socket { transport, address, owner, written: self.mark(field) });
    }
}

impl Socket {
    /// Whether it is to be blamed for being on the port of `other`, which may be written later.
    fn must_yield_to(&self, other: &Self, is_later: bool) -> bool {
        let (ours, theirs) = (self.address.ip(), other.address.ip());
        let overlaps = ours == theirs || ours.is_unspecified() || theirs.is_unspecified();
        overlaps
            && match (&self.owner, &other.owner) {
                (Owner::Relay { .. }, Owner::Relay { .. })
                | (Owner::Emulator { .. }, Owner::Emulator { .. }) => is_later,
                (Owner::Relay { .. }, _) => true,
                // A wait shares the socket of an emulator that speaks its protocol.
                (Owner::Emulator { is_http }, Owner::Wait) => {
                    self.transport == Transport::Tcp && !is_http
                }
                _ => false,
            }
    }

    /// Whether what is sent to `ip`, on its port, is sure to arrive at it.
    fn gets(&self, ip: IpAddr) -> bool {
        let own = self.address.ip();
        let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
        own == ip
            || (own.is_unspecified() && is_local(ip))
            || (ip.is_unspecified() && is_local(own))
    }
}

pub(super) fn check(sockets: &[Socket], nodes: &[Field<Node>], findings: &mut Findings) {
    let mut on_port = BTreeMap::<_, Vec<usize>>::new();
    for (index, socket) in sockets.iter().enumerate() {
        on_port.entry((socket.transport, socket.address.port())).or_default().push(index);
    }
    for (index, socket) in sockets.iter().enumerate() {
        let taken = match socket.owner {
            Owner::Wait => continue,
            Owner::Emulator { .. } => codes::emulator_bind_taken,
            Owner::Relay { .. } => codes::impair_bind_taken,
        };
        let mut others = on_port[&(socket.transport, socket.address.port())].iter();
        let holder = others.find(|other| socket.must_yield_to(&sockets[**other], index > **other));
        if let Some(node) = holder.and_then(|other| sockets[*other].written.node) {
            let problem = taken(socket.address, shown(nodes[node].given().id()));
            socket.written.report(problem, nodes, findings);
        }
    }

    let next_relay = |index: usize| {
        let Owner::Relay { target, .. } = &sockets[index].owner else { return None };
        let ip = match target.socket_address() {
            Some(address) => address.ip(),
            None if target.host.eq_ignore_ascii_case("localhost") => Ipv4Addr::LOCALHOST.into(),
            None => return None,
        };
        let mut there = on_port.get(&(sockets[index].transport, target.port))?.iter().copied();
        there.find(|it| matches!(sockets[*it].owner, Owner::Relay { .. }) && sockets[*it].gets(ip))
    };
    // Each relay leads to at most one other, so a walk that meets its own trail has found a ring.
    let mut walked_from = vec![None; sockets.len()];
    for first in 0..sockets.len() {
        let mut next = Some(first);
        while let Some(index) = next.filter(|index| walked_from[*index].is_none()) {
            walked_from[index] = Some(first);
            next = next_relay(index);
            if next.is_some_and(|next| walked_from[next] == Some(first))
                && let Owner::Relay { target, written } = &sockets[index].owner
            {
                written.report(codes::impair_loop(target), nodes, findings);
            }
        }
    }
}
