//! Takes one flow's packets out of a pcap or pcapng file.

mod frame;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::net::IpAddr;
use std::time::Duration;

use pcap_file::pcap::{PcapParser, PcapTsResolution};
use pcap_file::pcapng::{Block, PcapNgParser};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_network::udp::ReplayedPacket;

pub use self::frame::Protocol;
use self::frame::{Flow, Frame};
use super::packets::{MOST_PACKETS, PacketTrace, too_many_packets};
use crate::files::File;

/// The type of the block that begins a pcapng file, the same in both byte orders.
const PCAPNG_MAGIC: &[u8] = b"\x0a\x0d\x0d\x0a";
const FLOWS_LISTED: usize = 10;

/// Narrows a capture down to one flow. What is `None` matches any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Select {
    pub src: Option<IpAddr>,
    pub dst: Option<IpAddr>,
    pub src_port: Option<u16>,
    pub dst_port: Option<u16>,
    pub protocol: Option<Protocol>,
}

impl Select {
    fn matches(&self, flow: &Flow) -> bool {
        self.src.is_none_or(|address| address == flow.src.ip())
            && self.dst.is_none_or(|address| address == flow.dst.ip())
            && self.src_port.is_none_or(|port| port == flow.src.port())
            && self.dst_port.is_none_or(|port| port == flow.dst.port())
            && self.protocol.is_none_or(|protocol| protocol == flow.protocol)
    }
}

/// The time stamp and payload size of each packet, by flow.
type Flows = BTreeMap<Flow, Vec<(Duration, usize)>>;

/// The one flow that `select` leaves, timed from its first packet. Payloads below `smallest` bytes
/// are raised to it.
pub fn read_capture(
    file: &File,
    select: &Select,
    smallest: u16,
) -> Result<PacketTrace, Vec<Diagnostic>> {
    let read = read_flows(&file.bytes).and_then(|flows| choose(flows, select));
    read.and_then(|packets| replay(packets, smallest)).map_err(|problem| vec![problem])
}

fn read_flows(bytes: &[u8]) -> Result<Flows, Diagnostic> {
    let mut flows = Flows::new();
    // A capture of several interfaces is of use as long as some of its frames can be read.
    let mut unknown_link = None;
    let visit = |stamp, frame: Frame| {
        match frame.dissect() {
            Ok(Some((flow, size))) => flows.entry(flow).or_default().push((stamp, size)),
            Ok(None) => {}
            Err(problem) if problem.code == "capture.link-type" => unknown_link = Some(problem),
            Err(problem) => return Err(problem),
        }
        Ok(())
    };
    if bytes.starts_with(PCAPNG_MAGIC) {
        walk_pcapng(bytes, visit)
    } else {
        walk_pcap(bytes, visit)
    }?;
    if flows.is_empty() {
        let empty = || Diagnostic::new("data.empty", "the capture has no UDP or TCP packets");
        return Err(unknown_link.unwrap_or_else(empty));
    }
    Ok(flows)
}

fn unreadable(error: impl Display) -> Diagnostic {
    Diagnostic::new("capture.format", format!("the file is not a whole pcap or pcapng ({error})"))
        .with_help("if it is compressed or was cut short, save it again with Wireshark or editcap")
}

fn walk_pcap(
    bytes: &[u8],
    mut visit: impl FnMut(Duration, Frame) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let (mut rest, parser) = PcapParser::new(bytes).map_err(unreadable)?;
    let header = parser.header();
    let tick = match header.ts_resolution {
        PcapTsResolution::MicroSecond => Duration::from_micros(1),
        PcapTsResolution::NanoSecond => Duration::from_nanos(1),
    };
    while !rest.is_empty() {
        // Raw, since tools do write packets longer than the header's snap length.
        let (after, packet) = parser.next_raw_packet(rest).map_err(unreadable)?;
        let stamp = Duration::from_secs(packet.ts_sec.into()) + tick * packet.ts_frac;
        visit(
            stamp,
            Frame { link: header.datalink, bytes: &packet.data, length: packet.orig_len },
        )?;
        rest = after;
    }
    Ok(())
}

fn walk_pcapng(
    bytes: &[u8],
    mut visit: impl FnMut(Duration, Frame) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let (mut rest, mut parser) = PcapNgParser::new(bytes).map_err(unreadable)?;
    while !rest.is_empty() {
        let (after, block) = parser.next_block(rest).map_err(unreadable)?;
        rest = after;
        let (interface, stamp, length, data) = match block {
            Block::EnhancedPacket(p) => (p.interface_id, p.timestamp, p.original_len, p.data),
            Block::Packet(p) => (p.interface_id.into(), p.timestamp, p.original_len, p.data),
            Block::SimplePacket(_) => {
                return Err(Diagnostic::new("capture.format", "the capture has no time stamps"));
            }
            _ => continue,
        };
        let interface = parser.interfaces().get(interface as usize);
        let link = interface.ok_or_else(|| unreadable("a packet has no interface"))?.linktype;
        visit(stamp, Frame { link, bytes: &data, length })?;
    }
    Ok(())
}

fn choose(flows: Flows, select: &Select) -> Result<Vec<(Duration, usize)>, Diagnostic> {
    let (mut chosen, others): (Vec<_>, _) =
        flows.into_iter().partition(|(flow, _)| select.matches(flow));
    let (message, mut listed) = match chosen.len() {
        1 => return Ok(chosen.remove(0).1),
        0 => ("`select` matches no flow of the capture".to_owned(), others),
        count => (format!("{count} flows of the capture could be replayed"), chosen),
    };
    listed.sort_by_key(|(_, packets)| std::cmp::Reverse(packets.len()));
    let mut help = "pick one with `select`:".to_owned();
    for (flow, packets) in listed.iter().take(FLOWS_LISTED) {
        help += &format!("\n{flow}  # packets: {}", packets.len());
    }
    if listed.len() > FLOWS_LISTED {
        help += &format!("\nand {} more", listed.len() - FLOWS_LISTED);
    }
    Err(Diagnostic::new("capture.select", message).with_help(help))
}

fn replay(mut captured: Vec<(Duration, usize)>, smallest: u16) -> Result<PacketTrace, Diagnostic> {
    if captured.len() > MOST_PACKETS {
        return Err(too_many_packets());
    }
    // Captures from several queues of a card are not always in order.
    captured.sort_by_key(|&(stamp, _)| stamp);
    let first = captured[0].0;
    let packet = |&(stamp, size): &(Duration, usize)| {
        let offset = u64::try_from((stamp - first).as_nanos()).map_or(Time::NEVER, Time);
        let size = u16::try_from(size).map_err(|_| {
            Diagnostic::new("data.size", format!("a packet of {size}b is too large for UDP"))
                .with_help("capture again with segmentation offload turned off")
        })?;
        Ok(ReplayedPacket { offset, size: size.max(smallest) })
    };
    Ok(PacketTrace {
        packets: captured.iter().map(packet).collect::<Result<_, _>>()?,
        padded: captured.iter().filter(|&&(_, size)| size < smallest.into()).count() as u32,
    })
}
