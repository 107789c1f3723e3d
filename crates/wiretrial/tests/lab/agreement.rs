//! A few cells of the grid that holds simulated TCP against Linux's.
//!
//! Their round trip is long, so that a late lab changes little, and their losses are listed, so
//! that one run of each backend is enough.

use crate::lab::{Lab, assert_within, pair};

fn agrees(forward: &str, workload: &str, metric: &str) {
    let Some(lab) = Lab::with(&[]) else { return };
    let link = pair(&format!("forward: {{ delay: 50ms, {forward} }}, reverse: {{ delay: 50ms }}"));
    let parts = ["duration: 4s", &link, &format!("workloads: [{{ id: t, {workload} }}]")];
    let [linux, simulated] = ["kernel", "sim"]
        .map(|backend| lab.run_with(&parts, &format!("--backend {backend}"), 0).metric(metric));
    assert_within(metric, simulated, 0.75 * linux..=1.25 * linux);
}

#[test]
fn cubic_fills_a_deep_queue() {
    agrees(
        "rate: 5mbit, queue: { limit: 80p }",
        "kind: tcp-bulk, from: a, to: b",
        "t.goodput.mean",
    );
}

#[test]
fn reno_is_held_back_by_losses() {
    let flow = "kind: tcp-bulk, from: a, to: b, cc: reno, bytes: 400kb";
    agrees("rate: 20mbit, drop: [8, 60, 61, 150]", flow, "t.completion");
}

#[test]
fn requests_cross_codel() {
    let requests = "kind: request-response, from: b, to: a, request: 200b, response: 100kb";
    agrees("rate: 10mbit, queue: { discipline: codel }", requests, "t.latency.mean");
}
