//! The four WebSocket nodes.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use wiretrial_host::Host;

use super::rig::*;

fn connected(rules: &str, rest: &str) -> String {
    emulator("service", 9001, &format!("websocket, {rules}")) + CONNECT + rest
}

const CONNECT: &str = "- { id: socket, type: ws_connect, url: 'ws://b:9001/' }\n";
const ECHO: &str = "rules: [{ reply: { kind: text, text: '{{request.text}}' } }]";
const PARTING: &str = "rules: [{ reply: { kind: text, text: bye }, close: true }]";
const SEND: &str = "- { id: send, type: ws_send, connection: socket, text: '{\"n\":1}' }\n";

fn hear(id: &str, rest: &str) -> String {
    format!("- {{ id: {id}, type: wait_ws, connection: socket, timeout_ms: 500, {rest} }}\n")
}

#[test]
fn a_conversation() {
    let rest = hear("greeting", "")
        + SEND
        + &hear("echo", "")
        + "- { id: close, type: ws_close, connection: socket, code: 4000 }";
    let run =
        steps(&connected(&format!("greeting: hello, {ECHO}"), &rest)).run().passes().lasts(80);
    let (greeting, echo) = (run.stored("greeting"), run.stored("echo"));
    assert_eq!(json!([greeting["text"], greeting["json"]]), json!(["hello", null]));
    assert_eq!(json!([echo["kind"], echo["json"], echo["ms"]]), json!(["text", { "n": 1 }, 20]));
    assert_eq!(run.details("socket"), ["connected to ws://b:9001/ · 40 ms"]);
    assert_eq!(run.details("send"), ["sent 7 B"]);
    assert_eq!(run.details("close"), ["closed by client with code 4000"]);
}

#[test]
fn binary_messages_are_written_as_hex() {
    let rules = "rules: [{ mode: hex, pattern: ff00, reply: { kind: hex, hex: '01 fe' } }]";
    let send = "- { id: send, type: ws_send, connection: socket, text: 'ff 00', binary: true }\n";
    let run = steps(&connected(rules, &(send.to_owned() + &hear("hear", "")))).run().passes();
    assert_eq!([&run.stored("hear")["kind"], &run.stored("hear")["hex"]], ["binary", "01 fe"]);
}

#[test]
fn what_came_before_the_peer_closed_is_kept_and_then_a_wait_fails() {
    for count in ["", "count: 0"] {
        let rest = SEND.to_owned()
            + "- { id: nap, type: delay, ms: 100 }\n"
            + &hear("bye", "")
            + &hear("more", count);
        let paths = "start service socket send nap bye:matched more:matched end\nmore:timeout end";
        graph(&connected(PARTING, &rest), paths).run().fails("more", "ws.closed", &[]).lasts(140);
    }
}

#[test]
fn after_the_peer_closed_a_close_passes_and_a_send_fails() {
    let rest = SEND.to_owned()
        + "- { id: nap, type: delay, ms: 100 }
           - { id: close, type: ws_close, connection: socket }
           - { id: again, type: ws_send, connection: socket, text: x }";
    let run = steps(&connected(PARTING, &rest)).run();
    assert_eq!(run.details("close"), ["closed by server with code 1000"]);
    run.fails("again", "ws.closed", &[]);
}

#[test]
fn a_branch_that_passed_the_connect_by_finds_no_connection() {
    let nodes = connected(
        ECHO,
        &(hear("hear", "") + "- { id: pick, type: branch_value, value: a, op: empty }"),
    );
    let run = graph(&nodes, "start service pick:yes socket hear:matched end\npick:no hear").run();
    run.fails("hear", "ws.not_connected", &[]);
}

#[test]
fn closing_is_no_action_so_an_earlier_answer_still_counts() {
    let rest = SEND.to_owned()
        + "- { id: nap, type: delay, ms: 50 }
        - { id: close, type: ws_close, connection: socket }\n"
        + &hear("echo", "");
    assert_eq!(steps(&connected(ECHO, &rest)).run().passes().stored("echo")["ms"], 20);
}

/// Runs against a server that only shakes hands, and gives the first byte of each connection's
/// first frame.
fn first_frames(trial: Trial) -> Vec<u8> {
    let heard = Rc::new(RefCell::new(Vec::new()));
    let kept = heard.clone();
    let server = async move |_, b: Host| {
        let listener = b.listen(any(9001), None).unwrap();
        loop {
            let mut stream = BufReader::new(listener.accept().await.unwrap().0);
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                stream.read_line(&mut head).await.unwrap();
            }
            let key = head.lines().find_map(|line| line.strip_prefix("Sec-Websocket-Key: "));
            let accept = derive_accept_key(key.unwrap().as_bytes());
            let answer = format!(
                "HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
                 Sec-WebSocket-Accept: {accept}\r\n\r\n"
            );
            stream.write_all(answer.as_bytes()).await.unwrap();
            let first = stream.read_u8().await.unwrap();
            kept.borrow_mut().push(first);
        }
    };
    trial.peer(server).run();
    heard.take()
}

#[test]
fn every_connection_gets_a_close_frame_however_the_run_ends() {
    const CLOSE: u8 = 0x88;
    let again = format!("{CONNECT}- {{ id: loop, type: loop, max: 3 }}");
    assert_eq!(first_frames(graph(&again, "start loop:body socket loop:done end")), [CLOSE; 3]);
    let waiting = || steps(&(CONNECT.to_owned() + &hear("hear", "")));
    assert_eq!(first_frames(waiting()), [CLOSE]);
    assert_eq!(first_frames(waiting().with(|it| it.time_limit = ms(100))), [CLOSE]);
    assert_eq!(first_frames(waiting().with(|it| it.stop_at = Some("hear"))), [CLOSE]);
}
