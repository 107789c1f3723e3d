//! Against servers that misbehave, in virtual time.

use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use wiretrial_protocol::websocket::{Closed, Handshake, MESSAGE_LIMIT, Message, Side};
use wiretrial_protocol::{Context, Inspector};

use super::{handshake, open, text};
use crate::http::fields;
use crate::http::scripted::{Server, Then};
use crate::rig::{Rig, ms};

const UPGRADE: &str = "HTTP/1.1 101 \r\nUpgrade: WebSocket\r\nConnection: a, upgrade\r\n\
                       Sec-WebSocket-Accept: PROOF\r\n";
/// It stays, and reads nothing more.
const DEAF: Then = Then::CloseAfter(1_000_000);

/// Sends `head`, an empty line and `frames` in one piece.
fn server(context: &Context, head: String, frames: &'static [u8], then: Then) -> Server {
    Server::start(context, 80, move |asked| {
        let proof = derive_accept_key(asked.header("sec-websocket-key").unwrap().as_bytes());
        ([head.replace("PROOF", &proof).as_bytes(), b"\r\n", frames].concat(), then)
    })
}

#[test]
fn an_answer_that_opens_no_websocket_is_told_apart() {
    let with = |line: &str| format!("{UPGRADE}{line}\r\n");
    let cases: [(_, &[_], _); _] = [
        ("HTTP/1.1 403 No\r\n".to_owned(), &[], "ws.handshake_status"),
        ("220 mail\r\n".to_owned(), &[], "ws.handshake_failed"),
        (UPGRADE.replace("PROOF", "x"), &[], "ws.handshake_failed"),
        (UPGRADE.replace("WebSocket\r", "h2c\r"), &[], "ws.handshake_failed"),
        (UPGRADE.replace("a, upgrade", "close"), &[], "ws.handshake_failed"),
        (with("Sec-WebSocket-Extensions: permessage-deflate"), &[], "ws.handshake_failed"),
        (with("Sec-WebSocket-Protocol: v1"), &[], "ws.handshake_failed"),
        (with("Sec-WebSocket-Protocol: v1"), &["v2"], "ws.subprotocol_refused"),
        (UPGRADE.to_owned(), &["v2"], "ws.subprotocol_refused"),
        ("HTTP/1.1 100 Continue\r\n".to_owned(), &[], "transport.timeout"),
    ];
    for (head, protocols, code) in cases {
        Rig::default().run(async move |a, b| {
            let _server = server(&b, head.clone(), b"", DEAF);
            let problem = open(&a, &handshake("ws://b", protocols)).await.err().unwrap();
            assert_eq!(problem.code, code, "{head}");
        });
    }
}

#[test]
fn typed_headers_go_along_but_cannot_spoil_the_handshake() {
    Rig::default().run(async |a, b| {
        let server = server(&b, format!("{UPGRADE}Sec-WebSocket-Protocol: v1\r\n"), b"", DEAF);
        let typed = [("origin", "o"), ("connection", "close"), ("sec-websocket-protocol", "v1")];
        let to = Handshake { headers: fields(&typed), ..handshake("ws://b/chat?x", &["v2"]) };
        let (connection, _) = open(&a, &to).await.unwrap();
        assert_eq!((connection.protocol(), connection.latency()), (Some("v1"), ms(40)));
        let asked = server.last();
        assert_eq!(asked.line(), "GET /chat?x");
        assert_eq!(typed.map(|(name, _)| asked.header(name).unwrap()), ["o", "Upgrade", "v2, v1"]);
    });
}

#[test]
fn each_end_has_its_code_after_the_messages_before_it() {
    use Side::{Client, Link, Server};
    let cases: [(&[u8], _, _, _, _); _] = [
        (b"\x81\x02hi\x88\x02\x0f\xa0", DEAF, "ws.closed", Server, 4000),
        (b"\x81\x02hi\x88\x00", Then::Close, "ws.closed", Server, 1005),
        (b"\x81\x02hi\x81\x09half", Then::Close, "ws.closed", Link, 1006),
        (b"\x81\x02hi\x83\x00", DEAF, "ws.protocol_error", Client, 1002),
        (b"\x81\x02hi\x81\x01\xff", DEAF, "ws.protocol_error", Client, 1007),
        (b"\x81\x02hi\x82\x7f\x00\x00\x01\0\0\0\0\0", DEAF, "ws.message_too_large", Client, 1009),
    ];
    for (frames, then, problem_code, by, code) in cases {
        Rig::default().run(async move |a, b| {
            let _server = server(&b, UPGRADE.into(), frames, then);
            let (connection, mut events) = open(&a, &handshake("ws://b", &[])).await.unwrap();
            assert_eq!(events.next().await, Ok(text("hi")));
            let problem = events.next().await.unwrap_err();
            assert_eq!(problem.code, problem_code);
            assert_eq!(connection.send(&text("late")).await, Err(problem));
            assert_eq!(connection.close(1000, "").await, Closed { by, code });
            assert_eq!(a.host.now(), ms(40));
        });
    }
}

#[test]
fn a_server_that_stops_reading_holds_up_neither_a_send_nor_a_close_for_ever() {
    Rig::default().run(async |a, b| {
        let _server = server(&b, UPGRADE.into(), b"", DEAF);
        let (connection, mut events) = open(&a, &handshake("ws://b", &[])).await.unwrap();
        let send = async |size| connection.send(&Message::Binary(vec![0; size])).await.unwrap_err();
        assert_eq!(send(MESSAGE_LIMIT + 1).await.code, "ws.message_too_large");
        assert_eq!(send(MESSAGE_LIMIT).await.code, "transport.timeout");
        assert_eq!(a.host.now(), ms(40 + 30_000));
        assert_eq!(connection.close(3000, "").await, Closed { by: Side::Client, code: 3000 });
        assert_eq!(a.host.now(), ms(40 + 30_000 + 2000));
        assert_eq!(events.next().await.unwrap_err().code, "ws.closed");
    });
}

#[test]
fn the_inspector_sees_messages_both_ways() {
    Rig::default().run(async |a, b| {
        let _server = server(&b, UPGRADE.into(), b"\x82\x03abc", DEAF);
        let inspector = Inspector::default();
        inspector.set_enabled(true);
        let a = Context { inspector: Some(inspector.clone()), ..a };
        let (connection, mut events) = open(&a, &handshake("ws://b", &[])).await.unwrap();
        assert_eq!(events.next().await, Ok(Message::Binary(b"abc".into())));
        connection.send(&text("hello")).await.unwrap();
        let frames = inspector.snapshot(9).into_iter().map(|it| it.frame());
        let seen: Vec<_> = frames.map(|it| format!("{:?} {}", it.dir, it.summary)).collect();
        assert_eq!(seen, ["Rx 3 binary bytes", "Tx hello"]);
    });
}
