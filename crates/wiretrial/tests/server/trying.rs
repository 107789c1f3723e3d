//! Send now and Listen now.

use std::thread;

use serde_json::{Value, json};

use crate::bench::{device, document, free_address, heard};
use crate::client::Server;

const SECRET: &str = "hunter2-0f-the-stage";

fn order(document: &Value, node: &str, vars: Value) -> Value {
    json!({ "document": document, "nodeId": node, "vars": vars })
}

fn send(server: &Server, document: &Value, node: &str) -> Value {
    server.invoke("experiment_send_node", order(document, node, json!({})))
}

fn http(id: &str, url: String) -> Value {
    json!({ "id": id, "type": "http", "request": { "method": "GET", "url": url } })
}

fn extract(name: &str, path: &str) -> Value {
    json!({ "id": name, "type": "extract", "variable": name, "from": "json", "expr": path })
}

fn echo_api(server: &Server) -> (Value, String) {
    let body = r#"{"said":{{request.params.word | json}},"n":{{counter}}}"#;
    let route = json!({ "method": "GET", "path": "/:word", "responses": [{ "status": 503, "body": body }] });
    server.emulate(json!({ "protocol": "http", "routes": [route] }))
}

#[test]
fn a_request_is_sent_once_and_feeds_the_extracts_right_after_it() {
    let server = Server::new();
    let (api, address) = echo_api(&server);
    let mut ask =
        http("ask", format!("http://{address}/{{{{room}}}}-{{{{run.id}}}}-{{{{counter}}}}"));
    ask["retry"] = json!({ "attempts": 3, "delay_ms": 10, "on_status": [503] });
    ask["repeat"] = json!({ "count": 5, "interval_ms": 10 });
    let broken = json!({ "id": "broken", "type": "udp", "target": "", "text": "{{" });
    let (said, absent) = (extract("said", "$.said"), extract("absent", "$.none"));
    let nodes = json!([ask, absent, said, broken, extract("later", "$.n")]);
    let mut document = document(nodes);
    document["params"] = json!([{ "name": "room", "value": "A1" }]);
    document["profiles"] = json!([{ "name": "Stage", "values": { "room": "S1" } }]);
    document["profile"] = "Stage".into();

    let sent = send(&server, &document, "ask");
    let response = &sent["response"];
    assert_eq!(response["body"], r#"{"said":"S1-0-1","n":1}"#);
    assert_eq!(
        json!([response["ok"], response["status"], response["body_bytes"]]),
        json!([false, 503, 23])
    );
    assert_eq!(sent["vars"], json!({ "said": "S1-0-1" }));
    assert_eq!(sent["problems"][0]["node"], "absent");
    assert_eq!(server.invoke("emulator_exchanges", json!({ "jobId": api }))["counts"]["total"], 1);

    server.invoke("job_stop", json!({ "id": api }));
    assert_eq!(send(&server, &document, "ask")["response"]["cause"], "transport.refused");
    let code = |node| {
        server.refusal("experiment_send_node", order(&document, node, json!({})))["code"].take()
    };
    assert_eq!(
        ["said", "nobody", "broken"].map(code),
        ["node.cannot_be_tried", "node.not_found", "node.required"]
    );
    assert_eq!(server.rig.list(".wiretrial/runs"), [""; 0]);
}

#[test]
fn nothing_is_sent_while_a_value_is_missing_or_masked() {
    let server = Server::new();
    server.invoke("secret_set", json!({ "name": "KEY", "value": SECRET }));
    server.invoke("inspect_set_enabled", json!({ "enabled": true }));
    let ((api, address), (device, target)) = (echo_api(&server), device());
    let udp = |id, text| json!({ "id": id, "type": "udp", "target": target, "text": text });
    let document = document(json!([
        http("ask", format!("http://{address}/{{{{secret.KEY}}}}")),
        extract("all", "$"),
        udp("both", "{{all.n}} {{other}}"),
        udp("leak", "{{all.said}}"),
        udp("whole", "{{all}}"),
    ]));
    let missing = server.refusal("experiment_send_node", order(&document, "both", json!({})));
    assert_eq!(
        (&missing["code"], &missing["params"]["names"]),
        (&json!("name.missing"), &json!("`all`, `other`"))
    );

    let sent = send(&server, &document, "ask");
    assert_eq!(sent["vars"], json!({ "all": { "said": "••••", "n": 1 } }));
    for node in ["leak", "whole"] {
        let refusal =
            server.refusal("experiment_send_node", order(&document, node, sent["vars"].clone()));
        assert_eq!(refusal["code"], "name.masked");
    }
    let vars = json!({ "all": sent["vars"]["all"], "other": "x" });
    server.invoke("experiment_send_node", order(&document, "both", vars));
    assert_eq!(heard(&device), "1 x");

    let frames = server.invoke("inspect_snapshot", json!({ "limit": 10 }));
    let exchanges = server.invoke("emulator_exchanges", json!({ "jobId": api }));
    for answer in [sent, frames, exchanges].map(|it| it.to_string()) {
        assert!(answer.contains("••••") && !answer.contains(SECRET), "{answer}");
    }
}

#[test]
fn a_pinned_seed_repeats_a_send_and_without_one_each_is_new() {
    let (server, (device, target)) = (Server::new(), device());
    let mut document =
        document(json!([{ "id": "say", "type": "udp", "target": target, "text": "{{uuid}}" }]));
    let twice =
        |document: &Value| [(); 2].map(|()| (send(&server, document, "say"), heard(&device)).1);
    let [first, second] = twice(&document);
    assert_ne!(first, second);
    document["seed"] = 9.into();
    let tried = twice(&document);
    server.invoke("experiment_start", json!({ "document": document }));
    assert_eq!(tried, [(); 2].map(|()| &*tried[0]));
    assert_eq!(tried[0], heard(&device));
}

#[test]
fn a_wait_listens_until_a_match_its_timeout_or_a_stop() {
    let server = Server::new();
    let (mut events, bind) = (server.events(), free_address());
    let wait = |ms| {
        let node = json!({ "id": "hear", "type": "wait_udp", "bind": bind, "mode": "contains",
            "pattern": "go", "timeout_ms": ms, "variable": "cue" });
        order(&document(json!([node])), "hear", json!({}))
    };
    thread::scope(|scope| {
        let listening = scope.spawn(|| server.invoke("experiment_send_node", wait(100_000)));
        assert_eq!(events.until("job://started")["params"]["node_id"], "hear");
        for text in ["wait", "go 7"] {
            device().0.send_to(text.as_bytes(), &bind).unwrap();
        }
        assert_eq!(listening.join().unwrap()["vars"]["cue"]["text"], "go 7");

        let listening = scope.spawn(|| server.refusal("experiment_send_node", wait(100_000)));
        let job = events.until("job://started");
        assert_eq!(server.invoke("job_stop", json!({ "id": job["id"] })), true);
        assert_eq!(listening.join().unwrap()["code"], "job.stopped");
    });
    assert_eq!(server.refusal("experiment_send_node", wait(20))["code"], "wait.timeout");
}

#[test]
fn a_wait_for_a_request_listens_by_itself_and_not_on_the_runs_emulator() {
    let server = Server::new();
    let (mut events, bind) = (server.events(), free_address());
    let route = json!({ "path": "/hook", "responses": [{ "status": 418 }] });
    let emulator = json!({ "name": "api", "protocol": "http", "bind": bind, "routes": [route] });
    let document = document(json!([
        { "id": "api", "type": "emulator", "emulator": emulator },
        http("call", format!("http://{bind}/hook")),
        { "id": "hook", "type": "wait_http", "bind": bind, "timeout_ms": 100_000, "variable": "got" },
    ]));
    thread::scope(|scope| {
        let listening = scope.spawn(|| send(&server, &document, "hook"));
        events.until("job://started");
        assert_eq!(send(&server, &document, "call")["response"]["status"], 204);
        assert_eq!(listening.join().unwrap()["vars"]["got"]["path"], "/hook");
    });
}

#[test]
fn a_websocket_send_or_wait_opens_its_connection_for_that_try() {
    let server = Server::new();
    let (peer, address) = server.emulate(json!({ "protocol": "websocket", "greeting": "hello" }));
    let document = document(json!([
        { "id": "hear", "type": "wait_ws", "connection": "line", "timeout_ms": 100_000, "variable": "first" },
        { "id": "line", "type": "ws_connect", "url": format!("ws://{address}/") },
        { "id": "say", "type": "ws_send", "connection": "line", "text": "cue 12" },
    ]));
    assert_eq!(send(&server, &document, "hear")["vars"]["first"]["text"], "hello");
    let mut events = server.events();
    send(&server, &document, "say");
    while !events.until("emulator://activity").to_string().contains("cue 12") {}
    assert_eq!(server.job_ids(), [peer]);
}

#[test]
fn an_mqtt_wait_subscribes_for_that_try() {
    let server = Server::new();
    let (_, address) = server.emulate(json!({ "protocol": "mqtt" }));
    let (host, port) = address.split_once(':').unwrap();
    let port: u16 = port.parse().unwrap();
    let document = document(json!([
        { "id": "hear", "type": "wait_mqtt", "host": host, "port": port, "topic": "cue/#", "timeout_ms": 100_000, "variable": "cue" },
        { "id": "say", "type": "mqtt", "host": host, "port": port, "topic": "cue/1", "payload": "go" },
    ]));
    thread::scope(|scope| {
        let listening = scope.spawn(|| send(&server, &document, "hear"));
        while !listening.is_finished() {
            send(&server, &document, "say");
        }
        assert_eq!(listening.join().unwrap()["vars"]["cue"]["topic"], "cue/1");
    });
}
