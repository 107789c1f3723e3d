//! `wiretrial limit`, against arithmetic.

use serde_json::Value;

use crate::docs::in_project;
use crate::rig::{Rig, assert_contains};

/// For a second, frames of 1,000 bytes meet a link that carries 1,000 of them a second.
const QUEUE: &str = r#"
version: 0
name: queue
duration: 1s
params: { rate: 9580kbit, room: 100p, size: 958b, streams: 1, delay: 1ms }
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { delay: "{delay}", rate: 8mbit, queue: { limit: "{room}" } } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: "{rate * streams}", packet-size: "{size}" }
expect:
  checks:
    - { name: quick, metric: flow.delay.min, value: "< 50ms" }
    - { name: nothing is lost, metric: flow.loss_ratio, value: "<= 0%" }
"#;

/// One datagram, whose answer may take `patience` milliseconds.
const PING: &str = r#"
version: 9
name: ping
params: [{ name: patience, value: "100" }]
nodes:
  - { id: start, type: start }
  - id: peer
    type: emulator
    emulator: { name: Peer, protocol: udp, bind: "127.0.0.1:18499", rules: [{ reply: { kind: text, text: PONG } }] }
  - id: ask
    type: udp
    target: 127.0.0.1:18499
    text: PING
    reply: { bind: "127.0.0.1:0", mode: contains, pattern: PONG, timeout_ms: 105 }
  - { id: end, type: end }
"#;

fn rig() -> Rig {
    let rig = Rig::new();
    rig.write("queue.yaml", QUEUE);
    rig.write("ping.yaml", PING);
    rig
}

fn edges(found: &Value) -> (f64, f64) {
    (found["holds"].as_f64().unwrap(), found["fails"].as_f64().unwrap())
}

#[track_caller]
fn assert_brackets(found: &Value, truth: f64, widest: f64) {
    let (holds, fails) = edges(found);
    assert!(holds.min(fails) <= truth && truth <= holds.max(fails), "{holds} and {fails}");
    assert!((holds - fails).abs() <= widest * 1.000_001, "{holds} and {fails}");
}

#[test]
fn a_queue_overflows_at_the_links_rate_plus_its_room_in_a_sixth_of_a_grids_runs() {
    let found = rig().call("limit queue.yaml --vary rate=1mbit..21mbit --json", 0).json();
    assert_brackets(&found, (1000.0 + 100.0) * 958.0 * 8.0, 200e3);
    assert_eq!(
        (&found["check"], &found["shape"]),
        (&"nothing is lost".into(), &"holds-below".into())
    );
    let values = found["points"].as_array().unwrap().len();
    assert!(found["runs"] == values && values <= 101 / 6, "{found}");
}

#[test]
fn every_kind_of_value_is_varied_from_either_end() {
    let rig = rig();
    let vary = |range: &str| rig.call(&format!("limit queue.yaml --json --vary {range}"), 0).json();
    // 1,250 frames come while 1,000 leave.
    let room = vary("room=10p..1010p --precision 20p");
    assert_brackets(&room, 250.0, 20.0);
    assert_eq!(room["shape"], "holds-above");
    assert_eq!(edges(&vary("streams=1..20 -p rate=1mbit")), (8.0, 9.0));
    // A frame also takes 1 ms to send.
    let delay = vary("delay=0..1s -p rate=1mbit --precision 2ms");
    assert_eq!((edges(&delay), &delay["check"]), ((0.048, 0.05), &"quick".into()));
    // Of 7 Mbit/s in packets of s bytes, (7 · (s + 42) − 8 · s) / (8 · s) seconds' worth must wait.
    let size = vary("size=40b..1040b -p rate=7mbit -p room=50ms");
    assert_brackets(&size, 294.0 / 1.4, 10.0);
    assert_eq!(size["unit"], "bytes");
}

#[test]
fn three_tries_fail_one_time_in_twenty_where_arithmetic_says_and_as_the_manual_shows() {
    let rig = Rig::new();
    std::fs::copy(in_project("examples/three-tries.yaml"), rig.path("three-tries.yaml")).unwrap();
    let shown = rig.call("limit three-tries.yaml --vary loss=0%..50% --out it", 0).stdout;
    let page = std::fs::read_to_string(in_project("docs/limit.md")).unwrap();
    assert_contains(&page, shown.lines().last().unwrap());

    let found = rig.read_json("it/limit.json");
    // A try fails if either of its two frames is lost.
    assert_brackets(&found, 1.0 - (1.0 - 0.05_f64.cbrt()).sqrt(), 0.08);
    assert!(found["runs"].as_u64().unwrap() * 5 <= 101 * 1000);
    let runs = |at: usize| found["points"][at]["runs"].as_u64().unwrap();
    assert_eq!((runs(0), runs(1)), (1, 120));
}

#[test]
fn an_experiment_varies_its_link() {
    let rig = rig();
    let limit = |more: &str| {
        rig.call(&format!("limit ping.yaml --backend sim --seed 1 --json {more}"), 0).json()
    };
    let delay = limit("--vary delay=0..200ms");
    assert_eq!((edges(&delay), &delay["parameter"]), ((0.052, 0.054), &"--delay".into()));
    assert_contains(delay["check"].as_str().unwrap(), "ask");
    let loss = limit("--vary loss=0%..100% --precision 5% --share 50% --max-repetitions 200");
    assert_brackets(&loss, 1.0 - 0.5_f64.sqrt(), 0.25);
}

#[test]
fn it_says_when_nothing_changes_or_more_than_once() {
    let rig = rig();
    let shown = rig.call("limit queue.yaml --vary rate=1mbit..2mbit", 0).stdout;
    assert_contains(&shown, "never changes: holds from 1mbit to 2mbit");
    let found = rig.call("limit queue.yaml --vary rate=10mbit..20mbit --json", 1).json();
    assert_eq!((&found["shape"], &found["holds"]), (&"always-fails".into(), &Value::Null));

    let band = QUEUE
        .replace("    - { name: nothing", "    - { metric: flow.delay.min, value: '> 20.5ms' }\n#");
    rig.write("band.yaml", &band);
    let shown = rig.call("limit band.yaml --vary delay=0..100ms", 1).stdout;
    assert_contains(
        &shown,
        "not monotonic: fails up to 19ms, holds from 20ms to 48ms, fails from 49ms",
    );
}

#[test]
fn the_result_is_listed_and_reported_and_does_not_depend_on_the_jobs() {
    let rig = rig();
    let command = "limit lossy.yaml --vary loss=0%..50% --repetitions 12 --seed 4 --json";
    let [one, two] = [1, 2].map(|jobs| rig.call(&format!("{command} -j {jobs}"), 0).json());
    assert_eq!(one["points"], two["points"]);
    // The same seeds give `run` the same verdicts.
    for (value, code) in [(edges(&one).0, 0), (edges(&one).1, 1)] {
        rig.call(
            &format!(
                "run lossy.yaml -p loss={:.1}% --repetitions 12 --seed 4 --out {code}",
                value * 100.0
            ),
            code,
        );
    }
    assert_contains(&rig.call("runs", 0).stdout, "lossy, limit of loss");
    assert_eq!(rig.call("report --format json", 0).json()["holds"], one["holds"]);
    assert_contains(&rig.call("report", 0).stdout, "**LIMIT**: holds up to 1");
    assert_contains(&rig.call("report --format html", 0).stdout, "<svg");
    assert_contains(&rig.call("report --format junit", 0).stdout, "holds up to 1");
}

#[test]
fn a_wrong_question_is_refused_before_any_run() {
    let rig = rig();
    rig.write("bare.yaml", QUEUE.split("expect:").next().unwrap());
    for (arguments, cause) in [
        ("queue.yaml --vary rat=1mbit..2mbit", "did you mean `rate`"),
        ("queue.yaml --vary loss=0%..5%", "limit.unknown"),
        ("queue.yaml --vary rate=1ms..2ms", "limit.kind"),
        ("queue.yaml --vary rate=1mbit", "limit.range"),
        ("queue.yaml --vary rate=1mbit..2mbit -p rate=1mbit", "limit.conflict"),
        ("queue.yaml --vary rate=1mbit..2mbit --precision 1s", "limit.precision"),
        ("queue.yaml --vary rate=1mbit..2mbit --share 90%", "is for experiments"),
        ("queue.yaml --vary rate=1mbit..2mbit --max-repetitions 0", "option.repetitions"),
        ("lossy.yaml --vary loss=0%..101%", "with loss at 101%"),
        ("bare.yaml --vary rate=1mbit..2mbit", "limit.no_checks"),
        ("ping.yaml --vary patience=1%..2%", "limit.kind"),
        ("ping.yaml --vary loss=1ms..2ms", "not a percentage"),
        ("ping.yaml --vary loss=1%..2% --loss 1%", "limit.conflict"),
        ("absent.yaml --vary loss=1%..2%", "absent.yaml"),
    ] {
        assert_contains(&rig.call(&format!("limit {arguments}"), 2).stderr, cause);
    }
    assert!(!rig.path(".wiretrial").exists());
}

#[cfg(unix)]
#[test]
fn a_stopped_search_keeps_the_values_that_were_judged() {
    let rig = rig();
    // No chance at 0%, and then so many runs that their events fill the pipe.
    let command = "limit lossy.yaml --vary loss=0%..10% --repetitions 100000 --json --events";
    let running = crate::stopping::Running::of(&rig, command, |event| event["index"] == 1);
    let found = running.stop("INT").with_code(130).json_lines().pop().unwrap();
    assert_eq!((&found["interrupted"], &found["passed"]), (&true.into(), &false.into()));
    assert_eq!(rig.call("report --format json", 0).json()["points"][0]["outcome"], "passed");
}
