//! What the network carries when nodes have sockets: generated frames, and the stacks' IP packets.

use std::net::{IpAddr, SocketAddr};
use std::ops::Range;
use std::rc::Rc;

use etherparse::IpNumber;
use wiretrial_network::udp::Frame;
use wiretrial_network::{
    Cargo, Complaint, Family, NodeId, Owner, Packet, SOURCE_MAC_BITS, flow_hash,
};

use crate::tcp::Segment;

pub(crate) const UDP_HEADER: u32 = 8;
const ICMP_HEADER: u32 = 8;
const TIME_TO_LIVE: u8 = 64;

#[derive(Clone, Debug)]
pub(crate) enum Carried {
    Generated(Frame),
    Sent(Box<IpPacket>),
}

/// All that a socket's packets to one peer have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Envelope {
    pub source: SocketAddr,
    pub destination: SocketAddr,
    pub from: NodeId,
    /// The node that has `destination`.
    pub to: NodeId,

    pub owner: Owner,
    pub flow: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct IpPacket {
    pub envelope: Envelope,
    pub body: Body,
    /// From the IP header on.
    pub length: u32,
    pub time_to_live: u8,
    pub ecn: Ecn,
    is_ruined: bool,
}

/// The field of RFC 3168, by its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ecn {
    Incapable = 0,
    Capable = 2,
    Congested = 3,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Tcp(Segment),
    Udp(Piece),
    /// With the packet that it is about.
    Icmp(Complaint, Box<IpPacket>),
}

/// A datagram, or a fragment of one.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    /// Counts all the datagrams of a run.
    pub number: u64,
    /// Of the whole datagram.
    pub payload: Rc<[u8]>,
    /// The bytes in this piece, counted from the UDP header.
    pub part: Range<u32>,
}

impl Piece {
    pub(crate) fn whole_length(&self) -> u32 {
        UDP_HEADER + self.payload.len() as u32
    }

    pub(crate) fn is_fragment(&self) -> bool {
        self.part != (0..self.whole_length())
    }
}

impl Envelope {
    pub(crate) fn family(&self) -> Family {
        Family::of(self.source.ip())
    }
}

/// The same hash as a real packet has, so that both backends choose the same of equal paths.
pub(crate) fn flow_of(protocol: IpNumber, ends: [SocketAddr; 2], with_ports: bool) -> u32 {
    let mut addresses = Vec::with_capacity(32);
    for end in ends {
        match end.ip() {
            IpAddr::V4(address) => addresses.extend(address.octets()),
            IpAddr::V6(address) => addresses.extend(address.octets()),
        }
    }
    let ports = ends.map(|end| end.port().to_be_bytes());
    flow_hash(protocol.0, &addresses, if with_ports { ports.as_flattened() } else { &[] })
}

impl IpPacket {
    #[inline]
    pub(crate) fn new(envelope: Envelope, body: Body, ecn: Ecn) -> Box<Self> {
        let family = envelope.family();
        let length = match &body {
            Body::Tcp(segment) => family.ip_header(false) + segment.header_length() + segment.len,
            Body::Udp(piece) => family.ip_header(piece.is_fragment()) + piece.part.len() as u32,
            Body::Icmp(_, about) => {
                let quoted = about.length.min(Complaint::longest_quote(family) as u32);
                family.ip_header(false) + ICMP_HEADER + quoted
            }
        };
        Box::new(Self { envelope, body, length, time_to_live: TIME_TO_LIVE, ecn, is_ruined: false })
    }
}

/// Asks a generated frame, or reads the answer off a stack's packet.
macro_rules! either {
    ($carried:expr, $generated:ident => $asked:expr, $sent:ident => $read:expr) => {
        match $carried {
            Carried::Generated($generated) => $asked,
            Carried::Sent($sent) => $read,
        }
    };
}

impl Packet for Carried {
    #[inline]
    fn ip_length(&self) -> u32 {
        either!(self, frame => frame.ip_length(), packet => packet.length)
    }

    #[inline]
    fn flow(&self) -> u32 {
        either!(self, frame => frame.flow(), packet => packet.envelope.flow)
    }

    #[inline]
    fn destination(&self) -> NodeId {
        either!(self, frame => frame.destination(), packet => packet.envelope.to)
    }

    #[inline]
    fn spend_hop(&mut self) -> bool {
        either!(self, frame => frame.spend_hop(), packet => {
            let may_go_on = packet.time_to_live > 1;
            packet.time_to_live -= u8::from(may_go_on);
            may_go_on
        })
    }

    fn mark_congestion(&mut self) -> bool {
        either!(self, frame => frame.mark_congestion(), packet => {
            if packet.ecn == Ecn::Capable {
                packet.ecn = Ecn::Congested;
            }
            packet.ecn == Ecn::Congested
        })
    }

    /// All of a stack's packets have checksums.
    fn corrupted(self, bit: u32) -> Self {
        either!(self, frame => frame.corrupted(bit).into(), packet => {
            let is_ruined = packet.is_ruined || !SOURCE_MAC_BITS.contains(&bit);
            Self::Sent(Box::new(IpPacket { is_ruined, ..*packet }))
        })
    }

    #[inline]
    fn is_ruined(&self) -> bool {
        either!(self, frame => frame.is_ruined(), packet => packet.is_ruined)
    }
}

impl From<Frame> for Carried {
    #[inline]
    fn from(frame: Frame) -> Self {
        Self::Generated(frame)
    }
}

impl Cargo for Carried {
    #[inline]
    fn as_generated(&self) -> Option<Frame> {
        if let Self::Generated(frame) = self { Some(*frame) } else { None }
    }

    fn write(&self, out: &mut Vec<u8>) {
        if let Self::Sent(packet) = self {
            packet.write_frame(out);
        }
    }
}
