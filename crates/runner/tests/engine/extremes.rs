//! Values at the ends of their ranges give a sound result.

use crate::rig::{MS, PAYLOAD, Rig, S, assert_accounted_for};

const CENTURY: &str = "876000h";
const LONGEST: &str = "18446744073709551615ns";

#[test]
fn extreme_links_carry_extreme_flows() {
    let rates = ["1bit", "1tbit", "18446744073709551615bit"];
    let delays = [
        "delay: 0s".to_owned(),
        "delay: 1ns, jitter: 1ns".to_owned(),
        format!("delay: {CENTURY}, jitter: {CENTURY}, reorder: 50%"),
        format!("delay: {LONGEST}, jitter: {LONGEST}"),
    ];
    let queues = [
        "limit: 1b",
        "limit: 1ns",
        "discipline: codel, target: 1ns, interval: 1ns",
        "discipline: fq-codel, quantum: 1b, flows: 65536, limit: 1p",
        "discipline: pie, target: 1ns, t-update: 1ns",
    ];
    let flows = [
        ("1ns", "kind: udp-cbr, rate: 1tbit, packet-size: 16b"),
        ("20ns", "kind: udp-poisson, rate: 1tbit, packet-size: 16b, echo: true"),
        (
            "1us",
            "kind: udp-onoff, rate: 1bit, packet-size: 16b, on: 1ns, off: 9ns, distribution: exponential",
        ),
        (
            CENTURY,
            "kind: udp-bursty, packet-size: 65507b, burst-packets: 1, gap: 0s, pause: 400000h, echo: true",
        ),
    ];
    for (rate, delay) in rates.iter().flat_map(|rate| delays.iter().map(move |delay| (rate, delay)))
    {
        for (queue, (duration, flow)) in
            queues.iter().flat_map(|queue| flows.map(|flow| (queue, flow)))
        {
            let link =
                format!("mtu: 1280, both: {{ rate: {rate}, {delay}, queue: {{ {queue} }} }}");
            let run = Rig::link(duration, &link)
                .flow("w", flow)
                .with("measure: { series: { bin: 87600h }, capture: [l] }")
                .run();
            assert_accounted_for(&run);
            assert_eq!(run.fates("w").len() as u64, run.measures().sent);
            assert!(run.record().metrics.values().all(|value| value.is_finite()));
        }
    }
}

#[test]
fn a_bit_a_second_is_exact() {
    let run = Rig::forward("10h", "rate: 1bit")
        .sending(&[(0, PAYLOAD); 2], "")
        .with("measure: { series: { bin: 1h } }")
        .run();
    assert_eq!(run.arrivals(), [8000 * S, 16_000 * S]);
}

#[test]
fn an_idle_century_costs_nothing() {
    let late = 99 * 8760 * 3600 * S;
    let model = "kind: trace, forward: { file: cell, format: mahimahi }";
    let run = Rig::link(
        CENTURY,
        &format!("forward: {{ queue: {{ discipline: pie }} }}, model: {{ {model} }}"),
    )
    .file("cell", "1\n")
    .sending(&[(0, PAYLOAD), (late + 1, PAYLOAD)], "")
    .with("measure: { series: { bin: 8760h } }")
    .run();
    assert_eq!(run.arrivals(), [MS, late + MS]);
}

#[test]
fn a_crawl_does_not_outlast_its_step() {
    let run = Rig::forward("1s", "rate: 1bit")
        .sending(&[(0, PAYLOAD)], "")
        .timeline(&["at: 1ms, link: l, set: { forward: { rate: 1tbit } }"])
        .run();
    assert_eq!(run.arrivals(), [MS + 8]);
}

#[test]
fn the_longest_duration_ends() {
    let run = Rig::link(LONGEST, "")
        .sending(&[(0, PAYLOAD)], "")
        .with(&format!("measure: {{ series: {{ bin: {CENTURY} }} }}"))
        .run();
    assert_eq!(run.measures().received, 1);
}

#[test]
fn a_long_settling_keeps_to_the_limit_on_bins() {
    let run = Rig::forward("1s", "delay: 600h").steady(1).settle(700 * 3600 * S).run();
    assert_eq!(run.measures().received, 1);
    // The phase may have a million bins, and settling as many again.
    assert!(run.flow("w").series.bins <= 2_000_000);
}

#[test]
fn too_many_frames_in_flight_fail_the_run_before_memory_does() {
    let run = Rig::forward("10ms", "delay: 1s")
        .flow("w", "kind: udp-cbr, rate: 1tbit, packet-size: 16b")
        .run();
    assert_eq!(run.record().failures[0].code, "run.too_many_frames");
    assert!(!run.record().passed && run.measures().sent < 15_000_000);
}
