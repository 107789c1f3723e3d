//! Recovery, worked by hand for 100 packets a second in bins of a second.

use crate::rig::{MS, Rig, Run, S};

/// Of each entry, the start of the disturbance and the time to recover.
fn recoveries(run: &Run) -> Vec<(u64, Option<u64>)> {
    let entries = run.flow("w").recoveries.iter();
    entries.map(|entry| (entry.disturbance_ns.0, entry.time_ns.map(|time| time.0))).collect()
}

fn after_outage(length: &str) -> Rig {
    Rig::link("15s", "").steady(100).timeline(&[&format!("at: 6s, link: l, outage: {length}")])
}

#[test]
fn it_ends_with_the_first_window_that_reaches_the_target() {
    // Bins 7 to 9 deliver 250 of 300, below 90%; bins 8 to 10 deliver all.
    let run = after_outage("1500ms").run();
    assert_eq!(recoveries(&run), [(6 * S, Some(500 * MS))]);
    assert_eq!(run.metric("w.recovery.max"), 0.5);
    // Exactly 270 of 300 are enough, and a window that starts before the event counts as at once.
    assert_eq!(recoveries(&after_outage("1300ms").run()), [(6 * S, Some(0))]);
    assert_eq!(recoveries(&after_outage("1310ms").run()), [(6 * S, Some(690 * MS))]);
}

#[test]
fn the_window_and_the_fraction_can_be_set() {
    for (rule, time) in [
        ("window-bins: 5", 0),
        ("window-bins: 1, fraction: 50%", 0),
        ("window-bins: 1, fraction: 51%", 500 * MS),
    ] {
        let run =
            after_outage("1500ms").with(&format!("measure: {{ recovery: {{ {rule} }} }}")).run();
        assert_eq!(recoveries(&run), [(6 * S, Some(time))], "{rule}");
    }
}

#[test]
fn up_is_measured_against_the_level_before_down() {
    let run = Rig::link("15s", "")
        .steady(100)
        .timeline(&["at: 5s, link: l, down: true", "at: 9600ms, link: l, up: true"])
        .run();
    assert_eq!(recoveries(&run), [(5 * S, Some(5 * S)), (5 * S, Some(400 * MS))]);
    assert_eq!(run.metric("w.recovery.max"), 5.0);
}

#[test]
fn the_baseline_is_a_median() {
    // The five bins before deliver 100, 98, 100, 97 and 99.
    let run = Rig::forward("9s", "drop: [101, 102, 301, 302, 303, 401]")
        .steady(100)
        .timeline(&["at: 5s, link: l, set: { both: { delay: 1ms } }"])
        .run();
    let [entry] = &run.flow("w").recoveries[..] else { panic!("only its own direction counts") };
    assert_eq!(entry.baseline, Some(0.99));
}

#[test]
fn by_arrival_a_longer_delay_leaves_a_hole() {
    for (basis, time) in [("send", 0), ("arrival", 2 * S)] {
        let run = Rig::link("15s", "")
            .steady(100)
            .timeline(&["at: 6s, link: l, set: { forward: { delay: 2s } }"])
            .with(&format!("measure: {{ recovery: {{ basis: {basis} }} }}"))
            .run();
        assert_eq!(recoveries(&run), [(6 * S, Some(time))]);
    }
}

#[test]
fn without_a_baseline_or_a_good_window_there_is_no_time() {
    for event in [
        "at: 0s, link: l, outage: 1s",
        "at: 6s, link: l, set: { both: { loss: 50% } }",
        "at: 12s, link: l, outage: 1s",
    ] {
        let run = Rig::link("15s", "").steady(100).timeline(&[event]).run();
        let entry = &run.flow("w").recoveries[0];
        assert!(entry.time_ns.is_none() && entry.reason.is_some(), "{event}");
        assert_eq!(run.record().metrics.get("w.recovery.max"), None);
    }
}
