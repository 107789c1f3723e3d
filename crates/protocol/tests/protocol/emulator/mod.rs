//! Emulators on `b`, and clients on `a`, 10 ms away.

mod connections;
mod datagram;
mod framing;
mod observers;
mod peers;
mod routes;
mod tcp;
mod websocket;

use std::net::SocketAddr;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use tokio::io::AsyncWriteExt;
use wiretrial_base::{Seed, Time};
use wiretrial_format::experiment::load_emulators;
use wiretrial_format::experiment::plan::EmulatorPlan;
use wiretrial_host::{Host, TcpOptions, TcpStream};
use wiretrial_protocol::{Context, Emulator};

use crate::rig::{Rig, ms};

/// The plan of `document`, which needs no name, on any free port of `address`.
fn plan(address: &str, mut document: Json) -> Arc<EmulatorPlan> {
    (document["name"], document["bind"]) = ("test".into(), format!("{address}:1").into());
    let file = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    std::fs::write(&file, document.to_string()).unwrap();
    let plans = load_emulators(file.path(), &Default::default());
    let mut plan = EmulatorPlan::clone(&plans.unwrap_or_else(|it| panic!("{it:#?}"))[0].plan);
    plan.bind.set_port(0);
    Arc::new(plan)
}

/// Its seed is 7.
fn open(context: &Context, address: &str, document: Json) -> Emulator {
    Emulator::open(context, &plan(address, document), Seed(7)).unwrap()
}

fn http(routes: Json) -> Json {
    json!({ "protocol": "http", "routes": routes })
}

/// An HTTP emulator that gives `response` to everything.
fn answering(response: Json) -> Json {
    http(json!([{ "path": "/*", "responses": [response] }]))
}

/// `total`, `unmatched`, `failed` and `down`, and then `hits`.
fn counts(emulator: &Emulator) -> ([u64; 4], Vec<u64>) {
    let counts = emulator.counts();
    ([counts.total, counts.unmatched, counts.failed, counts.down], counts.hits)
}

/// The side of the clients.
struct Caller {
    host: Host,
    to: SocketAddr,
}

fn simulate(document: Json, test: impl AsyncFnOnce(Emulator, Caller) + 'static) {
    Rig::default().run(async |a, b| {
        let emulator = open(&b, "0.0.0.0", document);
        let caller = Caller::of(&a, &emulator).await;
        test(emulator, caller).await;
    });
}

impl Caller {
    async fn of(a: &Context, emulator: &Emulator) -> Self {
        let addresses = a.host.look_up("b").await.unwrap();
        let address = addresses.into_iter().find(|it| it.is_ipv4()).unwrap();
        Self { host: a.host.clone(), to: (address, emulator.address().port()).into() }
    }

    async fn connect(&self) -> Client {
        let stream = self.host.connect(self.to, TcpOptions::default()).await.unwrap();
        Client { host: self.host.clone(), stream, unread: Vec::new() }
    }

    /// One exchange, on a connection of its own.
    async fn ask(&self, line: &str) -> Response {
        self.connect().await.ask(line, "", "").await
    }

    async fn sleep(&self, millis: u64) {
        self.host.sleep(ms(millis)).await;
    }

    /// How many milliseconds `work` takes, and its outcome.
    async fn time<T>(&self, work: impl Future<Output = T>) -> (u64, T) {
        let start = self.host.now();
        let outcome = work.await;
        (Time(self.host.now().0 - start.0).as_millis(), outcome)
    }
}

/// Shares no code with the emulators.
struct Client {
    host: Host,
    stream: TcpStream,
    unread: Vec<u8>,
}

#[derive(Debug)]
struct Response {
    status: u16,
    head: String,
    body: String,
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        let mut values = self.head.lines().filter_map(|it| it.strip_prefix(&format!("{name}: ")));
        let first = values.next();
        assert_eq!(values.next(), None, "{name} is there twice");
        first
    }

    fn json(&self) -> Json {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Client {
    async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.stream.write_all(bytes.as_ref()).await.unwrap();
    }

    /// Sends each byte in a segment of its own.
    async fn trickle(&mut self, text: &str) {
        for byte in text.bytes() {
            self.send([byte]).await;
            self.host.sleep(ms(1)).await;
        }
    }

    /// Whether more came.
    async fn read(&mut self) -> bool {
        let keep = |bytes: &[u8]| {
            self.unread.extend(bytes);
            !bytes.is_empty()
        };
        self.stream.read_with(keep).await.unwrap()
    }

    async fn take(&mut self, count: usize) -> Vec<u8> {
        while self.unread.len() < count {
            assert!(self.read().await, "it ended after {:?}", self.unread.escape_ascii());
        }
        self.unread.drain(..count).collect()
    }

    async fn through(&mut self, end: &str) -> String {
        loop {
            if let Some(start) = memchr::memmem::find(&self.unread, end.as_bytes()) {
                return String::from_utf8(self.take(start + end.len()).await).unwrap();
            }
            assert!(self.read().await, "it ended after {:?}", self.unread.escape_ascii());
        }
    }

    /// All that comes until the emulator closes the connection.
    async fn rest(&mut self) -> String {
        while self.read().await {}
        String::from_utf8(std::mem::take(&mut self.unread)).unwrap()
    }

    async fn head(&mut self) -> Response {
        let head = self.through("\r\n\r\n").await;
        assert!(head.starts_with("HTTP/1.1 "), "{head}");
        Response { status: head[9..12].parse().unwrap(), head, body: String::new() }
    }

    async fn response(&mut self) -> Response {
        let response = self.head().await;
        let length = response.header("content-length").map_or(0, |it| it.parse().unwrap());
        Response { body: String::from_utf8(self.take(length).await).unwrap(), ..response }
    }

    /// `line` is a method and a target, and each line of `fields` has its end.
    async fn ask(&mut self, line: &str, fields: &str, body: &str) -> Response {
        let length = format!("Content-Length: {}\r\n", body.len());
        let length = if body.is_empty() { "" } else { &length };
        self.send(format!("{line} HTTP/1.1\r\n{fields}{length}\r\n{body}")).await;
        self.response().await
    }
}
