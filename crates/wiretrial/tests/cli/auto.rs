//! `--repetitions auto`.

use serde_json::{Value, json};

use crate::docs::in_project;
use crate::rig::{Rig, assert_contains};

/// Each run sends 100 packets, and loses the share `loss` of them on average.
fn rig_with(check: &str) -> Rig {
    let rig = Rig::new();
    let scenario = r#"
version: 0
name: ping
seed: 1
duration: 1s
params: { loss: 10%, least: 5 }
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: 10ms, loss: "{loss}" } }]
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }]
expect:
  repetitions: "{least}"
  checks:
"#;
    rig.write("ping.yaml", &format!("{scenario}    - {{ metric: flow.loss_ratio, {check} }}\n"));
    rig
}

/// Its folder is `out`.
fn set(rig: &Rig, out: &str, flags: &str, code: i32) -> Value {
    rig.call(&format!("run ping.yaml --repetitions auto --out {out} {flags}"), code);
    rig.read_json(&format!("{out}/runset.json"))
}

fn ending(set: &Value) -> Value {
    json!([set["outcome"], set["stopping"]["reason"], set["repetitions"]])
}

#[test]
fn a_clear_claim_stops_at_the_first_look_either_way() {
    let rig = rig_with(r#"ci95-high: "< 20%""#);
    assert_eq!(ending(&set(&rig, "a", "", 0)), json!(["passed", "decided", 30]));
    assert_eq!(ending(&set(&rig, "b", "-p loss=40%", 1)), json!(["failed", "decided", 30]));
    assert_eq!(ending(&set(&rig, "c", "-p least=45", 0)), json!(["passed", "decided", 45]));
}

#[test]
fn a_claim_on_the_truth_is_undecided_at_the_maximum() {
    let rig = rig_with(r#"ci-high: "< 10%""#);
    let ended = rig.call("run ping.yaml --repetitions auto --max-repetitions 100 --out a", 1);
    assert_contains(&ended.stdout, "1 check undecided in 100 runs, the most allowed");
    assert_eq!(
        ending(&rig.read_json("a/runset.json")),
        json!(["undecided", "max-repetitions", 100])
    );
}

#[test]
fn a_close_claim_takes_the_same_runs_at_any_number_of_jobs() {
    let rig = rig_with(r#"ci95-high: "< 10.7%""#);
    let [one, four] = [1, 4].map(|jobs| set(&rig, &format!("{jobs}"), &format!("-j {jobs}"), 0));
    for field in ["stopping", "expect", "metrics", "runs"] {
        assert_eq!(one[field], four[field], "{field}");
    }
    let looks = one["stopping"]["looks"].as_array().unwrap();
    let (last, earlier) = looks.split_last().unwrap();
    assert!(!earlier.is_empty());
    assert!(earlier.iter().all(|look| look["checks"][0]["outcome"] == "undecided"));

    let judged = &one["expect"]["checks"][0]["interval"];
    let metrics = one["metrics"].as_array().unwrap();
    let loss = metrics.iter().find(|it| it["name"] == "flow.loss_ratio").unwrap();
    assert_eq!([&loss["interval"], &last["checks"][0]["interval"]], [judged; 2]);

    rig.call("report 1 --out page.html", 0);
    assert_contains(&rig.read("page.html"), "Closing in");
    rig.call("replay 1 --run 31", 0);
}

#[test]
fn a_set_without_chance_stops_at_once() {
    let rig = rig_with(r#"value: "< 1%", share: ">= 99.9%""#);
    let set = set(&rig, "a", "-p loss=0%", 0);
    assert_eq!(ending(&set), json!(["passed", "no-chance", 10]));
}

#[test]
fn each_point_of_a_sweep_stops_as_its_own_set_would() {
    let rig = rig_with(r#"ci95-high: "< 10.7%""#);
    rig.call("run ping.yaml --repetitions auto --matrix loss=0%,10%,40% --out all", 1);
    let sweep = rig.read_json("all/sweep.json");
    assert_eq!(sweep["interrupted"], false);
    for (at, (loss, code)) in [("0%", 0), ("10%", 0), ("40%", 1)].into_iter().enumerate() {
        let alone = set(&rig, &at.to_string(), &format!("-p loss={loss}"), code);
        for field in ["repetitions", "expect", "metrics"] {
            assert_eq!(sweep["points"][at][field], alone[field], "{field} at {loss}");
        }
    }
}

#[test]
fn the_documented_example_takes_the_documented_runs() {
    let page = std::fs::read_to_string(in_project("docs/statistics.md")).unwrap();
    let (_, section) = page.split_once("## As many runs as it takes").unwrap();
    let rig = Rig::new();
    rig.write("ping.yaml", section.split("```").nth(1).unwrap().trim_start_matches("yaml"));
    let rows = Vec::from_iter(section.lines().filter(|line| line.starts_with("| `-p")));
    assert!(!rows.is_empty());
    for (out, row) in rows.iter().enumerate() {
        let cells = Vec::from_iter(row.split('|').map(|cell| cell.trim().replace([',', '`'], "")));
        let set = set(&rig, &out.to_string(), &cells[1], i32::from(cells[3] != "passed"));
        assert_eq!(set["repetitions"].to_string(), cells[2], "{row}");
        assert_eq!(set["outcome"], cells[3], "{row}");
    }
}

#[test]
fn what_cannot_be_decided_is_refused() {
    let rig = rig_with(r#"mean: "< 20%""#);
    for (flags, code) in [
        ("ping.yaml --repetitions auto", "option.nothing_to_decide"),
        ("ping.yaml --max-repetitions 50", "option.needs_auto"),
        ("ping.yaml --repetitions many", "or `auto`"),
        ("steps.yaml --repetitions auto", "option.auto_experiment"),
    ] {
        let nodes = "[{ id: start, type: start }, { id: end, type: end }]";
        rig.write("steps.yaml", &format!("version: 9\nname: steps\nnodes: {nodes}\n"));
        assert_contains(&rig.call(&format!("run {flags}"), 2).stderr, code);
    }
    let flags = "run ping.yaml --repetitions auto --max-repetitions 20 -p least=50";
    assert_contains(&rig_with(r#"ci-low: "> 1%""#).call(flags, 2).stderr, "ask for 50 runs");
}
