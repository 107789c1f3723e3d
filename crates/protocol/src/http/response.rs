//! What came back.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use ::http::StatusCode;
use serde_json::Value as Json;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::{Secrets, read_json};

use super::wire::Headers;

/// How many bytes of a body are kept.
pub const BODY_LIMIT: usize = 256 << 10;
/// How much of a redirect or a challenge is held back from a sink, in case it is the last response.
const HELD_LIMIT: usize = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Version {
    #[default]
    Http1,
    Http2,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Http1 { "HTTP/1.1" } else { "HTTP/2" })
    }
}

/// The last response of an exchange. Nothing in it is masked.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub version: Version,
    pub headers: Headers,
    /// At most the first [`BODY_LIMIT`] bytes, as lossy UTF-8.
    pub body: String,
    /// The size of the whole body.
    pub body_bytes: u64,
    /// Whether `body` is only a part.
    pub truncated: bool,
    /// From the start of the first request to the last byte, with connecting.
    pub latency: Time,
    /// Why a request with Digest was left with this 401 without answering it.
    pub unanswered: Option<Box<Diagnostic>>,
    /// Its number in the Inspector.
    pub frame: Option<u64>,
    pub(super) json: OnceLock<Arc<serde_json::Result<Json>>>,
}

impl Response {
    /// The body as JSON, which is read once however many steps look at it.
    pub fn json(&self) -> Result<&Json, &serde_json::Error> {
        self.json.get_or_init(|| Arc::new(read_json(self.body.as_bytes()))).as_ref().as_ref()
    }

    /// The first header called `name`, in any letter case.
    pub fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        self.headers.fields().get(name).map(String::from_utf8_lossy)
    }

    /// Names in lower case, and values.
    pub fn all_headers(&self) -> impl Iterator<Item = (String, Cow<'_, str>)> {
        self.headers.fields().iter().map(|(name, value)| {
            (String::from_utf8_lossy(name).to_ascii_lowercase(), String::from_utf8_lossy(value))
        })
    }

    /// The usual words for the status, if it has any.
    pub fn status_text(&self) -> &'static str {
        StatusCode::from_u16(self.status).ok().and_then(|it| it.canonical_reason()).unwrap_or("")
    }
}

/// As much of a [`Response`] as a load needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figures {
    pub status: u16,
    pub body_bytes: u64,
    pub latency: Time,
}

/// One response while it arrives. It keeps what its reader asked for and no more.
#[derive(Default)]
pub(super) struct Answer {
    pub status: u16,
    pub version: Version,
    pub headers: Headers,
    pub body_bytes: u64,
    pub unanswered: Option<Box<Diagnostic>>,
    /// The port that asked, while the Inspector watches.
    pub local: Option<Box<std::net::SocketAddr>>,
    body: Vec<u8>,
    /// How much of the body to keep; with none, headers are kept only if the client needs them.
    room: usize,
    /// Takes the body in place of `body`, unless another response may follow.
    sink: Option<Sink>,
}

type Sink = Box<dyn FnMut(&[u8])>;

impl Answer {
    /// For a reader of headers and body. The default is for one who wants only [`Figures`].
    pub(super) fn whole(secrets: &Secrets) -> Self {
        Self { room: BODY_LIMIT + secrets.reach().max(1), ..Self::default() }
    }

    pub(super) fn streamed(sink: Sink) -> Self {
        Self { room: HELD_LIMIT, sink: Some(sink), ..Self::default() }
    }

    /// Gives the sink what was held back from it. Says whether it has had the whole body.
    pub(super) fn release(&mut self) -> bool {
        self.sink.iter_mut().for_each(|sink| sink(&self.body));
        !self.may_be_followed() || self.body.len() as u64 == self.body_bytes
    }

    fn may_be_followed(&self) -> bool {
        matches!(self.status, 300..=399 | 401)
    }

    /// Makes way for the next response of the exchange.
    pub(super) fn clear(&mut self) {
        *self = Self { room: self.room, sink: self.sink.take(), ..Self::default() };
    }

    pub(super) fn take_head(
        &mut self,
        (version, status): (Version, u16),
        sets_cookies: bool,
        headers: impl FnOnce() -> Headers,
    ) {
        (self.version, self.status) = (version, status);
        if self.room > 0 || sets_cookies || self.may_be_followed() {
            self.headers = headers();
        }
    }

    pub(super) fn take_content(&mut self, content: &[u8]) {
        self.body_bytes += content.len() as u64;
        let is_last = !self.may_be_followed();
        if let Some(sink) = self.sink.as_mut().filter(|_| is_last) {
            return sink(content);
        }
        self.body.extend_from_slice(&content[..content.len().min(self.room - self.body.len())]);
    }

    pub(super) fn into_response(mut self, latency: Time, secrets: &Secrets) -> Response {
        let end = secrets.safe_cut(&self.body, character_start(&self.body, BODY_LIMIT));
        self.body.truncate(end);
        let as_lossy = |error: std::string::FromUtf8Error| {
            String::from_utf8_lossy(error.as_bytes()).into_owned()
        };
        Response {
            status: self.status,
            version: self.version,
            headers: self.headers,
            body: String::from_utf8(self.body).unwrap_or_else(as_lossy),
            body_bytes: self.body_bytes,
            truncated: (end as u64) < self.body_bytes,
            latency,
            unanswered: self.unanswered,
            frame: None,
            json: OnceLock::new(),
        }
    }
}

/// The start of the UTF-8 character that byte `at` belongs to.
fn character_start(bytes: &[u8], at: usize) -> usize {
    let is_start = |&at: &usize| bytes.get(at).is_none_or(|byte| byte & 0xc0 != 0x80);
    (at.saturating_sub(3)..=at).rfind(is_start).unwrap_or(at)
}
