use etherparse::{NetSlice, PacketBuilder, SlicedPacket, TransportSlice};

use super::*;

const PAYLOAD: [u8; 2500] = [7; 2500];

/// As a sender with offload hands it over: to be cut into 1,000s, without a checksum.
fn offloaded(packet: &[u8]) -> RawFrame {
    let mut frame = RawFrame::around(packet).unwrap();
    frame.bytes[..2].copy_from_slice(&[NEEDS_CHECKSUM, 1]);
    frame.bytes[4..6].copy_from_slice(&1000u16.to_ne_bytes());
    frame
}

fn completed_segments(frame: &RawFrame) -> Vec<Vec<u8>> {
    let complete = |mut segment: RawFrame| {
        segment.complete_checksum();
        segment.ip_packet().to_vec()
    };
    frame.segments(frame.segmentation().unwrap().0).map(complete).collect()
}

#[test]
fn tcp_segments_are_what_a_builder_makes_of_each_part() {
    let build = |sequence, last: bool, payload: &[u8]| {
        let (mut packet, builder) =
            (Vec::new(), PacketBuilder::ipv6([1; 16], [2; 16], 64).tcp(1, 2, sequence, 99));
        if last { builder.psh().fin() } else { builder }.write(&mut packet, payload).unwrap();
        packet
    };
    let expected = [
        build(u32::MAX, false, &PAYLOAD[..1000]),
        build(999, false, &PAYLOAD[..1000]),
        build(1999, true, &PAYLOAD[..500]),
    ];
    assert_eq!(completed_segments(&offloaded(&build(u32::MAX, true, &PAYLOAD))), expected);
}

fn udp() -> Vec<u8> {
    let mut packet = Vec::new();
    PacketBuilder::ipv4([10, 0, 0, 1], [10, 0, 0, 2], 2)
        .udp(1, 2)
        .write(&mut packet, &PAYLOAD)
        .unwrap();
    packet
}

#[test]
fn udp_segments_have_their_own_lengths_and_checksums() {
    let lengths = completed_segments(&offloaded(&udp())).into_iter().map(|bytes| {
        let SlicedPacket {
            net: Some(NetSlice::Ipv4(ip)),
            transport: Some(TransportSlice::Udp(udp)),
            ..
        } = SlicedPacket::from_ip(&bytes).unwrap()
        else {
            panic!("not UDP")
        };
        let ip = ip.header().to_header();
        assert_eq!(ip.header_checksum, ip.calc_header_checksum());
        assert_eq!(Ok(udp.checksum()), udp.to_header().calc_checksum_ipv4(&ip, udp.payload()));
        udp.payload().len()
    });
    assert_eq!(lengths.collect::<Vec<_>>(), [1000, 1000, 500]);
}

#[test]
fn only_like_datagrams_are_joined_and_they_part_as_they_were() {
    let datagram = |port, payload: &[u8]| {
        let mut packet = Vec::new();
        PacketBuilder::ipv6([1; 16], [2; 16], 9).udp(1, port).write(&mut packet, payload).unwrap();
        let mut frame = RawFrame::around(&packet).unwrap();
        frame.bytes[0] = NEEDS_CHECKSUM;
        frame
    };
    let (mut joined, second) = (datagram(2, b"one"), datagram(2, b"two"));
    let expected = [joined.ip_packet().to_vec(), second.ip_packet().to_vec()];
    assert!(!joined.absorb(&datagram(3, b"two")) && !joined.absorb(&datagram(2, b"three")));
    assert!(joined.absorb(&second));
    assert_eq!(completed_segments(&joined), expected);
}

#[test]
fn a_fragment_can_be_fragmented_again() {
    let mut frame = RawFrame::around(&udp()).unwrap();
    frame.allow_fragments();
    let parts: Vec<_> =
        frame.clone().fragments(1500).into_iter().flat_map(|part| part.fragments(1020)).collect();
    let fields: Vec<_> = parts.iter().map(|part| part.word(IP + 6)).collect();
    assert_eq!(fields, [MORE_FRAGMENTS, MORE_FRAGMENTS | 125, MORE_FRAGMENTS | 185, 310]);
    assert_eq!(
        parts.iter().map(RawFrame::ip_payload).collect::<Vec<_>>().concat(),
        frame.ip_payload()
    );
}

#[test]
fn only_the_first_fragment_has_the_authentication_header() {
    let authentication = [[IpNumber::UDP.0, 4].as_slice(), &[0; 22]].concat();
    let content = [&authentication, &udp()[20..]].concat();
    let mut packet = Vec::new();
    let ip = etherparse::Ipv4Header::new(
        content.len() as u16,
        2,
        IpNumber::AUTHENTICATION_HEADER,
        [10, 0, 0, 1],
        [10, 0, 0, 2],
    );
    ip.unwrap().write(&mut packet).unwrap();
    let parts = RawFrame::around(&[packet, content.clone()].concat()).unwrap().fragments(1500);
    let contents = Vec::from_iter(parts.iter().map(|part| &part.ip_packet()[20..]));
    assert_eq!(contents, [&content[..1480], &content[1480..]]);
}

#[test]
fn the_last_hop_is_not_spent_and_only_capable_packets_are_marked() {
    let mut frame = RawFrame::around(&udp()).unwrap();
    assert_eq!(
        [frame.spend_hop(), frame.spend_hop(), frame.mark_congestion()],
        [true, false, false]
    );
    frame.bytes[IP + 1] = 0b10;
    assert!(frame.mark_congestion());
    let (header, _) = etherparse::Ipv4Header::from_slice(frame.ip_packet()).unwrap();
    assert_eq!(
        (header.time_to_live, header.ecn.value(), header.header_checksum),
        (1, 3, header.calc_header_checksum())
    );
}
