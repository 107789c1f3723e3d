//! When packets arrive, to the nanosecond.

use crate::rig::{MS, PAYLOAD, Rig, S, US, assert_near, steady};

#[test]
fn each_packet_waits_for_those_before_it() {
    let packets = [(0, PAYLOAD), (0, 458), (0, 208), (20 * MS, 83)];
    let run = Rig::forward("1s", "rate: 1mbit, delay: 20ms").sending(&packets, "").run();
    // Frames of 1,000, 500, 250 and 125 bytes take 8, 4, 2 and 1 ms.
    assert_eq!(run.arrivals(), [28 * MS, 32 * MS, 34 * MS, 41 * MS]);
}

#[test]
fn a_busy_link_does_not_drift_when_a_frame_takes_no_whole_nanoseconds() {
    for rate in [7_000_003, 999_999_999_989] {
        let run =
            Rig::forward("1s", &format!("rate: {rate}bit")).sending(&[(0, 16); 900], "").run();
        let expected: Vec<_> = (1..=900).map(|n| (n * 58 * 8 * S).div_ceil(rate)).collect();
        assert_eq!(run.arrivals(), expected);
    }
}

#[test]
fn a_new_rate_applies_to_the_frame_being_sent_and_those_waiting() {
    let run = Rig::forward("1s", "rate: 1mbit")
        .sending(&[(0, PAYLOAD); 5], "")
        .timeline(&[
            "at: 12ms, link: l, set: { forward: { rate: 2mbit } }",
            "at: 19ms, link: l, set: { forward: { rate: null } }",
        ])
        .run();
    // Half of the second frame is left at 12 ms, and takes 2 ms.
    assert_eq!(run.arrivals(), [8 * MS, 14 * MS, 18 * MS, 19 * MS, 19 * MS]);
}

#[test]
fn ipv6_costs_twenty_bytes_more_and_is_ready_at_time_zero() {
    let run =
        Rig::forward("1s", "rate: 8mbit, delay: 5ms").sending(&[(0, PAYLOAD)], "ip: v6").run();
    assert_eq!(run.arrivals(), [5 * MS + 1020 * US]);
}

#[test]
fn a_packet_arrives_with_its_last_fragment() {
    // 4,008 bytes of UDP are three fragments, each with 14 bytes of Ethernet and 20 of IPv4, or 48
    // of IPv6. A byte takes 1 µs.
    for (family, headers) in [("ip: v4", 34), ("ip: v6", 62)] {
        let run = Rig::link("1s", "mtu: 1500, forward: { rate: 8mbit }")
            .sending(&[(0, 4000)], family)
            .run();
        assert_eq!(run.arrivals(), [(4008 + 3 * headers) * US]);
        assert_eq!((run.counters("l").sent, run.flow("w").frames_per_packet), (3, 3));
    }
}

#[test]
fn one_lost_fragment_loses_its_packet() {
    let run =
        Rig::link("1s", "mtu: 1500, forward: { drop: [5] }").sending(&[(0, 4000); 3], "").run();
    assert_eq!(run.lost(), [1]);
}

#[test]
fn a_packet_that_may_not_be_split_is_refused_and_lost() {
    let run =
        Rig::link("1s", "mtu: 1300").sending(&[(0, 1272), (0, 1273)], "dont-fragment: true").run();
    assert_eq!((run.lost(), run.measures().refused, run.counters("l").sent), (vec![1], 1, 1));
}

#[test]
fn a_router_forwards_a_frame_once_it_has_all_of_it() {
    let links = "[{ both: { rate: 8mbit, delay: 3ms } }, { both: { rate: 2mbit, delay: 10ms } }]";
    let run = Rig::network("1s", &format!("chain: {{ nodes: [a, r, b], links: {links} }}"))
        .sending(&[(0, PAYLOAD); 3], "")
        .run();
    assert_eq!(run.arrivals(), [18 * MS, 22 * MS, 26 * MS]);
}

#[test]
fn the_mean_wait_is_that_of_an_m_d_1_queue() {
    let run = Rig::forward("1000s", "rate: 8mbit")
        .flow("w", &steady(500).replace("cbr", "poisson"))
        .without_packets()
        .run();
    // Pollaczek-Khinchine: ρD / 2(1 − ρ) = 0.5 ms at ρ = 0.5 and D = 1 ms. The mean of n waits has
    // a variance of 3.3 D²/n there, by Lindley's recursion, so four deviations are 11 µs for 500,000.
    assert_near(run.metric("w.delay.mean"), 1.5e-3, 11e-6);
    assert_eq!(run.metric("w.delay.min"), 1e-3);
    assert_near(run.metric("w.sent"), 5e5, 4.0 * 5e5_f64.sqrt());
}

#[test]
fn senders_keep_to_their_schedules() {
    let sends = |keys: &str| -> Vec<u64> {
        let run =
            Rig::link("1s", "").flow("w", &format!("start: 100ms, stop: 130ms, {keys}")).run();
        run.received().map(|fate| fate.send_ns / MS).collect()
    };
    assert_eq!(sends(&steady(100)), [0, 10, 20]);
    assert_eq!(
        sends("kind: udp-onoff, rate: 400kbit, packet-size: 100b, on: 6ms, off: 7ms"),
        [0, 2, 4, 13, 15, 17, 26, 28]
    );
    assert_eq!(
        sends("kind: udp-bursty, packet-size: 100b, burst-packets: 3, gap: 1ms, pause: 12ms"),
        [0, 1, 2, 14, 15, 16, 28, 29]
    );
}

#[test]
fn delay_alone_loses_nothing() {
    let run = Rig::forward("5s", "delay: 1s, rate: 100mbit").steady(5000).without_packets().run();
    assert_eq!((run.measures().sent, run.measures().lost), (25_000, 0));
}

#[test]
fn an_even_sender_below_the_rate_needs_no_queue() {
    let run = Rig::forward("2s", "rate: 50mbit, queue: { limit: 20p }")
        .flow("w", "kind: udp-cbr, rate: 30mbit, packet-size: 1208b")
        .run();
    assert_eq!(run.measures().lost, 0);
    assert!(run.delays().iter().all(|&delay| delay == 200 * US));
}

#[test]
fn a_run_waits_until_its_links_are_empty() {
    let run = Rig::forward("1s", "delay: 30s").steady(10).run();
    assert_eq!(run.measures().lost, 0);
    assert_eq!(run.record().timing.settle_ns.0, 900 * MS + 30 * S - S);
}

#[test]
fn what_has_not_arrived_after_settling_is_lost_with_a_note() {
    // The packets up to that of 500 ms arrive by the end.
    for rig in
        [Rig::forward("1s", "delay: 2s").settle(1500 * MS), Rig::forward("1s", "delay: 120500ms")]
    {
        let run = rig.steady(10).run();
        assert_eq!((run.lost(), run.counters("l").dropped_unsettled), (vec![6, 7, 8, 9], 4));
        assert!(run.record().notes.concat().contains("--settle"));
    }
}
