//! Which response an HTTP request gets. Expected draws come from the format's arithmetic, worked
//! out apart from this code.

use serde_json::{Value as Json, json};
use wiretrial_format::experiment::plan::Fault;

use super::{answering, counts, http, simulate};
use crate::rig::ms;

fn route(method: &str, path: &str, body: &str) -> Json {
    json!({ "method": method, "path": path, "responses": [{ "body": body }] })
}

#[test]
fn the_first_route_that_matches_answers() {
    let routes = json!([
        route("post", "/orders", "made"),
        route("GET", "/orders/:id", "order {{request.params.id}}"),
        route("ANY", "/orders/*", "any"),
    ]);
    simulate(http(routes), async |emulator, caller| {
        for (line, body) in [
            ("POST /orders/", "made"),
            ("GET /orders/a%20b?x=1", "order a b"),
            ("GET http://shop:8080/orders/7", "order 7"),
            ("GET /orders", "any"),
            ("DELETE /orders/7/items", "any"),
        ] {
            assert_eq!(caller.ask(line).await.body, body);
        }
        let missing = caller.ask("GET /Orders").await;
        assert_eq!((missing.status, missing.json()), (404, json!({ "error": "no_route" })));
        assert_eq!(counts(&emulator), ([6, 1, 0, 0], vec![1, 2, 2]));
    });
}

#[test]
fn all_conditions_must_hold_and_what_is_absent_is_empty() {
    let when = json!([
        { "on": "header", "name": "X-Tier", "op": "eq", "value": "a, b" },
        { "on": "query", "name": "n", "op": "gt", "value": "5" },
        { "on": "body", "op": "contains", "value": "items" },
        { "on": "json", "name": "items[0]", "op": "eq", "value": "7" },
        { "on": "json", "name": "gift", "op": "empty" },
        { "on": "header", "name": "X-Absent", "op": "empty" },
    ]);
    simulate(http(json!([{ "path": "/", "when": when, "responses": [{}] }])), async |_, caller| {
        let (fields, body) = ("x-tier: a\r\nX-TIER: b\r\n", r#"{"items":[7.0],"gift":null}"#);
        for (line, fields, body, status) in [
            ("PUT /?n=6&n=1", fields, body, 200),
            ("PUT /?n=1&n=6", fields, body, 404),
            ("PUT /?n=many", fields, body, 404),
            ("PUT /?n=6", "X-Tier: a\r\n", body, 404),
            ("PUT /?n=6", fields, "items", 404),
            ("PUT /?n=6", fields, r#"{"items":[7],"gift":1}"#, 404),
        ] {
            let response = caller.connect().await.ask(line, fields, body).await;
            assert_eq!(response.status, status, "{line} {fields} {body}");
        }
    });
}

#[test]
fn a_reply_reads_the_request_whole_or_in_parts() {
    let parts =
        "{{request.headers.x-a}}|{{request.query.q}}|{{request.json.a[1]}}|{{request.path}}";
    let routes = json!([route("PUT", "/all/:id", "{{request}}"), route("PUT", "/parts", parts)]);
    simulate(http(routes), async |_, caller| {
        let mut client = caller.connect().await;
        let (fields, body) = ("X-A: 1\r\nx-a: 2\r\n", r#"{"a":[1,"é"]}"#);
        let expected = json!({
            "method": "PUT", "path": "/all/a%2Fb", "params": { "id": "a/b" },
            "query": { "q": "x y&", "e": "" },
            "headers": { "x-a": "1, 2", "content-length": "14" },
            "body": body, "json": { "a": [1, "é"] },
            "from": client.stream.address().unwrap(),
        });
        let whole = client.ask("PUT /all/a%2Fb?q=x+y%26&q=2&e", fields, body).await;
        assert_eq!(whole.json(), expected);
        assert_eq!(client.ask("PUT /parts?q=%C3%A9", fields, body).await.body, "1, 2|é|é|/parts");
    });
}

#[test]
fn only_the_first_64_kib_of_a_body_are_seen() {
    simulate(answering(json!({ "body": "{{request}}" })), async |_, caller| {
        let mut client = caller.connect().await;
        let mut seen = async |body: String| {
            let request = client.ask("PUT /", "", &body).await.json();
            let length = request["body"].as_str().unwrap().len();
            (length, request["json"].is_null(), request.get("truncated").cloned())
        };
        let padded = |length: usize| format!("7{}", " ".repeat(length - 1));
        assert_eq!(seen(padded(65_536)).await, (65_536, false, None));
        assert_eq!(seen(padded(65_537)).await, (65_536, true, Some(json!(true))));
        assert_eq!(seen(padded(1 << 20)).await, (65_536, true, Some(json!(true))));
        assert_eq!(seen("€".repeat(30_000)).await, (65_535, true, Some(json!(true))));
    });
}

#[test]
fn responses_come_in_sequence_in_a_cycle_or_by_weight() {
    let responses = json!([
        { "body": "a", "weight": 1 }, { "body": "b", "weight": 0 }, { "body": "c", "weight": 3 },
    ]);
    let orders = ["sequence", "random", "cycle"];
    let route =
        |order| json!({ "path": format!("/{order}"), "order": order, "responses": responses });
    simulate(http(orders.map(route).into()), async move |_, caller| {
        let mut heard = orders.map(|_| String::new());
        for _ in 0..12 {
            for (order, heard) in orders.iter().zip(&mut heard) {
                *heard += &caller.ask(&format!("GET /{order}")).await.body;
            }
        }
        assert_eq!(heard, ["abcccccccccc", "ccccaacccaac", "abcabcabcabc"]);
    });
}

#[test]
fn each_hit_has_a_stream_of_its_own_for_headers_and_then_body() {
    let response = json!({
        "headers": [["x-n", "{{random_int(1,1000)}}"]],
        "body": "{{random_int(1,1000)}} #{{counter}}",
    });
    let mut document = http(json!([{ "path": "/a", "responses": [response] }]));
    document["fallback"] = response;
    simulate(document, async |emulator, caller| {
        let mut heard = Vec::new();
        for line in ["GET /a", "GET /other", "GET /a", "GET /other"] {
            let response = caller.ask(line).await;
            heard.push(format!("{} {}", response.header("x-n").unwrap(), response.body));
        }
        assert_eq!(heard, ["541 109 #1", "706 806 #1", "112 912 #2", "338 769 #2"]);
        assert_eq!(counts(&emulator), ([4, 2, 0, 0], vec![2]));
    });
}

#[test]
fn an_answer_waits_for_its_delay_its_jitter_and_the_extra_delay() {
    let routes = json!([{ "path": "/", "responses": [{ "delay_ms": 200, "jitter_ms": 100 }] }]);
    simulate(http(routes), async |emulator, caller| {
        let mut client = caller.connect().await;
        for (extra, jitter) in [0, 0, 1000, 0].into_iter().zip([15, 13, 12, 55]) {
            emulator.set_extra_delay(ms(extra));
            assert_eq!(caller.time(client.ask("GET /", "", "")).await.0, 220 + jitter + extra);
        }
        emulator.set_extra_delay(ms(500));
        assert_eq!(caller.time(client.ask("GET /missing", "", "")).await.0, 520);
    });
}

#[test]
fn a_body_is_typed_by_what_it_holds() {
    let (json, text) = (Some("application/json"), Some("text/plain; charset=utf-8"));
    let cases = [
        (json!({ "body": " [1] " }), json, " [1] "),
        (json!({ "body": "{{counter}}" }), json, "1"),
        (json!({ "body": "[1" }), text, "[1"),
        (json!({}), None, ""),
        (json!({ "body": "{}", "headers": [["Content-Type", "a/b"]] }), Some("a/b"), "{}"),
        (json!({ "body": "[1,2,3]", "fault": "malformed" }), json, "[1,"),
        (json!({ "body": "1234", "fault": "malformed" }), json, "12{"),
        (json!({ "body": "ééé", "fault": "malformed" }), text, "é"),
        (json!({ "fault": "malformed" }), None, "{"),
    ];
    for (response, kind, body) in cases {
        simulate(answering(response), async move |_, caller| {
            let response = caller.ask("GET /").await;
            assert_eq!((response.header("content-type"), &*response.body), (kind, body));
        });
    }
}

#[test]
fn a_reply_that_cannot_be_filled_in_is_a_500() {
    let response = json!({ "headers": [["x-echo", "{{request.query.q}}"]] });
    simulate(answering(response), async |emulator, caller| {
        let mut client = caller.connect().await;
        for line in ["GET /", "GET /?q=a%0D%0ASet-Cookie:%20x=1", "GET /?q=a%0Ab"] {
            let response = client.ask(line, "", "").await;
            assert_eq!((response.status, response.header("x-echo")), (500, None));
        }
        assert_eq!(client.ask("GET /?q=a", "", "").await.header("x-echo"), Some("a"));
        assert_eq!(counts(&emulator), ([4, 0, 3, 0], vec![4]));
    });
}

#[test]
fn timeout_and_reset_close_without_a_word() {
    for (fault, wait) in [("timeout", 120_000), ("reset", 300)] {
        simulate(answering(json!({ "fault": fault, "delay_ms": 300 })), async move |it, caller| {
            let mut client = caller.connect().await;
            client.send("GET / HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\n\r\n").await;
            assert_eq!(caller.time(client.rest()).await, (wait + 20, String::new()));
            assert_eq!(counts(&it), ([1, 0, 0, 0], vec![1]));
        });
    }
}

#[test]
fn an_outage_follows_its_schedule_unless_it_is_held() {
    let mut document = answering(json!({}));
    document["outage"] = json!({ "up_ms": 1000, "down_ms": 2500 });
    simulate(document, async |emulator, caller| {
        let mut client = caller.connect().await;
        let mut ask_at = async |arrival: u64| {
            caller.host.sleep_until(ms(arrival - 10)).await;
            let response = client.ask("GET /", "", "").await;
            (response.status, response.header("retry-after").map(|it| it.parse::<u8>().unwrap()))
        };
        assert_eq!(ask_at(960).await, (200, None));
        assert_eq!(ask_at(1000).await, (503, Some(3)));
        assert_eq!(ask_at(3460).await, (503, Some(1)));
        assert_eq!(ask_at(3500).await, (200, None));
        emulator.hold_down(Some(Fault::Unavailable));
        assert_eq!(ask_at(3600).await, (503, None));
        assert_eq!(ask_at(4600).await, (503, None));
        emulator.hold_down(None);
        assert_eq!(ask_at(5100).await, (503, Some(2)));
        assert_eq!(caller.ask("GET /").await.json(), json!({ "error": "unavailable" }));

        for (fault, wait) in [(Fault::Reset, 20), (Fault::Timeout, 120_020)] {
            emulator.hold_down(Some(fault));
            let mut client = caller.connect().await;
            client.send("GET / HTTP/1.1\r\n\r\n").await;
            assert_eq!(caller.time(client.rest()).await, (wait, String::new()));
        }
        assert_eq!(counts(&emulator), ([10, 0, 0, 8], vec![2]));
    });
}
