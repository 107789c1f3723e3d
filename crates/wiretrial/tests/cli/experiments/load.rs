//! Loads in real time: against nginx, and on a machine that is not up to them.

use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::{free_port, write};
use crate::needs::lacks_program;
use crate::rig::{EXECUTABLE, Ended, Rig, assert_contains};
use crate::serving::Serving;

const NGINX: &str = "
daemon off; master_process off; pid nginx.pid;
events { worker_connections 4000; }
http {
    client_body_temp_path temp; fastcgi_temp_path temp; proxy_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    log_format brief '$server_protocol $uri';
    access_log access.log brief;
    server {
        listen 127.0.0.1:PLAIN;
        listen 127.0.0.1:SECURE ssl;
        listen 127.0.0.1:MULTIPLEXED ssl http2;
        ssl_certificate own.pem;
        ssl_certificate_key own.key;
        keepalive_requests 150;
        return 200 hello;
    }
}";

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn write_load(rig: &Rig, mut request: Value, load: Value) {
    request["method"] = json!("GET");
    write(
        rig,
        "load",
        json!({}),
        json!([{ "id": "it", "type": "http", "request": request, "load": load }]),
    );
}

fn constant(rate: u32, duration_ms: u32) -> Value {
    json!({ "shape": "constant", "rate": rate, "duration_ms": duration_ms })
}

/// The last event of the load.
fn last_event(ended: &Ended) -> Value {
    ended.json_lines().into_iter().rfind(|line| line["load"].is_object()).unwrap()
}

fn server(rig: &Rig, response: Value) -> (Serving, Value) {
    let routes = json!([{ "path": "/", "responses": [response] }]);
    let serving = Serving::emulator(rig, json!({ "protocol": "http", "routes": routes }));
    let request = json!({ "url": format!("http://{}/", serving.address) });
    (serving, request)
}

#[test]
fn the_access_log_of_nginx_has_each_request_that_was_sent_once() {
    if lacks_program("nginx") || lacks_program("openssl") {
        return;
    }
    let (rig, ports) = (Rig::new(), [(); 3].map(|()| free_port()));
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
        -subj /CN=own -keyout own.key -out own.pem -addext subjectAltName=DNS:localhost";
    Ended::of(rig.program("openssl").args(arguments.split_whitespace())).with_code(0);
    let named = ["PLAIN", "SECURE", "MULTIPLEXED"].into_iter().zip(ports);
    let config =
        named.fold(NGINX.to_owned(), |it, (name, port)| it.replace(name, &port.to_string()));
    rig.write("nginx.conf", &config);
    let mut nginx = rig.program("nginx");
    let mut nginx =
        Running(nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p", "."]).spawn().unwrap());
    while TcpStream::connect(("127.0.0.1", ports[2])).is_err() {
        assert!(nginx.0.try_wait().unwrap().is_none(), "nginx ended");
        sleep(Duration::from_millis(5));
    }

    // Its peak is more than one thread is given.
    let burst = json!({
        "shape": "spike", "base": 0, "peak": 100_000, "at_ms": 50, "spike_ms": 5, "duration_ms": 100,
    });
    for (scheme, port, version, profile) in [
        ("http", ports[0], "1.1", constant(1000, 500)),
        ("https", ports[1], "1.1", constant(1000, 500)),
        ("https", ports[2], "2.0", constant(1000, 500)),
        ("http", ports[0], "1.1", burst),
    ] {
        rig.write("access.log", "");
        let url = format!("{scheme}://localhost:{port}/{{{{counter}}}}");
        write_load(&rig, json!({ "url": url, "ca": "own.pem" }), json!({ "profile": profile }));
        let load = &last_event(&rig.call("run load.json --json", 0))["load"];
        assert_eq!(
            [&load["sent"], &load["ok"], &load["received_bytes"]],
            [500, 500, 2500],
            "{load}"
        );
        // nginx writes a line after it has answered.
        while rig.read("access.log").lines().count() < 500 {
            sleep(Duration::from_millis(5));
        }
        let mut logged = Vec::from_iter(rig.read("access.log").lines().map(str::to_owned));
        logged.sort_by_key(|line| (line.len(), line.clone()));
        assert_eq!(logged, Vec::from_iter((1..=500).map(|n| format!("HTTP/{version} /{n}"))));
    }
}

#[test]
fn sockets_that_run_out_are_our_fault_and_not_the_servers() {
    let rig = Rig::new();
    let (_serving, request) = server(&rig, json!({ "delay_ms": 400 }));
    write_load(&rig, request, json!({ "profile": constant(1000, 60_000) }));
    let script = "ulimit -n 60 && exec \"$0\" run load.json --json";
    let event =
        last_event(&Ended::of(rig.program("sh").args(["-c", script, EXECUTABLE])).with_code(3));
    assert_eq!(event["error"]["code"], "transport.exhausted");
    assert!(event["load"]["local"].as_u64() > Some(0) && event["load"]["failed"] == 0, "{event}");
}

/// Runs a load of 3.5 s, and holds the whole process still for `pause_ms` after the first second.
fn paused(pause_ms: u64, response: Value, thresholds: Value) -> Ended {
    use std::io::{BufRead, BufReader, Read};

    let rig = Rig::new();
    let (_serving, request) = server(&rig, response);
    let load =
        json!({ "profile": constant(200, 3500), "concurrency": 32, "thresholds": thresholds });
    write_load(&rig, request, load);
    let mut run =
        Running(rig.command("run load.json --json").stdout(Stdio::piped()).spawn().unwrap());
    let (mut lines, mut stdout) = (BufReader::new(run.0.stdout.take().unwrap()), String::new());
    while !stdout.contains("exp.step.loading") {
        assert!(lines.read_line(&mut stdout).unwrap() > 0, "{stdout}");
    }
    for (signal, then) in [("STOP", pause_ms), ("CONT", 0)] {
        let kill = format!("kill -s {signal} {}", run.0.id());
        Ended::of(rig.program("sh").args(["-c", &kill])).with_code(0);
        sleep(Duration::from_millis(then));
    }
    lines.read_to_string(&mut stdout).unwrap();
    Ended { code: run.0.wait().unwrap().code(), stdout, stderr: String::new() }
}

#[test]
fn one_hiccup_of_this_machine_misses_nothing_and_fails_no_run() {
    let load = &last_event(&paused(300, json!({}), json!([])).with_code(0))["load"];
    assert_eq!([&load["ok"], &load["missed"]], [700, 0]);
    assert!(load["max_ms"].as_f64() > Some(290.0), "{load}");
}

#[test]
fn a_hiccup_does_not_excuse_a_server_that_is_too_slow() {
    let event = last_event(&paused(200, json!({ "delay_ms": 400 }), json!([])).with_code(1));
    assert_eq!(event["error"]["code"], "load.missed");
}

#[test]
fn a_threshold_that_only_our_own_lateness_breaks_does_not_blame_the_server() {
    let thresholds = json!([{ "metric": "p99_ms", "op": "lt", "value": 500 }]);
    let error = &last_event(&paused(700, json!({}), thresholds).with_code(3))["error"];
    assert_eq!(error["code"], "load.behind");
    assert_contains(error["detail"].as_str().unwrap(), "p99_ms");
}

#[test]
fn a_machine_that_cannot_keep_the_rate_says_so() {
    let event = last_event(&paused(2200, json!({}), json!([])).with_code(3));
    assert_eq!(event["error"]["code"], "load.behind");
    assert_eq!([&event["load"]["failed"], &event["load"]["missed"]], [0, 0]);
}
