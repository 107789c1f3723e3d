//! The nodes' IP stacks, without I/O: they are handed the time and the packets that arrive, and
//! leave those to send in an outbox.
//!
//! A node takes no time, and its backlogs have no limit. Only a sender fragments: a router reports
//! a packet that is too big, and the sender remembers the path's MTU for the rest of the run.

mod end;
mod paths;
mod ports;
mod read_ahead;
mod tcp;
mod udp;
mod waiters;

use std::collections::VecDeque;
use std::io;

use wiretrial_base::Time;
use wiretrial_network::{Complaint, NodeId, TcpBuffers};

use crate::packet::{Body, Ecn, IpPacket};
pub(crate) use paths::Paths;
pub use udp::no_groups;

/// From a socket to one on the same node: about what Linux takes. It also makes a conversation
/// there move the clock.
const LOOPBACK_DELAY: Time = Time::from_micros(10);

pub(crate) struct Stacks {
    pub ip: Ip,
    pub tcp: tcp::Sockets,
    pub udp: udp::Sockets,
}

/// The layer below the sockets.
pub(crate) struct Ip {
    pub paths: Paths,
    /// For the network.
    pub outbox: VecDeque<Box<IpPacket>>,
    /// What stays inside its node, with when it arrives.
    loopback: VecDeque<(Time, Box<IpPacket>)>,
}

impl Stacks {
    pub(crate) fn new(paths: Paths, buffers: TcpBuffers) -> Self {
        let ip = Ip { paths, outbox: VecDeque::new(), loopback: VecDeque::new() };
        Self { ip, tcp: tcp::Sockets::new(buffers), udp: udp::Sockets::default() }
    }

    #[inline]
    pub(crate) fn poll_timeout(&self) -> Time {
        self.tcp.poll_timeout().min(self.ip.loopback.front().map_or(Time::NEVER, |it| it.0))
    }

    #[inline]
    pub(crate) fn handle_timeout(&mut self, now: Time) {
        while let Some((_, packet)) = self.ip.loopback.pop_front_if(|it| it.0 <= now) {
            self.handle_packet(now, packet);
        }
        self.tcp.handle_timeout(now, &mut self.ip);
    }

    /// A packet has reached the node that it is for.
    #[inline]
    #[expect(clippy::boxed_local, reason = "only parts of it are moved out")]
    pub(crate) fn handle_packet(&mut self, now: Time, packet: Box<IpPacket>) {
        let (envelope, ip) = (&packet.envelope, &mut self.ip);
        match packet.body {
            Body::Tcp(segment) => {
                self.tcp.handle_segment(now, envelope, segment, packet.ecn == Ecn::Congested, ip);
            }
            Body::Udp(piece) => self.udp.handle_piece(now, envelope, piece, ip),
            Body::Icmp(complaint, about) => {
                let node = envelope.to;
                if let Complaint::TooBig { mtu } = complaint {
                    ip.paths.learn_mtu(node, about.envelope.destination.ip(), mtu);
                }
                match about.body {
                    Body::Tcp(_) => {
                        self.tcp.handle_complaint(now, &about.envelope, complaint, ip);
                    }
                    _ => self.udp.handle_complaint(node, &about.envelope, complaint),
                }
            }
        }
    }
}

impl Ip {
    #[inline]
    fn send(&mut self, now: Time, packet: Box<IpPacket>) {
        if packet.envelope.to == packet.envelope.from {
            self.loopback.push_back((now + LOOPBACK_DELAY, packet));
        } else {
            self.outbox.push_back(packet);
        }
    }

    /// `node` tells the sender of `about`, unless that is itself an error or a later fragment.
    pub(crate) fn complain(
        &mut self,
        now: Time,
        node: NodeId,
        about: Box<IpPacket>,
        complaint: Complaint,
    ) {
        let is_due = match &about.body {
            Body::Tcp(_) => true,
            Body::Udp(piece) => piece.part.start == 0,
            Body::Icmp(..) => false,
        };
        let family = about.envelope.family();
        let mut ends = [about.envelope.destination, about.envelope.source];
        if about.envelope.to != node {
            ends[0].set_ip(node.address(family));
        }
        if let Some(envelope) = self.paths.envelope(node, family.icmp(), ends).filter(|_| is_due) {
            let error = IpPacket::new(envelope, Body::Icmp(complaint, about), Ecn::Incapable);
            self.send(now, error);
        }
    }
}

/// What a socket reports of a complaint.
fn error_of(complaint: Complaint) -> io::ErrorKind {
    match complaint {
        Complaint::NoRoute => io::ErrorKind::NetworkUnreachable,
        Complaint::PortClosed => io::ErrorKind::ConnectionRefused,
        _ => io::ErrorKind::HostUnreachable,
    }
}
