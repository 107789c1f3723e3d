//! `wiretrial serve`: a run beside the command line's, a long history, and a crowd.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, client::IntoClientRequest};

use crate::Result;
use crate::bench::{self, Bench};
use crate::experiments::in_order;
use crate::figure::{beside, heading, median};
use crate::server::{Server, free_port};

const TOKEN: &str = "a-token-for-this-benchmark-alone";

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading("Beside");
    let data = bench.path("served");
    let server = serve(bench, &data)?;
    for steps in [1, 1000] {
        let document = logs(steps, 0);
        let body = json!({ "document": document }).to_string();
        let ours = median(31, || milliseconds(|| post(&server, "run", &body)))?;
        let mut cli = Command::new(&bench.binary);
        cli.arg("run").arg(bench.write("logs.json", &document.to_string())?).stderr(Stdio::null());
        cli.args(["--json", "--data-dir"]).arg(bench.path("local"));
        let cli = bench::milliseconds(31, &mut cli)?;
        let work = format!("`POST /api/run` of {steps} step(s), beside the command");
        beside(&work, "ms", "at most 1 ×", ours, Some(cli));
    }

    let [(first_of_few, few), (first_of_many, many)] =
        [history(bench, 100)?, history(bench, 10_000)?];
    let work = "a page of 10,000 reports, beside one of 100";
    beside(work, "ms", "at most 3 ×", many, Some(few));
    let work = "the same from a server that has just started";
    beside(work, "ms", "at most 3 ×", first_of_many, Some(first_of_few));

    let (alone, crowded) = (crowd(&server, 1, 0)?, crowd(&server, 100, 20)?);
    let work = "100 runs of 2 s at once with 20 listeners, beside one alone";
    beside(work, "ms", "no step lost", crowded, Some(alone));
    Ok(())
}

fn serve(bench: &Bench, data: &Path) -> Result<Server> {
    let port = free_port()?;
    let mut command = Command::new(&bench.binary);
    command.args(["serve", "--listen", &port.to_string(), "--data-dir"]).arg(data);
    Server::start(command.env("WIRETRIAL_TOKEN", TOKEN), port)
}

/// That many lines in the timeline, and after each a pause, unless it is 0.
fn logs(count: usize, pause_ms: u64) -> Value {
    in_order((0..count).flat_map(|n| {
        let log = json!({ "id": format!("log{n}"), "type": "log", "message": "{{counter}}" });
        let pause = json!({ "id": format!("pause{n}"), "type": "delay", "ms": pause_ms });
        [log].into_iter().chain((pause_ms > 0).then_some(pause))
    }))
}

/// The body of the answer, over a connection of its own.
fn post(server: &Server, path: &str, body: &str) -> Result<String> {
    let mut stream = TcpStream::connect(("127.0.0.1", server.port))?;
    let request = format!(
        "POST /api/{path} HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    match answer.split_once("\r\n\r\n") {
        Some((head, body)) if head.split(' ').nth(1) == Some("200") => Ok(body.to_owned()),
        _ => Err(answer.into()),
    }
}

fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work().map(|_| 1e3 * start.elapsed().as_secs_f64())
}

/// The time of a server's first page over that many reports, and of a page after a new run.
fn history(bench: &Bench, reports: usize) -> Result<(f64, f64)> {
    let data = bench.path(&format!("history-{reports}"));
    let body = json!({ "document": logs(10, 0) }).to_string();
    let page = |server: &Server| milliseconds(|| post(server, "invoke/history_page", "{}"));
    let server = serve(bench, &data)?;
    (0..reports).try_for_each(|_| post(&server, "run", &body).map(drop))?;
    let later = median(11, || post(&server, "run", &body).and_then(|_| page(&server)))?;
    Ok((median(11, || page(&serve(bench, &data)?))?, later))
}

/// The time until all runs have ended. It fails unless every report has every step.
fn crowd(server: &Server, runs: usize, listeners: usize) -> Result<f64> {
    const LINES: usize = 100;
    for _ in 0..listeners {
        let mut request = server.url("/api/events").replace("http", "ws").into_client_request()?;
        request.headers_mut().insert("authorization", format!("Bearer {TOKEN}").parse()?);
        let stream = TcpStream::connect(("127.0.0.1", server.port))?;
        stream.set_read_timeout(Some(Duration::from_secs(5)))?;
        let (mut socket, _) = tungstenite::client(request, stream)?;
        thread::spawn(move || while socket.read().is_ok() {});
    }
    let body = json!({ "document": logs(LINES, 20) }).to_string();
    let start = Instant::now();
    let answers = thread::scope(|scope| {
        let run = || post(server, "run", &body).map_err(|error| error.to_string());
        let threads = Vec::from_iter((0..runs).map(|_| scope.spawn(run)));
        Vec::from_iter(threads.into_iter().map(|it| it.join().expect("it does not panic")))
    });
    let elapsed = start.elapsed();
    for answer in answers {
        let result: Value = serde_json::from_str(&answer?)?;
        let path = result["report_path"].as_str().ok_or("a run has no report")?;
        let report: Value = serde_json::from_slice(&fs::read(path)?)?;
        // Start, End, the lines and the pauses each begin and pass.
        if report["steps"].as_array().map(Vec::len) != Some(2 * (2 + 2 * LINES)) {
            return Err(format!("{path} lacks steps").into());
        }
    }
    Ok(1e3 * elapsed.as_secs_f64())
}
