//! Captures, as Wireshark reads them.

use crate::needs::lacks_program;
use crate::rig::{Ended, Rig};

/// Each flow sends ten packets, which come back. A large one is three fragments.
const SCENARIO: &str = r#"
version: 0
name: captured
duration: 1s
templates:
  flow:
    params: { id: , ip: , size: , rate: }
    content:
      { id: "{id}", kind: udp-cbr, from: a, to: b, echo: true,
        ip: "{ip}", rate: "{rate}", packet-size: "{size}" }
topology:
  ip: dual
  nodes: [a, { id: r, role: router }, b]
  links:
    - { id: near, between: [a, r], mtu: 1500, both: { delay: 5ms } }
    - { id: far, between: [r, b], mtu: 1500, both: { delay: 5ms } }
workloads:
  - { use: flow, with: { id: small4, ip: v4, size: 101b, rate: 8080bit } }
  - { use: flow, with: { id: small6, ip: v6, size: 101b, rate: 8080bit } }
  - { use: flow, with: { id: large4, ip: v4, size: 4000b, rate: 320kbit } }
  - { use: flow, with: { id: large6, ip: v6, size: 4000b, rate: 320kbit } }
"#;

#[test]
fn tshark_reassembles_every_packet_and_finds_its_checksums_good() {
    let rig = Rig::new();
    if lacks_program("tshark") {
        return;
    }
    rig.write("captured.yaml", SCENARIO);
    rig.call("run captured.yaml --capture all --out out", 0);

    for file in ["out/capture-near-a.pcap", "out/capture-far-b.pcap"] {
        let mut tshark = rig.program("tshark");
        tshark.args(["-n", "-r", file, "-T", "fields", "-E", "separator=,"]);
        tshark.args(["-o", "ip.check_checksum:TRUE", "-o", "udp.check_checksum:TRUE"]);
        for field in ["eth.type", "ip.checksum.status", "udp.length", "udp.checksum.status"] {
            tshark.args(["-e", field]);
        }
        let frames = Ended::of(&mut tshark).with_code(0).stdout;
        // Status 1 is "good". Only the last fragment of a packet shows its UDP header.
        let expected = [
            ("0x0800,1,109,1", 20),
            ("0x86dd,,109,1", 20),
            ("0x0800,1,4008,1", 20),
            ("0x86dd,,4008,1", 20),
            ("0x0800,1,,", 40),
            ("0x86dd,,,", 40),
        ];
        let count = |kind| frames.lines().filter(|frame| *frame == kind).count();
        assert_eq!(expected.map(|(kind, _)| (kind, count(kind))), expected, "{frames}");
        assert_eq!(frames.lines().count(), 160);
    }
}

/// Losses bring SACK blocks, and the narrow link ICMP errors.
const TCP_SCENARIO: &str = "
version: 0
name: captured
backend: sim
seed: 1
duration: 10s
topology:
  ip: dual
  nodes: [a, { id: r, role: router }, { id: s, role: router }, b]
  links:
    - { id: near, between: [a, r], mtu: 1500, both: { delay: 5ms } }
    - { id: narrow, between: [r, s], mtu: 1300, forward: { rate: 10mbit, loss: 3% } }
    - { id: far, between: [s, b], mtu: 1500, both: { delay: 5ms } }
workloads:
  - { id: four, kind: tcp-bulk, from: a, to: b, ip: v4, bytes: 200001b }
  - { id: six, kind: tcp-bulk, from: a, to: b, ip: v6, bytes: 200001b }
";

#[test]
fn tshark_finds_nothing_wrong_with_simulated_tcp() {
    let rig = Rig::new();
    if lacks_program("tshark") {
        return;
    }
    rig.write("captured.yaml", TCP_SCENARIO);
    rig.call("run captured.yaml --capture near --out out", 0);

    let count = |filter: &str| {
        let mut tshark = rig.program("tshark");
        tshark.args(["-n", "-r", "out/capture-near-a.pcap", "-Y", filter]);
        tshark.args(["-o", "ip.check_checksum:TRUE", "-o", "tcp.check_checksum:TRUE"]);
        Ended::of(&mut tshark).with_code(0).stdout.lines().count()
    };
    // An ICMP error quotes too little of a segment for that checksum to hold.
    let is_sound = "!_ws.malformed && (icmp.checksum.status == 1 || icmpv6.checksum.status == 1 \
        || (tcp.checksum.status == 1 && !(_ws.expert.severity == error)))";
    assert_eq!(count(&format!("!({is_sound})")), 0);
    assert!(count("icmp.mtu == 1300") > 0 && count("icmpv6.mtu == 1300") > 0);
    assert!(count("tcp.options.sack_le") > 0);
    // The SYN and the FIN count as one byte each.
    assert_eq!(count("tcp.flags.fin == 1 && tcp.ack == 200003"), 2);
}
