//! The parts of IP that every driver of its own packets needs alike.

use etherparse::{Icmpv4Type, Icmpv6Type, IpNumber, icmpv4, icmpv6};
use wiretrial_base::mix;

use crate::Family;

/// What [`Packet::flow`](crate::Packet::flow) gives for an IP packet. `addresses` and `ports` are
/// the source's and the destination's as on the wire; a fragment has no ports.
pub fn flow_hash(protocol: u8, addresses: &[u8], ports: &[u8]) -> u32 {
    let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let words = addresses.chunks(4).chain([ports]);
    words.fold(protocol.into(), |hash, bytes| mix(hash ^ word(bytes))) as u32
}

impl Family {
    /// In bytes, with IPv6's fragment header if the packet is a fragment.
    #[inline]
    pub fn ip_header(self, fragment: bool) -> u32 {
        match (self, fragment) {
            (Self::V4, _) => 20,
            (Self::V6, false) => 40,
            (Self::V6, true) => 48,
        }
    }

    pub fn icmp(self) -> IpNumber {
        match self {
            Self::V4 => IpNumber::ICMP,
            Self::V6 => IpNumber::IPV6_ICMP,
        }
    }
}

/// An ICMP error (RFC 1812, RFC 4443).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    NoRoute,
    NoSuchHost,
    PortClosed,
    Expired,
    TooBig { mtu: u16 },
}

impl Complaint {
    /// An error quotes as many bytes as keep it within 576, or for IPv6 1,280.
    pub fn longest_quote(family: Family) -> usize {
        match family {
            Family::V4 => 548,
            Family::V6 => 1232,
        }
    }

    pub fn kinds(self) -> (Icmpv4Type, Icmpv6Type) {
        use icmpv4::DestUnreachableHeader as V4;
        use icmpv6::DestUnreachableCode as V6;
        let unreachable = |v4, v6| {
            (Icmpv4Type::DestinationUnreachable(v4), Icmpv6Type::DestinationUnreachable(v6))
        };
        match self {
            Self::NoRoute => unreachable(V4::Network, V6::NoRoute),
            Self::NoSuchHost => unreachable(V4::Host, V6::Address),
            Self::PortClosed => unreachable(V4::Port, V6::Port),
            Self::Expired => (
                Icmpv4Type::TimeExceeded(icmpv4::TimeExceededCode::TtlExceededInTransit),
                Icmpv6Type::TimeExceeded(icmpv6::TimeExceededCode::HopLimitExceeded),
            ),
            Self::TooBig { mtu } => (
                Icmpv4Type::DestinationUnreachable(V4::FragmentationNeeded { next_hop_mtu: mtu }),
                Icmpv6Type::PacketTooBig { mtu: mtu.into() },
            ),
        }
    }
}
