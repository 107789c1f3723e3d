//! What the editor asks the engine about a document.

use serde_json::{Value, json};

use crate::client::Server;
use crate::documents::put;
use crate::rig::Rig;

/// `edges` is a list of `from>to` or `from.port>to`.
fn graph(nodes: Value, edges: &str) -> Value {
    let ends = [json!({ "id": "start", "type": "start" }), json!({ "id": "end", "type": "end" })];
    let edges = edges.split(' ').map(|edge| {
        let (from, to) = edge.split_once('>').unwrap();
        let (from, port) = from.split_once('.').unwrap_or((from, "next"));
        json!({ "from": from, "to": to, "port": port })
    });
    json!({
        "version": 9, "name": "x", "params": [{ "name": "api", "value": "http://a" }],
        "profiles": [{ "name": "Stage", "values": { "api": "http://stage" } }], "profile": "Stage",
        "nodes": ([&ends, &nodes.as_array().unwrap()[..]].concat()), "edges": Vec::from_iter(edges),
    })
}

fn log(id: &str, message: &str) -> Value {
    json!({ "id": id, "type": "log", "message": message })
}

fn wait(id: &str) -> Value {
    json!({ "id": id, "type": "wait_udp", "bind": "127.0.0.1:9", "variable": id })
}

fn each(list: &Value, line: impl Fn(&Value) -> Option<String>) -> Vec<String> {
    list.as_array().unwrap().iter().filter_map(line).map(|it| it.replace('"', "")).collect()
}

#[test]
fn a_check_gives_every_problem_of_an_unfinished_graph() {
    let nodes = json!([
        { "id": "blank", "type": "delay", "ms": "" },
        { "id": "long", "type": "delay", "ms": 1_000_000_000_000_u64 },
        log("typo", "{{apj}} {{secret.ABSENT}}"),
        { "id": "loose", "type": "assert_status", "status": 200 },
    ]);
    let document = graph(nodes, "start>blank blank>long long>typo typo>end");
    let check = Server::new().invoke("experiment_check", json!({ "document": document }));
    let line = |it: &Value| Some(format!("{} {} {}", it["node"], it["field"]["key"], it["code"]));
    assert_eq!(
        each(&check["problems"], line),
        [
            "blank ms file.json_invalid",
            "long ms node.range",
            "loose null graph.outputs_required",
            "loose null graph.unreachable",
            "typo message name.unknown",
            "typo message secret.missing",
        ]
    );
    assert_eq!(check["unreachable"], json!(["loose"]));
    assert_eq!(check["unwired"], json!([{ "node": "loose", "port": "next" }]));
    assert_eq!(check["secrets"], json!({ "ABSENT": false }));
}

#[test]
fn every_template_is_sound_and_other_profiles_are_judged() {
    let server = Server::new();
    let templates = server.invoke("experiment_templates", json!({}));
    assert_eq!(templates.as_array().unwrap().len(), 10);
    for template in templates.as_array().unwrap() {
        let check = server.invoke("experiment_check", json!({ "document": template["document"] }));
        assert!(["problems", "unreachable", "unwired"].iter().all(|it| check[it] == json!([])));
    }
    assert_eq!(
        server.invoke("experiment_catalogue", json!({}))["nodes"].as_array().unwrap().len(),
        32
    );

    let get =
        json!({ "id": "get", "type": "http", "request": { "method": "GET", "url": "{{api}}" } });
    let mut document = graph(json!([get]), "start>get get>end");
    let profiles = document["profiles"].as_array_mut().unwrap();
    profiles.push(json!({ "name": "Bad", "values": { "api": "ftp://a" } }));
    let issues = server.invoke("experiment_validate", json!({ "document": document }));
    let line = |it: &Value| Some(format!("{} {}", it["profile"], it["error"]["node"]));
    assert_eq!(each(&issues, line), ["Bad get"]);
    let overridden = json!({ "document": document, "overrides": { "api": 5 } });
    assert_eq!(server.refusal("experiment_validate", overridden)["field"]["key"], "url");
}

#[test]
fn only_what_a_field_can_use_is_suggested() {
    let server = Server::new();
    let ring = json!({ "id": "ring", "type": "loop", "max": 2 });
    let nodes = json!([wait("a"), wait("silent"), ring, wait("b"), log("here", ""), wait("c")]);
    let edges = "start>a a.matched>silent silent.timeout>ring ring.body>b b.matched>here here>c \
                 c.matched>ring";
    let document = graph(nodes, edges);
    let suggest = |node: &str, filled: &str, kinds: &[&str]| {
        let arguments = json!({ "document": document, "nodeId": node, "filled": filled });
        let text = |it: &Value| {
            kinds.iter().any(|kind| it["kind"] == *kind).then(|| it["text"].to_string())
        };
        each(&server.invoke("experiment_suggest", arguments), text)
    };
    assert_eq!(suggest("here", "step", &["parameter", "variable"]), ["api", "b", "a"]);
    assert_eq!(suggest("ring", "step", &["variable"]), ["c", "a", "b"]);
    assert_eq!(suggest("here", "params", &["parameter", "variable", "generator"]), ["api"]);

    let mut words = suggest("here", "step", &["builtin", "generator"]);
    words.extend(suggest("here", "step", &["filter"]).iter().map(|it| format!("api | {it}")));
    let message = String::from_iter(words.iter().map(|it| format!("{{{{{it}}}}}")));
    let document = graph(json!([log("all", &message)]), "start>all all>end");
    assert_eq!(words.len(), 14);
    server.invoke("experiment_validate", json!({ "document": document }));
}

#[test]
fn a_preview_is_filled_in_and_no_answer_holds_a_secret() {
    const VALUE: &str = "s3cr3t-v4lu3";
    let server = Server::new();
    server.invoke("secret_set", json!({ "name": "KEY", "value": VALUE }));
    let status = || server.invoke("secret_status", json!({ "names": ["KEY", "OTHER"] }));
    assert_eq!(status(), json!({ "KEY": true, "OTHER": false }));
    assert_eq!(server.invoke("secret_list", json!({})), json!(["KEY"]));

    let headers =
        [["A", "{{secret.KEY | url}}"], ["B", "{{later}}{{secret.OTHER}}"], ["C", "{{echo}}"]];
    let request =
        json!({ "method": "GET", "url": "{{api}}/{{user.id}}/{{counter}}", "headers": headers });
    let mut document =
        graph(json!([{ "id": "get", "type": "http", "request": request }]), "start>get");
    let vars = json!({ "user": { "id": 7 }, "echo": VALUE });
    let resolved = server.invoke(
        "experiment_resolve",
        json!({ "document": document, "nodeId": "get", "vars": vars }),
    );
    assert_eq!(resolved["node"]["request"]["url"], "http://stage/7/1");
    let expected = json!([["A", "••••"], headers[1], ["C", "••••"]]);
    assert_eq!(resolved["node"]["request"]["headers"], expected);
    assert_eq!(resolved["missing"], json!(["later", "secret.OTHER"]));

    document["profiles"][0]["values"]["api"] = VALUE.into();
    document["nodes"][2]["request"]["url"] = "{{api}}".into();
    for answer in [
        server.invoke("experiment_check", json!({ "document": document })),
        server.invoke("experiment_suggest", json!({ "document": document, "nodeId": "get" })),
    ] {
        assert!(
            answer.to_string().contains("••••") && !answer.to_string().contains(VALUE),
            "{answer}"
        );
    }
    assert!(server.rig.read("config/secrets.json").contains(VALUE));
    let error = server.refusal("scenario_open", json!({ "path": "config/secrets.json" }));
    assert_eq!(error["code"], "file.not_served");
    let including = json!({ "path": "a.yaml", "text": "version: 0\ntopology: { include: config/secrets.json }" });
    assert!(!server.invoke("scenario_check", including).to_string().contains(VALUE));
    server.invoke("secret_delete", json!({ "name": "KEY" }));
    assert_eq!(status()["KEY"], false);
}

#[test]
fn a_rate_curve_follows_its_profile() {
    let server = Server::new();
    let mut profile = json!({
        "shape": "spike", "base": 10, "peak": 100, "at_ms": 1000, "spike_ms": 500, "duration_ms": 4000,
    });
    let curve = server.invoke("load_curve", json!({ "profile": profile }));
    let points = each(&curve["points"], |it| Some(format!("{} {}", it["at_ms"], it["rate"])));
    assert_eq!(
        points,
        ["0 10.0", "1000 10.0", "1000 100.0", "1500 100.0", "1500 10.0", "4000 10.0"]
    );
    assert_eq!((&curve["requests"], &curve["peak"]), (&json!(35 + 50), &json!(100.0)));
    profile["at_ms"] = 3900.into();
    assert_eq!(
        server.refusal("load_curve", json!({ "profile": profile }))["code"],
        "load.spike_outside"
    );
}

pub(crate) const SCENARIO: &str = "version: 0
name: Hop
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], forward: { rate: 10mbit, delay: 20ms, loss: 1% } }
workloads:
  - { id: voice, kind: udp-cbr, from: a, to: b, rate: 64kbit, packet-size: 200b }
";

#[test]
fn a_scenario_has_its_picture_its_problems_and_its_revision() {
    let server = Server::new();
    let check = |server: &Server, text: &str| {
        server.invoke("scenario_check", json!({ "path": "hop.yaml", "text": text }))
    };
    let picture = check(&server, SCENARIO)["topology"].take();
    let link = json!({ "id": "wire", "from": "a", "to": "b", "forward": "10mbit · 20ms · 1% loss", "reverse": "" });
    assert_eq!(picture["links"], json!([link]));
    assert_eq!(
        picture["flows"],
        json!([{ "id": "voice", "nodes": ["a", "b"], "links": ["wire"] }])
    );
    let place =
        |it: &Value| Some(format!("{}:{}:{} {}", it["file"], it["line"], it["column"], it["code"]));
    let wrong = check(&server, &SCENARIO.replace("delay", "dely"));
    assert_eq!(each(&wrong["problems"], place), ["hop.yaml:7:61 key.unknown"]);

    let program = format!("{SCENARIO}  - {{ id: own, kind: command, node: a, run: [\"true\"] }}\n");
    assert_eq!(check(&server, &program)["problems"][0]["code"], "program.not_allowed");
    let lenient = Server::start(Rig::new(), ". --allow-programs");
    assert_eq!(check(&lenient, &program)["problems"], json!([]));

    put(&server, "hop.yaml", &SCENARIO.replace('\n', "\r\n"));
    let opened = server.invoke("scenario_open", json!({ "path": "hop.yaml" }));
    let save = |text| json!({ "path": "hop.yaml", "text": text, "revision": opened["revision"] });
    server.invoke("scenario_save", save("# one tab\n"));
    assert_eq!(server.refusal("scenario_save", save("# another"))["code"], "file.changed");
    assert_eq!(
        server.invoke("scenario_open", json!({ "path": "hop.yaml" }))["text"],
        "# one tab\r\n"
    );
}

#[test]
fn the_catalogue_has_the_time_limit_and_presets_that_a_relay_takes() {
    let server = Server::new();
    let catalogue = server.invoke("experiment_catalogue", json!({}));
    assert_eq!(catalogue["default_timeout_ms"], 300_000);
    let presets = &catalogue["relay_presets"];
    let mobile = json!({
        "name": "4g", "latency_ms": 60.0, "jitter_ms": 25.0, "rate_kbps": 20_000.0,
        "loss": 0.005, "reorder": 0.005,
    });
    assert_eq!(presets["udp"][2], mobile);
    assert_eq!(presets["tcp"][5], json!({ "name": "offline", "offline": true }));
    for protocol in ["udp", "tcp"] {
        for profile in presets[protocol].as_array().unwrap() {
            let relay = json!({
                "id": "relay", "type": "impairment", "protocol": protocol, "profile": profile,
                "listen": "127.0.0.1:9010", "target": "127.0.0.1:9011",
            });
            let document = graph(json!([relay]), "start>relay relay>end");
            server.invoke("experiment_validate", json!({ "document": document }));
        }
    }
}

#[test]
fn an_empty_reference_asks_for_a_choice() {
    let close = json!({ "id": "close", "type": "ws_close", "connection": "" });
    let document = graph(json!([close]), "start>close close>end");
    let error = Server::new().refusal("experiment_validate", json!({ "document": document }));
    assert_eq!(error["code"], "ws.connection_unknown");
    assert_eq!(error["message"], "choose the `ws_connect` node to use");
}
