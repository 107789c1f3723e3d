//! The impairments that draw from the seed, against their distributions.

use crate::rig::{MS, Rig, Run, US, assert_binomial, assert_near, steady};

const PACKETS: u64 = 500_000;

fn many_packets(impairments: &str, keys: &str) -> Run {
    let keys = format!("{}, {keys}", steady(PACKETS / 10));
    let run = Rig::forward("10s", impairments).flow("w", &keys).without_packets().run();
    assert_eq!(run.measures().sent, PACKETS);
    run
}

/// The mean of geometric lengths that end with chance `ends`, within four standard errors.
#[track_caller]
fn assert_geometric_loss_runs(run: &Run, ends: f64) {
    let runs = &run.measures().loss_runs;
    assert_near(runs.mean, 1.0 / ends, 4.0 * ((1.0 - ends) / runs.runs as f64).sqrt() / ends);
}

#[test]
fn random_loss_is_binomial_and_independent() {
    for (written, chance) in [("0%", 0.0), ("0.1%", 0.001), ("30%", 0.3), ("100%", 1.0)] {
        let run = many_packets(&format!("loss: {written}"), "");
        assert_binomial(run.measures().lost, PACKETS, chance);
        assert_eq!(run.counters("l").dropped_loss, run.measures().lost);
    }
    assert_geometric_loss_runs(&many_packets("loss: 30%", ""), 0.7);
}

#[test]
fn gilbert_elliott_has_its_mean_loss_and_burst_length() {
    let (p, r) = (0.02, 0.25);
    let bad = p / (p + r);
    for (loss_bad, loss_good) in [(100, 0), (60, 1)] {
        let model = format!("p: 2%, r: 25%, loss-bad: {loss_bad}%, loss-good: {loss_good}%");
        let run = many_packets(&format!("loss: {{ model: gilbert-elliott, {model} }}"), "");
        let mean = (bad * f64::from(loss_bad) + (1.0 - bad) * f64::from(loss_good)) / 100.0;
        // The chain's memory widens a binomial's variance by at most (2 − p − r)/(p + r).
        let variance = mean * (1.0 - mean) * (2.0 - p - r) / (p + r) / PACKETS as f64;
        assert_near(run.metric("w.loss_ratio"), mean, 4.0 * variance.sqrt());
        if loss_bad == 100 {
            assert_geometric_loss_runs(&run, r);
        }
    }
}

#[test]
fn chains_that_leave_no_choice_lose_exactly_their_pattern() {
    let lost = |model: &str| {
        Rig::forward("8ms", &format!("loss: {{ {model} }}")).steady(1000).run().lost()
    };
    // The state before the move decides here, and the state after it in `markov4`.
    assert_eq!(
        lost("model: gilbert-elliott, p: 100%, r: 100%, loss-bad: 100%, loss-good: 0%"),
        [1, 3, 5, 7]
    );
    assert_eq!(lost("model: markov4, p13: 0%, p31: 0%, p32: 0%, p23: 0%, p14: 100%"), [0, 2, 4, 6]);
    assert_eq!(lost("model: markov4, p13: 100%, p31: 0%, p32: 100%, p23: 0%, p14: 0%"), [0]);
}

#[test]
fn markov4_loses_what_its_stationary_distribution_says() {
    let run = many_packets(
        "loss: { model: markov4, p13: 2%, p31: 20%, p32: 10%, p23: 40%, p14: 3% }",
        "",
    );
    // By the balance of flows, relative to state 1: π3 = p13/p31, π2 = π3·p32/p23 and π4 = p14.
    let (gap, burst, alone) = (0.025, 0.1, 0.03);
    let total = 1.0 + gap + burst + alone;
    // The chain's slowest mode decays by 0.84 a frame, which widens a binomial's variance by
    // about (1 + 0.84)/(1 − 0.84) = 11.5 at most.
    let assert_share = |count: u64, share: f64| {
        let expected = share * PACKETS as f64;
        assert_near(count as f64, expected, 4.0 * (11.5 * expected).sqrt());
    };
    assert_share(run.measures().lost, (burst + alone) / total);
    // A run ends whenever state 3 or 4 is left.
    assert_share(run.measures().loss_runs.runs, (0.3 * burst + alone) / total);
}

#[test]
fn a_copy_meets_loss_by_itself() {
    let run = many_packets("duplicate: 20%, loss: 30%", "");
    assert_binomial(run.counters("l").duplicated, PACKETS, 0.2);
    assert_binomial(run.measures().duplicates, PACKETS, 0.2 * 0.7 * 0.7);
    assert_binomial(run.measures().lost, PACKETS, 0.3 * (0.8 + 0.2 * 0.3));
}

#[test]
fn a_copy_uses_the_rate_and_a_lost_frame_does_not() {
    let run = Rig::forward("1s", "duplicate: 100%, drop: [2], rate: 1mbit")
        .sending(&[(0, 83); 3], "")
        .run();
    assert_eq!(run.arrivals(), [MS, 2 * MS, 3 * MS, 4 * MS]);
    assert_eq!((run.lost(), run.measures().duplicates), (vec![1], 2));
}

#[test]
fn corruption_loses_a_frame_unless_it_hits_the_source_address() {
    let run = many_packets("corrupt: 50%", "");
    let counters = run.counters("l");
    assert_binomial(counters.corrupted, PACKETS, 0.5);
    assert_binomial(counters.corrupted - counters.dropped_corrupted, counters.corrupted, 0.006);
    assert_eq!((run.measures().lost, run.measures().corrupted), (counters.dropped_corrupted, 0));
}

#[test]
fn without_a_checksum_a_damaged_payload_arrives_and_counts_as_lost() {
    let run = many_packets("corrupt: 50%", "udp-checksum: false");
    let (counters, measures) = (run.counters("l"), run.measures());
    // Of 1,000 bytes, 958 are payload and 36 are headers that matter.
    assert_binomial(measures.corrupted, counters.corrupted, 0.958);
    assert_binomial(counters.dropped_corrupted, counters.corrupted, 0.036);
    assert_eq!(measures.lost, measures.corrupted + counters.dropped_corrupted);
}

#[test]
fn the_stated_fraction_skips_the_delay() {
    for (gap, fraction) in [(1, 0.25), (5, 1.0 / (4.0 + 4.0))] {
        let impairments = format!("delay: 10ms, reorder: {{ share: 25%, gap: {gap} }}");
        let run = many_packets(&impairments, "");
        // A gap only makes the count steadier than a binomial's.
        assert_binomial(run.counters("l").overtook, PACKETS, fraction);
        let skipped = (1.0 - run.metric("w.delay.mean") / 0.01) * PACKETS as f64;
        assert_binomial(skipped as u64, PACKETS, fraction);
    }
}

#[test]
fn jitter_has_the_quantiles_of_its_distribution() {
    let pareto = |u: f64| 4.0 / 3.0 * ((1.0 - u).powf(-1.0 / 3.0) - 1.5);
    let shapes = [
        ("uniform", [0.0, 0.8]),
        ("normal", [0.0, 1.2816]),
        ("pareto", [pareto(0.5), pareto(0.9)]),
        ("paretonormal", [0.75 * pareto(0.5), 0.25 * 1.2816 + 0.75 * pareto(0.9)]),
    ];
    for (shape, quantiles) in shapes {
        let jitter = format!("delay: 40ms, jitter: {{ amount: 10ms, distribution: {shape} }}");
        let run = many_packets(&jitter, "");
        // The density at either is at least 0.1, so four errors, √(q(1 − q)/n) over that, are
        // 0.017 × 10 ms. The histogram adds 0.1% of 53 ms.
        for (name, x) in ["w.delay.p50", "w.delay.p90"].into_iter().zip(quantiles) {
            assert_near(run.metric(name), 0.04 + 0.01 * x, 230e-6);
        }
    }
}

#[test]
fn jitter_that_reorders_says_so_and_keep_order_stops_it() {
    let run = Rig::forward("1s", "delay: 50ms, jitter: 1ms").steady(10_000).run();
    let arrivals = run.arrivals();
    let overtook =
        (0..10_000).filter(|&n| arrivals[..n].iter().rev().take(20).any(|&at| at > arrivals[n]));
    let note = run.record().notes.concat();
    assert!(note.starts_with(&format!("{} frames", overtook.count())), "{note}");
    assert!(note.contains("keep-order"));

    let jitter = "delay: 50ms, jitter: { amount: 1ms, keep-order: true }";
    let run = Rig::forward("1s", jitter).steady(10_000).run();
    assert!(run.arrivals().is_sorted() && run.record().notes.is_empty());
    assert!(run.delays().iter().all(|delay| delay.abs_diff(50 * MS) <= 1000 * US));
    assert_eq!(run.measures().reordered, 0);
}
