//! Our own TCP workloads.

use crate::ip::CHAIN;
use crate::lab::{Lab, assert_within, pair};
use crate::rig::assert_contains;

/// A transfer `flow` from `a` to `b` with these keys. The run ends with it.
pub(crate) fn bulk(keys: &str) -> String {
    format!("duration: 30s\nworkloads: [{{ id: flow, kind: tcp-bulk, from: a, to: b, {keys} }}]")
}

#[test]
fn a_transfer_takes_as_long_as_the_link_needs() {
    let Some(lab) = Lab::with(&[]) else { return };
    let run = lab.run(&[&pair("both: { delay: 20ms, rate: 10mbit }"), &bulk("bytes: 500kb")]);
    assert_eq!(run.result["backend"], "kernel");
    run.assert_is("flow.bytes_received", 500e3);
    // The handshake, one more crossing, and 1,514 bytes for each 1,460 at best.
    run.assert("flow.completion", 0.06 + 0.4 * 1514.0 / 1460.0..5.0);
    run.assert("flow.rtt.min", 0.04..);
}

#[test]
fn what_is_lost_is_retransmitted() {
    let Some(lab) = Lab::with(&[]) else { return };
    let network = pair("forward: { delay: 1ms, rate: 50mbit, loss: 1% }");
    let run = lab.run_with(&[&network, &bulk("bytes: 6mb, cc: reno")], "--seed 1", 0);
    run.assert_is("flow.bytes_received", 6e6);
    let [repeated, sent] =
        ["flow.retransmitted_segments", "flow.sent_segments"].map(|it| run.metric(it));
    // 42 ± 6.4 losses; a stalled machine adds a few needless repeats.
    assert_within("the share retransmitted", repeated / sent, 0.005..0.025);
}

#[test]
fn congestion_control_is_the_one_asked_for() {
    let Some(lab) = Lab::with(&[]) else { return };
    let network = pair("both: { delay: 1ms, rate: 50mbit }");
    let available = std::fs::read_to_string("/proc/sys/net/ipv4/tcp_available_congestion_control");
    let available = available.unwrap();
    for (keys, name) in [("", "cubic"), ("cc: reno", "reno"), ("cc: bbr", "bbr")] {
        if available.split_whitespace().any(|it| it == name) {
            let run = lab.run(&[&network, &bulk(&format!("bytes: 50kb, {keys}"))]);
            assert_eq!(run.result["tcp"][0]["congestion"], name);
        }
    }
    lab.describe(&[&network, &bulk("bytes: 50kb, cc: unheard-of")]);
    let refusal = lab.call("run lab.yaml", 3).stderr;
    assert_contains(&refusal, "unheard-of");
    assert_contains(&refusal, "tcp_available_congestion_control");
}

#[test]
fn a_sender_discovers_the_mtu_of_its_path() {
    let Some(lab) = Lab::with(&[]) else { return };
    for ip in ["v4", "v6"] {
        let run = lab.run(&[CHAIN, &bulk(&format!("bytes: 100kb, ip: {ip}"))]);
        run.assert_is("flow.bytes_received", 100e3);
        // No more than the first window is too big.
        run.assert("link.narrow.forward.dropped_too_big", 1.0..=10.0);
    }
}

#[test]
fn a_connection_survives_a_failover_to_a_smaller_link() {
    let Some(lab) = Lab::with(&[]) else { return };
    let network = "
topology:
  nodes: [a, b]
  links:
    - { id: main, between: [a, b], both: { delay: 2ms, rate: 5mbit } }
    - { id: spare, between: [a, b], mtu: 1000, both: { delay: 2ms, rate: 20mbit } }
  routes:
    - { node: a, to: b, via: main }
    - { node: a, to: b, via: spare, metric: 200 }
    - { node: b, to: a, via: main }
    - { node: b, to: a, via: spare, metric: 200 }
timeline: [{ at: 500ms, link: main, down: true }]";
    let run = lab.run(&[network, &bulk("bytes: 1mb")]);
    run.assert_is("flow.bytes_received", 1e6);
    // In half a second the main link carries 312,500 bytes at most.
    run.assert("link.main.forward.delivered_bytes", 1.0..=312_500.0);
    run.assert("link.spare.forward.delivered_bytes", 687_500.0..);
}

#[test]
fn equal_paths_share_the_connections_and_each_keeps_to_one() {
    let Some(lab) = Lab::with(&[]) else { return };
    let network = "
topology:
  ecmp: true
  nodes: [a, b]
  links:
    - { id: quick, between: [a, b], forward: { delay: 1ms, rate: 20mbit } }
    - { id: slow, between: [a, b], forward: { delay: 30ms, rate: 20mbit } }";
    let paths = |connections| {
        let run = lab.run(&[network, &bulk(&format!("bytes: 20kb, connections: {connections}"))]);
        run.assert_is("flow.bytes_received", 20e3 * f64::from(connections));
        let used = |link: &&str| run.metric(&format!("link.{link}.forward.sent")) > 0.0;
        ["quick", "slow"].into_iter().filter(used).count()
    };
    assert_eq!([paths(1), paths(32)], [1, 2]);
}

#[test]
fn a_request_takes_a_round_trip() {
    let Some(lab) = Lab::with(&[]) else { return };
    let requests = "duration: 500ms
workloads: [{ id: api, kind: request-response, from: a, to: b, request: 200b, response: 4kb }]";
    let run = lab.run(&[&pair("both: { delay: 15ms }"), requests]);
    run.assert("api.round_trip.min", 0.03..0.3);
    // The handshake takes the first of 16⅔ round trips.
    run.assert("api.answered", 1.0..=16.0);
    run.assert_is("api.failed", 0.0);
}
