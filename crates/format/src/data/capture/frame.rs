//! Finds the flow and the payload size of one captured frame, which may have been cut short.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, IpNumber, Ipv6ExtensionSlice, LaxNetSlice, LaxSlicedPacket};
use pcap_file::DataLink;
use wiretrial_base::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protocol {
    Udp,
    Tcp,
}

/// One direction of a conversation. It prints as the `select` that picks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Flow {
    pub(super) protocol: Protocol,
    pub(super) src: SocketAddr,
    pub(super) dst: SocketAddr,
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { protocol, src, dst } = self;
        let protocol = if *protocol == Protocol::Udp { "udp" } else { "tcp" };
        write!(f, "{{ protocol: {protocol}, src: \"{}\", src-port: {}, ", src.ip(), src.port())?;
        write!(f, "dst: \"{}\", dst-port: {} }}", dst.ip(), dst.port())
    }
}

pub(super) struct Frame<'a> {
    pub(super) link: DataLink,
    pub(super) bytes: &'a [u8],
    /// Before the capture cut it.
    pub(super) length: u32,
}

fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.first_chunk().copied().map(u16::from_be_bytes)
}

impl<'a> Frame<'a> {
    /// The flow and transport payload bytes of a UDP or TCP packet; `None` for any other frame.
    pub(super) fn dissect(&self) -> Result<Option<(Flow, usize)>, Diagnostic> {
        let Some(packet) = self.slice()? else { return Ok(None) };
        let Some((ip, payload)) = packet.net.as_ref().and_then(Ip::of).zip(packet.ip_payload())
        else {
            return Ok(None);
        };
        let protocol = match payload.ip_number {
            IpNumber::UDP => Protocol::Udp,
            IpNumber::TCP => Protocol::Tcp,
            _ => return Ok(None),
        };
        // Segmentation offload leaves the IP length zero; then the frame's own length tells.
        let uncaptured = (self.length as usize).saturating_sub(self.bytes.len());
        let length = ip.payload_length.unwrap_or(payload.payload.len() + uncaptured);
        // etherparse gives no transport header for a first fragment or one with cut options.
        let header = payload.payload;
        let read = || {
            let src = SocketAddr::new(ip.src, u16_at(header, 0)?);
            let dst = SocketAddr::new(ip.dst, u16_at(header, 2)?);
            let size = match protocol {
                Protocol::Udp => usize::from(u16_at(header, 4)?).saturating_sub(8),
                Protocol::Tcp => length.saturating_sub(usize::from(header.get(12)? >> 4) * 4),
            };
            Some((Flow { protocol, src, dst }, size))
        };
        match read() {
            None if uncaptured > 0 => {
                Err(Diagnostic::new("capture.cut", "the capture cuts packets inside their headers")
                    .with_help("capture at least 96 bytes of each packet"))
            }
            found => Ok(found),
        }
    }

    fn slice(&self) -> Result<Option<LaxSlicedPacket<'a>>, Diagnostic> {
        let bytes = self.bytes;
        let cooked = |type_at, header_length| {
            let ether_type = EtherType(u16_at(bytes, type_at)?);
            Some(LaxSlicedPacket::from_ether_type(ether_type, bytes.get(header_length..)?))
        };
        let ip_after = |header_length| LaxSlicedPacket::from_ip(bytes.get(header_length..)?).ok();
        Ok(match self.link {
            DataLink::ETHERNET => LaxSlicedPacket::from_ethernet(bytes).ok(),
            DataLink::RAW | DataLink::IPV4 | DataLink::IPV6 => ip_after(0),
            DataLink::NULL | DataLink::LOOP => ip_after(4),
            DataLink::LINUX_SLL => cooked(14, 16),
            DataLink::LINUX_SLL2 => cooked(0, 20),
            other => {
                let message = format!("captures of the link type {other:?} cannot be replayed");
                return Err(Diagnostic::new("capture.link-type", message)
                    .with_help("capture Ethernet, raw IP, Linux cooked or loopback frames"));
            }
        })
    }
}

struct Ip {
    src: IpAddr,
    dst: IpAddr,
    /// What the header declares, less extension headers.
    payload_length: Option<usize>,
}

impl Ip {
    /// `None` for what is not IP, and for a fragment after the first.
    fn of(net: &LaxNetSlice) -> Option<Self> {
        match net {
            LaxNetSlice::Ipv4(ip) if ip.header().fragments_offset().value() == 0 => {
                let header = ip.header();
                let extension = ip.extensions().auth.map_or(0, |auth| auth.slice().len());
                Some(Self {
                    src: header.source_addr().into(),
                    dst: header.destination_addr().into(),
                    payload_length: usize::from(header.total_len())
                        .checked_sub(header.slice().len() + extension),
                })
            }
            LaxNetSlice::Ipv6(ip)
                if !ip.extensions().clone().into_iter().any(is_later_fragment) =>
            {
                let header = ip.header();
                Some(Self {
                    src: header.source_addr().into(),
                    dst: header.destination_addr().into(),
                    payload_length: usize::from(header.payload_length())
                        .checked_sub(ip.extensions().slice().len())
                        .filter(|&length| length > 0),
                })
            }
            _ => None,
        }
    }
}

fn is_later_fragment(extension: Ipv6ExtensionSlice) -> bool {
    matches!(extension, Ipv6ExtensionSlice::Fragment(part) if part.fragment_offset().value() != 0)
}
