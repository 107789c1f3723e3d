//! What each send puts on the wire, and how it fails.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_host::{Host, TcpStream};
use wiretrial_protocol::Inspector;
use wiretrial_record::experiment::{Direction, Protocol, StepState};

use super::rig::*;
use super::waits::{broker, hear, publish};

pub(super) fn armed_inspector() -> Inspector {
    let inspector = Inspector::default();
    inspector.set_enabled(true);
    inspector
}

#[test]
fn a_request_draws_for_its_fields_in_order() {
    let nodes = api(
        "{ body: '{{request.query.n}} {{request.headers.x-n}} {{request.body}} {{request.headers.authorization}}' }",
    )
        + "- { id: probe, type: http, request: { method: PUT, url: 'http://b/?n={{uuid}}',
               headers: [['', skipped], [X-N, '{{random_int(1,1000)}}']], body: text,
               auth: { scheme: basic, username: Aladdin, password: open sesame } } }
           - { id: keep, type: extract, variable: x, from: body }";
    let expected =
        "a6d7ca7f-2764-4e62-95a7-efeebaba00ad 288 text Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==";
    assert_eq!(steps(&nodes).run().passes().stored("keep"), expected);
}

#[test]
fn branches_share_one_cookie_jar_unless_it_is_off() {
    for (cookies, expected) in [(true, true), (false, false)] {
        let nodes = api("{ headers: [[Set-Cookie, id=7]], body: '{{request.headers}}' }")
            + &get("first", "")
            + &get("second", "")
            + "- { id: nap, type: delay, ms: 100 }
               - { id: keep, type: extract, variable: x, from: json, expr: $ }";
        let trial = graph(&nodes, "start api first end\napi nap second keep end");
        let run = trial.with(|it| it.plan.cookies = cookies).run().passes();
        assert_eq!(run.stored("keep")["cookie"] == "id=7", expected);
    }
}

#[test]
fn an_emulator_can_be_taken_down_slowed_and_handed_back() {
    let state = |id: &str, keys: &str| {
        format!("- {{ id: {id}, type: emulator_state, emulator: api, {keys} }}\n")
    };
    let nodes = api("{}")
        + &state("down", "down: true")
        + &get("refused", "")
        + "- { id: check, type: assert_status, status: 503 }\n"
        + &state("slow", "delay_ms: 300")
        + &get("slowed", "")
        + &state("up", "")
        + &get("served", "");
    let run = steps(&nodes).run().passes();
    assert_eq!(
        [run.keys("api"), run.keys("down"), run.keys("up")].concat(),
        ["emulating", "emulatorDown", "emulatorUp"]
    );
    assert_eq!(["slowed", "served"].map(|id| run.tally(id).latency.sum() / 1_000_000), [320, 20]);
    let record = &run.finished.emulators[0];
    assert_eq!((&*record.node, &*record.protocol, &*record.local), ("api", "http", "0.0.0.0:80"));
    assert_eq!((record.counts.total, record.counts.down, &*record.counts.hits), (3, 1, &[2][..]));
}

#[test]
fn a_datagram_goes_to_each_target_as_it_was_typed() {
    let second = emulator("second", 9002, "udp, rules: [{ mode: regex, pattern: '^007$' }]");
    let send = "- { id: send, type: udp, target: 'b:9000, b:9002', text: 007 }
                - { id: nap, type: delay, ms: 11 }";
    let run = steps(&(echo() + &second + send)).run().passes();
    assert!(run.finished.emulators.iter().all(|it| it.counts.hits == [1]));
    assert_eq!(run.details("send"), ["3 B → b:9000, b:9002"]);
}

#[test]
fn a_target_that_cannot_be_resolved_fails_the_send() {
    let run = steps("- { id: send, type: udp, target: 'b:9, nowhere:9', text: x }").run();
    let run = run.fails("send", "transport.dns", &[("target", "nowhere:9")]);
    assert_eq!(run.error().field.as_ref().unwrap().key, "target");
}

#[test]
fn a_reply_socket_takes_the_targets_address_of_its_own_version() {
    let ask = |target: &str, bind: &str| {
        format!(
            "- {{ id: ask, type: udp, target: '{target}', text: x, reply: {{ bind: '{bind}' }} }}"
        )
    };
    let run = steps(&(echo().replace("0.0.0.0", "[::]") + &ask("b:9000", "[::]:0"))).run().passes();
    assert!(run.stored("ask")["from"].as_str().unwrap().starts_with('['));
    steps(&ask("[::1]:9000", "0.0.0.0:0")).run().fails("ask", "transport.target_invalid", &[]);
}

#[test]
fn osc_arguments_keep_their_types() {
    let trial = steps(
        "- { id: send, type: osc, target: 'b:9000', address: '/{{node.id}}', args: [
             { type: int, value: 1 }, { type: float, value: 1.0 }, { type: str, value: '{{counter}}' },
             { type: bool, value: true }], reply: { bind: '0.0.0.0:0', address: /send } }",
    );
    let trial = trial.peer(async |_, b| {
        let socket = b.bind_udp(any(9000)).unwrap();
        let (bytes, sender) = socket.receive().await.unwrap();
        assert_eq!(bytes, b"/send\0\0\0,ifsT\0\0\0\0\0\0\x01\x3f\x80\0\x001\0\0\0");
        socket.send_to(&bytes, sender).await.unwrap();
    });
    let run = trial.run().passes();
    assert_eq!((run.keys("send"), &run.stored("send")["args"][2]), (vec!["replied"], &json!("1")));
}

#[test]
fn a_publish_logs_in() {
    let run = |password: &str| {
        let login = format!("username: lamp, password: {password}");
        let broker = broker("username: lamp, password: right, rules: [{ topic: '#' }]");
        steps(&(broker + &publish("publish", "a/b", "on", &login))).run()
    };
    assert_eq!(run("right").passes().finished.emulators[0].counts.hits, [1]);
    assert!(run("wrong").error().code.starts_with("mqtt.refused_"));
}

/// `script` has the connection once it has read the payload.
fn tcp(keys: &str, script: impl AsyncFnOnce(Host, TcpStream) + 'static) -> Trial {
    let node = format!("- {{ id: send, type: tcp, host: b, port: 9000, payload: ping, {keys} }}");
    steps(&node).peer(async |_, b| {
        let (mut stream, _) = b.listen(any(9000), None).unwrap().accept().await.unwrap();
        let mut payload = [0; 4];
        stream.read_exact(&mut payload).await.unwrap();
        assert_eq!(&payload, b"ping");
        script(b, stream).await;
    })
}

/// Writes `pieces` 5 ms apart, and stays.
fn saying(pieces: &'static [&'static str]) -> impl AsyncFnOnce(Host, TcpStream) {
    async move |b: Host, mut stream: TcpStream| {
        for piece in pieces {
            stream.write_all(piece.as_bytes()).await.unwrap();
            b.sleep(ms(5)).await;
        }
        std::future::pending().await
    }
}

#[test]
fn a_tcp_message_gives_an_answer_250_ms() {
    tcp("", saying(&[])).run().passes().lasts(270);
    let run = tcp("", saying(&["pong"])).run().passes().lasts(40);
    assert_eq!(run.details("send"), ["4 B → b:9000 · 4 B back"]);
    tcp("timeout_ms: 100", saying(&[])).run().passes().lasts(100);
    tcp("timeout_ms: 15", saying(&[])).run().fails("send", "transport.timeout", &[]);
    tcp("", async |_, stream| stream.abort()).run().fails("send", "transport.reset", &[]);
    let closed = steps("- { id: send, type: tcp, host: b, port: 1, payload: x }");
    closed.run().fails("send", "transport.refused", &[("target", "b:1")]);
}

#[test]
fn a_tcp_reply_may_come_in_pieces() {
    const REPLY: &str = "reply: { mode: contains, pattern: READY, timeout_ms: 100 }";
    let run = tcp(REPLY, saying(&["RE", "ADY 7"])).run().passes().lasts(45);
    assert_eq!(
        json!([run.stored("send")["text"], run.stored("send")["ms"]]),
        json!(["READY 7", 45])
    );

    tcp(REPLY, saying(&["BUSY"]))
        .run()
        .fails("send", "wait.timeout", &[("unmatched", "1")])
        .lasts(120);
    tcp(REPLY, async |_, _| {}).run().fails("send", "transport.reset", &[]).lasts(40);
    let parting = async |_, mut stream: TcpStream| stream.write_all(b"READY").await.unwrap();
    tcp(REPLY, parting).run().passes();
}

#[test]
fn a_tcp_peer_that_never_stops_talking_runs_into_the_timeout() {
    let endless =
        async |_, mut stream: TcpStream| while stream.write_all(&[b'x'; 8192]).await.is_ok() {};
    let trial = tcp("reply: { mode: contains, pattern: READY, timeout_ms: 200 }", endless);
    trial.run().fails("send", "wait.timeout", &[]).lasts(220);
}

#[test]
fn a_tcp_reply_counts_lines() {
    let run = |count: u64, pieces| {
        let reply = format!("reply: {{ mode: regex, pattern: '^OK$', count: {count} }}");
        tcp(&reply, saying(pieces)).run()
    };
    run(3, &["OK\r\nno\nO", "K\nOK"]).passes();
    run(0, &["OK"]).fails("send", "wait.too_many", &[]);

    let flood = async |b: Host, mut stream: TcpStream| {
        let lines = "x".repeat(100_000) + &"\nOK".repeat(5000);
        stream.write_all(lines.as_bytes()).await.unwrap();
        saying(&[])(b, stream).await
    };
    tcp("reply: { mode: contains, pattern: OK, count: 5000 }", flood).run().passes();
}

#[test]
fn the_inspector_shows_each_message_and_a_match_names_its_frame() {
    let inspector = armed_inspector();
    let nodes = "- { id: udp, type: udp, target: 'b:9', text: one }
                 - { id: osc, type: osc, target: 'b:9', address: /two, args: [{ type: int, value: 2 }] }\n";
    let trial = steps(&(nodes.to_owned() + &hear("hear", ""))).hearing(&[(50, "three")]);
    let run = trial.with(|it| it.inspector = Some(inspector.clone())).run().passes();
    tcp("", saying(&["pong"])).with(|it| it.inspector = Some(inspector.clone())).run().passes();

    let frames = Vec::from_iter(inspector.snapshot(100).iter().map(|it| it.frame()));
    let shown = frames.iter().map(|it| (it.proto, it.dir, &*it.source, &*it.summary));
    let expected = [
        (Protocol::Udp, Direction::Tx, "experiment", "one"),
        (Protocol::Osc, Direction::Tx, "experiment", "/two 2"),
        (Protocol::Udp, Direction::Rx, "experiment-wait", "three"),
        (Protocol::Tcp, Direction::Tx, "experiment", "ping"),
        (Protocol::Tcp, Direction::Rx, "experiment", "pong"),
    ];
    assert_eq!(Vec::from_iter(shown), expected);
    assert_eq!(run.of("hear", StepState::Passed).next().unwrap().frame, Some(frames[2].seq));
}
