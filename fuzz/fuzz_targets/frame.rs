//! Whatever the pump makes of a real frame is a frame again, and cutting one loses no byte.

#![no_main]

// By their paths, since they are private.
#[allow(dead_code)]
#[path = "../../crates/kernel/src/pump/headers/mod.rs"]
mod headers;
#[path = "../../crates/kernel/src/pump/icmp.rs"]
mod icmp;

mod ring {
    pub(crate) const OFFLOAD_HEADER: usize = 10;
}

use headers::{ETHERNET, IP, RawFrame};
use wiretrial_network::Complaint;

fn assert_reads_back(frame: &RawFrame) {
    let again = RawFrame::parse(frame.bytes().to_vec()).unwrap();
    assert_eq!((again.bytes(), again.addresses()), (frame.bytes(), frame.addresses()));
}

fn check_cutting(frame: &RawFrame) {
    let Some((size, headers)) = frame.segmentation() else { return };
    let segments = Vec::from_iter(frame.segments(size));
    segments.iter().for_each(assert_reads_back);
    assert!(segments.iter().all(|it| it.flow_hash() == frame.flow_hash()));
    let payload = segments.iter().flat_map(|it| &it.ip_packet()[headers..]);
    assert!(payload.eq(&frame.ip_packet()[headers..]));
    if let [first, second, ..] = &segments[..] {
        let mut joined = first.clone();
        if joined.absorb(second) {
            assert_eq!(joined.ip_packet()[headers..], frame.ip_packet()[headers..][..2 * size]);
        }
    }
}

fn check_fragmenting(frame: &RawFrame, mtu: u16) {
    if !frame.may_fragment() || frame.ip_packet().len() <= mtu.into() {
        return;
    }
    let mut whole = frame.clone();
    whole.complete_checksum();
    let fragments = frame.clone().fragments(mtu);
    assert!(fragments.iter().all(|it| it.ip_packet().len() <= mtu.into()));
    // A receiver puts together all that follows the IPv4 header.
    let content = |it: &RawFrame| it.ip_packet()[usize::from(it.bytes()[IP] & 15) * 4..].to_vec();
    assert_eq!(Vec::from_iter(fragments.iter().flat_map(content)), content(&whole));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(mut frame) = RawFrame::parse(bytes.to_vec()) else { return };
    assert_reads_back(&frame);
    check_cutting(&frame);
    check_fragmenting(&frame, 68);

    let [source, destination] = frame.addresses();
    let error = icmp::error(destination, &frame, Complaint::Expired);
    for reply in error.iter().chain(&icmp::answer(&frame)) {
        assert_reads_back(reply);
        assert_eq!(reply.addresses(), [destination, source]);
    }
    assert!(error.is_none_or(|error| icmp::error(source, &error, Complaint::Expired).is_none()));

    let flow = frame.flow_hash();
    frame.spend_hop();
    frame.mark_congestion();
    frame.flip_unchecked((frame.bytes().len() - ETHERNET) as u32 * 8 - 1);
    frame.complete_checksum();
    assert_reads_back(&frame);
    assert_eq!(frame.flow_hash(), flow);
});
