//! `POST /api/run`, and `wiretrial run --server`, which uses it.

use std::io::BufRead;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::bench::document;
use crate::client::{Answer, Server, eventually};
use crate::rig::{Ended, Rig, assert_contains};

/// It fails if `room` is `locked`.
const GATE: &str = r#"
version: 9
name: gate
params: [{ name: room, value: A1 }]
profiles: [{ name: Stage, values: { room: S1 } }]
nodes:
  - { id: start, type: start }
  - { id: say, type: log, message: "{{room}} drew {{uuid}}" }
  - { id: open, type: assert_value, value: "{{room}}", op: ne, expected: locked }
  - { id: end, type: end }
"#;

fn pause(ms: u64) -> Value {
    document(json!([{ "id": "pause", "type": "delay", "ms": ms }]))
}

fn stream(server: &Server, order: Value) -> Answer {
    let accept = ["Accept: application/x-ndjson"];
    server.post_with("/api/run", &accept, order.to_string().as_bytes())
}

/// `run --server`, in the folder of `client`.
fn remotely(server: &Server, client: &Rig, arguments: &str) -> Command {
    let mut command =
        client.command(&format!("run {arguments} --server http://{}", server.address));
    command.env("WIRETRIAL_TOKEN", &server.token);
    command
}

#[test]
fn a_streamed_run_has_the_steps_of_its_result_and_its_report() {
    let server = Server::new();
    let order = json!({ "text": GATE, "overrides": { "room": 7 }, "seed": 5 });
    let answer = stream(&server, order.clone());
    assert_eq!(answer.header("content-type"), "application/x-ndjson");
    assert_eq!(answer.header("x-accel-buffering"), "no");
    let text = answer.text(200);
    let mut lines =
        Vec::from_iter(text.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
    let kinds =
        lines.iter_mut().map(|it| it.as_object_mut().unwrap().shift_remove("type").unwrap());
    assert_eq!(Vec::from_iter(kinds), [&["started"][..], &["step"; 8], &["ended"]].concat());
    let [started, steps @ .., ended] = &lines[..] else { panic!("{text}") };
    assert_eq!((&started["seed"], &started["overridden"]), (&json!(5), &json!(true)));
    assert_eq!((&ended["outcome"], &ended["steps"]), (&json!("passed"), &json!(steps)));
    assert_eq!(server.rig.read_json(ended["report_path"].as_str().unwrap())["steps"], json!(steps));

    let whole = server.post("/api/run", &order).json(200);
    assert_contains(whole["steps"][3]["detail"].as_str().unwrap(), "7 drew ");
    assert_eq!(whole["steps"][3]["detail"], steps[3]["detail"]);
}

#[test]
fn an_error_status_means_that_nothing_ran() {
    let server = Server::new();
    let cases = [
        (json!([]), 400, "api.run_invalid"),
        (json!({ "template": "empty", "sead": 1 }), 400, "api.run_invalid"),
        (json!({ "text": GATE, "overrides": { "room": [] } }), 400, "api.run_invalid"),
        (json!({}), 400, "api.run_source"),
        (json!({ "template": "empty", "document": pause(1) }), 400, "api.run_source"),
        (json!({ "template": "emty" }), 422, "api.template_unknown"),
        (json!({ "template": "empty", "timeout": 0 }), 422, "run.limit_range"),
        (json!({ "template": "empty", "timeout": -1 }), 422, "run.limit_range"),
        (json!({ "template": "empty", "timeout": 1e300 }), 422, "run.limit_range"),
        (json!({ "text": GATE, "overrides": { "rom": "B" } }), 422, "run.override_unknown"),
    ];
    for (order, status, code) in cases {
        assert_eq!(server.post("/api/run", &order).json(status)["code"], code, "{order}");
    }
    assert_eq!(server.rig.list(".wiretrial/runs"), [""; 0]);
}

#[test]
fn a_client_that_leaves_does_not_stop_its_run() {
    let server = Server::new();
    let mut events = server.events();
    assert_eq!(stream(&server, json!({ "document": pause(300) })).line()["type"], "started");
    let ended = events.until("experiment://ended");
    assert_eq!(server.rig.read_json(ended["report_path"].as_str().unwrap())["outcome"], "passed");
}

#[test]
fn a_client_that_does_not_read_holds_nothing_up_and_misses_nothing() {
    let server = Server::new();
    // Twice 12 MB, which is more than sockets hold.
    let log = |at| json!({ "id": format!("say{at}"), "type": "log", "message": "{{long}}" });
    let mut document = document((0..1500).map(log).collect());
    document["params"] = json!([{ "name": "long", "value": "x".repeat(8000) }]);
    let (_deaf, unread) = (server.events(), stream(&server, json!({ "document": document })));
    assert_eq!(unread.status, 200);
    eventually(|| server.rig.list(".wiretrial/runs").pop());
    assert_eq!(unread.body.lines().count(), 1 + 2 * 1502 + 1);
}

#[cfg(unix)]
#[test]
fn sigterm_stops_the_runs_and_tells_their_callers() {
    let mut server = Server::new();
    let (_listener, mut answer) =
        (server.events(), stream(&server, json!({ "document": pause(60_000) })));
    while answer.line()["node_id"] != "pause" {}
    assert_eq!(server.terminate(), Some(0));
    let ended: Value = serde_json::from_str(answer.text(200).lines().last().unwrap()).unwrap();
    assert_eq!((&ended["type"], &ended["outcome"]), (&json!("ended"), &json!("stopped")));
    assert_eq!(server.rig.list(".wiretrial/runs"), [""; 0]);
}

/// Without what the clock decides.
fn timeless(value: Value) -> Value {
    let is_timeless = |key: &str| {
        !["ts", "elapsed", "report_path"].contains(&key)
            && !key.ends_with("_ms")
            && !key.ends_with("_ns")
    };
    match value {
        Value::Array(items) => items.into_iter().map(timeless).collect(),
        Value::Object(map) => map
            .into_iter()
            .filter(|it| is_timeless(&it.0))
            .map(|(key, it)| (key, timeless(it)))
            .collect(),
        other => other,
    }
}

#[test]
fn a_run_on_a_server_is_the_run_that_it_would_be_here() {
    let (server, client) = (Server::new(), Rig::new());
    client.write("gate.yaml", GATE);
    let arguments =
        "gate.yaml -m room=B2,locked --profile Stage --seed 3 --json --junit j.xml --report r/";
    let outputs = |ended: Ended| {
        let junit = client.read("j.xml");
        let junit = roxmltree::Document::parse(&junit).unwrap();
        let element = |it: roxmltree::Node| {
            json!([it.tag_name().name(), it.attribute("name"), it.attribute("message")])
        };
        let junit = Value::from_iter(junit.descendants().map(element));
        let reports = ["r/01-gate.json", "r/02-gate.json"].map(|name| client.read_json(name));
        timeless(json!([ended.with_code(1).json_lines(), reports, junit]))
    };
    let there = outputs(Ended::of(&mut remotely(&server, &client, arguments)));
    assert_eq!(server.rig.list(".wiretrial/runs").len(), 2);
    assert_eq!(there[1][1]["error"]["line"], 9);
    assert_eq!(there, outputs(client.call(&format!("run {arguments}"), 1)));
}

#[test]
fn the_secrets_are_the_servers_and_a_shared_history_gets_one_report() {
    let rig = Rig::new();
    let mut command = rig.command("serve . --listen 127.0.0.1:0 --json");
    command.env("WIRETRIAL_SECRET_KEY", "known-only-there");
    let server = Server::spawn(rig, command);
    server.rig.write("gate.yaml", &GATE.replace("uuid", "secret.KEY"));
    let ended = Ended::of(&mut remotely(&server, &server.rig, "gate.yaml --json")).with_code(0);
    assert!(ended.stdout.contains("A1 drew ") && !ended.stdout.contains("known-only"));
    assert_eq!(server.rig.list(".wiretrial/runs").len(), 1);
}

#[test]
fn the_exit_code_tells_a_wrong_call_from_a_server_that_cannot() {
    let (server, client) = (Server::new(), Rig::new());
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let emulator =
        json!({ "name": "Mock", "protocol": "http", "bind": taken.local_addr().unwrap() });
    let nodes = json!([{ "id": "mock", "type": "emulator", "emulator": emulator }]);
    client.write("taken.json", &document(nodes).to_string());
    client.write("secret.yaml", &GATE.replace("uuid", "secret.ABSENT"));
    client.write("wrong", &"w".repeat(24));
    let local = client.call("run taken.json --json", 3).json_lines()[0]["error"]["code"].take();
    let cases = [
        ("taken.json", 3, local.as_str().unwrap()),
        ("empty --token-file wrong", 3, "server.token"),
        ("secret.yaml", 2, "secret.missing"),
        ("lossy.yaml", 2, "option.server"),
        ("empty --repetitions 5", 2, "option.unused"),
        ("empty --network 4g", 2, "option.unused"),
    ];
    for (arguments, exit, code) in cases {
        let ended = Ended::of(remotely(&server, &client, arguments).arg("--json")).with_code(exit);
        assert_eq!(ended.json_lines()[0]["error"]["code"], code, "{arguments}");
    }
}

#[test]
fn doctor_tries_the_server_with_the_token() {
    let server = Server::new();
    let doctor = format!("doctor --json --server http://{}", server.address);
    let with_token = server.rig.call(&format!("{doctor} --token-file .wiretrial/token"), 0).json();
    assert_eq!(with_token["server_version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(server.rig.call(&doctor, 3).json()["error"]["code"], "server.token");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_run_on_the_server_and_a_lost_server_is_no_verdict() {
    let (server, client) = (Server::new(), Rig::new());
    client.write("long.json", &pause(60_000).to_string());
    let start = || {
        let mut child =
            remotely(&server, &client, "long.json --json").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines =
            std::io::BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_contains(&lines.next().unwrap(), "started");
        (child, lines)
    };
    let (mut child, lines) = start();
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_contains(&String::from_iter(lines), r#""outcome":"stopped""#);
    assert_eq!(child.wait().unwrap().code(), Some(130));

    let (mut child, lines) = start();
    drop(server);
    assert_contains(&String::from_iter(lines), "server.lost");
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn a_posted_document_is_read_as_its_file_would_be() {
    let server = Server::new();
    let post = |keys: &str| {
        let nodes = r#"[{"id": "a", "type": "start"}, {"id": "b", "type": "end"}]"#;
        let body = format!(r#"{{"document": {{"version": 9, {keys}, "nodes": {nodes}}}}}"#);
        server.post_with("/api/run", &[], body.as_bytes())
    };
    assert_eq!(post(r#""name": "\ud83d\ude00""#).json(200)["experiment"], "😀");
    assert_eq!(post(r#""name": "one", "name": "other""#).status, 422);
}
