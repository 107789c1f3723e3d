//! A response as bytes. Its framing is always ours, whatever its headers say.

use std::borrow::Cow;
use std::time::{Duration, UNIX_EPOCH};

use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, DATE, TRANSFER_ENCODING};
use http::{HeaderName, HeaderValue, StatusCode};
use serde::de::IgnoredAny;
use wiretrial_base::Diagnostic;
use wiretrial_expr::Filling;
use wiretrial_format::experiment::plan::{Response, ResponseFault};

use crate::http::wire::{RequestHead, write_field};

/// What a request asks of the framing of its response.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Asker {
    is_head: bool,
    is_http_10: bool,
    keeps_alive: bool,
}

impl Asker {
    pub(super) fn of(head: &RequestHead) -> Self {
        Self {
            is_head: head.method == "HEAD",
            is_http_10: head.is_http_10,
            // What follows a `CONNECT` is not HTTP.
            keeps_alive: head.keep_alive && head.method != "CONNECT",
        }
    }
}

/// All of a response that does not depend on who asks, or when.
#[derive(Clone, Debug, Default)]
pub(super) struct Reply {
    pub status: u16,
    /// The status line and the fields.
    head: Vec<u8>,
    body: String,
    /// The `Content-Length` that was written for it, which only an answer to `HEAD` can keep.
    stated_length: Option<usize>,
    has_date: bool,
    closes: bool,
}

impl Reply {
    /// The emulator's own answer, such as `{"error":"no_route"}`.
    pub(super) fn error(status: u16, body: &serde_json::Value) -> Self {
        let mut reply = Self::default();
        reply.begin(status);
        reply.body = body.to_string();
        reply.name_type();
        reply
    }

    /// Makes this the reply of `response`, in the room that it has.
    pub(super) fn fill(
        &mut self,
        response: &Response,
        filling: &mut Filling,
    ) -> Result<(), Diagnostic> {
        self.begin(response.status);
        for (name, value) in &response.headers {
            self.add(name, &*value.fill(filling)?);
        }
        let body = &response.body;
        body.template().fill_into(filling, &mut self.body).map_err(|it| body.place().blame(it))?;
        if !response.headers.iter().any(|(name, _)| name == CONTENT_TYPE) {
            self.name_type();
        }
        if response.fault == ResponseFault::Malformed {
            self.body.truncate(self.body.floor_char_boundary(self.body.len() / 2));
            if self.body.trim().is_empty() || is_json(&self.body) {
                self.body.push('{');
            }
        }
        Ok(())
    }

    fn begin(&mut self, status: u16) {
        self.head.clear();
        self.body.clear();
        // A client would wait for the response that is to follow a 1xx.
        (self.status, self.closes) = (status, status < 200);
        (self.stated_length, self.has_date) = (None, false);
        let mut digits = itoa::Buffer::new();
        for part in ["HTTP/1.1 ", digits.format(status), " ", reason(status), "\r\n"] {
            self.head.extend_from_slice(part.as_bytes());
        }
    }

    /// A `HeaderValue` cannot hold a line break.
    pub(super) fn add(&mut self, name: &HeaderName, value: &HeaderValue) {
        let text = || value.to_str().unwrap_or_default();
        if name == CONTENT_LENGTH {
            self.stated_length = text().trim().parse().ok();
        } else if name != TRANSFER_ENCODING {
            self.has_date |= name == DATE;
            self.closes |= name == CONNECTION
                && text().split(',').any(|token| token.trim().eq_ignore_ascii_case("close"));
            write_field(&mut self.head, name, value);
        }
    }

    fn name_type(&mut self) {
        if is_json(&self.body) {
            write_field(&mut self.head, CONTENT_TYPE, "application/json");
        } else if !self.body.is_empty() {
            write_field(&mut self.head, CONTENT_TYPE, "text/plain; charset=utf-8");
        }
    }

    /// Appends the response, and says whether the connection must be closed after it.
    pub(super) fn write(&self, asker: Asker, date: &str, out: &mut Vec<u8>) -> bool {
        out.extend_from_slice(&self.head);
        if !self.has_date {
            write_field(out, "date", date);
        }
        if !asker.keeps_alive && !self.closes {
            write_field(out, "connection", "close");
        } else if asker.is_http_10 && !self.closes {
            write_field(out, "connection", "keep-alive");
        }
        if let Some(body) = self.body() {
            let length = self.stated_length.filter(|_| asker.is_head).unwrap_or(body.len());
            write_field(out, "content-length", itoa::Buffer::new().format(length));
        }
        out.extend_from_slice(b"\r\n");
        out.extend_from_slice(self.body().filter(|_| !asker.is_head).unwrap_or("").as_bytes());
        self.closes || !asker.keeps_alive
    }

    /// `None` if its status allows none.
    fn body(&self) -> Option<&str> {
        (!matches!(self.status, ..200 | 204 | 304)).then_some(&self.body)
    }

    /// Such as `200 OK · 17 B`.
    pub(super) fn summary(&self) -> String {
        let status = format!("{} {}", self.status, reason(self.status));
        format!("{} · {} B", status.trim_end(), self.body().map_or(0, str::len))
    }

    pub(super) fn head(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.head)
    }

    pub(super) fn text(&self) -> &str {
        self.body().unwrap_or_default()
    }
}

fn reason(status: u16) -> &'static str {
    StatusCode::from_u16(status).ok().and_then(|it| it.canonical_reason()).unwrap_or_default()
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// The value of `Date`, which is written out once a second.
#[derive(Default)]
pub(super) struct Date {
    second: Option<u64>,
    text: String,
}

impl Date {
    pub(super) fn at(&mut self, unix_ms: u64) -> &str {
        let second = unix_ms / 1000;
        if self.second.replace(second) != Some(second) {
            self.text = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(second));
        }
        &self.text
    }
}
