//! `wiretrial emulate`.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::rig::{Rig, assert_contains};
use crate::serving::Serving;

const ECHO: &str = r#"
name: Echo
protocol: http
bind: 127.0.0.1:18490
routes: [{ path: /, responses: [{ body: "{{word}} {{random_int(1, 1000000)}}" }] }]
"#;

/// Makes `count` requests on one connection, and gives all the answers.
fn get(address: SocketAddr, path: &str, count: usize) -> String {
    let request = |connection| format!("GET {path} HTTP/1.1\r\nConnection: {connection}\r\n\r\n");
    let requests = request("keep-alive").repeat(count - 1) + &request("close");
    let (stream, mut answers) = (TcpStream::connect(address).unwrap(), String::new());
    std::thread::scope(|scope| {
        scope.spawn(|| (&stream).write_all(requests.as_bytes()).unwrap());
        (&stream).read_to_string(&mut answers).unwrap();
    });
    answers
}

#[test]
#[cfg(unix)]
fn a_template_is_served_until_ctrl_c_and_then_counted() {
    let rig = Rig::new();
    let serving = Serving::start(&rig, "flaky-api");
    let address = serving.address;
    assert_eq!(get(address, "/stock/tea", 3).matches("HTTP/1.1 503").count(), 2);
    assert_contains(&get(address, "/other", 1), "no_route");

    let output = serving.interrupt();
    assert_eq!(output.matches("GET /stock/tea → ").count(), 3, "{output}");
    assert_contains(&output, "no rule");
    let counts: Vec<_> = output.lines().last().unwrap().split_whitespace().rev().take(4).collect();
    assert_eq!(counts, ["unmatched", "1", "3", "4"], "{output}");
}

#[test]
#[cfg(unix)]
fn a_busy_emulator_serves_on_while_nobody_reads_and_accounts_for_every_exchange() {
    const REQUESTS: usize = 50_000;
    let rig = Rig::new();
    let routes = json!([{ "path": "/", "responses": [{}] }]);
    let serving = Serving::emulator(&rig, json!({ "protocol": "http", "routes": routes }));
    assert_eq!(get(serving.address, "/", REQUESTS).matches("HTTP/1.1 200").count(), REQUESTS);

    let output = serving.interrupt();
    let lines: Vec<Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of_type = |kind| lines.iter().filter(move |line| line["type"] == kind);
    let omitted: u64 = of_type("omitted").map(|line| line["count"].as_u64().unwrap()).sum();
    assert!(omitted > 0);
    assert_eq!(of_type("exchange").count() + omitted as usize, REQUESTS);
    let summary = lines.last().unwrap();
    assert_eq!(summary["type"], "summary");
    assert_eq!(summary["emulators"][0]["counts"]["hits"], json!([REQUESTS]));
}

#[test]
#[cfg(unix)]
fn params_and_the_seed_decide_the_replies_and_quiet_leaves_only_the_counts() {
    let rig = Rig::new();
    rig.write("echo.yaml", ECHO);
    let reply = |seed| {
        let serving =
            Serving::start(&rig, &format!("echo.yaml -p word=hi --seed {seed} -q --json"));
        let answer = get(serving.address, "/", 1);
        assert_eq!(serving.interrupt().lines().count(), 1);
        answer.split_once("\r\n\r\nhi ").unwrap().1.to_owned()
    };
    assert_eq!(reply(1), reply(1));
    assert_ne!(reply(1), reply(2));
}

#[test]
fn it_ends_by_itself_after_the_time_given() {
    let lines =
        Rig::new().call("emulate flaky-api --bind 127.0.0.1:0 --for 0.1 --json", 0).json_lines();
    assert_eq!(lines.iter().map(|line| &line["type"]).collect::<Vec<_>>(), ["started", "summary"]);
    assert!(lines[1]["ms"].as_u64().unwrap() >= 100);
}

#[test]
fn a_list_and_a_library_are_checked_without_opening_their_ports() {
    let (rig, taken) = (Rig::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let bind = taken.local_addr().unwrap();
    let [a, b] = [("a", "tcp"), ("b", "udp")]
        .map(|(name, protocol)| json!({ "name": name, "protocol": protocol, "bind": bind }));
    rig.write("list.json", &json!([a, b]).to_string());
    let entries = json!([{ "id": "a", "emulator": a }, { "id": "b", "emulator": b }]);
    rig.write("library.json", &json!({ "version": 1, "emulators": entries }).to_string());
    for file in ["list.json", "library.json"] {
        let checked = rig.call(&format!("emulate {file} --check --json"), 0).json();
        assert_eq!([0, 1].map(|at| &checked["emulators"][at]["protocol"]), ["tcp", "udp"]);
        assert_contains(
            &rig.call(&format!("emulate {file}"), 3).stderr,
            "transport.address_in_use",
        );
    }
    assert_contains(&rig.call("emulate list.json --bind 127.0.0.1:0", 2).stderr, "not 2");
}

#[test]
fn a_file_that_breaks_before_it_says_what_it_is_shows_where() {
    let rig = Rig::new();
    for text in ["", "```yaml\nprotocol: udp\n```", "name: a: b\nnodes: []", "name: \"a\nbind: b"] {
        rig.write("broken.yaml", text);
        for command in ["emulate", "run --timeout 5", "validate --profile Stage"] {
            let shown = rig.call(&format!("{command} broken.yaml"), 2).stderr;
            assert_contains(&shown, "error[yaml.");
            assert_eq!(shown.contains("Markdown"), text.starts_with('`'), "{shown}");
        }
    }
}

#[test]
fn what_cannot_be_served_is_refused_with_its_cause() {
    let rig = Rig::new();
    rig.write("echo.yaml", ECHO);
    for (arguments, cause) in [
        ("echo.yaml", "echo.yaml:5"),
        ("echo.yaml -p word=hi --bind localhost", "write a port"),
        ("echo.yaml -p word=hi --name other", "option.name"),
        ("empty", "has no emulator"),
        ("lossy.yaml", "has no emulator"),
        ("flaky-apy", "`flaky-api`"),
        ("flaky-api -p apy=1", "run.override_unknown"),
    ] {
        assert_contains(&rig.call(&format!("emulate {arguments} --check"), 2).stderr, cause);
    }
}
