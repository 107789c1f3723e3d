//! Experiments and scripts that are large in one way each.

use std::fs;

use serde_json::{Value, json};

use super::scenarios::{LOSSY, Scenario};
use super::{Case, case, each, listed};
use crate::Result;
use crate::experiments::in_order;
use crate::server::free_port;

pub(super) const CASES: &[Case] = &[
    case("`run` N extractions from one body of 200 kB", 1000, extractions),
    case("`run` N branches, each with a variable", 900, branches),
    case("`run` N loops of 500 steps", 200, loops),
    case("`run` with N secrets and 20 bodies of 200 kB in variables", 40, secrets),
    case("`run` N emulators of 64 routes", 50, emulators),
    case("`run` N experiments on one network", 500, hosted),
    case("`run` a script of N Testcases, with reports", 4000, testcases),
];

fn write(document: &Value, flags: &str) -> Result<String> {
    fs::write("e.json", document.to_string())?;
    Ok(format!("run e.json{flags}"))
}

fn emulator(id: &str, bind: &str, routes: Value) -> Value {
    let emulator = json!({ "name": id, "protocol": "http", "bind": bind, "routes": routes });
    json!({ "id": id, "type": "emulator", "emulator": emulator })
}

/// An emulator that answers with 200 kB of JSON, and a request to it.
fn large_answer() -> Result<(Value, Value)> {
    let item = |n: usize| json!({ "id": n, "token": format!("{:024x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15)) });
    let body = Value::from_iter((0..4200).map(item)).to_string();
    let bind = format!("127.0.0.1:{}", free_port()?);
    let routes = json!([{ "path": "/", "responses": [{ "body": body }] }]);
    Ok((
        emulator("api", &bind, routes),
        json!({ "method": "GET", "url": format!("http://{bind}/") }),
    ))
}

fn get(n: usize, request: &Value) -> Value {
    json!({ "id": format!("get{n}"), "type": "http", "request": request })
}

fn extract(n: usize, from: &str, expr: &str) -> Value {
    let (id, variable) = (format!("take{n}"), format!("v{n}"));
    json!({ "id": id, "type": "extract", "variable": variable, "from": from, "expr": expr })
}

fn log(n: usize, message: &str) -> Value {
    json!({ "id": format!("say{n}"), "type": "log", "message": message })
}

fn edge(from: impl Into<Value>, to: impl Into<Value>) -> Value {
    json!({ "from": from.into(), "to": to.into() })
}

fn extractions(count: usize) -> Result<String> {
    let (api, request) = large_answer()?;
    let steps = (0..count).map(|n| extract(n, "json", &format!("$[{n}].token")));
    write(&in_order([api, get(0, &request)].into_iter().chain(steps)), "")
}

fn branches(count: usize) -> Result<String> {
    let (api, request) = large_answer()?;
    let steps =
        (0..count).flat_map(|n| [extract(n, "status", ""), log(n, &format!("{{{{v{n}}}}}"))]);
    let meet = json!({ "id": "meet", "type": "join" });
    let mut document = in_order([api, get(0, &request), meet].into_iter().chain(steps));
    let ways = (0..count).flat_map(|n| {
        let (take, say) = (format!("take{n}"), format!("say{n}"));
        [edge("get0", &*take), edge(take, &*say), edge(say, "meet")]
    });
    let ends = [edge("start", "api"), edge("api", "get0"), edge("meet", "end")];
    document["edges"] = ways.chain(ends).collect();
    write(&document, "")
}

pub(super) fn loops(count: usize) -> Result<String> {
    let id = |n| if n == count { "end".to_owned() } else { format!("loop{n}") };
    let steps = (0..count)
        .flat_map(|n| [json!({ "id": id(n), "type": "loop", "max": 500 }), log(n, "{{counter}}")]);
    let edges = (0..count).flat_map(|n| {
        let by = |port, to| json!({ "from": id(n), "port": port, "to": to });
        [by("body", format!("say{n}")), edge(format!("say{n}"), id(n)), by("done", id(n + 1))]
    });
    let mut document = in_order(steps);
    document["edges"] = edges.chain([edge("start", id(0))]).collect();
    write(&document, "")
}

fn secrets(count: usize) -> Result<String> {
    fs::create_dir("secrets")?;
    for n in 0..count {
        let value = format!("{:x}-key", (n + 1).wrapping_mul(0xd6e8_feb8_6659_fd93));
        fs::write(format!("secrets/S{n}"), value)?;
    }
    let (api, request) = large_answer()?;
    let uses = (0..count).map(|n| log(n, &format!("{{{{secret.S{n}}}}}")));
    let steps = (0..20).flat_map(|n| [get(n, &request), extract(n, "body", "")]);
    write(&in_order([api].into_iter().chain(uses).chain(steps)), " --secrets-dir secrets")
}

fn emulators(count: usize) -> Result<String> {
    let route = |n| {
        let when = json!([{ "on": "header", "name": "x-key", "op": "matches", "value": r"^\w+$" }]);
        json!({ "path": format!("/r{n}/:id"), "when": when, "responses": [{ "body": "{{counter}}" }] })
    };
    let port = free_port()?;
    let bind = |n| format!("127.0.1.{}:{port}", n + 1);
    let nodes =
        (0..count).map(|n| emulator(&format!("api{n}"), &bind(n), (0..64).map(route).collect()));
    write(&in_order(nodes), "")
}

fn hosted(count: usize) -> Result<String> {
    let request = json!({ "method": "GET", "url": "http://shop/" });
    write(&in_order((0..5).map(|n| get(n, &request))), "")?;
    let api = emulator("api", "0.0.0.0:80", json!([{ "path": "/", "responses": [{}] }]));
    let phones = listed(count, |n| format!("n{n}"));
    let topology = format!("star: {{ hub: hub, leaves: [shop, {phones}], link: {{ {LOSSY} }} }}");
    let workloads =
        format!("  - {{ id: api, kind: emulator, node: shop, emulator: {} }}\n", api["emulator"])
            + &each(count, |n| {
                format!("  - {{ id: e{n}, kind: experiment, node: n{n}, file: e.json }}\n")
            });
    Scenario { seconds: 60, topology, workloads, ..Scenario::default() }.write("run s.yaml")
}

fn testcases(count: usize) -> Result<String> {
    let class = |n| {
        format!(
            "class Case{n}(aetest.Testcase):\n    @aetest.test\n    def check(self):\n        print({n})\n"
        )
    };
    fs::write("many.py", format!("from wiretrial import aetest\n{}", each(count, class)))?;
    Ok("run many.py --junit all.xml --report all.html".into())
}
