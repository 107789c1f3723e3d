//! Experiments behind a link, in virtual time.

use serde_json::{Value, json};

use super::{emulator, free_port, get, line, lines, write};
use crate::rig::{Ended, Rig, assert_contains};

const MS: u64 = 1_000_000;
const SIM: &str = "--backend sim --delay 40ms --json";

fn with(nodes: Value) -> Rig {
    let rig = Rig::new();
    write(&rig, "it", json!({}), nodes);
    rig
}

fn fetch(id: &str, url: &str) -> Value {
    json!({ "id": id, "type": "http", "request": { "method": "GET", "url": url } })
}

fn server(bind: &str, response: Value) -> Value {
    json!({ "id": format!("at{}", bind.rsplit(':').next().unwrap()), "type": "emulator", "emulator": {
        "name": bind, "protocol": "http", "bind": bind,
        "routes": [{ "path": "/*", "responses": [response] }],
    }})
}

fn latency(result: &Value, id: &str) -> u64 {
    let node = result["nodes"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap();
    node["latency_ns"]["max"].as_u64().unwrap()
}

fn verdicts(ended: &Ended) -> Vec<(Value, Value)> {
    let steps = lines(ended, "step").into_iter();
    steps.map(|step| (step["node_id"].clone(), step["state"].clone())).collect()
}

#[test]
fn a_first_request_takes_two_round_trips_and_the_next_one() {
    let addresses = [
        ("127.0.0.1:80", "127.0.0.1"),
        ("0.0.0.0:80", "localhost"),
        ("[::1]:80", "[::1]"),
        ("192.0.2.7:80", "192.0.2.7"),
    ];
    for (bind, host) in addresses {
        let url = format!("http://{host}/");
        let slow = server(bind, json!({ "delay_ms": 7 }));
        let rig = with(json!([slow, fetch("first", &url), fetch("next", &url)]));
        let result = line(&rig.call(&format!("run it.json {SIM}"), 0), "ended");
        assert_eq!([latency(&result, "first"), latency(&result, "next")], [167 * MS, 87 * MS]);
        assert_eq!(result["link"]["backend"], "sim");
        let points = &result["network"]["directions"][0]["points"];
        assert_eq!(points[0]["delay_ns"]["max"], 40 * MS);
    }
}

#[test]
fn localhost_is_refused_in_one_version_before_it_answers_in_the_other() {
    let rig = with(json!([server("[::1]:80", json!({})), fetch("get", "http://localhost/")]));
    let result = line(&rig.call(&format!("run it.json {SIM}"), 0), "ended");
    assert_eq!(latency(&result, "get"), 3 * 80 * MS);
}

#[test]
fn a_redirect_is_followed_to_another_emulator() {
    let moved = json!({ "status": 302, "headers": [["Location", "http://127.0.0.1:81/"]] });
    let rig = with(json!([
        server("127.0.0.1:80", moved),
        server("127.0.0.1:81", json!({})),
        get(80),
        { "id": "fine", "type": "assert_status", "status": 200 },
    ]));
    let result = line(&rig.call(&format!("run it.json {SIM}"), 0), "ended");
    assert_eq!(latency(&result, "get"), 4 * 80 * MS);
}

#[test]
fn an_answer_comes_from_the_address_written_and_the_last_datagram_arrives() {
    let rig = with(json!([
        { "id": "device", "type": "emulator", "emulator": {
            "name": "Device", "protocol": "udp", "bind": "127.0.0.1:9000",
            "rules": [{ "mode": "any", "reply": { "kind": "text", "text": "pong" }, "to": "127.0.0.1:9001" }],
        }},
        { "id": "ping", "type": "udp", "target": "localhost:9000", "text": "ping" },
        { "id": "pong", "type": "wait_udp", "bind": "0.0.0.0:9001", "variable": "pong" },
        { "id": "say", "type": "log", "message": "{{pong.from}}" },
        { "id": "bye", "type": "udp", "target": "localhost:9000", "text": "bye" },
    ]));
    let ended = rig.call(&format!("run it.json {SIM}"), 0);
    assert_eq!(super::said(&ended), ["127.0.0.1:9000"]);
    let result = line(&ended, "ended");
    assert_eq!(result["elapsed_ns"], 80 * MS);
    assert_eq!(result["emulators"][0]["counts"]["total"], 2);
}

#[test]
fn what_is_self_contained_goes_as_on_the_host() {
    let rig = Rig::new();
    let templates = ["empty", "flaky-api", "dependency-outage", "fault-phases"];
    let texts = templates.map(|name| rig.call(&format!("templates {name}"), 0).stdout);
    let checkout = include_str!("../../../../../examples/checkout.yaml").to_owned();
    for text in texts.into_iter().chain([checkout]) {
        let ports = ["18080", "18090", "18480", "19100", "19110"].into_iter();
        let moved = |text: String, port| text.replace(port, &free_port().to_string());
        rig.write("it.yaml", &ports.fold(text, moved));
        let [mut plain, mut linked] = ["", "--backend sim --network lan"]
            .map(|flags| verdicts(&rig.call(&format!("run it.yaml --json --seed 3 {flags}"), 0)));
        // How often a step repeats or tries again depends on the clock.
        for steps in [&mut plain, &mut linked] {
            steps.retain(|(_, state)| state == "passed");
            steps.sort_by_key(|(node, _)| node.to_string());
            steps.dedup();
        }
        assert_eq!(plain, linked);
    }
}

#[test]
fn a_known_outside_target_or_tls_is_refused_before_the_run() {
    let osc = json!({ "id": "cue", "type": "osc", "target": "127.0.0.1:80", "address": "/go" });
    let cases = [
        (get(81), "transport.outside"),
        (fetch("get", "http://shop.test/"), "transport.outside"),
        (osc, "transport.outside"),
        (fetch("get", "https://127.0.0.1:80/"), "tls.simulated"),
    ];
    for (node, code) in cases {
        let ended =
            with(json!([emulator(80), node])).call("run it.json --backend sim --loss 1%", 2);
        [code, "kernel", "it.json:"].iter().for_each(|it| assert_contains(&ended.stderr, it));
        assert!(!ended.stderr.contains("start"), "{}", ended.stderr);
    }
}

#[test]
fn one_that_shows_only_at_its_step_is_no_verdict_and_is_not_tried_again() {
    let cases = [
        ("http://127.0.0.1:81/", "transport.outside"),
        ("http://server/", "transport.outside"),
        ("https://127.0.0.1:80/", "tls.simulated"),
    ];
    for (location, code) in cases {
        let moved = json!({ "status": 302, "headers": [["Location", location]] });
        let mut request = get(80);
        request["retry"] = json!({ "attempts": 3, "delay_ms": 10 });
        let rig = with(json!([server("127.0.0.1:80", moved), request]));
        let ended = rig.call(&format!("run it.json {SIM}"), 2);
        assert_eq!(line(&ended, "ended")["error"]["code"], code);
        assert!(verdicts(&ended).iter().all(|(_, state)| state != "retry"));
        assert_contains(&rig.call(&format!("run it.json {SIM} --repetitions 5"), 2).stdout, code);
    }
}

#[test]
fn an_emulator_that_answers_to_the_outside_voids_the_run() {
    let rig = with(json!([
        { "id": "device", "type": "emulator", "emulator": {
            "name": "Device", "protocol": "udp", "bind": "127.0.0.1:9000",
            "rules": [{ "mode": "any", "reply": { "kind": "text", "text": "pong" }, "to": "127.0.0.1:9001" }],
        }},
        { "id": "ping", "type": "udp", "target": "127.0.0.1:9000", "text": "ping" },
    ]));
    let result = line(&rig.call(&format!("run it.json {SIM}"), 2), "ended");
    assert_eq!(result["error"]["params"]["target"], "127.0.0.1:9001");
}

#[test]
fn a_kept_report_says_which_link_it_was() {
    let rig = with(json!([emulator(80), get(80)]));
    rig.call("run it.json --seed 3 --network lan --delay 40ms --backend sim", 0);
    let page = rig.call("report --format html", 0).stdout;
    assert_contains(&page, "--network lan --delay 40ms");
}

#[test]
fn a_scenario_takes_no_link_and_a_backend_needs_one() {
    let rig = with(json!([emulator(80), get(80)]));
    assert_contains(&rig.call("run lossy.yaml --network 4g", 2).stderr, "option.link");
    assert_contains(&rig.call("run it.json --backend sim", 2).stderr, "--network");
}

#[test]
fn a_set_is_the_same_side_by_side_and_a_failing_seed_repeats() {
    let quick = json!({ "id": "quick", "type": "assert_latency", "max_ms": 200 });
    let rig = with(json!([emulator(80), get(80), quick]));
    let link = "--delay 40ms --loss 10% --backend sim";
    let [one, many] = [1, 4].map(|jobs| {
        let call = format!("run it.json {link} --json --seed 1 --repetitions 400 -j {jobs}");
        rig.call(&call, 1).json_lines().remove(0)
    });
    ["runs", "metrics", "carried"].iter().for_each(|key| assert_eq!(one[key], many[key]));
    // The SYN, its answer, the request and the response must all arrive: 1 - 0.9^4 = 34.4% of the
    // runs fail, which is 138 ± 9.5.
    let failing = one["failing_seeds"].as_array().unwrap();
    assert!((100..=176).contains(&failing.len()), "{}", failing.len());

    let again = format!("run it.json {link} --seed {}", failing[0]);
    let shown = rig.call(&again, 1).stdout;
    ["The link carried", &again].iter().for_each(|it| assert_contains(&shown, it));
    let [first, second] = [(); 2].map(|()| lines(&rig.call(&format!("{again} --json"), 1), "step"));
    assert_eq!(first, second);
}
