//! Routing, hop limits and packet sizes, as `ping`, `traceroute` and `tshark` see them.

use serde_json::Value;

use crate::lab::{Lab, assert_within, pair, shell, until_client};
use crate::rig::{Ended, assert_contains};
use crate::udp::receiver;

/// `a`, two routers and `b`, 10 ms apart. The middle link is the smallest.
pub(crate) const CHAIN: &str = "
topology:
  ip: dual
  nodes: [a, { id: r1, role: router }, { id: r2, role: router }, b]
  links:
    - { id: first, between: [a, r1], both: { delay: 10ms, rate: 50mbit } }
    - { id: narrow, between: [r1, r2], mtu: 1300, both: { delay: 10ms } }
    - { id: last, between: [r2, b], both: { delay: 10ms } }";

/// Gives `b` a kernel; without one the model answers for it.
fn resident() -> String {
    shell("resident", "b", "exec sleep 60", "")
}

/// In milliseconds.
pub(crate) fn round_trips(ping: &str) -> Vec<f64> {
    ping.split("time=").skip(1).map(|it| it.split(' ').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn ping_sees_the_delay_and_the_hops() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let client = "ping -4 -c 3 -i 0.2 b & ping -6 -c 3 -i 0.2 b; wait";
    for others in [&[resident().as_str()][..], &[]] {
        let output = lab.run(&[CHAIN, &until_client(others, client)]).stdout("client");
        assert_eq!(output.matches("ttl=62").count(), 6, "{output}");
        let fastest = round_trips(&output).into_iter().reduce(f64::min).unwrap();
        assert_within("the round trip", fastest, 60.0..110.0);
    }
}

#[test]
fn traceroute_names_each_hop() {
    let Some(lab) = Lab::with(&["traceroute"]) else { return };
    for family in ["-4", "-6"] {
        let client =
            until_client(&[&resident()], &format!("traceroute {family} -q 1 -N 1 -w 20 b"));
        let output = lab.run(&[CHAIN, &client]).stdout("client");
        let hops =
            Vec::from_iter(output.lines().skip(1).map(|it| Vec::from_iter(it.split_whitespace())));
        assert_eq!(Vec::from_iter(hops.iter().map(|hop| hop[1])), ["r1", "r2", "b"], "{output}");
        for (hop, least) in hops.iter().zip([20.0, 40.0, 60.0]) {
            assert_within(hop[1], hop[3].parse().unwrap(), least..);
        }
    }
}

#[test]
fn the_first_ipv6_packet_waits_for_nothing_but_the_link() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let client = until_client(&[&resident()], "ping -6 -c 1 b");
    let run = lab.run(&[&pair("both: { delay: 20ms }"), &client]);
    // Finding a neighbour would take frames, and checking an address a second.
    assert_within("the round trip", round_trips(&run.stdout("client"))[0], 40.0..900.0);
    run.assert_is("link.wire.forward.sent", 1.0);
    run.assert_is("link.wire.reverse.sent", 1.0);
}

#[test]
fn a_router_tells_the_sender_the_mtu() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    for (family, fits, complaint) in [("-4", 1272, "mtu = 1300"), ("-6", 1252, "mtu=1300")] {
        let ping = |size| format!("ping {family} -c 1 -M do -s {size} b");
        let client =
            until_client(&[&resident()], &format!("! {} && {}", ping(fits + 1), ping(fits)));
        let run = lab.run(&[CHAIN, &client]);
        assert_contains(&run.stdout("client"), complaint);
        run.assert_is("link.narrow.forward.dropped_too_big", 1.0);
    }
}

#[test]
fn a_router_fragments_what_it_may() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let run = lab.run(&[CHAIN, &until_client(&[&resident()], "ping -4 -c 1 -M dont -s 4000 b")]);
    assert_contains(&run.stdout("client"), "4008 bytes from");
    // Of the sender's three fragments, the two full ones are cut again.
    run.assert_is("link.first.forward.sent", 3.0);
    run.assert_is("link.last.forward.sent", 5.0);
}

#[test]
fn a_node_without_a_kernel_answers_a_large_ping() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let run = lab.run(&[CHAIN, &until_client(&[], "ping -4 -c 1 -W 3 -M dont -s 4000 b")]);
    assert_contains(&run.stdout("client"), "4008 bytes from");
}

#[test]
fn a_node_has_no_route_out_of_the_lab() {
    let Some(lab) = Lab::with(&["ip", "ping"]) else { return };
    let script =
        "ping -c 1 b >&2; ip -j link; ip -j -4 route show table all; ip -j -6 route show table all";
    let output = lab.run(&[CHAIN, &until_client(&[], script)]).stdout("client");
    let tables =
        Vec::from_iter(output.lines().map(|it| serde_json::from_str::<Vec<Value>>(it).unwrap()));
    assert_eq!(Vec::from_iter(tables[0].iter().map(|link| &link["ifname"])), ["lo", "eth0"]);
    let inside = ["10.", "127.", "fd00:", "fe80:", "ff00:", "::1"];
    for routes in &tables[1..] {
        assert!(routes.iter().any(|route| route["dev"] == "eth0"), "{output}");
        for to in routes.iter().map(|route| route["dst"].as_str().unwrap()) {
            assert!(inside.iter().any(|prefix| to.starts_with(prefix)), "a route to {to}");
        }
    }
}

#[test]
fn tshark_finds_the_checksums_of_real_frames_good() {
    let Some(lab) = Lab::with(&["tshark", "ping", "python3"]) else { return };
    let transfer =
        |ip| format!("{{ id: {ip}, kind: tcp-bulk, from: a, to: b, ip: {ip}, bytes: 100kb }}");
    let script = "for to in 10.200.0.2 fd00:200::2; do
        ping -c 1 $to; python3 udp.py segment $to 5 1001; done";
    // Without a receiver, `b` would quote datagrams whose checksums are left to its interface.
    let client = until_client(&[&receiver(), &transfer("v4"), &transfer("v6")], script);
    let run = lab.run_with(&[&pair("both: { delay: 2ms }"), &client], "--capture all", 0);

    let mut tshark = lab.program("tshark");
    tshark.args(["-n", "-r", "out/capture-wire-b.pcap", "-T", "fields", "-E", "occurrence=f"]);
    tshark.args(["-e", "frame.len"]);
    let protocols = ["ip", "tcp", "udp", "icmp", "icmpv6"];
    for protocol in protocols {
        tshark.args(["-e", &format!("{protocol}.checksum.status")]);
    }
    for protocol in &protocols[..3] {
        tshark.args(["-o", &format!("{protocol}.check_checksum:TRUE")]);
    }
    let output = Ended::of(&mut tshark).with_code(0).stdout;
    let frames = Vec::from_iter(output.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let carried =
        run.metric("link.wire.forward.delivered") + run.metric("link.wire.reverse.delivered");
    assert_eq!(frames.len() as f64, carried);
    assert!(frames.iter().all(|frame| frame[0].parse::<u32>().unwrap() <= 1514), "{output}");
    // Status 0 is "bad", and 1 "good".
    for (column, protocol) in (1..).zip(protocols) {
        let has = |status| frames.iter().any(|frame| frame[column] == status);
        assert!(has("1") && !has("0"), "{protocol}:\n{output}");
    }
}
