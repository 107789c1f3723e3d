//! The frames that a run's result names, against the ones that its links were told to lose.

use serde_json::{Value, json};

use crate::docs::in_project;
use crate::rig::{Ended, Rig, assert_contains};

/// `request` is the rest of the step `ask`, and `others` are further workloads.
fn write_scenario(rig: &Rig, sides: &str, request: &str, others: &str) {
    let emulator = "{ name: API, protocol: http, bind: '0.0.0.0:80', routes: [{ path: /, responses: [{ body: ok }] }] }";
    let experiment = format!(
        "version: 9
name: ask
nodes:
  - {{ id: start, type: start }}
  - {{ id: ask, type: http, request: {{ method: GET, url: 'http://shop/' }}{request} }}
  - {{ id: end, type: end }}
"
    );
    let scenario = format!(
        "version: 0
name: ride
duration: 60s
until: visit
topology:
  nodes: [phone, shop]
  links: [{{ id: radio, between: [phone, shop], {sides} }}]
workloads:
  - {{ id: api, kind: emulator, node: shop, file: api.yaml }}
  - {{ id: visit, kind: experiment, node: phone, file: ask.yaml, start: 500ms }}
{others}"
    );
    rig.write("api.yaml", emulator);
    rig.write("ask.yaml", &experiment);
    rig.write("ride.yaml", &scenario);
}

fn lost(result: &Value, direction: usize) -> &[Value] {
    result["network"]["directions"][direction]["lost"].as_array().unwrap()
}

fn names_a_lost_syn_and_a_lost_syn_ack(rig: &Rig, backend: &str) {
    let sides = "forward: { delay: 40ms, drop: [1] }, reverse: { delay: 40ms, drop: [1] }";
    write_scenario(rig, sides, "", "");
    let ended = rig.call(&format!("run ride.yaml --backend {backend} --out out"), 0);
    assert_contains(&(ended.stdout + &ended.stderr), "SYN to shop, SYN-ACK to phone");

    let result = rig.read_json("out/result.json");
    for (direction, kind, server_end) in [(0, "syn", 1), (1, "syn-ack", 0)] {
        let [frame] = lost(&result, direction) else { panic!("{}", result["network"]) };
        let told = ["number", "cause", "kind"].map(|key| frame[key].clone());
        assert_eq!(told, [json!(1), json!("listed"), json!(kind)]);
        assert!(frame["ends"][server_end].as_str().unwrap().ends_with(":80"));
    }
    let points = result["network"]["directions"][0]["points"].as_array().unwrap();
    let mut delays = points.iter().filter_map(|it| it["delay_ns"]["max"].as_u64()).peekable();
    assert!(delays.peek().is_some() && delays.all(|delay| delay == 40_000_000));
    for format in ["html", "svg"] {
        let report = rig.call(&format!("report out --format {format}"), 0).stdout;
        assert_contains(&report, "lost SYN to shop, SYN-ACK to phone");
    }
    assert_contains(&rig.call("report out --format junit", 0).stdout, "SYN, frame 1 from phone");
}

#[test]
fn lost_frames_are_named_in_virtual_time() {
    names_a_lost_syn_and_a_lost_syn_ack(&Rig::new(), "sim");
}

#[test]
#[cfg(target_os = "linux")]
fn lost_frames_are_named_in_real_time() {
    Rig::with_lab().iter().for_each(|rig| names_a_lost_syn_and_a_lost_syn_ack(rig, "kernel"));
}

#[test]
fn a_long_run_stays_small_and_accounts_for_every_frame() {
    let rig = Rig::new();
    let repeat = ", repeat: { until: count, count: 15000, interval_ms: 10 }";
    let noise =
        "  - { id: noise, kind: udp-cbr, from: shop, to: phone, rate: 10kbit, packet-size: 100b }";
    write_scenario(&rig, "both: { delay: 1ms, loss: 10% }", repeat, noise);
    let patient =
        rig.read("ask.yaml").replace("'http://shop/'", "'http://shop/', timeout_ms: 120000");
    rig.write("ask.yaml", &patient.replace("name: ask", "name: ask\ntimeout_ms: 36000000"));
    rig.write("ride.yaml", &rig.read("ride.yaml").replace("60s", "10h"));
    rig.call("run ride.yaml --backend sim --seed 1 --out out", 0);

    let result = rig.read_json("out/result.json");
    for direction in 0..2 {
        let (history, counters) =
            (&result["network"]["directions"][direction], &result["directions"][direction]);
        let points = history["points"].as_array().unwrap();
        let sum = |key: &str| json!(points.iter().map(|it| it[key].as_u64().unwrap()).sum::<u64>());
        assert_eq!(
            [sum("delivered"), sum("lost")],
            ["delivered", "dropped_loss"].map(|it| counters[it].clone())
        );
        assert!((100..=300).contains(&points.len()));
        assert_eq!(lost(&result, direction).len(), 1000);
        assert!(lost(&result, direction).iter().all(|frame| frame["kind"] != "datagram"));
    }
    let omitted = result["network"]["directions"][0]["lost_omitted"].as_u64().unwrap();
    assert_eq!(json!(1000 + omitted), result["directions"][0]["dropped_loss"]);
    assert_contains(&rig.call("report out", 0).stdout, "the first 1,000 are named");
}

#[test]
fn a_set_has_no_time_axis_but_its_runs_have() {
    let rig = Rig::new();
    write_scenario(&rig, "both: { delay: 40ms, loss: 1% }", "", "");
    rig.call("run ride.yaml --backend sim --seed 1 --repetitions 5 --out out", 0);
    assert_contains(&rig.call("report out --format svg", 2).stderr, "`run-001`");
    assert_contains(&rig.call("report out/run-001 --format svg", 0).stdout, "phone → shop");
}

#[test]
fn the_guides_run_replays_as_it_says_with_the_same_time_axis() {
    let rig = Rig::new();
    let example = in_project("examples/train.yaml");
    Ended::of(rig.command("run --seed 1 --keep all --out rides").arg(example)).with_code(0);
    let replayed = rig.call("replay rides --run 131", 0);
    let guide = std::fs::read_to_string(in_project("docs/networks.md")).unwrap();
    let (_, table) = guide.split_once("```text\n").unwrap();
    assert_contains(&(replayed.stdout + &replayed.stderr), table.split("```").next().unwrap());

    let [replayed, first] = ["last", "rides/run-131"]
        .map(|result| rig.call(&format!("report {result} --format json"), 0).json());
    for part in ["experiments", "emulators", "network"] {
        assert!(!first[part].is_null() && first[part] == replayed[part], "{part}");
    }
}
