//! A run on a server, which the caller follows and keeps as if it were its own.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::Choices;
use wiretrial_format::experiment::plan::LONGEST_RUN;
use wiretrial_host::Host;
use wiretrial_protocol::Context;
use wiretrial_protocol::http::{Auth, Client, Request, RequestParts};
use wiretrial_record::experiment::{ExperimentRecord, StepEvent};

use super::run::GLANCE;
use super::steps::Steps;
use super::{Ended, ExperimentJob, Started, Watcher};
use crate::{Control, Error, codes, on_this_machine};

/// Four of the server's heartbeats.
const LONGEST_SILENCE: Time = Time::from_secs(60);
/// What does not end a line within so many bytes is not our server.
const LONGEST_LINE: usize = 256 << 20;

/// Where `wiretrial serve` runs.
pub struct Remote {
    pub url: url::Url,
    pub token: Option<String>,
}

/// What the server is sent, so that its problems point to the same lines as ours would.
pub(crate) struct Submission {
    pub server: Arc<Remote>,
    pub text: String,
    pub choices: Choices,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line {
    Started(Started),
    Step(Box<StepEvent>),
    Ended(Box<Outcome>),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Outcome {
    job_id: u64,
    #[serde(default)]
    local_fault: bool,
    #[serde(flatten)]
    record: ExperimentRecord,
}

#[derive(Deserialize)]
struct Refusal {
    #[serde(flatten)]
    first: Diagnostic,
    #[serde(default)]
    problems: Vec<Diagnostic>,
    #[serde(default)]
    local_fault: bool,
}

/// The answer so far.
struct Hearing {
    watcher: Rc<dyn Watcher>,
    /// All since the last line. A refusal has no line break, and so ends up here.
    rest: Vec<u8>,
    last_heard: Time,
    job_id: Option<u64>,
    steps: Steps,
    outcome: Option<Box<Outcome>>,
    is_garbled: bool,
}

impl ExperimentJob {
    /// Steps that outgrow memory wait in `folder`.
    pub(super) fn run_remotely(
        &self,
        Submission { server, text, choices }: &Submission,
        control: &Control,
        folder: &Path,
        watcher: Rc<dyn Watcher>,
    ) -> Result<Ended, Error> {
        let order = json!({
            "text": text,
            "file": self.file,
            "overrides": choices.overrides,
            "profile": choices.profile,
            "seed": self.seed.value,
            "timeout": self.time_limit.as_secs_f64(),
            "steps": false,
        });
        // The time limit is the server's to keep, and its answer may be read slowly.
        let request = server.post("run", &order, LONGEST_RUN.times(2))?;
        on_this_machine(async |host| {
            let hearing = Rc::new(RefCell::new(Hearing::new(watcher, host.now(), folder)));
            let client = Client::new(Context::new(host.clone(), "server"), false);
            let (sink, clock) = (hearing.clone(), host.clone());
            let answer =
                client.download(&request, move |it| sink.borrow_mut().hear(it, clock.now()));
            let response = tokio::select! {
                biased;
                response = answer => response,
                problem = server.attend(&host, &client, control, &hearing) => Err(problem),
            };
            let status = response.map_err(|problem| server.lost(problem))?.status;
            hearing.borrow_mut().conclude(status, server)
        })?
    }
}

impl Remote {
    /// Whether it answers and takes the token. Gives its version.
    pub fn version(&self) -> Result<String, Error> {
        let request = self.post("invoke/app_info", &json!({}), Time::from_secs(10))?;
        let ask =
            async |host| Client::new(Context::new(host, "server"), false).send(&request).await;
        let response = on_this_machine(ask)?.map_err(|problem| self.lost(problem))?;
        let info = serde_json::from_str::<Json>(&response.body).ok();
        let version = info.and_then(|info| Some(info.get("version")?.as_str()?.to_owned()));
        version.ok_or_else(|| self.refusal(response.status, response.body.as_bytes()))
    }

    fn post(&self, path: &str, body: &Json, timeout: Time) -> Result<Request, Diagnostic> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/api/{path}", self.url.path().trim_end_matches('/')));
        let headers = [("content-type", "application/json"), ("accept", "application/x-ndjson")];
        let field = |(name, value)| {
            (http::HeaderName::from_static(name), http::HeaderValue::from_static(value))
        };
        Request::new(RequestParts {
            headers: headers.map(field).into(),
            body: Some(body.to_string().into()),
            auth: self.token.clone().map_or(Auth::None, Auth::Bearer),
            ..RequestParts::new(http::Method::POST, url, timeout)
        })
    }

    /// Passes a Stop on, and lets the watcher catch up. Ends with the reason to give up.
    async fn attend(
        &self,
        host: &Host,
        client: &Client,
        control: &Control,
        hearing: &RefCell<Hearing>,
    ) -> Diagnostic {
        let mut has_asked = false;
        loop {
            host.sleep(GLANCE).await;
            let Hearing { job_id, last_heard, is_garbled, .. } = *hearing.borrow();
            if is_garbled {
                return codes::server_foreign(self.name(), "a line that is not one of a run");
            }
            if host.now() > last_heard + LONGEST_SILENCE {
                return codes::server_lost(self.name(), "it was silent for a minute");
            }
            // After the look at the clock, since the watcher may block and that is no silence.
            hearing.borrow().watcher.idle();
            if let Some(id) = job_id.filter(|_| control.is_stopped() && !has_asked) {
                has_asked = true;
                // The run's own answer tells whether it worked.
                if let Ok(stop) =
                    self.post("invoke/job_stop", &json!({ "id": id }), LONGEST_SILENCE)
                {
                    client.send(&stop).await.ok();
                }
            }
        }
    }

    pub fn name(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    fn lost(&self, problem: Diagnostic) -> Error {
        Error::Machine(match problem.code.starts_with("server.") {
            true => problem,
            false => Diagnostic {
                detail: problem.detail,
                ..codes::server_lost(self.name(), problem.message)
            },
        })
    }

    fn refusal(&self, status: u16, body: &[u8]) -> Error {
        match (status, serde_json::from_slice(body)) {
            (401, _) => Error::Machine(codes::server_token(self.name())),
            (_, Err(_)) => {
                Error::Machine(codes::server_foreign(self.name(), format!("status {status}")))
            }
            (413 | 422, Ok(Refusal { first, problems, local_fault: false })) => {
                Error::Invalid(if problems.is_empty() { vec![first] } else { problems })
            }
            (_, Ok(Refusal { first, .. })) => Error::Machine(first),
        }
    }
}

impl Hearing {
    fn new(watcher: Rc<dyn Watcher>, now: Time, folder: &Path) -> Self {
        let (rest, steps) = (Vec::new(), Steps::new(folder));
        Self {
            watcher,
            rest,
            last_heard: now,
            job_id: None,
            steps,
            outcome: None,
            is_garbled: false,
        }
    }

    fn hear(&mut self, bytes: &[u8], now: Time) {
        self.last_heard = now;
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.is_garbled |= self.rest.len() > LONGEST_LINE;
            if self.is_garbled {
                return;
            }
            self.rest.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.take_line();
            }
        }
    }

    fn take_line(&mut self) {
        // Read as a `Line`, it would first be copied whole in search of its type.
        let line = match self.rest.starts_with(br#"{"type":"step","#) {
            true => serde_json::from_slice(&self.rest).map(Line::Step),
            false => serde_json::from_slice(&self.rest),
        };
        match line {
            Ok(Line::Started(started)) => {
                self.job_id = Some(started.job_id);
                self.watcher.started(&started);
            }
            Ok(Line::Step(event)) => {
                self.steps.push(&event);
                self.watcher.step(&event);
            }
            Ok(Line::Ended(outcome)) => self.outcome = Some(outcome),
            Ok(Line::Other) => {}
            Err(_) => self.is_garbled = true,
        }
        self.rest.clear();
    }

    fn conclude(&mut self, status: u16, server: &Remote) -> Result<Ended, Error> {
        match self.outcome.take().filter(|_| !self.is_garbled) {
            Some(outcome) => Ok(Ended {
                job_id: outcome.job_id,
                record: outcome.record,
                is_local_fault: outcome.local_fault,
                report: None,
                steps: std::mem::take(&mut self.steps),
            }),
            None if self.job_id.is_some() => {
                Err(server
                    .lost(codes::server_lost(server.name(), "its answer ended before the run")))
            }
            None => Err(server.refusal(status, &self.rest)),
        }
    }
}
