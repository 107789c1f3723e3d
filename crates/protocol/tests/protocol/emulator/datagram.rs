//! The UDP and OSC emulators.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Value as Json, json};
use wiretrial_format::experiment::plan::{Fault, OscValue};
use wiretrial_host::UdpSocket;
use wiretrial_protocol::osc::{Message, decode, encode};

use super::{Caller, counts, open, simulate};
use crate::osc::bundle;
use crate::rig::{Rig, at, ms};

fn udp(rules: Json) -> Json {
    json!({ "protocol": "udp", "rules": rules })
}

fn text(text: &str) -> Json {
    json!({ "kind": "text", "text": text })
}

/// The reply, or `None` after a second of silence.
async fn exchange(caller: &Caller, socket: &UdpSocket, datagram: &[u8]) -> Option<Vec<u8>> {
    socket.send(datagram).await.unwrap();
    caller.host.timeout(ms(1000), socket.receive()).await.map(|received| received.unwrap().0)
}

#[test]
fn a_datagram_is_answered_by_the_first_rule_that_matches() {
    let rules = json!([
        { "mode": "contains", "pattern": "quiet" },
        { "mode": "regex", "pattern": "n=(\\d+)", "reply": text("{{request}}") },
        { "mode": "hex", "pattern": "ff", "reply": { "kind": "hex", "hex": "00 {{request.hex}}" } },
        { "mode": "contains", "pattern": "hex", "reply": { "kind": "hex", "hex": "{{request.text}}" } },
    ]);
    simulate(udp(rules), async |emulator, caller| {
        let socket = caller.host.connect_udp(caller.to).unwrap();
        let ask = async |datagram| exchange(&caller, &socket, datagram).await;
        let request: Json = serde_json::from_slice(&ask(b"n=12").await.unwrap()).unwrap();
        let from = request["from"].as_str().unwrap();
        assert_eq!(at(from).port(), socket.address().unwrap().port());
        let expected = json!({ "text": "n=12", "hex": "6e 3d 31 32", "bytes": 4, "from": from, "match": "12" });
        assert_eq!(request, expected);
        assert_eq!(ask(b"\x01\xff").await.unwrap(), b"\0\x01\xff");
        for unanswered in [&b"quiet n=1"[..], b"other", b"", b"not hex"] {
            assert_eq!(ask(unanswered).await, None);
        }
        assert_eq!(counts(&emulator), ([6, 2, 1, 0], vec![1, 1, 1, 1]));
    });
}

#[test]
fn where_any_payload_is_taken_all_of_it_is_the_match() {
    simulate(udp(json!([{ "reply": text("<{{request.match}}>") }])), async |_, caller| {
        let socket = caller.host.connect_udp(caller.to).unwrap();
        assert_eq!(exchange(&caller, &socket, b"all").await.unwrap(), b"<all>");
    });
}

#[test]
fn a_reply_may_go_elsewhere_and_one_that_cannot_be_sent_stops_nothing() {
    let rule =
        |word, to| json!({ "mode": "contains", "pattern": word, "reply": text(word), "to": to });
    let rules =
        json!([rule("nobody", "127.0.0.1:9"), rule("v6", "[::1]:9"), rule("there", "127.0.0.1:7")]);
    Rig::default().run(async |_, b| {
        let emulator = open(&b, "127.0.0.1", udp(rules));
        let there = b.host.bind_udp(at("127.0.0.1:7")).unwrap();
        let sender = b.host.connect_udp(emulator.address()).unwrap();
        for word in ["nobody", "v6", "there"] {
            sender.send(word.as_bytes()).await.unwrap();
        }
        assert_eq!(there.receive().await.unwrap(), (b"there".to_vec(), emulator.address()));
        assert_eq!(counts(&emulator), ([3, 0, 1, 0], vec![1, 1, 1]));
    });
}

#[test]
fn delayed_replies_wait_side_by_side_up_to_a_limit() {
    simulate(udp(json!([{ "reply": text("ok"), "delay_ms": 5000 }])), async |emulator, caller| {
        let errors = Rc::new(RefCell::new(Vec::new()));
        let seen = errors.clone();
        emulator.on_exchange(move |it| seen.borrow_mut().extend(it.error.map(|it| it.code)));
        let socket = caller.host.connect_udp(caller.to).unwrap();
        for _ in 0..1026 {
            socket.send(b"?").await.unwrap();
            caller.sleep(1).await;
        }
        for number in 0..1024 {
            socket.receive().await.unwrap();
            assert_eq!(caller.host.now(), ms(5020 + number));
        }
        assert_eq!(*errors.borrow(), ["emulator.replies_waiting"; 2]);
        socket.send(b"?").await.unwrap();
        assert_eq!(caller.time(socket.receive()).await.0, 5020);
        assert_eq!(counts(&emulator), ([1027, 0, 2, 0], vec![1027]));
    });
}

#[test]
fn while_it_is_down_it_is_silent_and_waits_still_hear() {
    simulate(udp(json!([{ "reply": text("ok"), "delay_ms": 100 }])), async |emulator, caller| {
        let heard = Rc::new(RefCell::new(Vec::<u8>::new()));
        let seen = heard.clone();
        emulator.on_datagram(move |datagram, _| seen.borrow_mut().extend(datagram));
        let socket = caller.host.connect_udp(caller.to).unwrap();
        socket.send(b"a").await.unwrap();
        caller.sleep(50).await;
        emulator.hold_down(Some(Fault::Reset));
        assert_eq!(exchange(&caller, &socket, b"b").await, None);
        emulator.hold_down(None);
        assert_eq!(exchange(&caller, &socket, b"c").await.unwrap(), b"ok");
        assert_eq!(*heard.borrow(), b"abc");
        assert_eq!(counts(&emulator), ([3, 0, 0, 1], vec![2]));
        assert_eq!(emulator.udp_socket().unwrap().address().unwrap(), emulator.address());
    });
}

#[test]
fn each_osc_message_finds_its_own_rule() {
    let args = json!([
        { "type": "float", "value": "{{request.args[0]}}" },
        { "type": "bool", "value": "on" },
        { "type": "int", "value": "" },
        { "type": "long", "value": "{{counter}}" },
    ]);
    let rules = json!([
        { "address": "/fader/*", "args": [{ "index": 0, "op": "gt", "value": "1" }] },
        { "address": "/fader/*", "reply": { "address": "{{request.address}}/ack", "args": args } },
    ]);
    simulate(json!({ "protocol": "osc", "rules": rules }), async |emulator, caller| {
        let socket = caller.host.connect_udp(caller.to).unwrap();
        let fader = |n, value| encode(&Message::new(format!("/fader/{n}"), [value]));
        let packet = bundle(&[
            &fader(1, OscValue::Float(0.1)),
            &fader(2, OscValue::Int(2)),
            &encode(&Message::new("/other", [])),
            &fader(3, OscValue::Str("loud".into())),
            &fader(4, OscValue::Int(1)),
        ]);
        socket.send(&packet).await.unwrap();
        for (address, level, hit) in [("/fader/1/ack", 0.1, 1), ("/fader/4/ack", 1.0, 3)] {
            let args = [
                OscValue::Float(level),
                OscValue::Bool(true),
                OscValue::Int(0),
                OscValue::Long(hit),
            ];
            let reply = socket.receive().await.unwrap().0;
            assert_eq!(decode(&reply).unwrap(), [Message::new(address, args)]);
        }
        assert_eq!(exchange(&caller, &socket, b"not OSC").await, None);
        assert_eq!(counts(&emulator), ([6, 2, 1, 0], vec![1, 3]));
    });
}
