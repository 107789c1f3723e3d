//! A request, prepared once to be sent many times.

use std::borrow::Cow;

use ::http::header::{self, HeaderName, HeaderValue};
use ::http::{HeaderMap, Method};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use url::{Position, Url};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::Filling;
use wiretrial_format::experiment::plan::{self, Destination, Tls};

use super::wire::write_field;
use crate::transport::codes::{transport_failed, transport_target_invalid};

const USER_AGENT: &str = concat!("wiretrial/", env!("CARGO_PKG_VERSION"));
/// A body up to this size is copied behind the head, so that both go out in one write.
const SMALL_BODY: usize = 16 << 10;

pub type Field = (HeaderName, HeaderValue);

/// A request as it was written, with its templates filled in.
#[derive(Clone)]
pub struct RequestParts {
    pub method: Method,
    /// A login in it is sent as Basic, unless there is `auth` or an `Authorization` header.
    pub url: Url,
    /// `Content-Length` is always that of the body, whatever is given here.
    pub headers: Vec<Field>,
    pub body: Option<Bytes>,
    pub auth: Auth,
    /// For the whole exchange, with its redirects and rounds.
    pub timeout: Time,
    pub tls: Tls,
}

#[derive(Clone)]
pub enum Auth {
    None,
    Basic(Login),
    Digest(Login),
    Bearer(String),
}

#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub password: String,
}

impl RequestParts {
    /// Without headers, body or login, and with the system's roots.
    pub fn new(method: Method, url: Url, timeout: Time) -> Self {
        let (auth, tls) = (Auth::None, Tls::default());
        Self { method, url, headers: Vec::new(), body: None, auth, timeout, tls }
    }

    /// Fills in the fields in the order that seeded generators depend on.
    pub fn fill(plan: &plan::HttpRequest, filling: &mut Filling) -> Result<Self, Diagnostic> {
        let url = plan.url.fill(filling)?.into_owned();
        let headers = fill_headers(&plan.headers, filling)?;
        let body = plan.body.as_ref().map(|body| body.fill(filling)).transpose()?;
        let mut login = |login: &plan::Login| -> Result<_, Diagnostic> {
            let username = login.username.fill(filling)?.into_owned();
            Ok(Login { username, password: login.password.fill(filling)?.into_owned() })
        };
        let auth = match &plan.auth {
            plan::Auth::None => Auth::None,
            plan::Auth::Basic(written) => Auth::Basic(login(written)?),
            plan::Auth::Digest(written) => Auth::Digest(login(written)?),
            plan::Auth::Bearer(token) => Auth::Bearer(token.fill(filling)?.into_owned()),
        };
        let body = body.map(|body| body.into_owned().into());
        let (method, tls) = (plan.method.clone(), plan.tls.clone());
        Ok(Self { method, url, headers, body, auth, timeout: plan.timeout, tls })
    }
}

/// Each name is filled in before its value. Rows with a blank name are left out.
pub fn fill_headers(
    rows: &[plan::Header],
    filling: &mut Filling,
) -> Result<Vec<Field>, Diagnostic> {
    let mut fields = Vec::with_capacity(rows.len());
    for row in rows {
        if let Some(name) = row.name.fill(filling)?.into_owned() {
            fields.push((name, row.value.fill(filling)?.into_owned()));
        }
    }
    Ok(fields)
}

/// Requests of one origin may share connections and credentials.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub destination: Destination,
    /// `None` for plain TCP.
    pub tls: Option<Tls>,
}

impl Origin {
    fn of(url: &Url, tls: &Tls) -> Option<Self> {
        let tls = match url.scheme() {
            "http" | "ws" => None,
            "https" | "wss" => Some(tls.clone()),
            _ => return None,
        };
        Some(Self { destination: Destination::of_url(url)?, tls })
    }
}

/// The fields that differ from one sending of a request to the next.
#[derive(Default)]
pub(super) struct Extras {
    pub authorization: Option<HeaderValue>,
    /// Takes the place of the cookies that were typed.
    pub cookie: Option<HeaderValue>,
}

pub struct Request {
    /// Here the URL has no login, and `auth` is only ever Digest: the others have become a header.
    pub(super) parts: RequestParts,
    pub(crate) origin: Origin,
    /// Whether it asks the server to close the connection afterwards.
    pub(super) is_last: bool,
    /// The request in HTTP/1.1 is these two, one after the other.
    start: Vec<u8>,
    large_body: Bytes,
    /// Where in `start` the line of typed cookies is, which is the last of the head.
    cookie_line: std::ops::Range<usize>,
}

impl Request {
    pub fn new(mut parts: RequestParts) -> Result<Self, Diagnostic> {
        let login_in_url = take_login(&mut parts.url);
        parts.url.set_fragment(None);
        let origin = Origin::of(&parts.url, &parts.tls);
        let origin = origin.ok_or_else(|| transport_target_invalid(&parts.url))?;
        settle_credentials(&mut parts, login_in_url).map_err(|_| {
            transport_failed(&origin.destination).with_detail("the token cannot stand in a header")
        })?;
        parts.headers.retain(|(name, _)| name != header::CONTENT_LENGTH);
        let is_last = parts.lists(header::CONNECTION, "close");
        let (start, large_body, cookie_line) = Default::default();
        let mut request = Self { parts, origin, is_last, start, large_body, cookie_line };
        request.serialise();
        Ok(request)
    }

    pub fn method(&self) -> &Method {
        &self.parts.method
    }

    /// Without the login and the fragment that it may have had.
    pub fn url(&self) -> &Url {
        &self.parts.url
    }

    pub fn timeout(&self) -> Time {
        self.parts.timeout
    }

    /// The path and the query.
    pub(super) fn target(&self) -> &str {
        &self.parts.url[Position::BeforePath..]
    }

    pub(super) fn authority(&self) -> &[u8] {
        let of_url = &self.parts.url[Position::BeforeHost..Position::AfterPort];
        self.parts.typed(header::HOST).next().unwrap_or(of_url.as_bytes())
    }

    pub(super) fn body(&self) -> &[u8] {
        self.parts.body.as_deref().unwrap_or_default()
    }

    /// All `Cookie` headers as the one that HTTP/1.1 allows.
    pub(super) fn typed_cookies(&self) -> Vec<u8> {
        self.parts.typed(header::COOKIE).collect::<Vec<_>>().join(&b"; "[..])
    }

    /// The head, and a small body with it.
    pub(crate) fn start(&self) -> &[u8] {
        &self.start
    }

    /// The request in HTTP/1.1, in two pieces.
    pub(super) fn http1(&self, extras: &Extras) -> (Cow<'_, [u8]>, &[u8]) {
        if extras.authorization.is_none() && extras.cookie.is_none() {
            return (Cow::Borrowed(&self.start), &self.large_body);
        }
        let mut start = Vec::with_capacity(2 * self.start.len());
        start.extend_from_slice(&self.start[..self.cookie_line.start]);
        if let Some(value) = &extras.authorization {
            write_field(&mut start, "Authorization", value);
        }
        match &extras.cookie {
            Some(value) => write_field(&mut start, "Cookie", value),
            None => start.extend_from_slice(&self.start[self.cookie_line.clone()]),
        }
        start.extend_from_slice(&self.start[self.cookie_line.end..]);
        (start.into(), &self.large_body)
    }

    /// The fields in HTTP/2, which forbids those that speak of a connection.
    pub(super) fn http2_fields(&self, extras: &Extras) -> Option<HeaderMap> {
        let is_sent = |(name, value): &&Field| match name.as_str() {
            "connection" | "keep-alive" | "proxy-connection" | "transfer-encoding" | "upgrade"
            | "host" => false,
            "te" => value == "trailers",
            "cookie" => extras.cookie.is_none(),
            _ => true,
        };
        let added = [
            (header::USER_AGENT, self.added_user_agent().map(HeaderValue::from_static)),
            (header::CONTENT_LENGTH, self.content_length().map(HeaderValue::from)),
            (header::AUTHORIZATION, extras.authorization.clone()),
            (header::COOKIE, extras.cookie.clone()),
        ];
        let added = added.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let mut fields = HeaderMap::new();
        for (name, value) in self.parts.headers.iter().filter(is_sent).cloned().chain(added) {
            fields.try_append(name, value).ok()?;
        }
        Some(fields)
    }

    fn added_user_agent(&self) -> Option<&'static str> {
        self.parts.typed(header::USER_AGENT).next().is_none().then_some(USER_AGENT)
    }

    /// Servers refuse some methods without a length, even if there is no body.
    fn content_length(&self) -> Option<usize> {
        let needs_one = matches!(self.parts.method, Method::POST | Method::PUT | Method::PATCH);
        (needs_one || !self.body().is_empty()).then_some(self.body().len())
    }

    fn serialise(&mut self) {
        let mut out = Vec::with_capacity(256);
        for piece in [self.parts.method.as_str(), " ", self.target(), " HTTP/1.1\r\n"] {
            out.extend_from_slice(piece.as_bytes());
        }
        write_field(&mut out, "Host", self.authority());
        if let Some(name) = self.added_user_agent() {
            write_field(&mut out, "User-Agent", name);
        }
        for (name, value) in &self.parts.headers {
            if name != header::HOST && name != header::COOKIE {
                let line = out.len();
                write_field(&mut out, name, value);
                capitalise(&mut out[line..][..name.as_str().len()]);
            }
        }
        let mut body = self.parts.body.clone().unwrap_or_default();
        if self.parts.lists(header::TRANSFER_ENCODING, "chunked") {
            body = as_chunks(&body).into();
        } else if let Some(length) = self.content_length() {
            write_field(&mut out, "Content-Length", itoa::Buffer::new().format(length));
        }
        self.cookie_line.start = out.len();
        if let cookies @ [_, ..] = &self.typed_cookies()[..] {
            write_field(&mut out, "Cookie", cookies);
        }
        self.cookie_line.end = out.len();
        out.extend_from_slice(b"\r\n");
        if body.len() <= SMALL_BODY {
            out.extend_from_slice(&std::mem::take(&mut body));
        }
        (self.start, self.large_body) = (out, body);
    }
}

impl RequestParts {
    fn typed(&self, name: HeaderName) -> impl Iterator<Item = &[u8]> {
        self.headers.iter().filter(move |field| field.0 == name).map(|field| field.1.as_bytes())
    }

    fn lists(&self, name: HeaderName, token: &str) -> bool {
        let mut items = self.typed(name).flat_map(super::wire::items);
        items.any(|item| item.eq_ignore_ascii_case(token.as_bytes()))
    }
}

/// Takes `user:password` out of `url`, decoded.
pub(super) fn take_login(url: &mut Url) -> Option<Vec<u8>> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_password(None).and(url.set_username("")).ok()?;
    Some(percent_decode_str(&login).collect())
}

/// Leaves one source of credentials: `auth`, else a typed header, else the URL.
fn settle_credentials(
    parts: &mut RequestParts,
    login_in_url: Option<Vec<u8>>,
) -> Result<(), header::InvalidHeaderValue> {
    let basic = |login: &[u8]| format!("Basic {}", STANDARD.encode(login));
    let value = match &parts.auth {
        Auth::None if parts.typed(header::AUTHORIZATION).next().is_some() => return Ok(()),
        Auth::None => login_in_url.as_deref().map(basic),
        Auth::Basic(it) => Some(basic(format!("{}:{}", it.username, it.password).as_bytes())),
        Auth::Bearer(token) => Some(format!("Bearer {token}")),
        Auth::Digest(_) => None,
    };
    parts.headers.retain(|(name, _)| name != header::AUTHORIZATION);
    if let Some(value) = value {
        parts.headers.push((header::AUTHORIZATION, value.try_into()?));
        parts.auth = Auth::None;
    }
    Ok(())
}

/// Case means nothing in a name, but small devices often know only `This-Form`.
fn capitalise(name: &mut [u8]) {
    for first in name.split_mut(|&byte| byte == b'-').filter_map(<[u8]>::first_mut) {
        first.make_ascii_uppercase();
    }
}

fn as_chunks(body: &[u8]) -> Vec<u8> {
    match body.len() {
        0 => b"0\r\n\r\n".to_vec(),
        length => [format!("{length:x}\r\n").as_bytes(), body, b"\r\n0\r\n\r\n"].concat(),
    }
}
