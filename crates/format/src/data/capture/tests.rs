//! The files are laid out by hand, so that the reader is not checked against its own library.

use etherparse::{PacketBuilder, VlanId};
use proptest::prelude::*;

use super::super::brief;
use super::*;

const RAW_IP: u32 = 101;

fn udp(dst_port: u16, size: usize) -> Vec<u8> {
    let mut packet = Vec::new();
    let builder = PacketBuilder::ipv4([10, 0, 0, 1], [10, 0, 0, 2], 64).udp(9, dst_port);
    builder.write(&mut packet, &vec![0; size]).unwrap();
    packet
}

/// A little-endian pcap in microseconds that keeps `snap` bytes of each frame.
fn pcap(link: u32, snap: usize, frames: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let header = [0xa1b2_c3d4, 0x0004_0002, 0, 0, snap as u32, link];
    let mut bytes = header.map(u32::to_le_bytes).concat();
    for (micros, frame) in frames {
        let kept = frame.len().min(snap);
        bytes.extend([7, *micros, kept as u32, frame.len() as u32].map(u32::to_le_bytes).concat());
        bytes.extend(&frame[..kept]);
    }
    bytes
}

/// A big-endian pcapng of raw IP in nanoseconds. Each frame fills whole words.
fn pcapng(frames: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let block = |kind: u32, words: &[u32], data: &[u8]| {
        let length = (12 + 4 * words.len() + data.len()) as u32;
        let head = [&[kind, length], words].concat().into_iter().flat_map(u32::to_be_bytes);
        Vec::from_iter(head.chain(data.iter().copied()).chain(length.to_be_bytes()))
    };
    let mut bytes = block(0x0a0d_0d0a, &[0x1a2b_3c4d, 0x0001_0000, u32::MAX, u32::MAX], &[]);
    bytes.extend(block(1, &[RAW_IP << 16, 0, 0x0009_0001, 9 << 24, 0], &[]));
    for (nanos, frame) in frames {
        bytes.extend(block(6, &[0, 1, *nanos, frame.len() as u32, frame.len() as u32], frame));
    }
    bytes
}

fn read(bytes: Vec<u8>, select: Select) -> Result<PacketTrace, Vec<Diagnostic>> {
    read_capture(&File::new("a.pcap", bytes), &select, 16)
}

fn packets(bytes: Vec<u8>) -> Vec<(u64, u16)> {
    let trace = read(bytes, Select::default()).unwrap();
    trace.packets.iter().map(|packet| (packet.offset.0, packet.size)).collect()
}

#[test]
fn times_count_from_the_first_packet_in_the_files_own_unit() {
    let frames = [(30, udp(1, 100)), (10, udp(1, 4)), (50, udp(1, 200))];
    assert_eq!(packets(pcapng(&frames)), [(0, 16), (20, 100), (40, 200)]);
    assert_eq!(packets(pcap(RAW_IP, 1500, &frames)), [(0, 16), (20_000, 100), (40_000, 200)]);
    assert_eq!(read(pcapng(&frames), Select::default()).unwrap().padded, 1);
}

#[test]
fn every_link_header_is_skipped() {
    let ip = [8, 0];
    for (link, header) in [
        (1, [&[0; 12][..], &ip].concat()),
        (0, vec![2, 0, 0, 0]),
        (113, [&[0; 14][..], &ip].concat()),
        (276, [&ip[..], &[0; 18]].concat()),
    ] {
        assert_eq!(packets(pcap(link, 64, &[(0, [header, udp(1, 700)].concat())])), [(0, 700)]);
    }
}

#[test]
fn a_cut_tcp_segment_keeps_its_size() {
    let mut frame = Vec::new();
    let ethernet =
        PacketBuilder::ethernet2([1; 6], [2; 6]).single_vlan(VlanId::try_new(5).unwrap());
    let tcp = ethernet.ipv6([1; 16], [2; 16], 64).tcp(1, 2, 0, 0).options_raw(&[1; 12]).unwrap();
    tcp.write(&mut frame, &[0; 1000]).unwrap();
    assert_eq!(packets(pcap(1, 80, &[(0, frame.clone())])), [(0, 1000)]);
    assert_eq!(brief(read(pcap(1, 60, &[(0, frame)]), Select::default())), "capture.cut");
}

#[test]
fn a_fragmented_datagram_counts_once_and_whole() {
    let fragment = |flags_and_offset: u16| {
        let mut packet = udp(1, 3000)[..1500].to_vec();
        packet[2..4].copy_from_slice(&1500_u16.to_be_bytes());
        packet[6..8].copy_from_slice(&flags_and_offset.to_be_bytes());
        (0, packet)
    };
    let mut icmp = udp(2, 20);
    icmp[9] = 1;
    let frames = [fragment(0x2000), fragment(0x2000 | 185), (0, icmp)];
    assert_eq!(packets(pcap(RAW_IP, 1500, &frames)), [(0, 3000)]);
}

#[test]
fn select_must_leave_one_flow() {
    let bytes = pcap(RAW_IP, 99, &[(0, udp(1, 20)), (1, udp(2, 30)), (2, udp(2, 30))]);
    let help = read(bytes.clone(), Select::default()).unwrap_err().remove(0).help.unwrap();
    assert_eq!(
        help.lines().nth(1).unwrap(),
        r#"{ protocol: udp, src: "10.0.0.1", src-port: 9, dst: "10.0.0.2", dst-port: 2 }  # packets: 2"#
    );
    let second = Select { dst_port: Some(2), src: Some([10, 0, 0, 1].into()), ..Select::default() };
    assert_eq!(read(bytes.clone(), second).unwrap().packets.len(), 2);
    let tcp = Select { protocol: Some(Protocol::Tcp), ..second };
    assert_eq!(brief(read(bytes, tcp)), "capture.select");
}

#[test]
fn unusable_files_name_their_cause() {
    let frames = [(0, udp(1, 20))];
    for (bytes, code) in [
        (b"time,size".to_vec(), "capture.format"),
        (pcap(RAW_IP, 99, &frames)[..50].to_vec(), "capture.format"),
        (pcap(RAW_IP, 99, &[]), "data.empty"),
        (pcap(105, 99, &frames), "capture.link-type"),
    ] {
        assert_eq!(brief(read(bytes, Select::default())), code);
    }
}

proptest! {
    #[test]
    fn a_damaged_capture_gives_packets_or_a_problem(
        next_generation: bool,
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let frames = [(0, udp(1, 4)), (9, udp(1, 4))];
        let mut bytes = if next_generation { pcapng(&frames) } else { pcap(RAW_IP, 99, &frames) };
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Ok(trace) = read(bytes, Select::default()) {
            prop_assert_eq!(trace.packets[0].offset, Time::ZERO);
        }
    }
}
