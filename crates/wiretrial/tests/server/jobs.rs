//! Runs that are started by a command, followed by events, caught up with, and stopped.

use std::collections::{BTreeMap, BTreeSet};
use std::net::UdpSocket;
use std::thread;

use serde_json::{Value, json};

use crate::bench::{device, document, free_address};
use crate::client::Server;

fn logs(count: usize) -> Vec<Value> {
    let log = |at| json!({ "id": format!("say{at}"), "type": "log", "message": "run {{run.id}}" });
    (0..count).map(log).collect()
}

fn wait_on(bind: &str) -> Value {
    json!({ "id": "hear", "type": "wait_udp", "bind": bind, "timeout_ms": 100_000 })
}

fn report_of(server: &Server, ended: &Value) -> Value {
    server.rig.read_json(ended["report_path"].as_str().unwrap())
}

#[test]
fn a_run_tells_its_start_its_steps_and_its_end() {
    let server = Server::new();
    let mut document =
        document(json!([{ "id": "say", "type": "log", "message": "{{room}} {{n}}" }]));
    document["params"] = json!([{ "name": "room", "value": "A1" }, { "name": "n" }]);
    document["profiles"] = json!([{ "name": "Stage", "values": { "room": "S1" } }]);
    let mut events = server.events();
    let order =
        json!({ "document": document, "profile": "Stage", "overrides": { "n": 7 }, "seed": 5 });
    let job = server.invoke("experiment_start", order);
    assert_eq!(job["params"], json!({ "seed": 5, "profile": "Stage", "overridden": true }));
    assert_eq!(events.next(), json!({ "event": "job://started", "payload": job }));

    let mut steps = Vec::from_iter((0..6).map(|_| events.until("experiment://step")));
    let numbers = steps.iter_mut().map(|it| it.as_object_mut().unwrap().shift_remove("seq"));
    assert_eq!(json!(Vec::from_iter(numbers)), json!([0, 1, 2, 3, 4, 5]));
    assert_eq!(steps[3]["detail"], "S1 7");
    let ended = events.until("job://ended");
    assert_eq!(events.next(), json!({ "event": "experiment://ended", "payload": ended }));
    assert_eq!((&ended["outcome"], &ended["seed"]), (&json!("passed"), &json!(5)));
    assert_eq!(report_of(&server, &ended)["steps"], json!(steps));
    assert_eq!(json!(server.rig.list(".wiretrial/runs")), json!([ended["report_name"]]));
    assert_eq!(server.job_ids(), [0; 0]);
}

#[test]
fn a_run_that_cannot_start_is_refused_and_one_out_of_time_fails() {
    let server = Server::new();
    let (mut events, (_taken, address)) = (server.events(), device());
    let order = json!({ "document": document(json!([wait_on(&address)])), "timeout": 0.05 });
    let refusal = server.refusal("experiment_start", order);
    assert_eq!((&refusal["code"], &refusal["node"]), (&json!("wait.bind_failed"), &json!("hear")));

    let order = json!({ "document": document(json!([wait_on(&free_address())])), "timeout": 0.05 });
    let job = server.invoke("experiment_start", order);
    assert_eq!(events.next()["payload"], job);
    assert_eq!(events.until("experiment://ended")["error"]["code"], "run.timeout");
}

#[test]
fn a_stop_frees_the_ports_tells_everybody_and_leaves_no_report() {
    let server = Server::new();
    let (mut events, ports) = (server.events(), [(); 3].map(|()| free_address()));
    let ids = ports.each_ref().map(|port| {
        let order = json!({ "document": document(json!([wait_on(port)])) });
        server.invoke("experiment_start", order)["id"].take()
    });
    assert_eq!(server.job_ids(), ids);
    assert_eq!(server.invoke("job_stop", json!({ "id": ids[1] })), true);
    assert_eq!(ports.each_ref().map(|it| UdpSocket::bind(it).is_ok()), [false, true, false]);
    assert_eq!(server.invoke("job_stop", json!({ "id": ids[1] })), false);

    server.invoke("jobs_stop_all", json!({}));
    assert_eq!(ports.each_ref().map(|it| UdpSocket::bind(it).is_ok()), [true; 3]);
    let mut stopped = 0;
    while stopped < 3 {
        let event = events.next();
        assert!(!event["event"].as_str().unwrap().ends_with("ended"), "{event}");
        stopped += usize::from(event["event"] == "job://stopped");
    }
    let state = server.invoke("job_state", json!({ "jobId": ids[0] }));
    assert_eq!(state["ended"]["outcome"], "stopped");
    assert_eq!(server.rig.list(".wiretrial/runs"), [""; 0]);
}

#[test]
fn a_client_that_comes_late_catches_up_with_a_run() {
    let server = Server::new();
    let (port, mut first) = (free_address(), server.events());
    let mut nodes = logs(300);
    nodes.iter_mut().for_each(|node| node["message"] = "x".repeat(9000).into());
    nodes.push(wait_on(&port));
    let job = server.invoke("experiment_start", json!({ "document": document(nodes.into()) }));
    while first.until("experiment://step")["node_id"] != "hear" {}

    let (mut late, mut steps, mut pages) = (server.events(), Vec::new(), 0);
    let mut catch_up = |steps: &mut Vec<Value>| loop {
        let state = server.invoke("job_state", json!({ "jobId": job["id"], "from": steps.len() }));
        steps.extend(state["steps"].as_array().unwrap().clone());
        pages += 1;
        if state["step_count"] == steps.len() {
            return state["ended"].clone();
        }
    };
    assert_eq!((catch_up(&mut steps), steps.len()), (Value::Null, 2 * 301 + 1));
    device().0.send_to(b"go", &port).unwrap();
    assert_eq!(late.until("experiment://step")["seq"], steps.len());
    let ended = late.until("experiment://ended");
    assert_eq!(catch_up(&mut steps), ended);
    assert!(pages > 2);
    assert!(report_of(&server, &ended)["steps"] == json!(steps));
    assert_eq!(server.refusal("job_state", json!({ "jobId": 99 }))["code"], "job.not_found");
}

#[test]
fn a_hundred_runs_at_once_reach_twenty_listeners_and_their_reports_whole() {
    const RUNS: usize = 100;
    const STEPS: usize = 2 * (2 + 10 + 1);
    let server = Server::new();
    let mut nodes = logs(10);
    nodes.insert(5, json!({ "id": "pause", "type": "delay", "ms": 300 }));
    let order = json!({ "document": document(nodes.into()) });
    let _deaf = server.events();
    thread::scope(|scope| {
        for mut events in [(); 20].map(|()| server.events()) {
            scope.spawn(move || {
                let (mut seen, mut ended) = (BTreeMap::new(), 0);
                while ended < RUNS {
                    let Value::Object(event) = events.next() else { panic!() };
                    let count = seen.entry(event["payload"]["job_id"].as_u64()).or_insert(0);
                    if event["event"] == "experiment://step" {
                        assert_eq!(event["payload"]["seq"], std::mem::replace(count, *count + 1));
                    } else if event["event"] == "experiment://ended" {
                        assert_eq!(*count, STEPS);
                        ended += 1;
                    }
                }
            });
        }
        (0..RUNS)
            .for_each(|_| drop(scope.spawn(|| server.invoke("experiment_start", order.clone()))));
    });
    let said = server.rig.list(".wiretrial/runs").into_iter().map(|name| {
        let report = server.rig.read_json(&format!(".wiretrial/runs/{name}"));
        assert_eq!(report["steps"].as_array().unwrap().len(), STEPS);
        report["steps"][3]["detail"].as_str().unwrap().to_owned()
    });
    assert_eq!(BTreeSet::from_iter(said), (1..=RUNS).map(|id| format!("run {id}")).collect());
}

#[test]
fn a_scenario_tells_its_progress_and_keeps_its_result() {
    let server = Server::new();
    let mut events = server.events();
    for (loss, outcome) in [("5%", "passed"), ("50%", "failed")] {
        let order = json!({ "path": "lossy.yaml", "params": { "loss": loss }, "seed": 3 });
        let job = server.invoke("scenario_start", order);
        assert_eq!((&job["kind"], &job["label"]), (&json!("scenario"), &json!("lossy")));
        while events.until("scenario://progress")["stage"]["event"] != "finished" {}
        let ended = events.until("job://ended");
        assert_eq!(ended["outcome"], outcome);
        let name = ended["report_name"].as_str().unwrap();
        let result = server.rig.read_json(&format!(".wiretrial/runs/{name}/result.json"));
        assert_eq!(result["passed"], outcome == "passed");
        assert_eq!(server.invoke("job_state", json!({ "jobId": job["id"] }))["ended"], ended);
    }

    let text = server.rig.read("lossy.yaml").replace("duration: 1s", "duration: 100s");
    let text = text.replace("expect:", "expect:\n  repetitions: 100000");
    let job = server.invoke("scenario_start", json!({ "path": "lossy.yaml", "text": text }));
    while events.until("scenario://progress")["runs_finished"] == 0 {}
    assert_eq!(server.invoke("job_stop", json!({ "id": job["id"] })), true);
    assert_eq!(events.until("job://stopped")["job_id"], job["id"]);
}

#[test]
fn a_scenario_with_a_program_or_a_door_is_refused() {
    let head = "version: 0\nname: reach\nduration: 1s\n\
        topology: { nodes: [a, b], links: [{ id: wire, between: [a, b] }] }\n";
    let program = "{ id: touch, kind: command, node: a, run: [touch, touched] }".to_owned();
    let forward =
        format!("{{ id: door, kind: forward, node: b, port: 80, to: '{}' }}", free_address());
    let server = Server::new();
    for workload in [program, forward] {
        server.rig.write("reach.yaml", &format!("{head}workloads: [{workload}]\n"));
        let refusal = server.refusal("scenario_start", json!({ "path": "reach.yaml" }));
        assert!(refusal["code"].as_str().unwrap().ends_with(".not_allowed"), "{refusal}");
    }
    assert!(!server.rig.path("touched").exists());
}
