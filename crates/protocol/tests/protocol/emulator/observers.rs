//! What waits, `emulate` and the Inspector are told.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;
use wiretrial_expr::{Matcher, RoutePath, Secrets};
use wiretrial_format::experiment::plan::{Fault, RequestPattern};
use wiretrial_protocol::emulator::{PayloadView, View, summary};
use wiretrial_protocol::{Context, Emulator, Inspector};
use wiretrial_record::experiment::Exchange;

use super::{Caller, answering, http, open, simulate};
use crate::rig::{Rig, at};

const SECRET: &str = "hunter2-swordfish";

fn secrets() -> Secrets {
    Secrets::new([("TOKEN".into(), SECRET.into())])
}

/// A list, and an observer that adds to it.
fn collector<T>() -> (Rc<RefCell<Vec<T>>>, impl Fn(T)) {
    let list = Rc::new(RefCell::new(Vec::new()));
    (list.clone(), move |item| list.borrow_mut().push(item))
}

/// `context` with a secret, and an Inspector that is on.
fn watched(context: Context) -> (Context, Inspector) {
    let inspector = Inspector::default();
    inspector.set_enabled(true);
    (
        Context { secrets: Arc::new(secrets()), inspector: Some(inspector.clone()), ..context },
        inspector,
    )
}

#[test]
fn a_listener_answers_204_and_hands_over_requests_also_while_down() {
    Rig::default().run(async |a, b| {
        let listener = Emulator::open_listener(&b, at("0.0.0.0:0")).unwrap();
        let (requests, observer) = collector();
        listener.on_request(observer);
        let mut client = Caller::of(&a, &listener).await.connect().await;
        assert_eq!(client.ask("POST /hook/7?a=1", "X-Id: 3\r\n", "[1]").await.status, 204);
        listener.hold_down(Some(Fault::Unavailable));
        assert_eq!(client.ask("PUT /other", "", &"x".repeat(70_000)).await.status, 503);

        let [hook, other] = &requests.take()[..] else { panic!() };
        let path = RoutePath::parse("/hook/:id").unwrap();
        let pattern = RequestPattern { method: None, path: path.clone(), when: Vec::new() };
        assert!(hook.matches(&pattern) && !other.matches(&pattern));
        let expected = json!({
            "method": "POST", "path": "/hook/7", "params": { "id": "7" }, "query": { "a": "1" },
            "headers": { "x-id": "3", "content-length": "3" }, "body": "[1]", "json": [1],
            "from": client.stream.address().unwrap(),
        });
        assert_eq!(hook.to_json(Some(&path)), expected);
        assert_eq!(other.to_json(Some(&path))["truncated"], true);
        assert!((65_536..66_000).contains(&other.size()));
    });
}

#[test]
fn each_exchange_says_what_became_of_its_request() {
    let responses = json!([
        { "status": 201, "body": "made", "delay_ms": 40 },
        { "body": "{{request.nothing}}" },
        { "body": "abcd", "fault": "malformed" },
    ]);
    simulate(http(json!([{ "path": "/a", "responses": responses }])), async |emulator, caller| {
        let (exchanges, observer) = collector();
        emulator.on_exchange(observer);
        let mut client = caller.connect().await;
        for line in ["PUT /a?x", "GET /a", "GET /a", "GET /b"] {
            client.ask(line, "", "").await;
        }
        emulator.hold_down(Some(Fault::Unavailable));
        client.ask("GET /a", "", "").await;

        let [made, failed, cut, missed, down] = &exchanges.take()[..] else { panic!() };
        let expected = Exchange {
            ts: 1_735_689_600_030,
            from: client.stream.address().unwrap().to_string(),
            request: "PUT /a?x".into(),
            rule: Some(1),
            reply: "201 Created · 4 B".into(),
            status: Some(201),
            ms: 40,
            ..Exchange::default()
        };
        assert_eq!(*made, expected);
        assert_eq!(failed.error.as_ref().unwrap().code, "template.no_field");
        assert_eq!((cut.fault.as_deref(), &*cut.reply), (Some("malformed"), "200 OK · 2 B"));
        assert_eq!((missed.rule, missed.status, missed.down), (None, Some(404), false));
        assert_eq!((down.rule, down.status, down.down), (None, Some(503), true));
    });
}

#[test]
fn the_inspector_gets_a_frame_every_10_ms_at_most() {
    Rig::default().run(async |a, b| {
        let (b, inspector) = watched(b);
        let emulator = open(&b, "0.0.0.0", answering(json!({ "body": "hello" })));
        let mut client = Caller::of(&a, &emulator).await.connect().await;
        client.send("GET /a HTTP/1.1\r\n\r\n".repeat(5)).await;
        client.response().await;
        client.send("GET /b HTTP/1.1\r\n\r\n").await;
        a.host.sleep(crate::rig::ms(20)).await;

        let mut frames = Vec::from_iter(inspector.snapshot(10).iter().map(|it| it.frame()));
        frames.sort_by_key(|frame| frame.seq);
        let [first, second] = &frames[..] else { panic!("{frames:#?}") };
        assert_eq!((&*first.source, &*first.summary), ("emulator", "GET /a"));
        assert_eq!(first.verdict.as_deref(), Some("rule 1 · → 200 OK · 5 B"));
        assert!(first.detail.as_ref().unwrap().ends_with("charset=utf-8\n\nhello"));
        assert!(second.verdict.as_ref().unwrap().ends_with("+4 not shown"));
    });
}

#[test]
fn a_secret_that_is_sent_and_echoed_is_never_told_of_even_in_part() {
    let reply = json!({ "kind": "text", "text": "{{request.text}}" });
    let documents = [
        answering(
            json!({ "headers": [["x-path", "{{request.path}}"]], "body": "{{request.path}}" }),
        ),
        json!({ "protocol": "tcp", "rules": [{ "reply": reply }] }),
    ];
    for document in documents {
        Rig::default().run(async |a, b| {
            let (b, inspector) = watched(b);
            let emulator = open(&b, "0.0.0.0", document);
            let (exchanges, observer) = collector();
            emulator.on_exchange(observer);
            let caller = Caller::of(&a, &emulator).await;
            for padding in [0, 105, 185, 470, 1990] {
                let mut client = caller.connect().await;
                client.send(format!("GET /{}{SECRET} HTTP/1.1\r\n\r\n", "x".repeat(padding))).await;
                client.through(SECRET).await;
            }
            let frames = Vec::from_iter(inspector.snapshot(10).iter().map(|it| it.frame()));
            assert_eq!((frames.len(), exchanges.borrow().len()), (5, 5));
            let told = format!("{frames:?} {exchanges:?}");
            assert!(told.contains("••••") && !told.contains(&SECRET[..4]), "{told}");
        });
    }
}

#[test]
fn a_payload_is_never_cut_inside_a_secret() {
    let (secrets, matcher) = (secrets(), Matcher::default());
    let bytes = [&[0; 1020], SECRET.as_bytes()].concat();
    let matched = matcher.find(&bytes).unwrap();
    let view = PayloadView { bytes: &bytes, from: &"peer", kind: None, matched, secrets: &secrets };
    let stored = view.to_json();
    assert_eq!(stored["hex"], "00 ".repeat(1020) + "…");
    assert_eq!((&stored["bytes"], stored.get("match")), (&json!(1037), None));
    assert_eq!(summary(&bytes[985..], &secrets), "00 ".repeat(35) + "2a 2a 2a 2a …");
    assert_eq!(summary(b"two\r\nlines\n", &secrets), "two  lines");
    assert_eq!(summary("€".repeat(500).as_bytes(), &secrets), "€".repeat(120) + "…");
}
