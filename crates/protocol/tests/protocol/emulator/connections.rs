//! What clients can make an emulator hold, and that it lets go.

use futures_util::future::join_all;
use serde_json::{Value as Json, json};
use tokio::io::AsyncWriteExt;
use wiretrial_base::Seed;
use wiretrial_host::TcpOptions;
use wiretrial_protocol::{Emulator, transport};

use super::{answering, http, open, plan, simulate};
use crate::peers::on_this_machine;
use crate::rig::{Rig, ms};

const REQUEST: &str = "GET / HTTP/1.1\r\n\r\n";

fn lines(rule: Json) -> Json {
    json!({ "protocol": "tcp", "rules": [rule] })
}

#[test]
fn a_thousand_clients_who_hang_up_on_a_held_answer_are_freed_at_once() {
    let reply = json!({ "kind": "text", "text": "late" });
    let cases = [
        (answering(json!({ "fault": "timeout" })), REQUEST),
        (answering(json!({ "delay_ms": 60_000 })), REQUEST),
        (lines(json!({ "reply": reply, "delay_ms": 60_000 })), "PING\n"),
    ];
    for (document, request) in cases {
        simulate(document, async move |emulator, caller| {
            let wait = async |_| {
                let mut client = caller.connect().await;
                client.send(request).await;
                client
            };
            let mut clients = join_all((0..1000).map(wait)).await;
            caller.sleep(5000).await;
            assert_eq!((emulator.connections(), emulator.counts().total), (1000, 1000));
            clients.drain(..500).for_each(|client| client.stream.abort());
            drop(clients);
            caller.sleep(11).await;
            assert_eq!(emulator.connections(), 0);
            let _next = wait(0).await;
            caller.sleep(11).await;
            assert_eq!(emulator.counts().total, 1001);
        });
    }
}

#[test]
fn a_client_that_has_ended_its_side_still_gets_answers_that_are_due_soon() {
    let reply = json!({ "kind": "text", "text": "got {{request.text}}" });
    simulate(lines(json!({ "reply": reply, "delay_ms": 900 })), async |_, caller| {
        let mut client = caller.connect().await;
        client.send("a\nb\n").await;
        client.stream.finish().unwrap();
        assert_eq!(caller.time(client.rest()).await, (1820, "got a\ngot b\n".into()));
    });
}

#[test]
fn a_client_that_never_reads_is_no_longer_read() {
    for response in [json!({ "body": "x".repeat(10_000) }), json!({ "delay_ms": 60_000 })] {
        simulate(answering(response), async |emulator, caller| {
            let mut client = caller.connect().await;
            let flood = REQUEST.repeat(2_000_000);
            let sending = client.stream.write_all(flood.as_bytes());
            assert!(caller.host.timeout(ms(30_000), sending).await.is_none());
            // The two sockets hold at most 12 MiB of answers.
            assert!((1..1300).contains(&emulator.counts().total), "{:?}", emulator.counts());
            client.stream.abort();
            caller.sleep(31_000).await;
            assert_eq!(emulator.connections(), 0);
        });
    }
}

#[test]
fn a_client_that_reads_late_gets_every_answer() {
    let body = format!("{{{{counter}}}} {}", "x".repeat(100_000));
    simulate(answering(json!({ "body": body })), async |_, caller| {
        let mut client = caller.connect().await;
        client.send(REQUEST.repeat(200)).await;
        caller.sleep(5000).await;
        for number in 1..=200 {
            assert!(client.response().await.body.starts_with(&format!("{number} x")));
        }
    });
}

#[test]
fn connections_over_the_limit_are_refused_and_counted() {
    Rig::default().run(async |_, b| {
        let emulator = open(&b, "127.0.0.1", lines(json!({})));
        let mut clients = Vec::new();
        let ports = (1024..).filter(|&port| port != emulator.address().port());
        for source_port in ports.take(50_002) {
            let options = TcpOptions { source_port, ..TcpOptions::default() };
            clients.push(b.host.connect(emulator.address(), options).await);
        }
        b.host.sleep(ms(1)).await;
        assert_eq!((emulator.connections(), emulator.counts().refused), (50_000, 2));
    });
}

#[test]
fn closing_frees_the_port_and_every_connection_before_it_returns() {
    let delayed = json!({ "reply": { "kind": "text", "text": "late" }, "delay_ms": 60_000 });
    let udp = json!({ "protocol": "udp", "rules": [delayed] });
    on_this_machine(async |context| {
        let (host, stalling) = (&context.host, answering(json!({ "fault": "timeout" })));
        let emulator = open(&context, "127.0.0.1", stalling);
        let (address, mut clients) = (emulator.address(), Vec::new());
        for _ in 0..100 {
            let mut client = host.connect(address, TcpOptions::default()).await.unwrap();
            client.write_all(REQUEST.as_bytes()).await.unwrap();
            clients.push(client);
        }
        while emulator.counts().total < 100 {
            host.sleep(ms(1)).await;
        }
        emulator.close().await;
        host.listen(address, None).unwrap();
        for client in clients {
            assert_eq!(client.discard(1).await.unwrap(), 0);
        }

        let emulator = open(&context, "127.0.0.1", udp);
        let address = emulator.address();
        host.connect_udp(address).unwrap().send(b"hello").await.unwrap();
        while emulator.counts().total == 0 {
            host.sleep(ms(1)).await;
        }
        emulator.close().await;
        host.bind_udp(address).unwrap();
    });
}

#[test]
fn dropping_an_emulator_ends_its_connections() {
    simulate(http(json!([])), async |emulator, caller| {
        let mut client = caller.connect().await;
        client.ask("GET /", "", "").await;
        drop(emulator);
        assert_eq!(caller.time(client.rest()).await, (10, String::new()));
    });
}

#[test]
fn it_listens_only_where_it_is_told_and_names_a_port_that_is_taken() {
    Rig::default().run(async |a, b| {
        let emulator = open(&b, "127.0.0.1", http(json!([])));
        let caller = super::Caller::of(&a, &emulator).await;
        assert!(a.host.connect(caller.to, TcpOptions::default()).await.is_err());

        let mut second = plan("127.0.0.1", http(json!([])));
        std::sync::Arc::make_mut(&mut second).bind = emulator.address();
        let problem = Emulator::open(&b, &second, Seed(1)).err().unwrap();
        assert_eq!(problem.code, "transport.address_in_use");
        assert!(transport::is_local(&problem));
        assert!(problem.field.unwrap().key.ends_with("bind"));
    });
}
