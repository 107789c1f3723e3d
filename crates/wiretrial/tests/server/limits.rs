//! What clients may hold, on a server in this process whose limits are small.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::json;
use wiretrial_server::Limits;

use crate::bench::document;
use crate::client::{Answer, Server, eventually};

const SHORT: Duration = Duration::from_millis(300);

/// A connection that has sent this much, and then nothing.
fn stalled(server: &Server, lines: &[&str]) -> TcpStream {
    let mut stream = server.connect();
    stream.write_all(lines.join("\r\n").as_bytes()).unwrap();
    stream
}

fn ask_for_events(server: &Server) -> Answer {
    let upgrade = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
        Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    let lines = ["GET /api/events HTTP/1.1", &server.host(), &server.bearer(), upgrade];
    Answer::read(stalled(server, &lines))
}

#[test]
fn a_connection_beyond_the_limit_waits_until_an_idle_one_is_closed() {
    // Long enough for the last client to send its head on a busy machine.
    let head = Duration::from_secs(2);
    let server = Server::limited(Limits { connections: 2, head, ..Limits::default() });
    let began = Instant::now();
    let idle = [stalled(&server, &[]), stalled(&server, &["GET /api/health HTTP/1.1", "Ho"])];
    assert_eq!(server.get("/api/health").json(200)["status"], "ok");
    assert!(began.elapsed() >= head);
    for mut stream in idle {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[test]
fn a_body_that_never_ends_is_given_up() {
    let server = Server::limited(Limits { body: SHORT, form: SHORT, ..Limits::default() });
    let answer_to = |line: &str, media_type: &str| {
        let began = Instant::now();
        let lines =
            [line, &server.host(), &server.bearer(), media_type, "Content-Length: 9\r\n\r\n{"];
        let answer = Answer::read(stalled(&server, &lines));
        assert!(began.elapsed() >= SHORT);
        answer
    };
    let refusal = answer_to("POST /api/run HTTP/1.0", "Content-Type: application/json").json(408);
    assert_eq!(refusal["code"], "api.request_invalid");
    let form = "Content-Type: application/x-www-form-urlencoded";
    let page = answer_to("POST /login HTTP/1.0", form);
    assert_eq!(page.header("set-cookie"), "");
    assert_eq!(page.header("location"), "/", "it is signed in by its header alone");
}

#[test]
fn an_event_socket_beyond_the_limit_is_refused_and_none_takes_a_connections_place() {
    let server = Server::limited(Limits { connections: 1, sockets: 2, ..Limits::default() });
    let (first, _second) = (server.events(), server.events());
    assert_eq!(ask_for_events(&server).status, 429);
    drop(first);
    eventually(|| (ask_for_events(&server).status == 101).then_some(()));
}

#[test]
fn a_listener_that_reads_nothing_is_dropped() {
    let server = Server::limited(Limits { sockets: 1, stall: SHORT, ..Limits::default() });
    let _deaf = server.events();
    assert_eq!(ask_for_events(&server).status, 429);
    let line = |n| json!({ "id": format!("say{n}"), "type": "log", "message": "x".repeat(10_000) });
    let order = json!({ "document": document((0..50).map(line).collect()), "steps": false });
    eventually(|| {
        assert_eq!(server.post("/api/run", &order).json(200)["outcome"], "passed");
        (ask_for_events(&server).status == 101).then_some(())
    });
}

#[test]
fn the_answer_to_a_quiet_run_is_kept_alive() {
    let server = Server::limited(Limits { heartbeat: SHORT / 10, ..Limits::default() });
    let pause = json!([{ "id": "pause", "type": "delay", "ms": 60_000 }]);
    let order = json!({ "document": document(pause) });
    let accept = ["Accept: application/x-ndjson"];
    let mut streamed = server.post_with("/api/run", &accept, order.to_string().as_bytes());
    eventually(|| (streamed.line()["type"] == "heartbeat").then_some(()));

    let (mut whole, mut first) = (server.post("/api/run", &order), [0]);
    whole.body.read_exact(&mut first).unwrap();
    assert_eq!(&first, b" ");
    server.invoke("jobs_stop_all", json!({}));
    assert_eq!(whole.json(200)["outcome"], "stopped");
}
