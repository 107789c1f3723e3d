//! Timeline events meet exactly the right packet. Packet n is sent at n ms.

use crate::rig::{MS, Rig, steady};

fn with_events(impairments: &str, events: &[&str]) -> Rig {
    Rig::forward("100ms", impairments).steady(1000).timeline(events)
}

#[test]
fn a_packet_at_the_time_of_a_step_meets_the_new_state() {
    let run = with_events(
        "delay: 5ms",
        &[
            "at: 60ms, link: l, set: { forward: { loss: null } }",
            "at: 50ms, link: l, set: { both: { loss: 100%, delay: 1ms } }",
            "at: 50ms, link: l, set: { forward: { delay: 7ms } }",
        ],
    )
    .run();
    assert_eq!(run.lost(), Vec::from_iter(50..60));
    assert_eq!(run.delays(), [&[5 * MS; 50][..], &[7 * MS; 40]].concat());
    assert_eq!(run.record().events[0].packet, Some(50));
}

#[test]
fn an_outage_takes_what_would_leave_the_link_in_its_time() {
    let run = with_events("delay: 10ms", &["at: 30ms, link: l, outage: 5ms"]).run();
    assert_eq!((run.lost(), run.counters("l").dropped_outage), (Vec::from_iter(20..25), 5));
    let run = with_events("", &["at: 30ms, link: l, outage: 5ms, direction: reverse"]).run();
    assert_eq!(run.lost(), [0; 0]);
}

#[test]
fn outages_may_touch_each_other_and_the_end() {
    let events = ["at: 85ms, link: l, outage: 15ms", "at: 80ms, link: l, outage: 5ms"];
    assert_eq!(with_events("delay: 10ms", &events).run().lost(), Vec::from_iter(70..90));
}

#[test]
fn an_event_repeats_until_its_end() {
    for (end, lost) in
        [("", &[10, 40, 70][..]), ("count: 2", &[10, 40]), ("until: 70ms", &[10, 40])]
    {
        let event = format!("at: 10ms, link: l, outage: 1ms, every: 30ms, {end}");
        assert_eq!(with_events("", &[&event]).run().lost(), lost);
    }
}

#[test]
fn down_discards_what_the_link_holds_and_refuses_the_rest() {
    let events = ["at: 30ms, link: l, down: true", "at: 50ms, link: l, up: true"];
    let run = with_events("rate: 4mbit, delay: 9ms", &events).run();
    // Packet n would arrive at 2(n + 1) + 9 ms, so number 9 is the last before 30 ms.
    assert_eq!(run.lost(), Vec::from_iter(10..50));
    assert_eq!((run.counters("l").dropped_down, run.measures().refused), (20, 20));
    assert_eq!(run.delays()[10], 11 * MS);
}

#[test]
fn an_outage_of_the_way_back_loses_only_echoes() {
    let run = Rig::link("100ms", "both: { delay: 10ms }")
        .flow("w", &format!("{}, echo: true", steady(1000)))
        .timeline(&["at: 30ms, link: l, outage: 5ms, direction: reverse"])
        .run();
    assert_eq!((run.metric("w.lost"), run.metric("w.echo.lost")), (0.0, 5.0));
}
