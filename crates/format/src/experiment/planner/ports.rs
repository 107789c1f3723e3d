//! The sockets that a run opens must not take each other's ports, nor relay in a ring.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};

use super::{Mark, Planner};
use crate::experiment::codes;
use crate::experiment::document::Node;
use crate::experiment::fields::shown;
use crate::experiment::plan::{Destination, Hop, Transport, rings};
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

    let relays = sockets.iter().filter_map(|socket| {
        let Owner::Relay { target, written } = &socket.owner else { return None };
        let is_localhost = target.host.eq_ignore_ascii_case("localhost");
        let named = is_localhost.then(|| (Ipv4Addr::LOCALHOST, target.port).into());
        let targets = target.socket_address().or(named).into_iter().collect();
        Some((
            Hop { transport: socket.transport, listen: socket.address, targets },
            (target, written),
        ))
    });
    let (hops, targets): (Vec<_>, Vec<_>) = relays.unzip();
    for (target, written) in rings(&hops, |_| false).into_iter().map(|closer| targets[closer]) {
        written.report(codes::impair_loop(target), nodes, findings);
    }
}
