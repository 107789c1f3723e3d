//! The WebSocket emulator, against the bytes of RFC 6455.

use serde_json::{Value as Json, json};
use wiretrial_format::experiment::plan::Fault;

use super::{Caller, Client, counts, simulate};

const HANDSHAKE: &str = "GET /chat HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
    Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n";
const TEXT: u8 = 0x81;
const BINARY: u8 = 0x82;
const CLOSE: u8 = 0x88;
const PING: u8 = 0x89;
const PONG: u8 = 0x8a;

fn echo(reply: &str, delay_ms: u64) -> Json {
    let rule = json!({ "reply": { "kind": "text", "text": reply }, "delay_ms": delay_ms });
    json!({ "protocol": "websocket", "rules": [rule] })
}

/// Its mask is all zeros.
fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    [&[kind, 0x80 | payload.len() as u8, 0, 0, 0, 0], payload].concat()
}

async fn next_frame(client: &mut Client) -> (u8, Vec<u8>) {
    let head = client.take(2).await;
    (head[0], client.take(head[1].into()).await)
}

/// Sends `early` together with the handshake.
async fn connect(caller: &Caller, early: &[u8]) -> Client {
    let mut client = caller.connect().await;
    client.send([HANDSHAKE.as_bytes(), early].concat()).await;
    let response = client.head().await;
    assert_eq!(response.status, 101);
    assert_eq!(response.header("Sec-WebSocket-Accept"), Some("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="));
    client
}

#[test]
fn a_reply_reads_the_kind_and_the_json_of_a_message() {
    simulate(echo("{{request.kind}} {{request.json}}", 0), async |emulator, caller| {
        let mut client = connect(&caller, &frame(TEXT, b"[1, 2]")).await;
        client.send(frame(BINARY, b"")).await;
        assert_eq!(next_frame(&mut client).await, (TEXT, b"text [1,2]".into()));
        assert_eq!(next_frame(&mut client).await, (TEXT, b"binary null".into()));
        assert_eq!(counts(&emulator), ([2, 0, 0, 0], vec![2]));
    });
}

#[test]
fn while_an_answer_is_held_back_pings_and_a_close_are_answered() {
    simulate(echo("{{request.text}}", 5000), async |emulator, caller| {
        let mut client = connect(&caller, b"").await;
        let frames = [frame(TEXT, b"a"), frame(TEXT, b"b"), frame(TEXT, b"c"), frame(PING, b"?")];
        client.send(frames.concat()).await;
        for (wait, kind, payload) in [(20, PONG, b"?"), (5000, TEXT, b"a"), (5000, TEXT, b"b")] {
            assert_eq!(caller.time(next_frame(&mut client)).await, (wait, (kind, payload.into())));
        }
        client.send(frame(CLOSE, &1001_u16.to_be_bytes())).await;
        assert_eq!(next_frame(&mut client).await, (CLOSE, 1001_u16.to_be_bytes().into()));
        assert_eq!(caller.time(client.rest()).await, (0, String::new()));
        assert_eq!(emulator.connections(), 0);
    });
}

#[test]
fn a_client_that_breaks_the_protocol_is_told_why() {
    let huge = [&[BINARY, 0xff][..], &(1_u64 << 40).to_be_bytes(), &[0; 4]].concat();
    for (bytes, code) in [(vec![TEXT, 0], 1002_u16), (frame(TEXT, b"\xff"), 1007), (huge, 1009)] {
        simulate(echo("ok", 0), async move |emulator, caller| {
            let mut client = connect(&caller, &bytes).await;
            assert_eq!(next_frame(&mut client).await, (CLOSE, code.to_be_bytes().into()));
            assert_eq!(client.rest().await, "");
            assert_eq!(counts(&emulator), ([1, 0, 1, 0], vec![0]));
        });
    }
}

#[test]
fn what_is_no_handshake_is_refused() {
    simulate(echo("ok", 0), async |emulator, caller| {
        for request in ["GET / HTTP/1.1\r\n\r\n", &HANDSHAKE.replace("13", "8"), "\0junk"] {
            let mut client = caller.connect().await;
            client.send(request).await;
            assert_eq!(client.response().await.status, 426);
        }
        let mut silent = caller.connect().await;
        assert_eq!(caller.time(silent.rest()).await.0, 30_020);
        assert_eq!(counts(&emulator), ([3, 0, 3, 0], vec![0]));
    });
}

#[test]
fn an_outage_drops_its_clients() {
    simulate(echo("ok", 0), async |emulator, caller| {
        let mut client = connect(&caller, b"").await;
        emulator.hold_down(Some(Fault::Unavailable));
        assert_eq!(client.rest().await, "");
        assert_eq!(caller.connect().await.rest().await, "");
        emulator.hold_down(None);
        connect(&caller, b"").await;
        assert_eq!(counts(&emulator), ([1, 0, 0, 1], vec![0]));
    });
}
