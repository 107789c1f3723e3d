//! Steps and emulators on this machine, beside hurl, nginx, WireMock and Mosquitto.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::bench::{Bench, milliseconds, time};
use crate::figure::{beside, heading, median, of_peer};
use crate::server::{Server, client, free_port, server};
use crate::{Result, wrk};

pub(crate) const BODY: &str = r#"{"id":"42","state":"paid"}"#;
const PATH: &str = "/orders/42";
const RATE: &str = "thousand/s";

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading("Peer");
    let nginx = Server::nginx(bench, BODY)?;
    for requests in [1, 900] {
        let ours = checked_requests(bench, &nginx.url(PATH), requests)?;
        let peer = of_peer("hurl", hurl(bench, &nginx.url(PATH), requests));
        beside(
            &format!("{requests} checked HTTP request(s), beside hurl"),
            "ms",
            "at most 0.5 ×",
            ours,
            peer,
        );
    }

    let fixed = emulate(bench, http_emulator(1, BODY))?;
    let templated = r#"{"id":"{{request.params.id}}","state":"paid","n":{{counter}}}"#;
    let routed = emulate(bench, http_emulator(64, templated))?;
    let rate = |server: &Server| median(5, || wrk::rate(&server.url(PATH), 2));
    let (idle, ours, busy) = (fixed.megabytes(), rate(&fixed)?, fixed.megabytes());
    beside("HTTP emulator, beside nginx", RATE, "level", ours, Some(rate(&nginx)?));
    let peer = of_peer("WireMock", wiremock(bench).and_then(|server| rate(&server)));
    beside("HTTP emulator, beside WireMock", RATE, "at least 4 ×", ours, peer);
    let work = "64 routes and a templated reply, beside the fixed one";
    beside(work, RATE, "at least 0.7 ×", rate(&routed)?, Some(ours));
    let work = format!("memory after {:.1} million requests, beside before", ours / 100.0);
    beside(&work, "MB", "under 50 MB, flat", busy, Some(idle));

    let ours = messages(&emulate(bench, json!({ "protocol": "mqtt" }))?)?;
    let peer = of_peer("Mosquitto", mosquitto(bench).and_then(|server| messages(&server)));
    beside("MQTT emulator at QoS 0, beside Mosquitto", RATE, "at least 2 ×", ours, peer);

    let (many, few) = (repeated_sends(bench, 2000)?, repeated_sends(bench, 200)?);
    let work = "memory for a million repeated sends, beside 100,000";
    beside(work, "MB", "under 50 MB, flat", many, Some(few));
    Ok(())
}

/// `wiretrial run` on the clients' core, with its report.
pub(crate) fn experiment(bench: &Bench, document: &Value) -> Result<Command> {
    let file = bench.write("experiment.json", &serde_json::to_string_pretty(document)?)?;
    fs::remove_dir_all(bench.path("data")).ok();
    let mut command = client(&bench.binary);
    command.arg("run").arg(file).arg("--data-dir").arg(bench.path("data")).stderr(Stdio::null());
    Ok(command)
}

/// An experiment whose `steps` run in the order given.
pub(crate) fn in_order(steps: impl IntoIterator<Item = Value>) -> Value {
    let [start, end] = ["start", "end"].map(|kind| json!({ "id": kind, "type": kind }));
    let nodes = Vec::from_iter([start].into_iter().chain(steps).chain([end]));
    json!({ "version": 9, "name": "bench", "nodes": nodes })
}

fn checked_requests(bench: &Bench, url: &str, count: usize) -> Result<f64> {
    let steps = (0..count).flat_map(|n| {
        let request = json!({ "method": "GET", "url": url });
        [
            json!({ "id": format!("get{n}"), "type": "http", "request": request }),
            json!({ "id": format!("check{n}"), "type": "assert_status", "status": 200 }),
        ]
    });
    milliseconds(31, &mut experiment(bench, &in_order(steps))?)
}

fn hurl(bench: &Bench, url: &str, count: usize) -> Result<f64> {
    let file = bench.write("steps.hurl", &format!("GET {url}\nHTTP 200\n\n").repeat(count))?;
    milliseconds(31, client("hurl").arg("--no-output").arg(file))
}

/// The route that answers is the last of `routes`.
fn http_emulator(routes: usize, body: &str) -> Value {
    let paths = (1..routes).map(|n| format!("/orders{n}/:id")).chain(["/orders/:id".to_owned()]);
    let route = |path| json!({ "method": "GET", "path": path, "responses": [{ "body": body }] });
    json!({ "protocol": "http", "routes": Vec::from_iter(paths.map(route)) })
}

fn emulate(bench: &Bench, mut emulator: Value) -> Result<Server> {
    let port = free_port()?;
    (emulator["name"], emulator["bind"]) = ("bench".into(), format!("127.0.0.1:{port}").into());
    let file = bench.write("emulator.json", &emulator.to_string())?;
    Server::start(server(&bench.binary).arg("emulate").arg(file), port)
}

/// Without its journal, and warmed up.
fn wiremock(bench: &Bench) -> Result<Server> {
    let jar = std::env::var("WIREMOCK_JAR").map_err(|_| "WIREMOCK_JAR does not name its jar")?;
    fs::create_dir_all(bench.path("mappings"))?;
    let stub = json!({ "request": { "method": "GET", "url": PATH }, "response": { "body": BODY } });
    bench.write("mappings/stub.json", &stub.to_string())?;
    let port = free_port()?;
    let mut command = server("java");
    command.args(["-jar", &jar, "--bind-address", "127.0.0.1", "--port", &port.to_string()]);
    command.args(["--no-request-journal", "--disable-request-logging", "--root-dir"]);
    let wiremock = Server::start(command.arg(bench.path("")), port)?;
    // Requests may time out while it is cold.
    wrk::rate(&wiremock.url(PATH), 40).ok();
    Ok(wiremock)
}

fn mosquitto(bench: &Bench) -> Result<Server> {
    let port = free_port()?;
    let settings = format!("listener {port} 127.0.0.1\nallow_anonymous true\n");
    Server::start(
        server("mosquitto").arg("-c").arg(bench.write("mosquitto.conf", &settings)?),
        port,
    )
}

fn messages(broker: &Server) -> Result<f64> {
    let mut press = client(std::env::current_exe()?);
    press.args(["mqtt", &broker.port.to_string()]);
    median(3, || Ok(time(&mut press)?.succeeded()?.output.trim().parse()?))
}

/// The peak megabytes of 500 branches that each send `count` datagrams, 10 ms apart.
fn repeated_sends(bench: &Bench, count: usize) -> Result<f64> {
    let bind = format!("127.0.0.1:{}", free_port()?);
    let sink = json!({ "name": "sink", "protocol": "udp", "bind": bind, "rules": [{}] });
    let repeat = json!({ "count": count, "interval_ms": 10 });
    let ids = Vec::from_iter((0..500).map(|n| format!("send{n}")));
    let sends = ids.iter().map(|id| {
        json!({ "id": id, "type": "udp", "target": bind, "text": "{{counter}}", "repeat": repeat })
    });
    let sink = json!({ "id": "sink", "type": "emulator", "emulator": sink });
    let mut document = in_order([sink].into_iter().chain(sends));
    let edges =
        ids.iter().flat_map(|id| [("sink", &id[..]), (id, "end")]).chain([("start", "sink")]);
    document["edges"] = edges.map(|(from, to)| json!({ "from": from, "to": to })).collect();
    Ok(time(&mut experiment(bench, &document)?)?.succeeded()?.megabytes)
}
