//! The history that the server shares with the command line.

use std::fs;

use serde_json::{Value, json};

use crate::client::Server;
use crate::documents::put;
use crate::judging::SCENARIO;

fn keep(server: &Server, number: u64, experiment: &str, p95_ms: f64) -> String {
    let (name, started_ms) = (format!("run-{}-1.json", 1000 * number), 1000 * number);
    let report = json!({
        "experiment": experiment, "started_ms": started_ms, "outcome": "passed",
        "nodes": [{ "id": "get", "load": { "p95_ms": p95_ms } }],
    });
    put(server, &format!(".wiretrial/runs/{name}"), &report.to_string());
    name
}

/// The pages, each as its entries.
fn pages(server: &Server, mut query: Value) -> Vec<Vec<Value>> {
    let mut pages = Vec::new();
    loop {
        let mut page = server.invoke("history_page", query.clone());
        pages.push(page["entries"].as_array().unwrap().clone());
        query["after"] = page["next"].take();
        if query["after"].is_null() {
            return pages;
        }
    }
}

#[test]
fn pages_hold_each_result_once_and_a_search_reads_only_so_many() {
    let server = Server::new();
    let name = |number| if number == 1 { "The Needle" } else { "hay" };
    let mut kept: Vec<_> =
        (1..=400).map(|number| keep(&server, number, name(number), 1.0)).collect();
    put(&server, ".wiretrial/runs/run-5-1.json", "damaged");
    let found = pages(&server, json!({ "text": "needle" }));
    assert_eq!(Vec::from_iter(found.iter().map(Vec::len)), [0, 0, 1]);

    kept.push(keep(&server, 401, "hay", 1.0));
    kept.reverse();
    let all = pages(&server, json!({ "limit": 64 })).concat();
    assert_eq!(Value::from_iter(all.iter().map(|it| it["id"].clone())), json!(kept));
    assert!(pages(&server, json!({ "outcome": "failed" })).concat().is_empty());
    assert_eq!(server.invoke("experiment_runs", json!({})).as_array().unwrap().len(), 50);
    let runs = server.invoke("experiment_runs", json!({ "name": "The Needle" }));
    assert_eq!(runs[0]["name"], "run-1000-1.json");
}

#[test]
fn a_page_follows_whatever_happens_to_the_folder() {
    let server = Server::new();
    let runs = server.rig.path(".wiretrial/runs");
    let expect = |numbers: &[u64]| {
        let page = server.invoke("history_page", json!({}));
        let ids = page["entries"].as_array().unwrap().iter().map(|it| it["id"].clone());
        let names = numbers.iter().map(|number| format!("run-{number}000-1.json"));
        assert_eq!(Value::from_iter(ids), Value::from_iter(names));
        assert_eq!(page["total"], numbers.len());
    };
    let add = |number| keep(&server, number, "x", 1.0);
    expect(&[]);
    add(2);
    expect(&[2]);
    let [oldest, newest] = [1, 3].map(add);
    put(&server, ".wiretrial/runs/.hidden", "");
    expect(&[3, 2, 1]);
    fs::remove_file(runs.join(oldest)).unwrap();
    add(4);
    expect(&[4, 3, 2]);
    fs::copy(runs.join(&newest), server.rig.path("copy")).unwrap();
    fs::rename(server.rig.path("copy"), runs.join(&newest)).unwrap();
    expect(&[4, 3, 2]);
    fs::rename(runs.join(newest), server.rig.path("moved")).unwrap();
    expect(&[4, 2]);
    fs::rename(server.rig.path(".wiretrial"), server.rig.path("aside")).unwrap();
    add(6);
    expect(&[6]);
    fs::remove_dir_all(&runs).unwrap();
    add(7);
    expect(&[7]);
}

#[test]
fn two_runs_are_compared_by_their_names_alone() {
    let server = Server::new();
    let (a, b) = (keep(&server, 1, "x", 40.0), keep(&server, 2, "x", 50.0));
    let p95 = server.invoke("experiment_compare", json!({ "a": a, "b": b }))["steps"][0]["metrics"]
        [2]
    .take();
    assert_eq!((&p95["percent"], &p95["worse"]), (&json!(25.0), &json!(true)));
    for (b, code) in [
        ("run-3-1.json", "runs.not_found"),
        ("run-/../run-2000-1.json", "runs.name_invalid"),
        ("last", "runs.name_invalid"),
    ] {
        assert_eq!(server.refusal("experiment_compare", json!({ "a": a, "b": b }))["code"], code);
    }
}

#[test]
fn what_the_command_line_kept_is_listed_and_opens_as_a_page() {
    let server = Server::new();
    put(&server, "hop.yaml", SCENARIO);
    for line in ["run hop.yaml", "run hop.yaml --repetitions 5", "run empty --report report.json"] {
        server.rig.call(line, 0);
    }
    server.rig.call("run hop.yaml --out out", 0);
    let files = server.invoke("folder_list", json!({}))["files"].take();
    let paths = Value::from_iter(files.as_array().unwrap().iter().map(|it| it["path"].clone()));
    assert_eq!(paths, json!(["hop.yaml", "lossy.yaml", "out/scenario.json"]));
    let all = pages(&server, json!({})).concat();
    let rows = Value::from_iter(all.iter().map(|it| json!([it["kind"], it["name"], it["runs"]])));
    assert_eq!(
        rows,
        json!([["experiment", "Empty experiment", 1], ["set", "Hop", 5], ["scenario", "Hop", 1]])
    );
    assert_eq!(pages(&server, json!({ "kind": "set" })).concat(), all[1..2]);
    for row in &all {
        let id = row["id"].as_str().unwrap();
        let of_command =
            server.rig.command(&format!("report {id} --format html")).output().unwrap();
        assert_eq!(
            server.get(&format!("/api/reports/{id}")).text(200).as_bytes(),
            of_command.stdout
        );
    }
    for (id, code) in [("absent", "runs.not_found"), ("..%2F..%2Fhop.yaml", "runs.name_invalid")] {
        assert_eq!(server.get(&format!("/api/reports/{id}")).json(422)["code"], code);
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_no_report() {
    let server = Server::new();
    let pipe = server.rig.path(".wiretrial/runs/run-1-1.json");
    assert!(std::process::Command::new("mkfifo").arg(pipe).status().unwrap().success());
    let both = json!({ "a": "run-1-1.json", "b": "run-1-1.json" });
    assert_eq!(server.refusal("experiment_compare", both)["code"], "runs.not_found");
}

#[test]
fn two_sets_are_compared_as_on_the_command_line() {
    let server = Server::new();
    put(&server, "hop.yaml", SCENARIO);
    server.rig.call("run hop.yaml --repetitions 5 --seed 1", 0);
    server.rig.call("run hop.yaml --repetitions 6 --seed 2", 0);
    let [a, b] = <[String; 2]>::try_from(server.rig.list(".wiretrial/runs")).unwrap();
    let of_command = |format| server.rig.call(&format!("compare {a} {b} --format {format}"), 0);
    assert_eq!(
        server.invoke("history_compare", json!({ "a": a, "b": b })),
        of_command("json").json()
    );
    assert_eq!(
        server.get(&format!("/api/comparisons/{a}/{b}")).text(200),
        of_command("html").stdout
    );
    let refusal = server.refusal("history_compare", json!({ "a": a, "b": "../runs" }));
    assert_eq!(refusal["code"], "runs.name_invalid");
}
