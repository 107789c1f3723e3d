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
