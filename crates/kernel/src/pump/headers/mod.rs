//! The headers of a real frame, read and changed in place.

use std::net::IpAddr;

use etherparse::checksum::Sum16BitWords;
use etherparse::{EtherType, IpNumber, LaxIpSlice};
use wiretrial_network::{ETHERNET_HEADER, flow_hash};

use super::ring::OFFLOAD_HEADER;

/// Where things begin in the bytes.
pub(super) const ETHERNET: usize = OFFLOAD_HEADER;
pub(super) const IP: usize = ETHERNET + ETHERNET_HEADER as usize;
pub(super) const UDP_HEADER: usize = 8;

/// The offload header's flag for a transport checksum that is still to be computed.
const NEEDS_CHECKSUM: u8 = 1;
/// Its kind for a UDP super-packet, and what Linux takes in one.
const UDP_SEGMENTATION: u8 = 5;
const MOST_SEGMENTS: usize = 64;
const MOST_PAYLOAD: usize = 60_000;
const DONT_FRAGMENT: u16 = 0x4000;
const MORE_FRAGMENTS: u16 = 0x2000;
const FRAGMENT_OFFSET: u16 = 0x1fff;
const TCP_FIN_PSH: u8 = 0x09;
const TCP_CWR: u8 = 0x80;

/// An offload header and an Ethernet frame, whose IP and transport headers are all there.
#[derive(Clone, Debug)]
pub(super) struct RawFrame {
    bytes: Vec<u8>,
    pub protocol: IpNumber,
    /// Where the IP payload begins.
    transport: usize,
    /// It is a part of an IP packet.
    pub is_fragment: bool,
}

impl RawFrame {
    pub(super) fn parse(mut bytes: Vec<u8>) -> Option<Self> {
        let ether_type = EtherType(u16::from_be_bytes(*bytes.get(IP - 2..)?.first_chunk()?));
        let (ip, _) = LaxIpSlice::from_slice(&bytes[IP..]).ok()?;
        if ether_type != if ip.ipv4().is_some() { EtherType::IPV4 } else { EtherType::IPV6 } {
            return None;
        }
        let payload = ip.payload();
        let (protocol, is_fragment) = (payload.ip_number, payload.fragmented);
        let transport = payload.payload.as_ptr().addr() - bytes.as_ptr().addr();
        bytes.truncate(transport + payload.payload.len());
        let frame = Self { bytes, protocol, transport, is_fragment };
        (frame.header_end() <= frame.bytes.len()).then_some(frame)
    }

    /// A frame around an IP packet whose checksums are complete.
    pub(super) fn around(packet: &[u8]) -> Option<Self> {
        let ether_type = if packet.first()? >> 4 == 4 { EtherType::IPV4 } else { EtherType::IPV6 };
        Self::parse([&[0; IP - 2][..], &ether_type.0.to_be_bytes(), packet].concat())
    }

    /// From the offload header on.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn ip_packet(&self) -> &[u8] {
        &self.bytes[IP..]
    }

    pub(super) fn ip_payload(&self) -> &[u8] {
        &self.bytes[self.transport..]
    }

    pub(super) fn set_destination_mac(&mut self, mac: [u8; 6]) {
        self.bytes[ETHERNET..][..6].copy_from_slice(&mac);
    }

    pub(super) fn is_v4(&self) -> bool {
        self.bytes[IP] >> 4 == 4
    }

    /// The source and the destination.
    pub(super) fn addresses(&self) -> [IpAddr; 2] {
        let ip = self.ip_packet();
        if self.is_v4() {
            [12, 16].map(|at| IpAddr::from(std::array::from_fn::<u8, 4, _>(|index| ip[at + index])))
        } else {
            [8, 24].map(|at| IpAddr::from(std::array::from_fn::<u8, 16, _>(|index| ip[at + index])))
        }
    }

    /// Of the addresses, the protocol and, unless it is a fragment, the ports.
    pub(super) fn flow_hash(&self) -> u32 {
        let ports = if self.header_end() > self.transport { &self.ip_payload()[..4] } else { &[] };
        flow_hash(self.protocol.0, self.address_bytes(), ports)
    }

    /// Whether the transport header is in it, which a later fragment lacks.
    pub(super) fn is_first_part(&self) -> bool {
        // IPv6's fragment header is the last before the payload.
        !self.is_fragment
            || if self.is_v4() {
                self.word(IP + 6) & FRAGMENT_OFFSET == 0
            } else {
                self.word(self.transport - 6) >> 3 == 0
            }
    }

    pub(super) fn may_fragment(&self) -> bool {
        self.is_v4() && self.word(IP + 6) & DONT_FRAGMENT == 0
    }

    pub(super) fn allow_fragments(&mut self) {
        if self.is_v4() {
            self.set_word(IP + 6, self.word(IP + 6) & !DONT_FRAGMENT);
            self.mend_ip_checksum();
        }
    }

    /// From its destination to its source. No checksum depends on which address is which.
    pub(super) fn turned_round(&self, time_to_live: u8) -> Self {
        let mut turned = self.clone();
        let (addresses, hops) = if self.is_v4() { (12..20, 8) } else { (8..40, 7) };
        let half = addresses.len() / 2;
        turned.bytes[IP..][addresses].rotate_left(half);
        turned.bytes[IP + hops] = time_to_live;
        turned.allow_fragments();
        turned
    }

    /// Mends the checksum without the rest of the message, as RFC 1624 does.
    pub(super) fn set_icmp_type(&mut self, kind: u8) {
        let (at, old) = (self.transport, self.word(self.transport));
        self.bytes[at] = kind;
        let words = [!self.word(at + 2), !old, self.word(at)].map(u16::to_be_bytes);
        let checksum = Sum16BitWords::new().add_slice(words.as_flattened()).ones_complement();
        self.bytes[at + 2..at + 4].copy_from_slice(&checksum.to_ne_bytes());
    }

    pub(super) fn spend_hop(&mut self) -> bool {
        let at = IP + if self.is_v4() { 8 } else { 7 };
        let goes_on = self.bytes[at] > 1;
        self.bytes[at] -= u8::from(goes_on);
        self.mend_ip_checksum();
        goes_on
    }

    pub(super) fn mark_congestion(&mut self) -> bool {
        let ecn_bits = if self.is_v4() { 0x03 } else { 0x30 };
        let capable = self.bytes[IP + 1] & ecn_bits != 0;
        if capable {
            self.bytes[IP + 1] |= ecn_bits;
            self.mend_ip_checksum();
        }
        capable
    }

    /// Flips a bit, counted from the Ethernet header, if the receiver would not notice that: in
    /// the payload of UDP without a checksum. Says whether it did.
    pub(super) fn flip_unchecked(&mut self, bit: u32) -> bool {
        let at = ETHERNET + bit as usize / 8;
        let unchecked = self.protocol == IpNumber::UDP
            && !self.is_fragment
            && !self.needs_checksum()
            && self.word(self.transport + 6) == 0;
        let flips = unchecked && self.is_v4() && at >= self.header_end();
        self.bytes[at] ^= u8::from(flips) << (bit % 8);
        flips
    }

    /// For a super-packet: the payload bytes in each of its frames but the last, and the bytes
    /// of IP and transport headers that each has.
    pub(super) fn segmentation(&self) -> Option<(usize, usize)> {
        let size = usize::from(u16::from_ne_bytes([self.bytes[4], self.bytes[5]]));
        let is_super = self.bytes[1] != 0 && size > 0 && self.header_end() > self.transport;
        is_super.then(|| (size, self.header_end() - IP))
    }

    /// The frames of a super-packet, as the sender's network card would have cut them.
    pub(super) fn segments(&self, size: usize) -> impl Iterator<Item = Self> {
        let (headers, payload) = self.bytes.split_at(self.header_end());
        payload.chunks(size).enumerate().map(move |(index, part)| {
            let mut segment = Self { bytes: [headers, part].concat(), ..*self };
            // No more segmentation; the checksum is still to be computed.
            segment.bytes[1..6].fill(0);
            let at = self.transport;
            if self.protocol == IpNumber::TCP {
                let sequence = u32::from(self.word(at + 4)) << 16 | u32::from(self.word(at + 6));
                segment.bytes[at + 4..at + 8]
                    .copy_from_slice(&sequence.wrapping_add((index * size) as u32).to_be_bytes());
                let only_first = if index > 0 { TCP_CWR } else { 0 };
                let only_last = if (index + 1) * size < payload.len() { TCP_FIN_PSH } else { 0 };
                segment.bytes[at + 13] &= !(only_first | only_last);
            } else {
                segment.set_word(at + 4, (UDP_HEADER + part.len()) as u16);
            }
            if self.is_v4() {
                segment.set_word(IP + 4, self.word(IP + 4).wrapping_add(index as u16));
            }
            segment.mend_ip_length();
            segment
        })
    }

    /// Makes `next` one more frame of this UDP super-packet, as a receiving network card would,
    /// if it differs only in its payload. Says whether it did.
    pub(super) fn absorb(&mut self, next: &Self) -> bool {
        let is_udp =
            |it: &Self| it.protocol == IpNumber::UDP && !it.is_fragment && it.needs_checksum();
        if !is_udp(self)
            || !is_udp(next)
            || next.segmentation().is_some()
            || self.transport != next.transport
        {
            return false;
        }
        let (held, added) =
            (self.bytes.len() - self.header_end(), &next.bytes[next.header_end()..]);
        let size = self.segmentation().map_or(held, |(size, _)| size);
        let fits = size > 0
            && added.len() == size
            && held % size == 0
            && held / size < MOST_SEGMENTS
            && held + size <= MOST_PAYLOAD;
        // All of the headers but their lengths, identification and checksums.
        let (start, rest) = if self.is_v4() {
            (IP..IP + 2, [IP + 6..IP + 10, IP + 12..self.transport + 4])
        } else {
            (IP..IP + 4, [IP + 6..IP + 8, IP + 8..self.transport + 4])
        };
        if !fits
            || rest
                .into_iter()
                .chain([start])
                .any(|part| self.bytes[part.clone()] != next.bytes[part])
        {
            return false;
        }
        self.bytes.extend_from_slice(added);
        self.bytes[1] = UDP_SEGMENTATION;
        self.bytes[4..6].copy_from_slice(&(size as u16).to_ne_bytes());
        self.set_word(self.transport + 4, self.ip_payload().len() as u16);
        self.mend_ip_length();
        true
    }

    /// The fragments that an IPv4 router makes for `mtu`. Options are copied into all.
    pub(super) fn fragments(mut self, mtu: u16) -> Vec<Self> {
        self.complete_checksum();
        // IPsec's authentication header is cut as the payload is, and not copied.
        (self.protocol, self.transport) =
            (IpNumber(self.bytes[IP + 9]), IP + self.v4_header_length());
        let (headers, payload) = self.bytes.split_at(self.transport);
        let (size, field) = (
            (usize::from(mtu).saturating_sub(self.transport - IP) / 8).max(1) * 8,
            self.word(IP + 6),
        );
        let fragment = |(index, part): (usize, &[u8])| {
            let mut fragment = Self { bytes: [headers, part].concat(), is_fragment: true, ..self };
            let more = if (index + 1) * size < payload.len() { MORE_FRAGMENTS } else { 0 };
            fragment.set_word(IP + 6, field.wrapping_add((index * size / 8) as u16) | more);
            fragment.mend_ip_length();
            fragment
        };
        payload.chunks(size).enumerate().map(fragment).collect()
    }

    /// Computes the TCP or UDP checksum that the sender left to its network card.
    pub(super) fn complete_checksum(&mut self) {
        if !self.needs_checksum() || self.header_end() == self.transport {
            return;
        }
        let at = self.transport + if self.protocol == IpNumber::TCP { 16 } else { 6 };
        self.set_word(at, 0);
        let pseudo_header =
            Sum16BitWords::new().add_slice(self.address_bytes()).add_2bytes([0, self.protocol.0]);
        let sum = pseudo_header
            .add_2bytes((self.ip_payload().len() as u16).to_be_bytes())
            .add_slice(self.ip_payload());
        let checksum = if self.protocol == IpNumber::TCP {
            sum.ones_complement()
        } else {
            sum.to_ones_complement_with_no_zero()
        };
        self.bytes[at..at + 2].copy_from_slice(&checksum.to_ne_bytes());
        self.bytes[..OFFLOAD_HEADER].fill(0);
    }

    fn needs_checksum(&self) -> bool {
        self.bytes[0] & NEEDS_CHECKSUM != 0
    }

    /// The end of the TCP or UDP header; of anything else, of the IP headers.
    fn header_end(&self) -> usize {
        self.transport
            + match self.protocol {
                _ if self.is_fragment => 0,
                IpNumber::TCP => {
                    self.ip_payload().get(12).map_or(0, |byte| usize::from(byte >> 4) * 4).max(20)
                }
                IpNumber::UDP => UDP_HEADER,
                _ => 0,
            }
    }

    fn v4_header_length(&self) -> usize {
        usize::from(self.bytes[IP] & 0x0f) * 4
    }

    fn address_bytes(&self) -> &[u8] {
        &self.ip_packet()[if self.is_v4() { 12..20 } else { 8..40 }]
    }

    fn mend_ip_length(&mut self) {
        let (at, uncounted) = if self.is_v4() { (IP + 2, 0) } else { (IP + 4, 40) };
        self.set_word(at, (self.ip_packet().len() - uncounted) as u16);
        self.mend_ip_checksum();
    }

    fn mend_ip_checksum(&mut self) {
        if self.is_v4() {
            self.set_word(IP + 10, 0);
            let header = &self.ip_packet()[..self.v4_header_length()];
            let checksum = Sum16BitWords::new().add_slice(header).ones_complement();
            self.bytes[IP + 10..IP + 12].copy_from_slice(&checksum.to_ne_bytes());
        }
    }

    fn word(&self, at: usize) -> u16 {
        u16::from_be_bytes([self.bytes[at], self.bytes[at + 1]])
    }

    fn set_word(&mut self, at: usize, value: u16) {
        self.bytes[at..at + 2].copy_from_slice(&value.to_be_bytes());
    }
}

#[cfg(test)]
mod tests;
