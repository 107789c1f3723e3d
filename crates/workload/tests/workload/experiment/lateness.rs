//! Experiments in real time, with a peer that holds up the thread as a busy machine would.

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_base::Time;
use wiretrial_host::{Host, Signal};
use wiretrial_workload::experiment::open;

use super::rig::{setup, steps};
use crate::on_loopback;

/// The timeout that the tests give, and a little more.
const STALL: Duration = Duration::from_millis(600);

#[derive(Clone, Copy)]
enum Answer {
    InTime,
    Late,
}

impl Answer {
    #[expect(clippy::disallowed_methods, reason = "the whole thread must stand still")]
    async fn give(self, sending: impl Future) {
        if let Self::Late = self {
            thread::sleep(STALL);
        }
        sending.await;
        if let Self::InTime = self {
            thread::sleep(STALL);
        }
    }
}

fn loopback() -> SocketAddr {
    ([127, 0, 0, 1], 0).into()
}

/// The code with which the node fails, if it does.
async fn failure(host: &Host, keys: &str, peer: SocketAddr) -> Option<String> {
    // Linux takes a moment to begin noting arrivals.
    let nodes = format!("- {{ id: pause, type: delay, ms: 100 }}\n- {{ id: it, {keys} }}");
    let plan = steps(&nodes.replace("PORT", &peer.port().to_string())).plan;
    let opened = open(setup(host, Arc::new(plan))).await.unwrap();
    let finished = opened.run(Time::from_secs(30), &Signal::default(), Rc::new(|_| {})).await;
    finished.error.map(|error| error.code.to_string())
}

fn over_udp(reply: &str, answer: Answer) -> Option<String> {
    on_loopback(async |host| {
        let socket = host.bind_udp(loopback()).unwrap();
        let address = socket.address().unwrap();
        let _peer = host.spawn(async move {
            let (_, from) = socket.receive().await.unwrap();
            answer.give(socket.send_to(b"ok", from)).await;
        });
        let reply = format!("bind: '127.0.0.1:0', timeout_ms: 500, {reply}");
        let keys = format!("type: udp, target: '127.0.0.1:PORT', text: x, reply: {{ {reply} }}");
        failure(host, &keys, address).await
    })
}

fn over_tcp(keys: &str, text: &'static str, answer: Option<Answer>) -> Option<String> {
    on_loopback(async |host| {
        let listener = host.listen(loopback(), None).unwrap();
        let address = listener.address().unwrap();
        let _peer = host.spawn(async move {
            let (mut stream, _) = listener.accept().await.unwrap();
            stream.read_u8().await.unwrap();
            let sending = stream.write_all(text.as_bytes());
            match answer {
                Some(answer) => answer.give(sending).await,
                None => sending.await.unwrap(),
            }
            std::future::pending::<()>().await;
        });
        failure(host, keys, address).await
    })
}

fn tcp(reply: &str) -> String {
    format!(
        "type: tcp, host: 127.0.0.1, port: PORT, payload: x, reply: {{ timeout_ms: 500, {reply} }}"
    )
}

#[test]
fn a_late_answer_passes_no_step() {
    let http =
        "type: http, request: { method: GET, url: 'http://127.0.0.1:PORT', timeout_ms: 500 }";
    let websocket = "type: ws_connect, url: 'ws://127.0.0.1:PORT', timeout_ms: 500";
    for (keys, code) in [
        (&*tcp("mode: any"), "wait.timeout"),
        (&*tcp("mode: contains, pattern: OK, count: 1"), "wait.timeout"),
        (http, "transport.timeout"),
        (websocket, "transport.timeout"),
    ] {
        let text = "HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n";
        assert_eq!(over_tcp(keys, text, Some(Answer::Late)).as_deref(), Some(code), "{keys}");
    }
    for reply in ["mode: any", "count: 1"] {
        assert_eq!(over_udp(reply, Answer::Late).as_deref(), Some("wait.timeout"), "{reply}");
    }
}

#[test]
fn a_datagram_counts_from_when_it_reached_the_socket() {
    for reply in ["mode: any", "count: 1"] {
        assert_eq!(over_udp(reply, Answer::InTime), None, "{reply}");
    }
}

#[test]
fn a_line_that_is_read_late_is_still_one_too_many() {
    let code = over_tcp(&tcp("count: 0"), "ok\n", Some(Answer::InTime));
    assert_eq!(code.as_deref(), Some("wait.too_many"));
}

#[test]
fn a_line_without_an_end_counts_from_when_it_was_read() {
    assert_eq!(over_tcp(&tcp("count: 1").replace("500", "2000"), "ok", None), None);
}
