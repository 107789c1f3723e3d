//! Where HTTP requests and responses begin and end.

use serde_json::json;

use super::{answering, counts, http, simulate};

fn echo() -> serde_json::Value {
    answering(json!({ "body": "{{request.path}} {{request.body}}" }))
}

const PIPELINE: &str = "GET /a HTTP/1.1\r\n\r\n\
    PUT /b HTTP/1.1\r\nContent-Length: 3\r\n\r\none\r\n\
    PUT /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\ntw\r\n1\r\no\r\n0\r\nT: 1\r\n\r\n\
    GET /d HTTP/1.1\r\nConnection: close\r\n\r\n\
    GET /never HTTP/1.1\r\n\r\n";

#[test]
fn requests_are_answered_in_order_however_they_are_cut() {
    simulate(echo(), async |emulator, caller| {
        let (mut whole, mut bytewise) = (caller.connect().await, caller.connect().await);
        whole.send(PIPELINE).await;
        bytewise.trickle(PIPELINE).await;
        for mut client in [whole, bytewise] {
            for body in ["/a ", "/b one", "/c two", "/d "] {
                assert_eq!(client.response().await.body, body);
            }
            assert_eq!(client.rest().await, "");
        }
        assert_eq!(emulator.counts().total, 8);
    });
}

#[test]
fn a_slow_answer_holds_back_only_those_behind_it() {
    let routes = json!([
        { "path": "/slow", "responses": [{ "delay_ms": 500, "body": "slow" }] },
        { "path": "/*", "responses": [{ "body": "{{request.path}}" }] },
    ]);
    simulate(http(routes), async |_, caller| {
        let mut client = caller.connect().await;
        client.send("GET /a HTTP/1.1\r\n\r\nGET /slow HTTP/1.1\r\n\r\nGET /b HTTP/1.1\r\n").await;
        let (took, first) = caller.time(client.response()).await;
        assert_eq!((took, &*first.body), (20, "/a"));
        client.send("\r\nGET /c HTTP/1.1\r\n\r\n").await;
        for (wait, body) in [(500, "slow"), (0, "/b"), (0, "/c")] {
            let (took, response) = caller.time(client.response()).await;
            assert_eq!((took, &*response.body), (wait, body));
        }
    });
}

#[test]
fn version_1_0_closes_unless_it_asks_not_to() {
    simulate(echo(), async |_, caller| {
        let mut client = caller.connect().await;
        client
            .send("GET /a HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\nGET /b HTTP/1.0\r\n\r\n")
            .await;
        assert_eq!(client.response().await.header("connection"), Some("keep-alive"));
        assert_eq!(client.response().await.header("connection"), Some("close"));
        assert_eq!(client.rest().await, "");
    });
}

#[test]
fn a_client_that_expects_it_is_told_to_go_on() {
    simulate(echo(), async |_, caller| {
        let mut client = caller.connect().await;
        client.send("PUT /a HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n").await;
        assert_eq!(client.head().await.status, 100);
        client.send("hi").await;
        assert_eq!(client.response().await.body, "/a hi");
    });
}

#[test]
fn nothing_that_is_written_for_a_response_moves_its_end() {
    let lying = json!([["Content-Length", "99"], ["Transfer-Encoding", "chunked"]]);
    let route = |path, response| json!({ "method": "GET", "path": path, "responses": [response] });
    let routes = json!([
        route("/plain", json!({ "body": "hello" })),
        route("/lying", json!({ "body": "hello", "headers": lying })),
        route("/204", json!({ "status": 204, "body": "hello", "headers": lying })),
        route("/304", json!({ "status": 304, "body": "hello" })),
        route("/last", json!({ "headers": [["Connection", "close"], ["Date", "today"]] })),
        route("/103", json!({ "status": 103, "body": "hello" })),
    ]);
    simulate(http(routes), async |_, caller| {
        let mut client = caller.connect().await;
        for (path, length) in [("/plain", "5"), ("/lying", "99"), ("/missing", "20")] {
            client.send(format!("HEAD {path} HTTP/1.1\r\n\r\n")).await;
            assert_eq!(client.head().await.header("content-length"), Some(length));
        }
        for (line, length) in [("GET /lying", Some("5")), ("GET /204", None), ("GET /304", None)] {
            let response = client.ask(line, "", "").await;
            assert_eq!(response.header("content-length"), length);
            assert_eq!(response.header("transfer-encoding"), None);
            assert_eq!(response.header("date"), Some("Wed, 01 Jan 2025 00:00:00 GMT"));
        }
        assert_eq!(client.ask("GET /last", "", "").await.header("date"), Some("today"));
        assert_eq!(client.rest().await, "");

        caller.sleep(61_000).await;
        let mut client = caller.connect().await;
        let interim = client.ask("GET /103", "", "").await;
        assert_eq!(interim.header("date"), Some("Wed, 01 Jan 2025 00:01:01 GMT"));
        assert_eq!(client.rest().await, "");
    });
}

#[test]
fn a_request_that_cannot_be_taken_is_refused_and_ends_its_connection() {
    let chunked = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n";
    let (too_much, body) = ((1 << 20) + 1, "x".repeat((1 << 20) + 1));
    let (invalid, large) = ("emulator.request_invalid", "emulator.request_too_large");
    let cases = [
        ("\x16\x03\x01 hello".to_owned(), 400, invalid),
        ("PUT / HTTP/1.1\r\nContent-Length: -1\r\n\r\n".to_owned(), 400, invalid),
        (format!("{chunked}Content-Length: 1\r\n\r\n"), 400, invalid),
        (format!("{chunked}\r\nzz\r\n"), 400, invalid),
        (format!("GET / HTTP/1.1\r\nEndless: {body}"), 431, invalid),
        (format!("PUT / HTTP/1.1\r\nContent-Length: {too_much}\r\n\r\n{body}"), 413, large),
        (format!("{chunked}\r\n{too_much:x}\r\n{body}"), 413, large),
    ];
    for (request, status, code) in cases {
        simulate(echo(), async move |emulator, caller| {
            let mut client = caller.connect().await;
            client.send(request).await;
            let response = client.response().await;
            assert_eq!((response.status, &response.json()["error"]), (status, &json!(code)));
            assert_eq!(client.rest().await, "");
            assert_eq!(counts(&emulator), ([1, 0, 1, 0], vec![0]));
        });
    }
}

#[test]
fn a_head_has_30_seconds_but_a_pause_between_requests_has_no_limit() {
    simulate(echo(), async |_, caller| {
        let mut silent = caller.connect().await;
        assert_eq!(caller.time(silent.rest()).await.0, 30_020);

        let mut slow = caller.connect().await;
        slow.ask("GET /", "", "").await;
        caller.sleep(100_000).await;
        for piece in ["GET / ", "HTTP/1.1\r\n"] {
            slow.send(piece).await;
            caller.sleep(12_000).await;
        }
        assert_eq!(caller.time(slow.rest()).await.0, 6020);
    });
}
