//! A server in an empty folder, and a client that sends it exactly what a test says.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio_tungstenite::tungstenite::client::{ClientRequestBuilder, client};
use tokio_tungstenite::tungstenite::{Message, WebSocket};
use wiretrial_runner::Control;
use wiretrial_server::{Entrance, Limits, Premises, Token, Workbench};

use crate::rig::Rig;

/// After so long a test fails, and does not hang.
const PATIENCE: Duration = Duration::from_secs(60);

enum Engine {
    Process(Child),
    Thread(Arc<Control>),
}

/// It is ended when this is dropped.
pub(crate) struct Server {
    engine: Engine,
    /// The line that it printed once it listened.
    pub started: Value,
    pub address: SocketAddr,
    /// Empty if the server was given one.
    pub token: String,
    pub rig: Rig,
}

pub(crate) struct Answer {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: BufReader<TcpStream>,
}

pub(crate) struct Events(WebSocket<TcpStream>);

/// Asks until there is an answer.
#[track_caller]
pub(crate) fn eventually<T>(mut ask: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(began.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Server {
    /// Serves the rig's folder, whose history is in `.wiretrial`.
    pub(crate) fn new() -> Self {
        Self::start(Rig::new(), ".")
    }

    /// `arguments` follow `serve`.
    pub(crate) fn start(rig: Rig, arguments: &str) -> Self {
        let command = rig.command(&format!("serve {arguments} --listen 127.0.0.1:0 --json"));
        Self::spawn(rig, command)
    }

    pub(crate) fn spawn(rig: Rig, mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        let text = |key: &str| started[key].as_str().unwrap_or_else(|| panic!("{line}"));
        let address = text("address").parse().unwrap();
        let token = text("link").split_once("token=").unwrap_or_default().1.to_owned();
        Self { engine: Engine::Process(child), started, address, token, rig }
    }

    /// One that printed its sign-in `link` as text.
    pub(crate) fn at(rig: Rig, child: Child, link: &str) -> Self {
        let address = link.split('/').nth(2).unwrap().parse().unwrap();
        let token = link.split_once("token=").unwrap().1.to_owned();
        Self { engine: Engine::Process(child), started: Value::Null, address, token, rig }
    }

    /// One in this process, since no option sets its limits.
    pub(crate) fn limited(limits: Limits) -> Self {
        let (rig, token) = (Rig::new(), "the-token-of-a-limited-server".to_owned());
        let data_dir = rig.path("data");
        let premises =
            Premises { data_dir, folder: None, secrets_dir: None, allow_programs: false };
        let entrance = Entrance {
            address: "127.0.0.1:0".parse().unwrap(),
            token: Token::new(&token, "the test").unwrap(),
            allowed_hosts: Vec::new(),
            secure_cookie: false,
            limits,
        };
        let server =
            wiretrial_server::Server::bind(Workbench::new(premises), entrance, drop).unwrap();
        let (address, control) = (server.address(), Arc::<Control>::default());
        let engine = Engine::Thread(control.clone());
        std::thread::spawn(move || server.serve(&control));
        Self { engine, started: Value::Null, address, token, rig }
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub(crate) fn invoke(&self, command: &str, arguments: Value) -> Value {
        self.post(&format!("/api/invoke/{command}"), &arguments).json(200)
    }

    /// The error of a command that must be refused.
    #[track_caller]
    pub(crate) fn refusal(&self, command: &str, arguments: Value) -> Value {
        self.post(&format!("/api/invoke/{command}"), &arguments).json(422)
    }

    pub(crate) fn get(&self, path: &str) -> Answer {
        self.send(&format!("GET {path}"), &[&self.host(), &self.bearer()], b"")
    }

    pub(crate) fn post(&self, path: &str, body: &Value) -> Answer {
        self.post_with(path, &[], body.to_string().as_bytes())
    }

    pub(crate) fn post_with(&self, path: &str, headers: &[&str], body: &[u8]) -> Answer {
        let usual = [&self.host(), &self.bearer(), "Content-Type: application/json"];
        self.send(&format!("POST {path}"), &[&usual, headers].concat(), body)
    }

    pub(crate) fn host(&self) -> String {
        format!("Host: {}", self.address)
    }

    pub(crate) fn bearer(&self) -> String {
        format!("Authorization: Bearer {}", self.token)
    }

    /// With no header but `headers` and the length. In HTTP/1.0 an answer ends with its connection.
    pub(crate) fn send(&self, line: &str, headers: &[&str], body: &[u8]) -> Answer {
        let headers = String::from_iter(headers.iter().map(|header| format!("{header}\r\n")));
        let head = format!("{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
        let mut stream = self.connect();
        // The server may answer before it has read all.
        stream.write_all(&[head.as_bytes(), body].concat()).ok();
        Answer::read(stream)
    }

    pub(crate) fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// All that happens from now on.
    pub(crate) fn events(&self) -> Events {
        let url = format!("ws://{}/api/events", self.address).parse().unwrap();
        let request = ClientRequestBuilder::new(url)
            .with_header("Authorization", format!("Bearer {}", self.token));
        Events(client(request, self.connect()).unwrap().0)
    }

    /// Sends SIGTERM, and gives the exit code.
    #[cfg(unix)]
    pub(crate) fn terminate(&mut self) -> Option<i32> {
        let Engine::Process(child) = &mut self.engine else { panic!("it is no process") };
        let kill = format!("kill -TERM {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        child.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        match &mut self.engine {
            Engine::Process(child) => drop(child.kill().and_then(|()| child.wait())),
            Engine::Thread(control) => control.stop_flag().store(true, Ordering::Relaxed),
        }
    }
}

impl Answer {
    pub(crate) fn read(stream: TcpStream) -> Self {
        let mut body = BufReader::new(stream);
        let mut head = body.by_ref().lines().map(Result::unwrap);
        let status = head.next().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        let header = |line: String| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        };
        let headers = head.map_while(header).collect();
        Self { status, headers, body }
    }

    /// Empty if there is none. `name` is in lower case.
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|header| header.0 == name).map_or("", |header| &header.1)
    }

    /// The rest of the body, whose status must be `status`.
    #[track_caller]
    pub(crate) fn text(mut self, status: u16) -> String {
        let mut text = String::new();
        self.body.read_to_string(&mut text).unwrap();
        assert_eq!(self.status, status, "{text}");
        text
    }

    #[track_caller]
    pub(crate) fn json(self, status: u16) -> Value {
        serde_json::from_str(&self.text(status)).unwrap()
    }

    /// The next value of a streamed body.
    pub(crate) fn line(&mut self) -> Value {
        let mut line = String::new();
        self.body.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }
}

impl Events {
    /// The next `{event, payload}`.
    pub(crate) fn next(&mut self) -> Value {
        let began = Instant::now();
        loop {
            // Pings keep the socket from timing out.
            assert!(began.elapsed() < PATIENCE, "no event came");
            if let Message::Text(text) = self.0.read().unwrap() {
                return serde_json::from_str(&text).unwrap();
            }
        }
    }

    /// The payload of the next event called `name`.
    pub(crate) fn until(&mut self, name: &str) -> Value {
        loop {
            let mut next = self.next();
            if next["event"] == name {
                return next["payload"].take();
            }
        }
    }
}
