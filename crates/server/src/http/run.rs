//! `POST /api/run`: one run, answered with its result or with a line for each thing that happens.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use futures_util::stream;
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::time::timeout;
use wiretrial_runner::{Ended, Started};

use super::answer::{JSON, JsonBody, Refusal, blocking};
use super::connections::Ends;
use super::guard::all;
use super::{News, PIECE, Shared, codes};
use crate::{Run, RunRequest};

pub(super) const JSON_LINES: &str = "application/x-ndjson";

/// The answer's body. A write waits for the client, and fails once that has left.
struct Answer {
    pieces: mpsc::Sender<io::Result<Bytes>>,
    is_streamed: bool,
    has_steps: bool,
    heartbeat: Duration,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "started")]
struct StartedLine<'a> {
    #[serde(flatten)]
    started: &'a Started,
}

#[derive(Serialize)]
struct Lead {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    local_fault: bool,
}

pub(super) async fn start(
    State(site): Shared,
    Extension(Ends { client, .. }): Extension<Ends>,
    headers: HeaderMap,
    JsonBody(body): JsonBody,
) -> Result<impl IntoResponse, Refusal> {
    let heartbeat = site.limits.heartbeat;
    let started = blocking(move || {
        let request = read(&body)?;
        let has_steps = request.steps.unwrap_or(true);
        let run = site.bench.run(request)?;
        (site.log)(News::Job { client, command: "run".to_owned() });
        Ok::<_, Refusal>((run, has_steps))
    });
    let (run, has_steps) = started.await??;
    let is_streamed = all(&headers, ACCEPT).to_ascii_lowercase().contains(JSON_LINES);
    let (pieces, mut queue) = mpsc::channel(1);
    let answer = Answer { pieces: pieces.clone(), is_streamed, has_steps, heartbeat };
    tokio::spawn(async move {
        // An error breaks the connection, so that half an answer does not pass for a whole one.
        if let Err(error) = answer.follow(run).await {
            pieces.send(Err(error)).await.ok();
        }
    });
    let body = Body::from_stream(stream::poll_fn(move |context| queue.poll_recv(context)));
    let media_type = if is_streamed { JSON_LINES } else { JSON };
    Ok(([(CONTENT_TYPE.as_str(), media_type), ("x-accel-buffering", "no")], body))
}

fn read(body: &[u8]) -> Result<RunRequest, Refusal> {
    let refuse = |problem| Refusal::new(StatusCode::BAD_REQUEST, problem);
    let request: RunRequest =
        serde_json::from_slice(body).map_err(|error| refuse(codes::api_run_invalid(error)))?;
    request.check_source().map_err(refuse)?;
    Ok(request)
}

impl Answer {
    async fn follow(mut self, mut run: Run) -> io::Result<()> {
        if self.is_streamed {
            let line = serde_json::to_string(&StartedLine { started: &run.started })?;
            self.send(line + "\n").await?;
            while let Some(steps) = self.patiently(run.next_steps()).await? {
                let fields = steps.lines().filter_map(|step| step.strip_prefix('{'));
                let lines = fields.flat_map(|fields| [r#"{"type":"step","#, fields, "\n"]);
                self.send(String::from_iter(lines)).await?;
            }
        }
        let ended = self.patiently(run.ended()).await?;
        let ended = ended.map_err(|_| io::Error::other("the run gave no result"))?;
        tokio::task::spawn_blocking(move || self.conclude(&ended)).await?
    }

    /// Keeps the connection alive meanwhile.
    async fn patiently<T>(&self, work: impl Future<Output = T>) -> io::Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            match timeout(self.heartbeat, work.as_mut()).await {
                Ok(outcome) => return Ok(outcome),
                Err(_) if self.is_streamed => self.send("{\"type\":\"heartbeat\"}\n").await?,
                Err(_) => self.send(" ").await?,
            }
        }
    }

    async fn send(&self, text: impl Into<Bytes>) -> io::Result<()> {
        self.pieces.send(Ok(text.into())).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn conclude(&mut self, ended: &Ended) -> io::Result<()> {
        let kind = self.is_streamed.then_some("ended");
        let (lead, has_steps) = (Lead { kind, local_fault: ended.is_local_fault }, self.has_steps);
        let mut out = BufWriter::with_capacity(PIECE, self);
        match has_steps {
            true => ended.write_result(&lead, &mut out)?,
            false => out.write_all(&ended.without_steps(&lead)?)?,
        }
        out.write_all(b"\n").and_then(|()| out.flush())
    }
}

impl Write for Answer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.pieces.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
