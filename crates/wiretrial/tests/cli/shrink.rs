//! `shrink`, on causes that are planted.

use serde_json::{Value, json};

use crate::docs::in_project;
use crate::rig::{Ended, Rig, assert_contains};

/// A packet each millisecond from `a` to `b`, with `more` keys.
fn udp(link: &str, more: &str) -> String {
    format!(
        "version: 0\nname: planted\nseed: 7\nduration: 4s\n\
         topology: {{ nodes: [a, b], links: [{{ id: radio, between: [a, b], {link} }}] }}\n\
         workloads:\n\
         - {{ id: flow, kind: udp-cbr, from: a, to: b, rate: 800kbit, packet-size: 100b }}\n{more}"
    )
}

fn checked(check: &str) -> String {
    format!("expect: {{ checks: [{{ {check} }}] }}\n")
}

/// The record of shrinking a failing run of `scenario` into `small.yaml`.
#[track_caller]
fn shrunk(rig: &Rig, scenario: &str) -> Value {
    rig.write("big.yaml", scenario);
    rig.call("run big.yaml", 1);
    let record = rig.call("shrink --out small.yaml --json", 0).json();
    println!("{}", rig.read("small.yaml"));
    rig.call("run small.yaml", 1);
    record
}

/// Each lost frame, event and impairment is taken out in turn. Gives how many there were.
#[track_caller]
fn assert_all_is_needed(rig: &Rig) -> usize {
    let facts = rig.call("engine scenario small.yaml", 0).json();
    let whole: Value = serde_json::from_str(facts["canonical"].as_str().unwrap()).unwrap();
    let sides = ["forward", "reverse", "both"].map(|side| format!("/topology/links/0/{side}"));
    let lists = sides.iter().map(|side| format!("{side}/drop"));
    let mut things = 0;
    for holder in lists.chain(sides.clone()).chain(["/timeline".to_owned()]) {
        for at in 0.. {
            let mut less = whole.clone();
            match less.pointer_mut(&holder) {
                Some(Value::Array(items)) if at < items.len() => drop(items.remove(at)),
                Some(Value::Object(keys)) if at < keys.len() => {
                    keys.remove(&keys.keys().nth(at).unwrap().clone());
                }
                _ => break,
            }
            rig.write("less.json", &less.to_string());
            // A jitter without its delay is not valid.
            let code = Ended::of(&mut rig.command("run less.json")).code;
            assert!(matches!(code, Some(0 | 2)), "it fails without {holder} {at}");
            things += 1;
        }
    }
    things
}

#[test]
fn two_of_a_thousand_lost_frames_are_found_in_few_runs() {
    let rig = Rig::new();
    let frames = Vec::from_iter((1..1000).map(|n| 4 * n).chain([2469]));
    let link = format!("forward: {{ delay: 20ms, drop: {frames:?} }}");
    let record =
        shrunk(&rig, &udp(&link, &checked("metric: flow.loss_runs.longest, value: '< 2'")));
    assert_eq!(record["cause"], "fails when frames 2468 and 2469 of radio/forward are lost");
    assert_eq!(record["before"]["lost_frames"], 1000);
    assert!(record["runs"].as_u64().unwrap() <= 60, "{}", record["runs"]);
    assert_eq!(assert_all_is_needed(&rig), 3);
}

#[test]
fn flows_that_only_number_the_frames_go_all_at_once() {
    let other = |n| {
        format!("- {{ id: f{n}, kind: udp-cbr, from: a, to: b, rate: 8kbit, packet-size: 100b }}\n")
    };
    let more = (0..40).map(other).collect::<String>() + &checked("metric: flow.lost, value: '< 1'");
    let record = shrunk(&Rig::new(), &udp("forward: { drop: [2900] }", &more));
    assert_eq!([&record["before"]["workloads"], &record["after"]["workloads"]], [41, 1]);
    assert!(record["runs"].as_u64().unwrap() <= 20, "{}", record["runs"]);
}

#[test]
fn chance_becomes_a_list_and_all_that_is_needless_goes() {
    let rig = Rig::new();
    let more = "- { id: other, kind: udp-poisson, from: a, to: b, rate: 1mbit, packet-size: 900b }\n\
        timeline: [{ at: 1s, link: radio, set: { both: { delay: 30ms } } }]\n\
        expect: { checks: [{ metric: other.delay.max, value: '< 1s' },\n\
        \x20 { metric: flow.loss_runs.longest, value: '< 3' }] }\n";
    let record = shrunk(&rig, &udp("both: { delay: 9ms, rate: 9mbit, loss: 20% }", more));
    let after = json!({
        "lost_frames": 3, "events": 0, "impairments": 0, "workloads": 1, "links": 1, "checks": 1
    });
    assert_eq!((&record["after"], &record["seeded"]), (&after, &json!(false)));
    assert!(!rig.read("small.yaml").contains("seed"));
    assert_eq!(assert_all_is_needed(&rig), 4);
}

#[test]
fn one_outage_among_many_events_is_the_cause() {
    let rig = Rig::new();
    let events = "timeline:\n\
        - { at: 100ms, link: radio, outage: 20ms, every: 200ms, count: 5 }\n\
        - { at: 2s, link: radio, outage: 300ms }\n\
        - { at: 3s, link: radio, down: true }\n\
        - { at: 3010ms, link: radio, up: true }\n";
    let more = events.to_owned() + &checked("metric: flow.loss_runs.longest, value: '< 100'");
    let record = shrunk(&rig, &udp("both: { delay: 5ms, loss: 1% }", &more));
    assert_eq!(record["cause"], "fails when radio has an outage of 300ms at 2s");
    assert_eq!(assert_all_is_needed(&rig), 1);
}

#[test]
fn jitter_that_is_needed_stays_with_the_seed() {
    let rig = Rig::new();
    let check = checked("metric: flow.delay.max, value: '< 25ms'");
    let record = shrunk(&rig, &udp("both: { delay: 20ms, jitter: 10ms, loss: 5% }", &check));
    assert_eq!(record["cause"], "fails when radio/forward has jitter 10ms");
    assert_contains(&rig.read("small.yaml"), "\nseed: 7\n");
    assert_contains(record["notes"][0].as_str().unwrap(), "the seed 7");
    assert_eq!(assert_all_is_needed(&rig), 2);
}

/// A SYN is sent again after one second, and then after more.
const HANDSHAKE: &str = "
version: 0
name: handshake
backend: sim
duration: 10s
topology:
  nodes: [a, b]
  links:
    - id: radio
      between: [a, b]
      forward: { delay: 5ms, rate: 10mbit, drop: [1, 2, 9, 14, 30] }
      reverse: { delay: 5ms, drop: [7] }
workloads: [{ id: get, kind: tcp-bulk, from: a, to: b, bytes: 60kb }]
expect: { checks: [{ metric: get.completion, value: '< 1900ms' }] }
";

#[test]
fn tcp_fails_when_two_syns_are_lost() {
    let rig = Rig::new();
    let record = shrunk(&rig, HANDSHAKE);
    assert_eq!(record["cause"], "fails when frames 1 and 2 of radio/forward are lost");
    assert_contains(&rig.read("small.yaml"), "backend: sim");
    assert_eq!(assert_all_is_needed(&rig), 3);
}

#[test]
fn a_set_gives_its_first_failing_run_and_an_experiment_keeps_its_server() {
    let rig = Rig::new();
    let mut run = rig.command("run --seed 1 --out rides");
    Ended::of(run.arg(in_project("examples/train.yaml")));
    let set = rig.read_json("rides/runset.json");
    let first =
        |passed| set["runs"].as_array().unwrap().iter().position(|it| it["passed"] == passed);
    let record = rig.call("shrink rides --out small.yaml --json", 0).json();
    assert_eq!(record["run"], first(false).unwrap() + 1);
    assert_eq!(record["check"]["metric"], "checkout.pay.latency.max");
    assert_eq!(record["after"]["workloads"], 2);
    rig.call("run small.yaml", 1);
    assert_all_is_needed(&rig);

    let passed = rig.call(&format!("shrink rides --run {}", first(true).unwrap() + 1), 2);
    assert_contains(&passed.stderr, "shrink.passed");
    assert_contains(&rig.call("shrink rides --run 201", 2).stderr, "shrink.no_run");
}

const ASK: &str = "
version: 0
name: ask
duration: 5s
topology:
  nodes: [a, b]
  links: [{ id: radio, between: [a, b], forward: { delay: 5ms, drop: [1, 2, 3] } }]
workloads:
  - id: device
    kind: emulator
    node: b
    emulator:
      protocol: udp
      bind: 0.0.0.0:7
      rules: [{ mode: any, reply: { kind: text, text: pong } }]
  - id: client
    kind: experiment
    node: a
    experiment:
      nodes:
        - { id: start, type: start }
        - { id: ask, type: udp, target: 'b:7', text: ping, reply: { bind: '0.0.0.0:0' } }
        - { id: end, type: end }
";

#[test]
fn a_server_that_never_answers_is_not_taken_for_a_lost_request() {
    let rig = Rig::new();
    rig.write("ask.yaml", ASK);
    rig.call("run ask.yaml", 1);
    let record = rig.call("shrink --json", 0).json();
    assert_eq!(record["cause"], "fails when frame 1 of radio/forward is lost");
    assert_eq!(
        (&record["after"]["workloads"], &record["failure"]["node"]),
        (&json!(2), &json!("ask"))
    );
}

#[test]
fn the_result_is_kept_and_a_file_is_replaced_only_by_force() {
    let rig = Rig::new();
    rig.call("run lossy.yaml", 0);
    assert_contains(&rig.call("shrink", 2).stderr, "shrink.passed");
    rig.call("run lossy.yaml -p loss=30% --seed 1", 1);
    let before = rig.read("lossy.yaml");
    assert_contains(&rig.call("shrink --out lossy.yaml", 2).stderr, "shrink.exists");
    assert_eq!(rig.read("lossy.yaml"), before);

    let shown = rig.call("shrink --out lossy.yaml --force --max-runs 20", 0).stdout;
    assert_contains(&shown, "PARTLY SHRUNK lossy-shrunk: fails when");
    assert_contains(&rig.call("runs", 0).stdout, "lossy-shrunk");
    assert_eq!(rig.call("report --json", 0).json()["runs"], 20);
    assert_contains(&rig.call("report", 0).stdout, "reached `--max-runs`");
    assert_contains(&rig.call("report --format html", 0).stdout, "<svg");
    assert!(rig.read("lossy.yaml").lines().count() < 40);
    rig.call("run lossy.yaml", 1);
}

#[cfg(target_os = "linux")]
#[test]
fn on_kernel_it_says_how_often_the_answer_failed() {
    let Some(rig) = Rig::with_lab() else { return };
    let scenario = udp("forward: { drop: [3, 8, 9] }", "backend: kernel\n").replace("4s", "20ms");
    rig.write("big.yaml", &(scenario + &checked("metric: flow.loss_runs.longest, value: '< 2'")));
    // A machine that is too busy for a lab says so.
    let ran = Ended::of(&mut rig.command("run big.yaml"));
    let shrunk = Ended::of(&mut rig.command("shrink --json"));
    if ran.code != Some(3) {
        let record = shrunk.with_code(0).json();
        assert_eq!(record["cause"], "fails when frames 8 and 9 of radio/forward are lost");
        assert_eq!(record["repeats"]["failed"], record["repeats"]["of"]);
        assert_contains(record["text"].as_str().unwrap(), "backend: kernel");
    }
}
