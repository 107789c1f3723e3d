//! Metrics and checks, on cases small enough to work by hand.

use wiretrial_stats::Outcome;

use crate::rig::{MS, Rig, S, assert_near, steady};

/// Packets 10 ms apart with these delays in milliseconds.
fn with_delays(delays: &[u64]) -> Rig {
    let step = |(n, delay)| {
        format!("at: {}ms, link: l, set: {{ forward: {{ delay: {delay}ms }} }}", 10 * n)
    };
    let steps: Vec<_> = delays.iter().enumerate().map(step).collect();
    Rig::link(&format!("{}ms", 10 * delays.len()), "")
        .steady(100)
        .timeline(&steps.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn jitter_is_that_of_rfc_3550_in_order_of_arrival() {
    // They arrive at 4, 46, 24 and 34 ms, so the delays differ by 0, 0 and 32 ms.
    let jitter = with_delays(&[4, 36, 4, 4]).run().measures().jitter.unwrap();
    assert_eq!([jitter.last_ns.0, jitter.mean_ns.0, jitter.max_ns.0], [2 * MS, 2 * MS / 3, 2 * MS]);

    // J is 8/16 = 0.5 ms, then 0.5 + 7.5/16 = 0.96875 ms, then 15/16 of that.
    let jitter = with_delays(&[1, 9, 1, 1]).run().measures().jitter.unwrap();
    assert_eq!([jitter.last_ns.0, jitter.mean_ns.0, jitter.max_ns.0], [908_203, 792_317, 968_750]);
}

#[test]
fn reordering_is_measured_from_the_earliest_higher_arrival() {
    // The order is 0, 2, 3, 1, 5, 4, at 1, 21, 31, 35, 51 and 58 ms.
    let run = with_delays(&[1, 25, 1, 1, 18, 1]).run();
    let reordering = run.measures().reordering.unwrap();
    assert_eq!(
        (run.measures().reordered, reordering.extent.max, reordering.extent.mean),
        (2, 2, 1.5)
    );
    assert_eq!(
        [reordering.late_time.max_ns.0, reordering.late_time.mean_ns.0],
        [14 * MS, 21 * MS / 2]
    );
}

#[test]
fn percentiles_are_nearest_rank() {
    let run = with_delays(&[3, 1, 4, 10, 5, 9, 2, 6, 8, 7]).run();
    for (name, ms) in [("min", 1.0), ("p50", 5.0), ("p90", 9.0), ("p95", 10.0), ("mean", 5.5)] {
        assert_near(run.metric(&format!("w.delay.{name}")) * 1e3, ms, ms * 0.001);
    }
}

#[test]
fn loss_runs_are_maximal_stretches() {
    let run =
        Rig::forward("130ms", "drop: [1, 2, 63, 64, 65, 66, 100, 129, 130]").steady(1000).run();
    let runs = &run.measures().loss_runs;
    assert_eq!(runs.first, [[0, 1], [62, 65], [99, 99], [128, 129]]);
    assert_eq!((runs.runs, runs.longest, runs.mean), (4, 4, 2.25));
}

#[test]
fn an_echo_takes_both_directions() {
    let link = "forward: { delay: 10ms, rate: 8mbit, drop: [2] }, reverse: { delay: 30ms, rate: 2mbit, drop: [3, 4] }";
    let run = Rig::link("1s", link).flow("w", &format!("{}, echo: true", steady(10))).run();
    let echo = run.measures().echo.unwrap();
    assert_eq!(
        (run.measures().lost, echo.received, echo.lost, echo.loss_ratio),
        (1, 7, 3, Some(0.3))
    );
    let round_trip = echo.round_trip.unwrap();
    assert_eq!([round_trip.min_ns.0, round_trip.max_ns.0], [45 * MS; 2]);
}

#[test]
fn a_series_bins_by_send_and_by_arrival() {
    let run = Rig::forward("4s", "delay: 1250ms, drop: [3, 12, 13]")
        .flow("w", &format!("{}, start: 1s, stop: 3s", steady(10)))
        .run();
    let series = run.series("w");
    let by_send = series.iter().map(|bin| (bin.by_send.sent, bin.by_send.delivered_ratio));
    assert_eq!(
        Vec::from_iter(by_send),
        [(0, None), (10, Some(0.9)), (10, Some(0.8)), (0, None), (0, None)]
    );
    // The first eight of a second's packets arrive in the next second, and two in that after.
    assert_eq!(Vec::from_iter(series.iter().map(|bin| bin.by_arrival.received)), [0, 0, 7, 8, 2]);
    assert_eq!((series[3].start_ns.0, series[3].by_arrival.bits), (3 * S, 8 * 958 * 8));
    assert_eq!(run.measures().throughput.bits_per_second, [0, 7, 8, 2].map(|n| n * 958 * 8));
}

#[test]
fn throughput_is_over_the_longer_of_sending_and_arriving() {
    let throughput =
        |impairments| Rig::forward("1s", impairments).steady(500).run().metric("w.throughput.mean");
    let bits = 500.0 * 958.0 * 8.0;
    assert_eq!(throughput("delay: 5s"), bits);
    assert_near(throughput("rate: 1mbit"), bits / (499.0 * 0.008), 1e-6);
}

#[test]
fn from_and_to_limit_a_check_to_what_was_sent_then() {
    let checks = [
        ("w.sent, from: 1s, to: 2s", 100.0),
        ("w.lost, from: 1s, to: 2s", 50.0),
        ("w.lost, to: 1500ms", 0.0),
        ("w.lost, from: 2s", 25.0),
        ("w.loss_runs.longest, from: 1900ms, to: 2100ms", 20.0),
        ("link.l.forward.dropped_loss, from: 1s, to: 2s", 50.0),
    ];
    let written = checks
        .iter()
        .zip(0..)
        .map(|((keys, _), n)| format!("{{ name: c{n}, metric: {keys}, value: '<= 25' }}"));
    let run = Rig::forward("3s", "delay: 700ms")
        .steady(100)
        .timeline(&[
            "at: 1500ms, link: l, set: { forward: { loss: 100% } }",
            "at: 2250ms, link: l, set: { forward: { loss: null } }",
        ])
        .with(&format!("expect: {{ checks: [{}] }}", Vec::from_iter(written).join(", ")))
        .run();
    let verdict = run.record().expect.as_ref().unwrap();
    let found = verdict.checks.iter().map(|check| (check.actual, check.margin, check.passed));
    assert_eq!(
        Vec::from_iter(found),
        checks.map(|(_, value)| (Some(value), Some(25.0 - value), value <= 25.0))
    );
    assert!(!run.record().passed);
}

#[test]
fn from_and_to_limit_a_links_counters_to_what_happened_then() {
    let check = |span| format!("{{ metric: link.l.forward.dropped, {span}, value: '< 1' }}");
    let run = Rig::forward("3s", "delay: 700ms")
        .steady(100)
        .timeline(&["at: 1200ms, link: l, outage: 100ms"])
        .with(&format!("expect: {{ checks: [{}, {}] }}", check("to: 1s"), check("from: 1s")))
        .run();
    let checks = &run.record().expect.as_ref().unwrap().checks;
    assert_eq!([checks[0].actual, checks[1].actual], [Some(0.0), Some(10.0)]);
}

#[test]
fn no_data_is_never_a_pass() {
    let run = Rig::forward("1s", "loss: 100%")
        .flow("w", &format!("{}, stop: 500ms", steady(100)))
        .with("expect: { checks: [{ metric: w.delay.max, value: < 1s }, { metric: w.loss_ratio, from: 600ms, value: <= 100% }] }")
        .run();
    for check in &run.record().expect.as_ref().unwrap().checks {
        assert_eq!((check.actual, check.outcome), (None, Outcome::Failed));
    }

    let idle = Rig::link("1s", "").steady(100).timeline(&["at: 0s, link: l, down: true"]).run();
    assert!(!idle.record().passed);
    assert_eq!(idle.record().failures[0].code, "run.no_traffic");
}
