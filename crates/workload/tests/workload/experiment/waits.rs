//! What a wait sees, takes and stores.

use serde_json::json;
use wiretrial_record::experiment::StepState;

use super::rig::*;

pub(super) fn hear(id: &str, rest: &str) -> String {
    format!("- {{ id: {id}, type: wait_udp, bind: '0.0.0.0:9001', timeout_ms: 200, {rest} }}\n")
}

pub(super) const NAP: &str = "- { id: nap, type: delay, ms: 100 }\n";
pub(super) const SEND: &str = "- { id: send, type: udp, target: 'b:9', text: x }\n";

#[test]
fn a_wait_stores_the_earliest_match() {
    let trial = steps(&(NAP.to_owned() + &hear("hear", "mode: regex, pattern: 'T=(\\d+)'")));
    let run = trial.hearing(&[(20, "other"), (30, "T=21"), (40, "T=22")]).run().passes().lasts(100);
    let from = run.stored("hear")["from"].as_str().unwrap();
    assert!(from.ends_with(":7000"));
    let expected = json!({
        "text": "T=21", "hex": "54 3d 32 31", "bytes": 4, "match": "21", "from": from, "ms": 30,
    });
    assert_eq!(*run.stored("hear"), expected);
    assert_eq!(run.details("hear"), [format!("T=21 ← {from} · 30 ms")]);
}

#[test]
fn a_match_is_taken_and_the_rest_stays() {
    let waits = hear("b", "mode: contains, pattern: b") + &hear("first", "") + &hear("second", "");
    let run = steps(&(waits + &hear("none", ""))).hearing(&[(10, "a"), (20, "b"), (30, "c")]).run();
    assert_eq!([&run.stored("first")["text"], &run.stored("second")["text"]], ["a", "c"]);
    assert_eq!(run.stored("first").get("match"), None);
    run.fails("none", "wait.timeout", &[("ms", "200"), ("target", "0.0.0.0:9001")]);
}

#[test]
fn one_message_answers_one_of_two_branches() {
    let waits = hear("one", "") + &hear("two", "");
    let trial = graph(&waits, "start one:matched end\nstart two:matched end");
    trial.hearing(&[(50, "x")]).run().fails("two", "wait.timeout", &[]);
}

#[test]
fn only_what_arrives_after_the_last_action_counts() {
    let trial = steps(&format!("{NAP}{SEND}{}", hear("hear", "")));
    let run = trial.hearing(&[(99, "before"), (100, "with"), (101, "after")]).run().passes();
    assert_eq!(
        (&run.stored("hear")["text"], &run.stored("hear")["ms"]),
        (&json!("after"), &json!(1))
    );
}

#[test]
fn a_burst_that_is_still_in_the_socket_does_not_answer_the_next_send() {
    let trial = steps(&(hear("first", "") + SEND + &hear("second", "")));
    trial.hearing(&[(50, "x"); 600]).run().fails("second", "wait.timeout", &[("unmatched", "0")]);
}

#[test]
fn an_answer_in_the_instant_of_the_send_is_not_lost() {
    let ask = "- { id: ask, type: udp, target: 'b:9000', text: 'n{{counter}}',
                   reply: { bind: '0.0.0.0:0' }, repeat: { count: 3, interval_ms: 10 } }";
    let run = steps(&(echo() + ask)).with(|it| it.link = "delay: 0ms").run().passes();
    assert_eq!((run.tally("ask").latency.count(), run.tally("ask").latency.sum()), (3, 0));
    assert_eq!(run.stored("ask")["text"], "n3");
}

#[test]
fn a_wired_timeout_passes_and_sets_nothing() {
    let trial =
        graph(&hear("hear", "mode: hex, pattern: ff"), "start hear:matched end\nhear:timeout end");
    let run = trial.hearing(&[(10, "a"), (20, "b")]).run().passes().lasts(200);
    let event = run.of("hear", StepState::Passed).next().unwrap();
    assert_eq!((&*event.detail, &event.vars), ("no match in 200 ms · other messages: 2", &None));
    assert_eq!(run.tally("hear").latency.sum(), ms(200).0.into());
}

#[test]
fn a_full_inbox_drops_its_oldest() {
    let texts = Vec::from_iter((0..1030).map(|n| n.to_string()));
    let datagrams = Vec::from_iter((0..1030).map(|n| (10 + n as u64 / 20, &*texts[n])));
    let run = steps(&(NAP.to_owned() + &hear("hear", ""))).hearing(&datagrams).run().passes();
    assert_eq!(run.stored("hear")["text"], "6");
}

#[test]
fn a_wait_for_osc_takes_the_first_message_of_a_bundle_that_matches() {
    let padded = |text: &str| [text.as_bytes(), &[0; 4][text.len() % 4..]].concat();
    let element = |address: &str, level: i32| {
        let arguments = [level.to_be_bytes(), 1i32.to_be_bytes(), [0xab, 0, 0, 0]].concat();
        let message = [padded(address), padded(",ibN"), arguments].concat();
        [(message.len() as u32).to_be_bytes().to_vec(), message].concat()
    };
    let elements = [
        element("/mute", 9),
        element("/fader/1", 1),
        element("/fader/2", 7),
        element("/fader/3", 8),
    ];
    let bundle = [padded("#bundle"), vec![0; 8], elements.concat()].concat();
    let trial = steps(
        "- { id: hear, type: wait_osc, bind: '0.0.0.0:9001', address: '/fader/*',
             args: [{ index: 0, op: gt, value: 5 }] }",
    );
    let trial = trial.hearing(&[(10, "no OSC")]).peer(async move |_, b| {
        b.sleep(ms(20)).await;
        let socket = b.bind_udp(any(0)).unwrap();
        socket.send_to(&bundle, address_of(&b, "a", 9001).await).await.unwrap();
    });
    let run = trial.run().passes();
    let value = run.stored("hear");
    assert_eq!((&value["address"], &value["args"]), (&json!("/fader/2"), &json!([7, "ab", null])));
    assert_eq!(value["ms"], 30);
}

#[test]
fn a_wait_on_an_emulators_port_sees_its_datagrams() {
    let nodes = echo()
        + "- { id: ask, type: udp, target: '127.0.0.1:9000', text: hi, reply: { bind: '127.0.0.1:0' } }
           - { id: hear, type: wait_udp, bind: '0.0.0.0:9000' }";
    let run = steps(&nodes).with(|it| it.emulates_on_a = true).run().passes();
    assert_eq!([&run.stored("ask")["text"], &run.stored("hear")["text"]], ["hi"; 2]);
}

#[test]
fn a_wait_for_http_answers_204_unless_an_emulator_has_its_address() {
    for (emulator, status) in [(String::new(), 204), (api("{ status: 201 }"), 201)] {
        let post = |id: &str, state: &str| {
            format!(
                "- {{ id: {id}, type: http, request: {{ method: POST, body: '{{\"state\":\"{state}\"}}',
                      url: 'http://127.0.0.1/orders/7?try=2', headers: [[X-Kind, hook]] }} }}\n"
            )
        };
        let nodes = format!(
            "{emulator}{}{}- {{ id: check, type: assert_status, status: {status} }}
             - {{ id: hook, type: wait_http, bind: '0.0.0.0:80', method: POST, path: '/orders/:id',
                  when: [{{ on: json, name: state, op: eq, value: paid }}] }}",
            post("open", "open"),
            post("paid", "paid"),
        );
        let first = if emulator.is_empty() { "start" } else { "start api" };
        let paths = format!("{first} open paid check end\nstart hook:matched end");
        let run = graph(&nodes, &paths).with(|it| it.emulates_on_a = true).run().passes();
        let request = run.stored("hook");
        assert_eq!(
            (&request["json"], &request["params"]),
            (&json!({ "state": "paid" }), &json!({ "id": "7" }))
        );
        assert_eq!([&request["query"]["try"], &request["headers"]["x-kind"]], ["2", "hook"]);
        assert_eq!(run.finished.emulators.len(), usize::from(status == 201));
    }
}

pub(super) fn broker(rest: &str) -> String {
    emulator("broker", 1883, &format!("mqtt, {rest}"))
}

pub(super) fn publish(id: &str, topic: &str, payload: &str, rest: &str) -> String {
    format!(
        "- {{ id: {id}, type: mqtt, host: b, port: 1883, topic: {topic}, payload: '{payload}',
              qos: 1, retain: false, {rest} }}\n"
    )
}

pub(super) fn subscribe(id: &str, rest: &str) -> String {
    format!("- {{ id: {id}, type: wait_mqtt, host: b, port: 1883, topic: 'lamp/+', {rest} }}\n")
}

#[test]
fn a_wait_for_mqtt_subscribes_before_the_run_and_skips_what_was_retained() {
    let nodes = broker("retained: [{ topic: lamp/old, payload: stale }]")
        + &subscribe("stale", "count: 0, timeout_ms: 100")
        + &publish("publish", "lamp/7", "on", "")
        + &subscribe("hear", "");
    let run = steps(&nodes).run().passes();
    assert_eq!([&run.stored("hear")["topic"], &run.stored("hear")["text"]], ["lamp/7", "on"]);
    assert_eq!(run.stored("hear")["from"], "b:1883");
}

#[test]
fn a_broker_that_is_absent_fails_its_wait() {
    let error = steps(&subscribe("hear", "")).run().finished.error.unwrap();
    assert_eq!((&*error.code, error.node.as_deref()), ("transport.refused", Some("hear")));
}

#[test]
fn a_broker_that_leaves_fails_a_wait_that_silence_would_pass() {
    for count in ["count: 0", ""] {
        let nodes = broker("rules: []")
            + "- { id: down, type: emulator_state, emulator: broker, down: true }\n"
            + &subscribe("hear", count);
        let run = graph(&nodes, "start broker down hear:matched end\nhear:timeout end").run();
        assert!(run.finished.elapsed < ms(200));
        run.fails("hear", "transport.reset", &[]);
    }
}

#[test]
fn a_simulated_host_cannot_join_a_group() {
    let error = steps(&hear("hear", "group: 239.1.2.3")).try_run().err().unwrap();
    assert_eq!(error.code, "wait.bind_failed");
}
