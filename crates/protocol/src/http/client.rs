//! Sends a request until it has its last response: through redirects and challenges, with cookies.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_record::experiment::Protocol;

use super::digest::{Challenge, codes};
use super::memory::Memory;
use super::pool::Pool;
use super::request::{Auth, Extras, Origin, Request};
use super::response::{Answer, Figures, Response};
use super::{nonce, redirect};
use crate::Context;
use crate::inspector::{Sampler, Traffic};
use crate::transport::codes::{transport_failed, transport_timeout};

const MOST_REDIRECTS: u32 = 10;
/// The answer to a challenge, and three more to nonces that went stale.
const MOST_DIGEST_ROUNDS: u32 = 4;
/// Beyond so many, those that no request is using are forgotten.
const MOST_ORIGINS: usize = 256;
const SHOWN_BODY_CHARACTERS: usize = 2000;

/// Holds connections, cookies and Digest nonces for all who send through it. Dropping it closes
/// the connections.
pub struct Client {
    context: Context,
    pools: RefCell<BTreeMap<Origin, Rc<Pool>>>,
    memory: Memory,
    measured_frames: Sampler,
}

impl Client {
    /// With `cookies` it has a jar.
    pub fn new(context: Context, cookies: bool) -> Self {
        Self::remembering(context, Memory::new(cookies))
    }

    /// A client with connections of its own, and the [`memory`](Self::memory) of another.
    pub fn remembering(context: Context, memory: Memory) -> Self {
        let measured_frames = Sampler::new(1, Time::from_millis(100));
        Self { context, pools: RefCell::default(), memory, measured_frames }
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Any complete response is a success, whatever its status.
    pub async fn send(&self, request: &Request) -> Result<Response, Diagnostic> {
        let mut answer = Answer::whole(&self.context.secrets);
        let outcome = self.in_time(request, &mut answer).await;
        self.conclude(request, answer, outcome, None)
    }

    /// As [`send`](Self::send), but the last response's body goes to `sink` as it arrives, whole
    /// and unchanged.
    pub async fn download(
        &self,
        request: &Request,
        sink: impl FnMut(&[u8]) + 'static,
    ) -> Result<Response, Diagnostic> {
        let mut answer = Answer::streamed(Box::new(sink));
        let outcome = self.in_time(request, &mut answer).await;
        if outcome.is_ok() && !answer.release() {
            let detail = format!("the body of its {} is too large to hold", answer.status);
            return Err(transport_failed(&request.origin.destination).with_detail(detail));
        }
        self.conclude(request, answer, outcome, None)
    }

    /// As [`send`](Self::send), but keeps neither headers nor body, and shows the Inspector only a
    /// sample.
    pub async fn measure(&self, request: &Request) -> Result<Figures, Diagnostic> {
        let is_watched = self.context.is_capturing();
        let mut answer =
            if is_watched { Answer::whole(&self.context.secrets) } else { Answer::default() };
        let outcome = self.in_time(request, &mut answer).await;
        let Answer { status, body_bytes, .. } = answer;
        let latency = if is_watched {
            self.conclude(request, answer, outcome, Some(&self.measured_frames))?.latency
        } else {
            outcome.map_err(|problem| *problem)?
        };
        Ok(Figures { status, body_bytes, latency })
    }

    /// Gives the latency.
    async fn in_time(
        &self,
        request: &Request,
        answer: &mut Answer,
    ) -> Result<Time, Box<Diagnostic>> {
        let host = &self.context.host;
        let start = host.now();
        let outcome = host.in_time(request.timeout(), self.follow(request, answer)).await;
        outcome.ok_or_else(|| timed_out(request, answer))??;
        Ok(host.now() - start)
    }

    async fn follow(&self, first: &Request, answer: &mut Answer) -> Result<(), Box<Diagnostic>> {
        let mut redirected: Option<Box<Request>> = None;
        for _ in 0..=MOST_REDIRECTS {
            let request = redirected.as_deref().unwrap_or(first);
            answer.clear();
            self.ask(request, answer).await?;
            if let (401, Auth::Digest(_), Auth::None) =
                (answer.status, &first.parts.auth, &request.parts.auth)
            {
                let origin = request.url().origin().ascii_serialization();
                answer.unanswered = Some(codes::http_digest_other_origin(origin).into());
            }
            match redirect::follow(request, answer, &self.context.secrets) {
                Some(next) => redirected = Some(Box::new(next)),
                None => return Ok(()),
            }
        }
        let detail = format!("it was redirected more than {MOST_REDIRECTS} times");
        Err(transport_failed(&first.origin.destination).with_detail(detail).into())
    }

    /// Sends `request`, and again for each challenge that it should answer.
    async fn ask(&self, request: &Request, answer: &mut Answer) -> Result<(), Box<Diagnostic>> {
        let pool = self.pool(&request.origin)?;
        let login = if let Auth::Digest(login) = &request.parts.auth { Some(login) } else { None };
        let mut rounds = 0;
        loop {
            let authorization = login.and_then(|login| {
                self.memory.challenges().get(&request.origin)?.answer(login, request)
            });
            let extras = Extras { authorization, cookie: self.cookies_for(request) };
            pool.exchange(&self.context, request, &extras, answer).await?;
            if answer.headers.fields().get("set-cookie").is_some()
                && let Some(mut jar) = self.memory.jar()
            {
                jar.store(request.url(), answer.headers.fields(), self.date_ms());
            }
            if login.is_none() || answer.status != 401 || rounds == MOST_DIGEST_ROUNDS {
                return Ok(());
            }
            match self.learn_challenge(&request.origin, answer) {
                // Refused with a fresh nonce, the login is wrong, and insisting may lock it.
                Ok(is_stale) if rounds == 0 || is_stale => rounds += 1,
                outcome => {
                    answer.unanswered = outcome.err().map(Box::new);
                    return Ok(());
                }
            }
            answer.clear();
        }
    }

    /// Says whether the last answer was refused only for its nonce.
    fn learn_challenge(&self, origin: &Origin, answer: &Answer) -> Result<bool, Diagnostic> {
        let client_nonce = |theirs: &str| hex::encode(nonce(&self.context.host, theirs.as_bytes()));
        let challenge = Challenge::choose(answer.headers.fields(), client_nonce)?;
        let is_stale = challenge.is_stale;
        let mut known = self.memory.challenges();
        if !known.get(origin).is_some_and(|known| known.is_same(&challenge)) {
            if known.len() > MOST_ORIGINS {
                known.pop_first();
            }
            known.insert(origin.clone(), challenge);
        }
        Ok(is_stale)
    }

    fn pool(&self, origin: &Origin) -> Result<Rc<Pool>, Diagnostic> {
        let mut pools = self.pools.borrow_mut();
        if let Some(pool) = pools.get(origin) {
            return Ok(pool.clone());
        }
        if !pools.is_empty() && pools.len().is_multiple_of(MOST_ORIGINS) {
            pools.retain(|_, pool| Rc::strong_count(pool) > 1);
        }
        let pool = Rc::new(Pool::new(origin)?);
        pools.insert(origin.clone(), pool.clone());
        Ok(pool)
    }

    fn cookies_for(&self, request: &Request) -> Option<::http::HeaderValue> {
        let jar = self.memory.jar().filter(|jar| !jar.is_empty())?;
        jar.header(request.url(), request.typed_cookies(), self.date_ms())
    }

    fn date_ms(&self) -> i64 {
        self.context.host.unix_ms() as i64
    }

    /// Makes the response, and shows the exchange to the Inspector.
    fn conclude(
        &self,
        request: &Request,
        mut answer: Answer,
        outcome: Result<Time, Box<Diagnostic>>,
        sampler: Option<&Sampler>,
    ) -> Result<Response, Diagnostic> {
        let local = answer.local.take();
        let outcome = outcome.map(|latency| answer.into_response(latency, &self.context.secrets));
        let traffic = || Traffic {
            local: local.map(|address| address.to_string()).unwrap_or_default(),
            ..self.describe(request, outcome.as_ref().map_err(|problem| &**problem))
        };
        let frame = match sampler {
            Some(sampler) => self.context.capture_sampled(sampler, traffic),
            None => self.context.capture(traffic),
        };
        outcome.map(|response| Response { frame, ..response }).map_err(|problem| *problem)
    }

    /// Of the request, only the method and the URL are shown: its headers hold the credentials.
    fn describe(&self, request: &Request, outcome: Result<&Response, &Diagnostic>) -> Traffic<'_> {
        let traffic = Traffic {
            proto: Protocol::Http,
            remote: request.origin.destination.to_string(),
            summary: format!("{} {}", request.method(), request.url()),
            ..Traffic::default()
        };
        let response = match outcome {
            Ok(response) => response,
            Err(problem) => {
                let (verdict, detail) = (Some(problem.message.clone()), problem.detail.clone());
                return Traffic { verdict, detail, ..traffic };
            }
        };
        let Response { version, status, body, latency, .. } = response;
        let mut detail = format!("{version} {status} {}\n", response.status_text());
        for (name, value) in response.all_headers().filter(|(name, _)| name != "authorization") {
            let _ = writeln!(detail, "{name}: {value}");
        }
        let _ = write!(detail, "\n{}", self.context.secrets.excerpt(body, SHOWN_BODY_CHARACTERS));
        let mut verdict = format!("{status} in {} ms", latency.as_millis());
        if let Some(problem) = &response.unanswered {
            let _ = write!(verdict, " · {}", problem.message);
        }
        let size = Some(response.body_bytes);
        Traffic { size, detail: Some(detail), verdict: Some(verdict), ..traffic }
    }
}

#[cold]
fn timed_out(request: &Request, answer: &Answer) -> Diagnostic {
    let limit = request.timeout().as_millis();
    transport_timeout(&request.origin.destination).with_detail(match answer.status {
        0 => format!("no response in {limit} ms"),
        _ => format!("the body had not ended after {limit} ms and {} bytes", answer.body_bytes),
    })
}
