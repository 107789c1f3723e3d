//! Experiments behind a link, which talk to their own emulators and to sockets of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::doors::{PATIENCE, own_address};
use crate::lab::{Lab, assert_within};
use crate::rig::{Ended, assert_contains};

/// Runs `nodes`, which are YAML, across 20 ms, and gives the result.
#[track_caller]
fn run(lab: &Lab, nodes: &[String], code: i32) -> Value {
    write(lab, nodes);
    result(lab.call("run it.yaml --delay 20ms --json", code))
}

fn write(lab: &Lab, nodes: &[String]) {
    let nodes = nodes.join(", ");
    let nodes = format!("[{{ id: start, type: start }}, {nodes}, {{ id: end, type: end }}]");
    lab.write("it.yaml", &format!("version: 9\nname: it\nnodes: {nodes}\n"));
}

fn result(ended: Ended) -> Value {
    ended.json_lines().into_iter().find(|line| line["type"] == "ended").unwrap()
}

fn get(id: &str, url: &str) -> String {
    format!("{{ id: {id}, type: http, request: {{ method: GET, url: '{url}' }} }}")
}

fn latency_ms(result: &Value, id: &str) -> f64 {
    let node = result["nodes"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap();
    node["latency_ns"]["max"].as_f64().unwrap() / 1e6
}

fn free_address() -> SocketAddr {
    TcpListener::bind(own_address()).unwrap().local_addr().unwrap()
}

#[test]
fn an_own_emulator_is_across_the_link_and_a_relay_before_it() {
    let Some(lab) = Lab::with(&[]) else { return };
    let held = [(); 2].map(|()| TcpListener::bind(own_address()).unwrap());
    let [api, relay] = held.map(|it| it.local_addr().unwrap());
    let nodes = [
        format!(
            "{{ id: api, type: emulator, emulator: {{ name: API, protocol: http, bind: '{api}', \
             routes: [{{ path: /, responses: [{{ status: 200 }}] }}] }} }}"
        ),
        format!(
            "{{ id: relay, type: impairment, protocol: tcp, listen: '{relay}', target: '{api}', \
             profile: {{ name: clean }} }}"
        ),
        get("first", &format!("http://{api}/")),
        get("next", &format!("http://{api}/")),
        get("relayed", &format!("http://{relay}/")),
    ];
    let result = run(&lab, &nodes, 0);
    assert_within("first", latency_ms(&result, "first"), 80.0..1000.0);
    assert_within("next", latency_ms(&result, "next"), 40.0..1000.0);
    assert_within("relayed", latency_ms(&result, "relayed"), 80.0..1000.0);
    assert_eq!(result["emulators"][0]["counts"]["total"], 3);
    assert_eq!(result["link"]["backend"], "kernel");
    // Two handshakes, three requests and two closes.
    assert!(result["link"]["directions"][0]["delivered"].as_u64() >= Some(9));
    let point = &result["network"]["directions"][0]["points"][0];
    assert_eq!(point["delay_ns"]["min"], 20_000_000);
}

#[test]
fn an_outside_server_is_reached_by_name_and_a_closed_port_refuses() {
    let Some(lab) = Lab::with(&[]) else { return };
    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let (port, closed) = (server.local_addr().unwrap().port(), free_address());
    thread::spawn(move || {
        let (mut stream, _) = server.accept().unwrap();
        BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
        stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
    });
    let urls = [format!("http://localhost:{port}/"), format!("http://{closed}/")];
    let result = run(&lab, &[get("open", &urls[0]), get("closed", &urls[1])], 1);
    assert_within("open", latency_ms(&result, "open"), 80.0..1000.0);
    assert_eq!(result["error"]["code"], "transport.refused");
    assert_eq!(result["error"]["node"], "closed");
    // The refusal took a round trip.
    assert!(result["elapsed_ns"].as_u64() >= Some(120_000_000));
}

#[test]
fn a_device_answers_to_a_fixed_port_and_gets_the_last_datagram() {
    let Some(lab) = Lab::with(&[]) else { return };
    let device = UdpSocket::bind(own_address()).unwrap();
    device.set_read_timeout(PATIENCE).unwrap();
    let address = device.local_addr().unwrap();
    let fixed = UdpSocket::bind(own_address()).unwrap().local_addr().unwrap();
    let heard = thread::spawn(move || {
        let mut datagrams = [[0; 4]; 2];
        device.recv(&mut datagrams[0]).unwrap();
        device.send_to(b"pong", fixed).unwrap();
        device.recv(&mut datagrams[1]).unwrap();
        datagrams
    });
    let nodes = [
        format!("{{ id: ping, type: udp, target: '{address}', text: ping }}"),
        format!("{{ id: pong, type: wait_udp, bind: '{fixed}', variable: pong }}"),
        format!(
            "{{ id: who, type: assert_value, value: '{{{{pong.from}}}}', op: eq, expected: '{address}' }}"
        ),
        format!("{{ id: last, type: udp, target: '{address}', text: last }}"),
    ];
    assert!(run(&lab, &nodes, 0)["elapsed_ns"].as_u64() >= Some(40_000_000));
    assert_eq!(heard.join().unwrap(), [*b"ping", *b"last"]);
}

#[test]
fn a_webhook_from_outside_crosses_the_link_to_its_wait() {
    let Some(lab) = Lab::with(&[]) else { return };
    let (hook, service) = (free_address(), UdpSocket::bind(own_address()).unwrap());
    service.set_read_timeout(PATIENCE).unwrap();
    let address = service.local_addr().unwrap();
    let called = thread::spawn(move || {
        service.recv(&mut [0; 8]).unwrap();
        let (began, mut stream) = (Instant::now(), TcpStream::connect(hook).unwrap());
        stream.write_all(b"GET /done HTTP/1.1\r\nHost: hook\r\n\r\n").unwrap();
        (BufReader::new(stream).lines().next().unwrap().unwrap(), began.elapsed())
    });
    let nodes = [
        format!("{{ id: order, type: udp, target: '{address}', text: order }}"),
        format!("{{ id: hook, type: wait_http, bind: '{hook}', path: /done }}"),
    ];
    run(&lab, &nodes, 0);
    let (status, took) = called.join().unwrap();
    assert!(status.starts_with("HTTP/1.1 204"), "{status}");
    assert!(took >= Duration::from_millis(80), "{took:?}");
}

#[test]
fn a_port_that_is_taken_outside_is_this_machines_fault() {
    let Some(lab) = Lab::with(&[]) else { return };
    let taken = UdpSocket::bind(own_address()).unwrap();
    let wait = format!("{{ id: wait, type: wait_udp, bind: '{}' }}", taken.local_addr().unwrap());
    write(&lab, &[wait]);
    assert_contains(&lab.call("run it.yaml --loss 1%", 3).stderr, "wait.bind_failed");
}

#[test]
fn mqtt_and_websocket_take_their_round_trips_on_both_backends() {
    let Some(lab) = Lab::with(&[]) else { return };
    let held = [(); 2].map(|()| TcpListener::bind(own_address()).unwrap());
    let [broker, chat] = held.map(|it| it.local_addr().unwrap());
    let topic = format!("host: {}, port: {}, topic: news", broker.ip(), broker.port());
    let emulator = |id: &str, bind: SocketAddr, more: &str| {
        format!(
            "{{ id: {id}, type: emulator, emulator: {{ name: {id}, protocol: {id}, bind: '{bind}', {more} }} }}"
        )
    };
    let nodes = [
        emulator("mqtt", broker, ""),
        emulator("websocket", chat, "rules: [{ mode: any, reply: { kind: text, text: hi } }]"),
        format!("{{ id: tell, type: mqtt, {topic}, payload: x, qos: 1 }}"),
        format!("{{ id: hear, type: wait_mqtt, {topic} }}"),
        format!("{{ id: open, type: ws_connect, url: 'ws://{chat}/' }}"),
        "{ id: say, type: ws_send, connection: open, text: hello }".to_owned(),
        "{ id: answer, type: wait_ws, connection: open }".to_owned(),
    ];
    // TCP, CONNECT and PUBLISH; then TCP, the upgrade and the message.
    let least = 6.0 * 40e6;
    let elapsed = |result: Value| result["elapsed_ns"].as_f64().unwrap();
    assert_within("on kernel", elapsed(run(&lab, &nodes, 0)), least..3e9);
    assert_eq!(
        elapsed(result(lab.call("run it.yaml --delay 20ms --json --backend sim", 0))),
        least
    );
}

#[test]
fn tls_crosses_the_link_whole() {
    const SERVER: &str = "
import http.server, ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain('own.pem', 'own.key')
server = http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler)
server.socket, server.timeout = context.wrap_socket(server.socket, server_side=True), 30
print(server.server_port, flush=True)
server.handle_request()";
    const CERTIFY: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
        -days 2 -subj /CN=own -keyout own.key -out own.pem -addext subjectAltName=DNS:localhost";
    let Some(lab) = Lab::with(&["openssl", "python3"]) else { return };
    Ended::of(lab.program("openssl").args(CERTIFY.split_whitespace())).with_code(0);
    lab.write("page", "the secret page");
    let mut server = lab.program("python3");
    let server = server.args(["-c", SERVER]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = server.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let request = format!("method: GET, url: 'https://localhost:{port}/page', ca: own.pem");
    let nodes = [
        format!("{{ id: get, type: http, request: {{ {request} }} }}"),
        "{ id: read, type: assert_body, contains: the secret page }".to_owned(),
    ];
    // TCP, TLS and the request.
    assert_within("get", latency_ms(&run(&lab, &nodes, 0), "get"), 120.0..3000.0);
    assert!(server.wait().unwrap().success());
}
