//! The UDP sockets of all nodes, with fragmenting and reassembly.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::task::{Context, Poll};

use etherparse::IpNumber;
use slab::Slab;
use wiretrial_base::Time;
use wiretrial_network::udp::fragment_size;
use wiretrial_network::{Complaint, Family, NodeId};

use super::paths::meant_by;
use super::ports::Ports;
use super::waiters::Waiters;
use super::{Ip, error_of};
use crate::packet::{Body, Ecn, Envelope, IpPacket, Piece, UDP_HEADER, flow_of};

/// The bytes that may wait in a socket. What comes on top is lost.
const RECEIVE_BUFFER: usize = 4 << 20;
/// What a datagram takes of that beside its payload, so that empty ones fill it too.
const BOOKKEEPING: usize = 256;
/// Linux's `ipfrag_time`.
const REASSEMBLY_LIMIT: Time = Time::from_secs(30);

/// The error for whatever needs a datagram to reach more than one socket.
pub fn no_groups() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "a simulated network has no broadcast or multicast")
}

#[derive(Default)]
pub(crate) struct Sockets {
    ports: Ports,
    sockets: Slab<Socket>,
    datagrams_sent: u64,
    /// By the datagram's number.
    partial: BTreeMap<u64, Partial>,
}

struct Socket {
    node: NodeId,
    /// As it was bound.
    address: SocketAddr,
    /// Its own address and its peer's, if it is connected.
    ends: Option<[SocketAddr; 2]>,
    received: VecDeque<(Rc<[u8]>, SocketAddr)>,
    held_bytes: usize,
    /// Datagrams that found it full, since that was last asked.
    overflowed: u64,
    /// For the next call.
    error: Option<io::ErrorKind>,
    waiters: Waiters,
}

struct Partial {
    expiry: Time,
    offsets: BTreeSet<u32>,
    bytes: u32,
}

impl Sockets {
    pub(crate) fn bind(&mut self, node: NodeId, address: SocketAddr, ip: &Ip) -> io::Result<usize> {
        ip.paths.check_local(node, address.ip())?;
        Ok(self.sockets.insert(Socket {
            node,
            address: self.ports.bind(node, address, self.sockets.vacant_key())?,
            ends: None,
            received: VecDeque::new(),
            held_bytes: 0,
            overflowed: 0,
            error: None,
            waiters: Waiters::default(),
        }))
    }

    pub(crate) fn connect(&mut self, key: usize, peer: SocketAddr, ip: &Ip) -> io::Result<()> {
        let socket = &mut self.sockets[key];
        socket.ends = Some(socket.ends_toward(peer, ip)?);
        Ok(())
    }

    pub(crate) fn address(&self, key: usize) -> SocketAddr {
        let socket = &self.sockets[key];
        socket.ends.map_or(socket.address, |[own, _]| own)
    }

    pub(crate) fn take_overflowed(&mut self, key: usize) -> u64 {
        std::mem::take(&mut self.sockets[key].overflowed)
    }

    pub(crate) fn close(&mut self, key: usize) {
        let Socket { node, address, .. } = self.sockets.remove(key);
        self.ports.release(node, address);
    }

    /// Sends to `peer`, or else to the one that the socket is connected to.
    pub(crate) fn send(
        &mut self,
        now: Time,
        key: usize,
        payload: &[u8],
        peer: Option<SocketAddr>,
        ip: &mut Ip,
    ) -> io::Result<()> {
        let socket = &mut self.sockets[key];
        socket.error.take().map_or(Ok(()), Err)?;
        let peer = peer.or(socket.ends.map(|[_, peer]| peer)).ok_or(io::ErrorKind::NotConnected)?;
        let (node, ends) = (socket.node, socket.ends_toward(peer, ip)?);
        let mut envelope =
            ip.paths.envelope(node, IpNumber::UDP, ends).ok_or(io::ErrorKind::HostUnreachable)?;
        let family = envelope.family();
        // IPv4's length field counts its header, and IPv6's does not.
        let headers = UDP_HEADER + if family == Family::V4 { family.ip_header(false) } else { 0 };
        if payload.len() + headers as usize > u16::MAX.into() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the datagram is too long"));
        }

        let size = fragment_size(family, payload.len() as u16, ip.paths.mtu(&envelope));
        if size.is_some() {
            envelope.flow = flow_of(IpNumber::UDP, ends, false);
        }
        self.datagrams_sent += 1;
        let (payload, length) = (Rc::<[u8]>::from(payload), UDP_HEADER + payload.len() as u32);
        let size = size.unwrap_or(length);
        for start in (0..length).step_by(size as usize) {
            let part = start..length.min(start + size);
            let piece = Piece { number: self.datagrams_sent, payload: payload.clone(), part };
            ip.send(now, IpPacket::new(envelope, Body::Udp(piece), Ecn::Incapable));
        }
        Ok(())
    }

    pub(crate) fn poll_receive(
        &mut self,
        key: usize,
        context: &Context,
    ) -> Poll<io::Result<(Rc<[u8]>, SocketAddr)>> {
        let socket = &mut self.sockets[key];
        socket.error.take().map_or(Ok(()), Err)?;
        let Some((payload, sender)) = socket.received.pop_front() else {
            socket.waiters.add(context);
            return Poll::Pending;
        };
        socket.held_bytes -= payload.len() + BOOKKEEPING;
        Poll::Ready(Ok((payload, sender)))
    }

    pub(super) fn handle_piece(
        &mut self,
        now: Time,
        envelope: &Envelope,
        piece: Piece,
        ip: &mut Ip,
    ) {
        if piece.is_fragment() && !self.completes(now, &piece) {
            return;
        }
        let (node, ends) = (envelope.to, [envelope.destination, envelope.source]);
        let socket = self.ports.find(node, ends[0]).map(|key| &mut self.sockets[key]);
        let Some(socket) = socket.filter(|socket| socket.ends.is_none_or(|its| its == ends)) else {
            let whole = Body::Udp(Piece { part: 0..piece.whole_length(), ..piece });
            let about = IpPacket::new(*envelope, whole, Ecn::Incapable);
            return ip.complain(now, node, about, Complaint::PortClosed);
        };
        if socket.held_bytes < RECEIVE_BUFFER {
            socket.held_bytes += piece.payload.len() + BOOKKEEPING;
            socket.received.push_back((piece.payload, envelope.source));
            socket.waiters.wake();
        } else {
            socket.overflowed += 1;
        }
    }

    /// As on Linux, only a connected socket hears of an error, and only of a closed port.
    pub(super) fn handle_complaint(
        &mut self,
        node: NodeId,
        about: &Envelope,
        complaint: Complaint,
    ) {
        if complaint == Complaint::PortClosed
            && let Some(socket) =
                self.ports.find(node, about.source).map(|it| &mut self.sockets[it])
            && socket.ends == Some([about.source, about.destination])
        {
            socket.error = Some(error_of(complaint));
            socket.waiters.wake();
        }
    }

    /// Whether `fragment` is the last that its datagram lacked.
    fn completes(&mut self, now: Time, fragment: &Piece) -> bool {
        while let Some(oldest) = self.partial.first_entry().filter(|it| it.get().expiry <= now) {
            oldest.remove();
        }
        let new = || Partial { expiry: now + REASSEMBLY_LIMIT, offsets: BTreeSet::new(), bytes: 0 };
        let partial = self.partial.entry(fragment.number).or_insert_with(new);
        if partial.offsets.insert(fragment.part.start) {
            partial.bytes += fragment.part.len() as u32;
        }
        partial.bytes == fragment.whole_length() && self.partial.remove(&fragment.number).is_some()
    }
}

impl Socket {
    fn ends_toward(&self, peer: SocketAddr, ip: &Ip) -> io::Result<[SocketAddr; 2]> {
        let (peer, bound) = (meant_by(peer), self.address.ip());
        if peer.ip().is_multicast() || peer.ip() == Ipv4Addr::BROADCAST {
            return Err(no_groups());
        }
        let source = ip.paths.source_for(self.node, peer.ip())?;
        let leaves_loopback =
            bound.is_loopback() && ip.paths.check_local(self.node, peer.ip()).is_err();
        if bound.is_ipv4() != peer.is_ipv4() || leaves_loopback || peer.port() == 0 {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let source = if bound.is_unspecified() { source } else { bound };
        Ok([SocketAddr::new(source, self.address.port()), peer])
    }
}
