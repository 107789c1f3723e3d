//! The bytes that a stack's packet stands for, made only for captures.

use std::net::IpAddr;

use etherparse::checksum::Sum16BitWords;
use etherparse::{
    EtherType, Ethernet2Header, Icmpv4Header, Icmpv6Header, IpEcn, IpFragOffset, IpNumber,
    Ipv4Header, Ipv6FragmentHeader, Ipv6Header, UdpHeader,
};
use wiretrial_network::{Complaint, Family};

use crate::packet::{Body, IpPacket, Piece};

const IN_RANGE: &str = "a packet's lengths were checked against the MTU";
/// Where each protocol has its checksum.
const TCP_CHECKSUM: usize = 16;
const UDP_CHECKSUM: usize = 6;
const ICMP_CHECKSUM: usize = 2;

impl IpPacket {
    /// Appends the Ethernet frame, without its addresses.
    #[cold]
    pub(crate) fn write_frame(&self, out: &mut Vec<u8>) {
        let ether_type = match self.envelope.family() {
            Family::V4 => EtherType::IPV4,
            Family::V6 => EtherType::IPV6,
        };
        out.extend(Ethernet2Header { ether_type, ..Ethernet2Header::default() }.to_bytes());
        self.write(out);
    }

    fn write(&self, out: &mut Vec<u8>) {
        let (protocol, bytes) = self.transport();
        let piece = if let Body::Udp(piece) = &self.body { Some(piece) } else { None };
        let fragment = piece.filter(|piece| piece.is_fragment());
        self.write_ip_header(protocol, fragment, out);
        out.extend(fragment.map_or(&bytes[..], |Piece { part, .. }| {
            &bytes[part.start as usize..part.end as usize]
        }));
    }

    /// All that follows the IP header, as it is before fragmenting.
    fn transport(&self) -> (IpNumber, Vec<u8>) {
        let (source_port, destination_port) =
            (self.envelope.source.port(), self.envelope.destination.port());
        let mut bytes = Vec::new();
        let (protocol, place) = match &self.body {
            Body::Tcp(segment) => {
                segment.write((source_port, destination_port), &mut bytes);
                (IpNumber::TCP, TCP_CHECKSUM)
            }
            Body::Udp(piece) => {
                let length = piece.whole_length() as u16;
                bytes.extend(
                    UdpHeader { source_port, destination_port, length, checksum: 0 }.to_bytes(),
                );
                bytes.extend_from_slice(&piece.payload);
                (IpNumber::UDP, UDP_CHECKSUM)
            }
            Body::Icmp(complaint, about) => {
                let (family, (v4, v6)) = (self.envelope.family(), complaint.kinds());
                match family {
                    Family::V4 => bytes.extend(Icmpv4Header::new(v4).to_bytes()),
                    Family::V6 => bytes.extend(Icmpv6Header::new(v6).to_bytes()),
                }
                let longest = bytes.len() + Complaint::longest_quote(family);
                about.write(&mut bytes);
                bytes.truncate(longest);
                (family.icmp(), ICMP_CHECKSUM)
            }
        };
        let checksum = self.checksum(protocol, &bytes);
        bytes[place..place + 2].copy_from_slice(&checksum.to_ne_bytes());
        (protocol, bytes)
    }

    fn checksum(&self, protocol: IpNumber, bytes: &[u8]) -> u16 {
        let add_address = |mut sum: Sum16BitWords, address| match address {
            IpAddr::V4(address) => sum.add_4bytes(address.octets()),
            IpAddr::V6(address) => sum.add_slice(&address.octets()),
        };
        let mut sum = Sum16BitWords::new();
        if protocol != IpNumber::ICMP {
            sum = self.addresses().into_iter().fold(sum, add_address);
            sum = sum.add_2bytes([0, protocol.0]).add_2bytes((bytes.len() as u16).to_be_bytes());
        }
        sum = sum.add_slice(bytes);
        // To UDP, zero means that there is none.
        if protocol == IpNumber::UDP {
            sum.to_ones_complement_with_no_zero()
        } else {
            sum.ones_complement()
        }
    }

    fn write_ip_header(&self, protocol: IpNumber, fragment: Option<&Piece>, out: &mut Vec<u8>) {
        let more_fragments = fragment.is_some_and(|it| it.part.end < it.whole_length());
        let (offset, number) = fragment.map_or((0, 0), |it| (it.part.start, it.number));
        let fragment_offset = IpFragOffset::try_new((offset / 8) as u16).expect(IN_RANGE);
        if let [IpAddr::V4(source), IpAddr::V4(destination)] = self.addresses() {
            let mut header = Ipv4Header {
                ecn: IpEcn::try_new(self.ecn as u8).expect("it has two bits"),
                total_len: self.length as u16,
                identification: number as u16,
                dont_fragment: fragment.is_none(),
                more_fragments,
                fragment_offset,
                time_to_live: self.time_to_live,
                protocol,
                source: source.octets(),
                destination: destination.octets(),
                ..Ipv4Header::default()
            };
            header.header_checksum = header.calc_header_checksum();
            out.extend(header.to_bytes());
        } else if let [IpAddr::V6(source), IpAddr::V6(destination)] = self.addresses() {
            let header = Ipv6Header {
                traffic_class: self.ecn as u8,
                payload_length: self.length as u16 - Ipv6Header::LEN as u16,
                next_header: fragment.map_or(protocol, |_| IpNumber::IPV6_FRAGMENTATION_HEADER),
                hop_limit: self.time_to_live,
                source: source.octets(),
                destination: destination.octets(),
                ..Ipv6Header::default()
            };
            out.extend(header.to_bytes());
            if fragment.is_some() {
                let header = Ipv6FragmentHeader::new(
                    protocol,
                    fragment_offset,
                    more_fragments,
                    number as u32,
                );
                out.extend(header.to_bytes());
            }
        }
    }

    fn addresses(&self) -> [IpAddr; 2] {
        [self.envelope.source.ip(), self.envelope.destination.ip()]
    }
}
