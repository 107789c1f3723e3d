//! Datagrams of an outside program.

use serde_json::Value;

use crate::endings::FLOW;
use crate::lab::{Lab, Run, pair, shell, until_client};

const CONGESTION_EXPERIENCED: u64 = 3;

pub(crate) fn receiver() -> String {
    shell("receiver", "b", "exec python3 udp.py receive", "ready: { udp-port: 4000, within: 30s }")
}

/// Runs `udp.py` with these arguments at `a`, and its receiver at `b`.
fn exchange(lab: &Lab, network: &str, arguments: &str) -> Run {
    lab.run(&[network, &until_client(&[&receiver()], &format!("python3 udp.py {arguments}"))])
}

/// The number, the size and the ECN field of each datagram that arrived.
fn arrivals(run: &Run) -> Vec<[u64; 3]> {
    let fields = |line: &str| Vec::from_iter(line.split(' ').map(|it| it.parse::<u64>().unwrap()));
    run.stdout("receiver").lines().map(|line| fields(line).try_into().unwrap()).collect()
}

fn numbers(run: &Run) -> Vec<u64> {
    arrivals(run).iter().map(|[number, ..]| *number).collect()
}

#[test]
fn a_program_loses_the_same_numbers_as_a_simulated_flow() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    let bursts = "{ model: gilbert-elliott, p: 5%, r: 30%, loss-bad: 90%, loss-good: 1% }";
    for loss in ["20%", bursts] {
        let network =
            format!("seed: 11\n{}", pair(&format!("both: {{ delay: 5ms, loss: {loss} }}")));
        let real = numbers(&exchange(&lab, &network, "send 10.200.0.2 200 100"));

        let flow = "duration: 200ms
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 800kbit, packet-size: 100b }]";
        lab.run_with(&[&network, flow], "--backend sim --packets", 0);
        let packets = lab.read("out/packets-flow.jsonl");
        let packets = packets.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let arrived = packets.filter(|packet| packet["lost"] != true);
        assert_eq!(real, Vec::from_iter(arrived.map(|it| it["sequence"].as_u64().unwrap())));
        assert!((100..195).contains(&real.len()), "{real:?}");
    }
}

#[test]
fn one_send_with_offload_is_ten_datagrams_to_the_link() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    // With a low rate the sender's kernel splits it; without one, the lab does.
    for (rate, to) in [("rate: 10mbit", "10.200.0.2"), ("", "10.200.0.2"), ("", "fd00:200::2")] {
        let network = pair(&format!("forward: {{ drop: [4], {rate} }}"));
        let run = exchange(&lab, &network, &format!("segment {to} 10 1200"));
        assert_eq!(arrivals(&run), [0, 1, 2, 4, 5, 6, 7, 8, 9].map(|number| [number, 1200, 0]));
        run.assert_is("link.wire.forward.sent", 10.0);
    }
}

#[test]
fn a_queue_marks_what_it_would_have_dropped() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    let network = pair("forward: { rate: 1mbit, queue: { discipline: codel, ecn: true } }");
    for to in ["10.200.0.2", "fd00:200::2"] {
        let run = exchange(&lab, &network, &format!("send {to} 60 1000"));
        assert_eq!(numbers(&run), Vec::from_iter(0..60));
        let marked =
            arrivals(&run).iter().filter(|[.., ecn]| *ecn == CONGESTION_EXPERIENCED).count();
        assert!((1..60).contains(&marked), "{marked}");
        run.assert_is("link.wire.forward.marked", marked as f64);
    }
}

#[test]
fn one_lost_fragment_loses_its_datagram() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    for to in ["10.200.0.2", "fd00:200::2"] {
        let network = pair("mtu: 1280, forward: { drop: [5] }");
        let run = exchange(&lab, &network, &format!("send {to} 3 3000"));
        assert_eq!(arrivals(&run), [[0, 3000, 2], [2, 3000, 2]]);
        run.assert_is("link.wire.forward.sent", 9.0);
    }
}

#[test]
fn a_long_delay_holds_thousands_of_real_frames() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    let client = until_client(&[], "python3 udp.py send b 5000 100");
    let run = lab.run(&[&pair("forward: { delay: 1s }"), &client]);
    run.assert_is("link.wire.forward.delivered", 5000.0);
}

#[test]
fn sends_fail_while_the_only_link_is_down() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    let watch = |id, to| {
        let ready = "ready: { stdout-line: sent, within: 30s }";
        shell(id, "a", &format!("python3 udp.py watch {to} 3; touch {id}; sleep 60"), ready)
    };
    let watchers = [watch("four", "10.200.0.2"), watch("six", "fd00:200::2")];
    let run = lab.run(&[
        &pair("both: { delay: 1ms }"),
        &until_client(
            &[&watchers[0], &watchers[1]],
            "until [ -e four -a -e six ]; do sleep 0.05; done",
        ),
        "timeline: [{ at: 0s, link: wire, down: true }, { at: 1s, link: wire, up: true }]",
    ]);
    for id in ["four", "six"] {
        assert_eq!(run.stdout(id), "sent\nrefused\nsent\n");
    }
    run.assert("client.elapsed", 0.9..);
}

#[test]
fn sends_to_a_neighbours_address_on_a_link_fail_while_it_is_down() {
    let Some(lab) = Lab::with(&["python3"]) else { return };
    let client = until_client(&[FLOW], "sleep 0.5; python3 udp.py watch 10.100.0.2 1");
    let run = lab.run(&[&pair(""), &client, "timeline: [{ at: 100ms, link: wire, down: true }]"]);
    assert_eq!(run.stdout("client"), "refused\n");
}
