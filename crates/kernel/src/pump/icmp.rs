//! What the nodes that are only in the model answer: errors (RFC 1812, RFC 4443) and echoes.

use std::net::IpAddr;

use etherparse::{Icmpv4Type, Icmpv6Type, IpNumber, PacketBuilder};
use wiretrial_network::{Complaint, Family};

use super::headers::RawFrame;

const TIME_TO_LIVE: u8 = 64;
const ECHO_REQUEST_V4: u8 = 8;
const ECHO_REQUEST_V6: u8 = 128;
const ECHO_REPLY_V4: u8 = 0;
const ECHO_REPLY_V6: u8 = 129;
const ERRORS_V4: [u8; 5] = [3, 4, 5, 11, 12];

/// The error that `from` sends about `frame`. There is none about an error or a later fragment.
pub(super) fn error(from: IpAddr, frame: &RawFrame, complaint: Complaint) -> Option<RawFrame> {
    let is_error = match (frame.protocol, frame.ip_payload().first()) {
        (IpNumber::ICMP, Some(kind)) => ERRORS_V4.contains(kind),
        (IpNumber::IPV6_ICMP, Some(&kind)) => kind < ECHO_REQUEST_V6,
        _ => false,
    };
    if is_error || !frame.is_first_part() {
        return None;
    }
    let packet = frame.ip_packet();
    let quoted = packet.len().min(Complaint::longest_quote(Family::of(from)));
    build(from, frame.addresses()[0], complaint.kinds(), &packet[..quoted])
}

/// What a node on which nothing runs answers to a frame for itself.
pub(super) fn answer(frame: &RawFrame) -> Option<RawFrame> {
    let (request, reply) = match frame.protocol {
        IpNumber::TCP | IpNumber::UDP => {
            return error(frame.addresses()[1], frame, Complaint::PortClosed);
        }
        IpNumber::ICMP => (ECHO_REQUEST_V4, ECHO_REPLY_V4),
        IpNumber::IPV6_ICMP => (ECHO_REQUEST_V6, ECHO_REPLY_V6),
        _ => return None,
    };
    // An echo is its request turned round, so each fragment can be answered by itself.
    let mut echo = frame.turned_round(TIME_TO_LIVE);
    if frame.is_first_part() {
        frame.ip_payload().first_chunk::<4>().filter(|header| header[0] == request)?;
        echo.set_icmp_type(reply);
    }
    Some(echo)
}

fn build(
    from: IpAddr,
    to: IpAddr,
    (v4, v6): (Icmpv4Type, Icmpv6Type),
    payload: &[u8],
) -> Option<RawFrame> {
    let mut packet = Vec::new();
    match (from, to) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            PacketBuilder::ipv4(from.octets(), to.octets(), TIME_TO_LIVE)
                .icmpv4(v4)
                .write(&mut packet, payload)
                .ok()?
        }
        (IpAddr::V6(from), IpAddr::V6(to)) => {
            PacketBuilder::ipv6(from.octets(), to.octets(), TIME_TO_LIVE)
                .icmpv6(v6)
                .write(&mut packet, payload)
                .ok()?
        }
        _ => return None,
    }
    let mut frame = RawFrame::around(&packet)?;
    // The builder forbids it, and an answer may have to cross a smaller link.
    frame.allow_fragments();
    Some(frame)
}
