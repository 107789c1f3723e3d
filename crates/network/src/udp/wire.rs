//! The bytes that a generated frame stands for, made only for captures.

use std::net::IpAddr;

use etherparse::{
    EtherType, Ethernet2Header, IpFragOffset, IpNumber, Ipv4Header, Ipv6FragmentHeader, Ipv6Header,
    UdpHeader,
};

use super::FlowSpec;
use super::frame::{Flags, Frame, UDP_HEADER};

/// The start of Linux's range of ephemeral ports.
const SOURCE_PORT: u16 = 32768;
const TIME_TO_LIVE: u16 = 64;
const IN_RANGE: &str = "a frame's lengths were checked against the MTU";

impl Frame {
    /// Appends the Ethernet frame. The payload begins with the sequence number and the
    /// send time in nanoseconds, eight big-endian bytes each; the rest is zeros.
    #[cold]
    pub(crate) fn write_generated(self, spec: &FlowSpec, out: &mut Vec<u8>) {
        let mut ends =
            [(spec.from, SOURCE_PORT), (spec.to, FlowSpec::FIRST_PORT + self.flow_number())];
        if self.has(Flags::REPLY) {
            ends.reverse();
        }
        let addresses = ends.map(|(node, _)| node.address(spec.family));
        let part = self.part();
        let more_fragments = part.end < self.udp_length();
        let fragment_offset = IpFragOffset::try_new(self.offset() / 8).expect(IN_RANGE);
        let time_to_live = TIME_TO_LIVE.saturating_sub(self.hops()).max(1) as u8;

        let mut datagram = vec![0; self.udp_length() as usize];
        let (udp_bytes, payload) = datagram.split_at_mut(UDP_HEADER as usize);
        let stamp = [self.sequence(), self.sent_ns()].map(u64::to_be_bytes);
        payload.iter_mut().zip(stamp.as_flattened()).for_each(|(byte, stamp)| *byte = *stamp);
        let mut udp = UdpHeader {
            source_port: ends[0].1,
            destination_port: ends[1].1,
            length: self.udp_length() as u16,
            checksum: 0,
        };

        let ethernet =
            |ether_type| Ethernet2Header { ether_type, ..Ethernet2Header::default() }.to_bytes();
        if let [IpAddr::V4(source), IpAddr::V4(destination)] = addresses {
            let mut ip = Ipv4Header {
                total_len: self.length(),
                identification: self.number() as u16 ^ self.flow_hash() as u16,
                dont_fragment: spec.dont_fragment,
                more_fragments,
                fragment_offset,
                time_to_live,
                protocol: IpNumber::UDP,
                source: source.octets(),
                destination: destination.octets(),
                ..Ipv4Header::default()
            };
            ip.header_checksum = ip.calc_header_checksum();
            if spec.checksum {
                udp.checksum = udp.calc_checksum_ipv4(&ip, payload).expect(IN_RANGE);
            }
            out.extend(ethernet(EtherType::IPV4));
            out.extend(ip.to_bytes());
        } else if let [IpAddr::V6(source), IpAddr::V6(destination)] = addresses {
            let fragment = self.has(Flags::FRAGMENT);
            let ip = Ipv6Header {
                payload_length: self.length() - Ipv6Header::LEN as u16,
                next_header: if fragment {
                    IpNumber::IPV6_FRAGMENTATION_HEADER
                } else {
                    IpNumber::UDP
                },
                hop_limit: time_to_live,
                source: source.octets(),
                destination: destination.octets(),
                ..Ipv6Header::default()
            };
            udp.checksum = udp.calc_checksum_ipv6(&ip, payload).expect(IN_RANGE);
            out.extend(ethernet(EtherType::IPV6));
            out.extend(ip.to_bytes());
            if fragment {
                out.extend(
                    Ipv6FragmentHeader::new(
                        IpNumber::UDP,
                        fragment_offset,
                        more_fragments,
                        self.number() ^ self.flow_hash(),
                    )
                    .to_bytes(),
                );
            }
        }

        udp_bytes.copy_from_slice(&udp.to_bytes());
        if self.has(Flags::DAMAGED) {
            datagram[usize::from(self.damaged_byte())] ^= 1;
        }
        out.extend(&datagram[part.start as usize..part.end as usize]);
    }
}
