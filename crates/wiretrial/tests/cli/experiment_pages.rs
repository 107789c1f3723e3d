//! The commands that tell of experiments: `report`, `templates`, `nodes`, `schema` and `version`.

use roxmltree::Document;
use serde_json::json;

use crate::rig::{Rig, assert_contains};

#[test]
fn a_run_is_reported_by_path_by_name_or_as_the_last() {
    let rig = Rig::new();
    rig.call("run empty --seed 5", 0);
    let name = rig.list(".wiretrial/runs").remove(0);
    let page = rig.call("report", 0).stdout;
    assert_contains(&page, "**PASSED**");
    assert_contains(&page, "| start | passed | seed 5 |");
    for result in [&name, &format!(".wiretrial/runs/{name}")] {
        assert_eq!(rig.call(&format!("report {result}"), 0).stdout, page);
    }

    rig.call("report --out page.html", 0);
    assert_contains(&rig.read("page.html"), "class=\"waterfall\"");
    let xml = rig.call("report --format junit", 0).stdout;
    assert_eq!(Document::parse(&xml).unwrap().root_element().attribute("tests"), Some("2"));
    let stored = rig.read_json(&format!(".wiretrial/runs/{name}"));
    rig.call("report --out copy.json", 0);
    assert_eq!(rig.read_json("copy.json"), stored);
    assert_eq!(rig.call("report --json", 0).json_lines(), [stored]);
}

#[test]
fn a_report_of_version_6_is_read_and_a_damaged_one_is_refused() {
    let rig = Rig::new();
    let error = json!({ "code": "wait.timeout", "params": { "ms": "20" }, "node": "w" });
    let steps = json!([
        { "ts": 1000, "node_id": "w", "state": "running" },
        { "ts": 1020, "node_id": "w", "state": "failed", "error": error, "omitted": 7 },
    ]);
    let report = json!({
        "version": 6, "experiment": "Theirs", "started_ms": 1000, "ended_ms": 1020,
        "outcome": "failed", "error": error, "steps": steps,
    });
    let text = format!("\u{feff}{report:#}").replace('\n', "\r\n");
    rig.write("theirs.json", &text);
    let page = rig.call("report theirs.json", 0).stdout;
    assert_contains(&page, "7 events left out");
    assert_contains(&page, "| 0.020 s | w | failed | wait.timeout, ms = 20 |");

    rig.write("cut.json", &text[..text.len() / 2]);
    assert_contains(&rig.call("report cut.json --out page.html", 2).stderr, "store.unreadable");
    assert!(!rig.path("page.html").exists());
}

#[test]
fn a_report_never_replaces_an_experiment() {
    let rig = Rig::new();
    let experiment = rig.call("templates empty", 0).stdout;
    rig.write("mine.json", &experiment);
    rig.call("run mine.json", 0);
    rig.call("report --out mine.json", 2);
    assert_eq!(rig.read("mine.json"), experiment);
}

#[test]
fn every_listed_template_prints_as_a_valid_file() {
    let rig = Rig::new();
    let (listed, table) = (rig.call("templates --json", 0).json(), rig.call("templates", 0).stdout);
    assert_eq!(listed.as_array().unwrap().len(), 10);
    for name in listed.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()) {
        assert_contains(&table, name);
        rig.write("mine.json", &rig.call(&format!("templates {name}"), 0).stdout);
        rig.call("validate mine.json", 0);
    }
    assert_contains(&rig.call("templates flaky", 2).stderr, "wiretrial templates");
    assert_contains(&rig.call("templates flaky-apy", 2).stderr, "`flaky-api`");
}

#[test]
fn the_catalogue_and_the_schema_know_the_same_32_types() {
    let rig = Rig::new();
    let (catalogue, table) = (rig.call("nodes --json", 0).json(), rig.call("nodes", 0).stdout);
    let schema = rig.call("schema experiment --json", 0).json_lines().remove(0);
    assert_eq!(schema["title"], "Experiment");
    assert_eq!(rig.call("schema scenario", 0).stdout, rig.call("schema", 0).stdout);
    assert_eq!(catalogue["nodes"].as_array().unwrap().len(), 32);
    for node in catalogue["nodes"].as_array().unwrap() {
        assert_contains(&table, &format!("  {}  ", node["type"].as_str().unwrap()));
        assert_contains(&schema.to_string(), &node["type"].to_string());
    }
}

#[test]
fn the_version_is_that_of_the_flag() {
    let rig = Rig::new();
    assert_eq!(rig.call("version", 0).stdout, rig.call("--version", 0).stdout);
    assert_eq!(rig.call("version --json", 0).json()["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_time_with_a_unit_is_told_how_to_be_written_and_mqtt_has_defaults() {
    let rig = Rig::new();
    let write = |node| {
        let nodes =
            format!("[{{ id: a, type: start }}, {{ id: b, {node} }}, {{ id: c, type: end }}]");
        rig.write("it.yaml", &format!("version: 9\nname: it\nnodes: {nodes}"));
    };
    write("type: delay, ms: 1s");
    assert_contains(&rig.call("validate it.yaml", 2).stderr, "milliseconds as a bare number");
    write("type: mqtt, host: 127.0.0.1, topic: lamp, payload: on");
    rig.call("validate it.yaml", 0);
}
