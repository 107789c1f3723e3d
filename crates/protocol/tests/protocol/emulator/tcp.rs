//! The TCP emulator.

use serde_json::{Value as Json, json};
use wiretrial_format::experiment::plan::Fault;

use super::{counts, simulate};

fn text(text: &str) -> Json {
    json!({ "kind": "text", "text": text })
}

fn echo(delimiter: &str, reply: &str) -> Json {
    json!({ "protocol": "tcp", "delimiter": delimiter, "rules": [{ "reply": text(reply) }] })
}

#[test]
fn the_delimiter_splits_input_however_it_is_cut() {
    let input = "a\r\n\r\nb\nc\rd\r\n\nunfinished";
    for (delimiter, expected) in [
        ("lf", "<a>\n<b>\n<c\rd>\n"),
        ("crlf", "<a>\r\n<b\nc\rd>\r\n"),
        ("cr", "<a>\r<\n>\r<\nb\nc>\r<d>\r"),
    ] {
        simulate(echo(delimiter, "<{{request.text}}>"), async move |_, caller| {
            let (mut whole, mut bytewise) = (caller.connect().await, caller.connect().await);
            whole.send(input).await;
            bytewise.trickle(input).await;
            for mut client in [whole, bytewise] {
                client.stream.finish().unwrap();
                assert_eq!(client.rest().await, expected);
            }
        });
    }
}

#[test]
fn without_a_delimiter_each_read_is_a_message_also_behind_a_delay() {
    let mut document = echo("none", "<{{request.text}}>");
    document["rules"][0]["delay_ms"] = 100.into();
    simulate(document, async |_, caller| {
        let mut client = caller.connect().await;
        client.send("a\nb").await;
        caller.sleep(1).await;
        client.trickle("cd").await;
        assert_eq!(client.through("d>").await, "<a\nb><c><d>");
    });
}

#[test]
fn a_line_without_end_is_cut_every_64_kib() {
    for (delimiter, end, length, expected) in [
        ("lf", "\n", 140_000, "65536\n65536\n8928\n"),
        ("lf", "\n", 65_536, "65536\n"),
        ("lf", "\r\n", 65_535, "65535\n"),
        ("crlf", "\r\n", 65_535, "65535\r\n"),
    ] {
        simulate(echo(delimiter, "{{request.bytes}}"), async move |_, caller| {
            let mut client = caller.connect().await;
            client.send("x".repeat(length) + end).await;
            client.stream.finish().unwrap();
            assert_eq!(client.rest().await, expected);
        });
    }
}

#[test]
fn it_greets_answers_by_rules_and_hangs_up() {
    let rules = json!([
        { "mode": "regex", "pattern": "^VOL (\\d+)", "reply": text("OK {{request.match}}") },
        { "mode": "hex", "pattern": "01 02", "reply": { "kind": "hex", "hex": "41 {{request.hex}}" } },
        { "mode": "contains", "pattern": "BAD", "reply": text("{{request.nothing}}") },
        { "mode": "contains", "pattern": "QUIT", "reply": text("BYE"), "close": true },
    ]);
    let greeting = "HI {{request.from}} #{{counter}}";
    let document = json!({ "protocol": "tcp", "greeting": greeting, "rules": rules });
    simulate(document, async |emulator, caller| {
        for number in 1..=2 {
            let mut client = caller.connect().await;
            let from = client.stream.address().unwrap();
            assert_eq!(client.through("\n").await, format!("HI {from} #{number}\n"));
            client.send("VOL 11\nwhat\n\x01\x02\nBAD\nQUIT\nVOL 1\n").await;
            assert_eq!(client.rest().await, "OK 11\nA\x01\x02\nBYE\n");
        }
        assert_eq!(counts(&emulator), ([10, 2, 2, 0], vec![2, 2, 2, 2]));
    });
}

#[test]
fn an_outage_drops_connections_and_closes_new_ones() {
    let mut document = echo("lf", "ok");
    document["greeting"] = "HI".into();
    document["outage"] = json!({ "up_ms": 1000, "down_ms": 500 });
    simulate(document, async |emulator, caller| {
        for outage in [1000, 2500] {
            assert_eq!(caller.connect().await.rest().await, "HI\n");
            assert_eq!(caller.host.now().as_millis(), outage + 10);
            assert_eq!(caller.connect().await.rest().await, "");
            caller.sleep(500).await;
        }
        let mut client = caller.connect().await;
        client.through("HI\n").await;
        emulator.hold_down(Some(Fault::Unavailable));
        emulator.hold_down(None);
        assert_eq!(caller.time(client.rest()).await.0, 10);
        assert_eq!(caller.connect().await.through("\n").await, "HI\n");
        assert_eq!(counts(&emulator), ([2, 0, 0, 2], vec![0]));
    });
}
