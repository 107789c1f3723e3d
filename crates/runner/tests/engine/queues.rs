//! Queue limits and disciplines. The link sends a frame of 1,000 bytes each millisecond.

use crate::rig::{MS, PAYLOAD, Rig, Run, US, assert_near, steady};

fn queue(duration: &str, keys: &str) -> Rig {
    Rig::forward(duration, &format!("rate: 8mbit, queue: {{ {keys} }}"))
}

#[test]
fn a_limit_in_frames_bytes_or_time_counts_only_what_waits() {
    for (limit, waiting) in
        [("5p", 5), ("5000b", 5), ("4999b", 4), ("5ms", 5), ("4999us", 4), ("1b", 0)]
    {
        let run = queue("1s", &format!("limit: {limit}")).sending(&[(0, PAYLOAD); 10], "").run();
        assert_eq!(run.lost(), Vec::from_iter(1 + waiting..10), "{limit}");
        assert_eq!(run.counters("l").dropped_overflow, 9 - waiting);
    }
}

#[test]
fn without_a_queue_a_thousand_frames_may_wait() {
    let run = Rig::forward("2s", "rate: 8mbit, delay: 1s").sending(&[(0, PAYLOAD); 1003], "").run();
    assert_eq!(run.lost(), [1001, 1002]);
}

#[test]
fn a_limit_in_time_follows_the_rate() {
    let run = queue("1s", "limit: 5ms")
        .sending(&[(100 * MS, PAYLOAD); 13], "")
        .timeline(&["at: 50ms, link: l, set: { forward: { rate: 16mbit } }"])
        .run();
    assert_eq!(run.lost(), [11, 12]);
}

#[test]
fn queue_samples_show_the_backlog_each_second() {
    let run = queue("3s", "limit: 10000p").sending(&[(500 * US, PAYLOAD); 2500], "").run();
    let samples = &run.record().queues[0].samples;
    let found: Vec<_> = samples.iter().map(|it| (it.packets, it.backlog_packets)).collect();
    assert_eq!(found, [(1000, 1500), (2000, 500), (2500, 0)]);
}

#[test]
fn codel_drops_at_the_times_of_rfc_8289() {
    for discipline in ["codel", "fq-codel"] {
        let run =
            queue("2s", &format!("discipline: {discipline}, limit: 10000p")).steady(2000).run();
        // Packet n is sent at n/2 ms and leaves the queue at n ms, so the wait reaches the target
        // of 5 ms at 10 ms. Dropping starts an interval later, and then comes interval/√count
        // apart, each time as the next frame leaves.
        let mut due_ms: f64 = 110.0;
        let expected = (1..=60).map(|count| {
            let at = due_ms.ceil() as u64;
            due_ms += 100.0 / f64::from(count).sqrt();
            at
        });
        // A dropped packet would have left at its number, less the drops before it.
        let found = run.lost().into_iter().zip(0..60).map(|(sequence, earlier)| sequence - earlier);
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
        assert_eq!(run.counters("l").dropped_aqm, run.measures().lost);
    }
}

#[test]
fn no_discipline_drops_from_a_burst_that_drains_within_its_allowance() {
    for discipline in ["codel", "fq-codel", "pie"] {
        let run = queue("1s", &format!("discipline: {discipline}"))
            .sending(&[(0, PAYLOAD); 100], "")
            .run();
        assert_eq!(run.arrivals(), Vec::from_iter((1..=100).map(|n| n * MS)));
    }
}

/// Frame bits a second, in the third and fourth second.
fn share(run: &Run, id: &str) -> f64 {
    let frame_bits = (u64::from(run.flow(id).packet_size_bytes) + 42) * 8;
    let frames: u64 = run.series(id)[2..4].iter().map(|bin| bin.by_arrival.received).sum();
    (frames * frame_bits) as f64 / 2.0
}

#[test]
fn fq_codel_shares_bytes_max_min_fairly() {
    let run = queue("5s", "discipline: fq-codel")
        .flow("large", &steady(2000))
        .flow("small", "kind: udp-cbr, rate: 6mbit, packet-size: 208b")
        .flow("modest", &steady(125))
        .run();
    // The modest flow keeps its 1 Mbit/s. At each end of the two seconds a flow may be a quantum
    // and a frame off: 2 × 2,500 bytes, or 20 kbit/s.
    for (id, expected) in [("modest", 1e6), ("large", 3.5e6), ("small", 3.5e6)] {
        assert_near(share(&run, id), expected, 20e3);
    }
    assert_eq!(run.flow("modest").measures.lost, 0);
}

#[test]
fn fq_codel_lets_a_sparse_flow_pass_the_backlog() {
    let run = |keys| {
        queue("3s", keys)
            .flow("bulk", &steady(2000))
            .flow("w", "kind: udp-cbr, rate: 30kbit, packet-size: 83b")
            .run()
    };
    // It waits for the frame that is being sent, and then takes 125 µs itself. An overflow takes
    // from the fullest flow.
    for fair in ["discipline: fq-codel", "discipline: fq-codel, limit: 20p"].map(run) {
        assert!(fair.metric("w.delay.max") <= 1125e-6 && fair.measures().lost == 0);
    }
    assert!(run("discipline: fq-codel, flows: 1").metric("w.delay.p50") > 0.1);
}

#[test]
fn pie_holds_the_wait_at_its_target() {
    for target_ms in [15.0, 40.0] {
        let run = queue("60s", &format!("discipline: pie, target: {target_ms}ms"))
            .steady(1500)
            .with("expect: { checks: [{ metric: w.delay.mean, from: 20s, value: '< 1s' }] }")
            .without_packets()
            .run();
        // An integrating controller has no lasting error. It sees the age of the oldest frame,
        // which is up to one frame short of that frame's wait; sending adds another. A swing of 0.1
        // in the probability over 2,667 updates, at α = 0.125, is 0.3 ms more.
        assert_near(run.metric("w.delay.mean[20s..1m]") * 1e3, target_ms + 1.5, 0.8);
        // The link never idles, so a third is dropped, less the backlog at the end.
        assert_near(run.metric("link.l.forward.dropped_aqm"), 30_000.0, 100.0);
        assert_eq!(run.counters("l").dropped_overflow, 0);
    }
}
