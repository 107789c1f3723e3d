//! One end of a TCP connection as its stack keeps it, and how a segment finds it.

use std::net::SocketAddr;

use hashbrown::HashTable;
use slab::Slab;
use wiretrial_base::{Time, mix};
use wiretrial_network::NodeId;

use super::Ip;
use super::read_ahead::ReadAhead;
use super::waiters::Waiters;
use crate::packet::{Body, Ecn, Envelope, IpPacket};
use crate::tcp::Connection;

pub(super) struct End {
    pub envelope: Envelope,
    pub connection: Connection,
    pub holder: Holder,
    /// The time of its entry among the alarms.
    pub alarm: Time,
    pub read_ahead: ReadAhead,
    pub readers: Waiters,
    pub writers: Waiters,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    /// The task that waits for its handshake.
    Connector,
    /// Its listener will get it after the handshake.
    Handshake,
    /// A stream, or a listener's line.
    Owner,
    Nobody,
}

impl End {
    #[inline]
    pub(super) fn transmit(&mut self, now: Time, ip: &mut Ip) {
        while let Some((segment, is_capable)) = self.connection.poll_transmit(now) {
            let ecn = if is_capable { Ecn::Capable } else { Ecn::Incapable };
            ip.send(now, IpPacket::new(self.envelope, Body::Tcp(segment), ecn));
        }
    }

    pub(super) fn wake_readers(&mut self) {
        self.read_ahead.wanted = 0;
        self.readers.wake();
    }
}

/// What tells one end from all others. In both pairs its own comes first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tuple<'a> {
    nodes: [NodeId; 2],
    addresses: [&'a SocketAddr; 2],
}

impl<'a> Tuple<'a> {
    #[inline]
    pub(super) fn of_sender(envelope: &'a Envelope) -> Self {
        let Envelope { from, to, source, destination, .. } = envelope;
        Self { nodes: [*from, *to], addresses: [source, destination] }
    }

    #[inline]
    pub(super) fn of_receiver(envelope: &'a Envelope) -> Self {
        let Envelope { from, to, source, destination, .. } = envelope;
        Self { nodes: [*to, *from], addresses: [destination, source] }
    }

    /// Of the nodes and the ports, which fit one word and almost always suffice.
    #[inline]
    pub(super) fn hash(self) -> u64 {
        let parts = [self.nodes.map(|node| node.0), self.addresses.map(SocketAddr::port)];
        mix(parts.as_flattened().iter().fold(0, |word, &part| word << 16 | u64::from(part)))
    }

    #[inline]
    pub(super) fn find(self, open: &HashTable<usize>, ends: &Slab<Box<End>>) -> Option<usize> {
        open.find(self.hash(), |&key| Tuple::of_sender(&ends[key].envelope) == self).copied()
    }
}
