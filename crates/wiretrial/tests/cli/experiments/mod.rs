//! `run` and `validate` on experiments. Every port is one that was found free.

mod batches;
mod endings;
#[cfg(unix)]
mod load;
mod network;
mod outputs;
mod retries;
mod secrets;
mod sets;

use std::net::{TcpListener, UdpSocket};

use serde_json::{Value, json};

use crate::rig::{Ended, Rig};

/// A port that is free for both TCP and UDP, and that no other test of this process is given.
/// It lies below the range from which the system picks the ports of clients.
fn free_port() -> u16 {
    use std::sync::atomic::{AtomicU32, Ordering};
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let first = std::process::id().wrapping_mul(211);
    let next = || 20_000 + (first.wrapping_add(TRIED.fetch_add(1, Ordering::Relaxed)) % 12_000);
    std::iter::repeat_with(next).map(|port| port as u16).find(|&port| is_free(port)).unwrap()
}

fn is_free(port: u16) -> bool {
    TcpListener::bind(("127.0.0.1", port)).is_ok() && UdpSocket::bind(("127.0.0.1", port)).is_ok()
}

/// Writes `<name>.json`, which has `keys` and runs `nodes` in order between Start and End.
fn write(rig: &Rig, name: &str, mut keys: Value, nodes: Value) {
    let [start, end] = ["start", "end"].map(|it| json!({ "id": it, "type": it }));
    let nodes = [&[start], &nodes.as_array().unwrap()[..], &[end]].concat();
    (keys["version"], keys["name"], keys["nodes"]) = (9.into(), name.into(), nodes.into());
    rig.write(&format!("{name}.json"), &format!("{keys:#}"));
}

/// A rig with `gate.json`, which logs its params and fails if `room` is `locked`.
fn with_gate() -> Rig {
    let rig = Rig::new();
    let keys = json!({
        "params": [{ "name": "room", "value": "A1" }, { "name": "speed", "value": "1" }],
        "profiles": [{ "name": "Stage", "values": { "room": "S1" } }],
    });
    let nodes = json!([
        { "id": "say", "type": "log", "message": "{{room}} at {{speed}}" },
        { "id": "open", "type": "assert_value", "value": "{{room}}", "op": "ne", "expected": "locked" },
    ]);
    write(&rig, "gate", keys, nodes);
    rig
}

/// An HTTP emulator that answers everything with 200.
fn emulator(port: u16) -> Value {
    json!({ "id": "mock", "type": "emulator", "emulator": {
        "name": "Mock", "protocol": "http", "bind": format!("127.0.0.1:{port}"),
        "routes": [{ "path": "/*", "responses": [{ "status": 200, "body": "fine" }] }],
    }})
}

fn get(port: u16) -> Value {
    let url = format!("http://127.0.0.1:{port}/");
    json!({ "id": "get", "type": "http", "request": { "method": "GET", "url": url } })
}

/// The lines of `--json` that have this `type`.
fn lines(ended: &Ended, kind: &str) -> Vec<Value> {
    ended.json_lines().into_iter().filter(|line| line["type"] == kind).collect()
}

/// The one line of this `type`.
#[track_caller]
fn line(ended: &Ended, kind: &str) -> Value {
    let [line] = lines(ended, kind).try_into().unwrap();
    line
}

/// What the node `say` logged in each run.
fn said(ended: &Ended) -> Vec<String> {
    let steps = lines(ended, "step").into_iter();
    let logged = steps.filter(|step| step["node_id"] == "say" && step["state"] == "passed");
    logged.map(|step| step["detail"].as_str().unwrap().to_owned()).collect()
}
