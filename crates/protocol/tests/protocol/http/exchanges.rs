//! One request and one response, whole or broken.

use std::sync::Arc;

use tokio::io::AsyncWriteExt;
use wiretrial_expr::Secrets;
use wiretrial_protocol::http::{Auth, BODY_LIMIT, Client, Figures, RequestParts};
use wiretrial_protocol::{Context, Inspector};

use super::scripted::{Server, Then, reply};
use super::{parts, prepared, request};
use crate::rig::{Rig, at, ms};

#[test]
fn a_request_is_sent_as_it_was_written() {
    Rig::default().run(async |a, b| {
        let server = Server::answering(&b, 8080, |_| reply(200, &[], ""));
        let client = Client::new(a, false);
        let sent = async |line, headers: &[_], body: &'static str| {
            let body = Some(body.into());
            client.send(&prepared(RequestParts { body, ..parts(line, headers) })).await.unwrap();
            server.last().text.replace("\r\n", "|")
        };
        let usual = format!("Host: b:8080|User-Agent: wiretrial/{}", env!("CARGO_PKG_VERSION"));
        assert_eq!(
            sent("GET http://b:8080/é?q=a b#f", &[], "").await,
            format!("GET /%C3%A9?q=a%20b HTTP/1.1|{usual}||")
        );
        assert_eq!(
            sent("POST http://b:8080", &[], "").await,
            format!("POST / HTTP/1.1|{usual}|Content-Length: 0||")
        );
        let typed = [("x-a", "1"), ("host", "h"), ("user-agent", "u"), ("content-length", "9")];
        assert_eq!(
            sent("PURGE http://b:8080", &typed, "é").await,
            "PURGE / HTTP/1.1|Host: h|X-A: 1|User-Agent: u|Content-Length: 2||é"
        );
        assert_eq!(
            sent("PUT http://b:8080", &[("transfer-encoding", "chunked")], "0123456789").await,
            format!("PUT / HTTP/1.1|{usual}|Transfer-Encoding: chunked||a|0123456789|0||")
        );
    });
}

#[test]
fn every_way_to_end_a_response_is_understood() {
    let interim = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n";
    let chunks = "Transfer-Encoding: chunked\r\n\r\n1;x\r\na\r\n2\r\nbc\r\n0\r\nT: 1\r\n\r\n";
    let cases = [
        ("GET", reply(503, &[], "abc"), Then::Listen, 503, "abc"),
        ("GET", format!("{interim}{}", reply(201, &[], "abc")), Then::Listen, 201, "abc"),
        ("GET", format!("HTTP/1.1 200 OK\r\n{chunks}"), Then::Listen, 200, "abc"),
        ("GET", "HTTP/1.0 200 OK\n\nabc".into(), Then::Close, 200, "abc"),
        ("HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n".into(), Then::Listen, 200, ""),
        ("GET", "HTTP/1.1 204 No Content\r\n\r\n".into(), Then::Listen, 204, ""),
        ("GET", "HTTP/1.1 304 Same\r\nContent-Length: 3\r\n\r\n".into(), Then::Listen, 304, ""),
    ];
    for (method, answer, then, status, body) in cases {
        Rig::default().run(async move |a, b| {
            let server = Server::start(&b, 80, move |_| (answer.clone(), then));
            let (client, request) = (Client::new(a, false), request(&format!("{method} http://b")));
            let response = client.send(&request).await.unwrap();
            assert_eq!(
                (response.status, &*response.body, response.truncated),
                (status, body, false)
            );
            assert_eq!((response.latency, response.header("link")), (ms(40), None));

            let is_reused = matches!(then, Then::Listen);
            let latency = if is_reused { ms(20) } else { ms(40) };
            let expected = Figures { status, body_bytes: body.len() as u64, latency };
            assert_eq!(client.measure(&request).await, Ok(expected));
            assert_eq!(server.connections(), [1, if is_reused { 1 } else { 2 }]);
        });
    }
}

#[test]
fn a_peer_that_misbehaves_fails_the_request_in_time() {
    const CHUNKED: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
    let cases = [
        ("SSH-2.0-OpenSSH_9.2\r\n", Then::Listen, "failed", "it is not HTTP/1.1"),
        ("HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n", Then::Listen, "failed", "Content-Length"),
        ("HTTP/1.1 200 OK\r\nA: ", Then::Repeat("aaaaaaaa"), "failed", "head is over 128 KiB"),
        (CHUNKED, Then::Repeat("x"), "failed", "chunk"),
        ("", Then::Listen, "timeout", "no response in 1000 ms"),
        ("", Then::Repeat("HTTP/1.1 100 Continue\r\n\r\n"), "timeout", "no response"),
        ("", Then::Repeat("\r\n"), "timeout", "no response"),
        (CHUNKED, Then::Repeat("1\r\na\r\n"), "timeout", "the body had not ended"),
        ("HTTP/1.1 200 OK\r\n\r\n", Then::Repeat("aaaa"), "timeout", "the body had not ended"),
        ("", Then::Close, "reset", "without a response"),
        ("HTTP/1.1 200 OK\r\nA", Then::Close, "reset", "before the end of the response's head"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc", Then::Close, "reset", "after 3 bytes"),
        (CHUNKED, Then::Close, "reset", "after 0 bytes"),
        ("HTTP/1.1 200 OK\r\n\r\nabc", Then::Reset, "reset", "reset"),
    ];
    for (answer, then, code, detail) in cases {
        Rig::default().run(async move |a, b| {
            let _server = Server::start(&b, 80, move |_| (answer, then));
            let problem = Client::new(a, false).send(&request("GET http://b")).await.unwrap_err();
            assert_eq!(problem.code, format!("transport.{code}"), "{answer:?}");
            assert!(problem.detail.as_ref().unwrap().contains(detail), "{problem:?}");
            assert_eq!(problem.params["target"], "b:80");
            assert_eq!(b.host.now() == ms(1000), code == "timeout", "{answer:?}");
        });
    }
}

#[test]
fn what_cannot_be_reached_is_named() {
    Rig::default().run(async |a, _| {
        let client = Client::new(a, false);
        for (line, code) in [
            ("GET http://b", "transport.refused"),
            ("GET http://nobody", "transport.dns"),
            ("GET https://b", "tls.simulated"),
        ] {
            assert_eq!(client.send(&request(line)).await.unwrap_err().code, code);
        }
    });
}

#[test]
fn a_long_body_is_counted_whole_and_cut_between_characters_and_before_a_secret() {
    let cases = [
        ("a".repeat(BODY_LIMIT), BODY_LIMIT),
        ("a".repeat(BODY_LIMIT + 1), BODY_LIMIT),
        ("€".repeat(BODY_LIMIT), BODY_LIMIT / 3 * 3),
        ("a".repeat(BODY_LIMIT - 3) + "hunter2", BODY_LIMIT - 3),
    ];
    for (body, kept) in cases {
        Rig::default().run(async move |a, b| {
            let answer = reply(200, &[], &body);
            let _server = Server::answering(&b, 80, move |_| answer.clone());
            let secrets = Arc::new(Secrets::new([("KEY".into(), "hunter2".into())]));
            let client = Client::new(Context { secrets, ..a }, false);
            let response = client.send(&request("GET http://b")).await.unwrap();
            assert!(response.body == body[..kept], "{} bytes were kept", response.body.len());
            assert_eq!(response.body_bytes, body.len() as u64);
            assert_eq!(response.truncated, kept < body.len());
        });
    }
}

#[test]
fn a_large_body_is_sent_whole_unless_the_server_answers_first() {
    Rig::default().run(async |a, b| {
        let server = Server::answering(&b, 80, |_| reply(200, &[], ""));
        let (client, body) = (Client::new(a, false), "0123456789".repeat(1_000_000));
        let upload = |line| {
            let body = Some(body.clone().into());
            prepared(RequestParts { body, timeout: ms(9000), ..parts(line, &[]) })
        };
        client.send(&upload("PUT http://b")).await.unwrap();
        assert!(server.last().body() == body);

        let listener = b.host.listen(at("0.0.0.0:81"), None).unwrap();
        let _deaf = b.host.spawn(async move {
            let (mut stream, _) = listener.accept().await.unwrap();
            stream.write_all(reply(413, &[], "").as_bytes()).await.unwrap();
            std::future::pending::<()>().await;
        });
        let refusal = client.send(&upload("PUT http://b:81")).await.unwrap();
        assert_eq!((refusal.status, refusal.latency), (413, ms(40)));
    });
}

#[test]
fn the_inspector_sees_one_frame_an_exchange_and_no_credentials() {
    Rig::default().run(async |a, b| {
        let _server = Server::answering(&b, 80, |asked| {
            let echo = format!("Authorization: {}", asked.header("authorization").unwrap());
            reply(200, &["X-Key: hunter2", &echo], &("a".repeat(1998) + "hunter2"))
        });
        let inspector = Inspector::default();
        inspector.set_enabled(true);
        let secrets = Arc::new(Secrets::new([("KEY".into(), "hunter2".into())]));
        let client =
            Client::new(Context { secrets, inspector: Some(inspector.clone()), ..a }, false);
        let auth = Auth::Bearer("token".into());
        let asked = prepared(RequestParts { auth, ..parts("GET http://u:p@b/?k=hunter2", &[]) });
        let response = client.send(&asked).await.unwrap();
        client.send(&request("GET http://b:81")).await.unwrap_err();

        let frames: Vec<_> = inspector.snapshot(9).iter().map(|it| it.frame()).collect();
        let [answered, refused] = &frames[..] else { panic!("{frames:?}") };
        assert_eq!(response.frame, Some(answered.seq));
        assert_eq!(answered.summary, "GET http://b/?k=••••");
        assert_eq!(answered.verdict.as_deref(), Some("200 in 40 ms"));
        assert_eq!((answered.bytes, answered.kept), (2005, 0));
        assert!(answered.local.parse::<std::net::SocketAddr>().is_ok());
        let head = "HTTP/1.1 200 OK\nx-key: ••••\ncontent-length: 2005\n\n";
        assert_eq!(answered.detail, Some(format!("{head}{}••…", "a".repeat(1998))));
        assert_eq!(refused.verdict.as_deref(), Some("b:81 refused the connection"));

        // 20 ms each, and one frame in 100 ms.
        for _ in 0..10 {
            client.measure(&asked).await.unwrap();
        }
        assert_eq!(inspector.snapshot(99).len(), 2 + 2);
    });
}
