//! `wiretrial compare`, and loads in the history.

use serde_json::{Value, json};

use crate::docs::in_project;
use crate::rig::{Rig, assert_contains};

fn report(load: Value) -> String {
    json!({ "experiment": "rush", "nodes": [{ "id": "browse", "load": load }] }).to_string()
}

#[test]
fn two_runs_are_compared_by_path_or_as_the_last() {
    let rig = Rig::new();
    rig.call("run empty", 0);
    assert_contains(&rig.call("compare last last", 2).stderr, "compare.no_load");

    let broken = json!([{ "metric": "p95_ms", "op": "lt", "value": 45, "actual": 50 }]);
    let after = json!({ "sent": 200, "p95_ms": 50, "rps": 200, "thresholds": broken });
    rig.write(
        "before.json",
        &report(json!({ "sent": 100, "p95_ms": 40, "rps": 100, "max_ms": 90 })),
    );
    rig.write(".wiretrial/runs/run-9-9.json", &report(after));
    let table = rig.call("compare before.json run-9-9", 0).stdout;
    let words = Vec::from_iter(table.split_whitespace()).join(" ");
    assert_contains(&words, "p95_ms 40 ms 50 ms +10 ms +25% worse");
    assert_contains(&words, "max_ms 90 ms – – error_rate");
    assert_contains(&words, "rps 100/s 200/s +100 +100% better");
    assert_contains(&words, "B did not hold p95_ms < 45");

    let compared = rig.call("compare before.json run-9-9 --json", 0).json();
    assert_eq!(compared["steps"][0]["sent"], json!([100, 200]));
    let history = rig.call("runs --json", 0).json_lines();
    let kept = history.iter().find(|run| run["name"] == "run-9-9.json").unwrap();
    let loads = json!([
        { "node": "browse", "sent": 200, "rps": 200.0, "p95_ms": 50.0, "error_rate": null, "held": false },
    ]);
    assert_eq!([&kept["loads"], &compared["b"]["loads"]], [&loads; 2]);
    assert_contains(&rig.call("compare before.json run-1-1.json", 2).stderr, "runs.not_found");
    let gate = "compare before.json run-9-9 --metric browse.rps --fail-on-regression 5%";
    assert_contains(&rig.call(gate, 2).stderr, "compare.needs_sets");
}

/// The first block of the manual's page in this language.
fn block(language: &str) -> String {
    let page = std::fs::read_to_string(in_project("docs/compare.md")).unwrap();
    let rest = page.split_once(&format!("```{language}\n")).unwrap().1;
    rest.split_once("```").unwrap().0.to_owned()
}

/// Each of `results` is a folder's name and the flags of its run.
fn rig_with(results: &[&str]) -> Rig {
    let rig = Rig::new();
    rig.write("voice.yaml", &block("yaml"));
    results.iter().for_each(|it| drop(rig.call(&format!("run voice.yaml --out {it}"), 0)));
    rig
}

fn metric(point: &Value, name: &str) -> Value {
    point["metrics"].as_array().unwrap().iter().find(|it| it["metric"] == name).unwrap().clone()
}

fn gate(rig: &Rig, sides: &str, metric: &str, size: &str, code: i32) -> String {
    let line = format!("compare {sides} --metric {metric} --fail-on-regression {size}");
    let ended = rig.call(&line, code);
    Vec::from_iter((ended.stdout + &ended.stderr).split_whitespace()).join(" ")
}

#[test]
fn the_manuals_example_finds_the_millisecond_that_was_added() {
    let rig = rig_with(&[]);
    let run = |line: &str| rig.call(line.strip_prefix("wiretrial ").unwrap(), 0).stdout;
    assert_eq!(Vec::from_iter(block("sh").lines().map(run)).pop().unwrap(), block("text"));

    let point = rig.call("compare before after --json", 0).json()["points"][0].take();
    let delay = metric(&point, "call.delay.mean");
    assert_eq!((&point["paired"], &delay["finding"]), (&json!(true), &json!("worse")));
    assert!(["low", "high"].iter().all(|end| (delay[end].as_f64().unwrap() - 1e-3).abs() < 1e-6));
    assert_eq!(metric(&point, "call.loss_ratio")["finding"], "unclear");
    assert_contains(&gate(&rig, "before after", "call.delay.mean", "2%", 1), "regressed by 2.");
    gate(&rig, "before after", "call.delay.mean", "1.1ms", 0);
    gate(&rig, "before after", "call.delay.mean", "0.9ms", 1);
    gate(&rig, "after before", "call.delay.mean", "0%", 0);
    assert_contains(&gate(&rig, "before before", "call.lost", "1%", 0), "same");

    rig.call("compare before after --out it.html", 0);
    assert_contains(&rig.read("it.html"), "<title>call.delay.mean, worse: +2.");
    assert_contains(&rig.call("compare before after --format md", 0).stdout, "<details>");
}

#[test]
fn a_gate_does_not_pass_for_lack_of_evidence() {
    let rig = rig_with(&[
        "a --repetitions 5 --seed 1 -p loss=0%",
        "b --repetitions 5 --seed 2 -p loss=0%",
        "dead --repetitions 5 --seed 1 -p loss=100%",
        "faint --repetitions 20 --seed 1 -p loss=99.6%",
    ]);
    assert_contains(&gate(&rig, "a b", "passed", "5%", 1), "cannot tell, about 72 runs");
    assert_contains(&gate(&rig, "a b", "call.loss_ratio", "5%", 1), "give it as an amount");
    gate(&rig, "a b", "call.loss_ratio", "0.5points", 0);
    assert_contains(&gate(&rig, "a dead", "call.loss_ratio", "5%", 1), "by 100 points");
    assert_contains(&gate(&rig, "a dead", "call.delay.p50", "5%", 1), "no run of B has it");
    assert_contains(&gate(&rig, "a faint", "call.delay.p50", "5%", 1), "of 20 runs of B have it");

    gate(&rig, "a b", "call.delay.p50", "50%", 0);
    let mut record = rig.read_json("b/runset.json");
    record["interrupted"] = true.into();
    rig.write("b/runset.json", &record.to_string());
    assert_contains(&gate(&rig, "a b", "call.delay.p50", "50%", 1), "B was interrupted");
}

#[test]
fn a_question_that_cannot_be_answered_is_refused() {
    let rig = rig_with(&["a --repetitions 5", "one"]);
    for (sides, metric, size, words) in [
        ("a a", "call.dealy.p50", "5%", "did you mean `call.delay.p50`"),
        ("a a", "call.sent", "5%", "compare.no_better_way"),
        ("a a", "call.delay.p50", "5", "compare.tolerance_unit"),
        ("a a", "call.delay.p50", "nan%", "not the size of a regression"),
        ("a one", "call.delay.p50", "5%", "compare.not_set"),
    ] {
        assert_contains(&gate(&rig, sides, metric, size, 2), words);
    }
    assert_contains(&rig.call("compare a a --fail-on-regression 5%", 2).stderr, "--metric");
}

#[test]
fn a_check_says_which_way_is_better_where_the_catalogue_does_not() {
    let rig = Rig::new();
    let checks = "expect:\n  repetitions: 20\n  checks:\n    - { metric: link.radio.forward.delivered, value: '< 9', share: '< 90%' }";
    rig.write("voice.yaml", &(block("yaml") + checks));
    rig.call("run voice.yaml --repetitions 20 --seed 1 --out a", 0);
    rig.call("run voice.yaml --repetitions 20 --seed 1 --out b -p loss=30%", 0);
    let point = rig.call("compare a b --json", 0).json()["points"][0].take();
    assert_eq!(metric(&point, "link.radio.forward.delivered")["finding"], "worse");
    assert_eq!(metric(&point, "link.radio.forward.delivered_bytes")["finding"], "lower");
}

#[test]
fn the_points_of_sweeps_are_matched_by_their_values() {
    let rig = rig_with(&[
        "a --repetitions 5 --seed 1 --matrix delay=40ms,1s,60ms",
        "b --repetitions 5 --seed 1 --matrix delay=1000ms,40ms -p loss=20%",
        "set --repetitions 5",
    ]);
    let compared = rig.call("compare a b --metric call.loss_ratio --json", 0).json();
    let points = compared["points"].as_array().unwrap().iter();
    let found = points.map(|it| json!([it["params"]["delay"], it["metrics"][0]["finding"]]));
    let expected = json!([["40ms", "worse"], ["1s", "worse"], ["60ms", "not-compared"]]);
    assert_eq!(Value::from_iter(found), expected);
    assert_eq!(compared["level_of_each"], 0.975);
    let words = gate(&rig, "b a", "call.loss_ratio", "5%", 1);
    assert_contains(&words, "call.loss_ratio [delay=60ms]: cannot tell: A has no runs here");
    gate(&rig, "a a", "call.loss_ratio", "5%", 0);
    assert_contains(&rig.call("compare a set", 2).stderr, "compare.axes");
}

#[test]
fn the_markdown_of_a_large_sweep_fits_a_comment() {
    let delays = Vec::from_iter((10..70).map(|ms| format!("{ms}ms"))).join(",");
    let sweep = format!("--repetitions 5 --seed 1 --matrix delay={delays}");
    let rig = rig_with(&[&format!("a {sweep}"), &format!("b {sweep} -p loss=90%")]);
    let markdown = rig.call("compare a b --format md", 0).stdout;
    assert!(markdown.len() < 65_536 && markdown.contains("more metrics"), "{markdown}");
    assert!(markdown.split("<details>").next().unwrap().lines().count() < 25);
}
