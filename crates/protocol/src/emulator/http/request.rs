//! A request, as routes test it and templates read it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::net::SocketAddr;

use serde_json::{Map, Value as Json};
use wiretrial_expr::{Found, RoutePath, Secrets, Step, json_text};
use wiretrial_format::experiment::plan::{RequestPart, RequestPattern};

use crate::emulator::view::{parse_json, text_at};
use crate::emulator::{SUMMARY_CHARACTERS, View};
use crate::http::wire::{Fields, Headers};

/// Routes, templates and waits see no more of a body than this.
pub(super) const BODY_SEEN: usize = 64 << 10;

/// A request that can be kept.
#[derive(Clone, Debug)]
pub struct Request {
    pub from: SocketAddr,
    method: String,
    target: String,
    headers: Headers,
    pub(super) body: Vec<u8>,
    is_truncated: bool,
}

impl Request {
    pub fn matches(&self, pattern: &RequestPattern) -> bool {
        self.incoming().matches(pattern)
    }

    /// The `request` object. `route` is a path that it matches, and names its `params`.
    pub fn to_json(&self, route: Option<&RoutePath>) -> Json {
        RequestView { request: &self.incoming(), route }.to_json()
    }

    /// One masked line, such as `GET /orders/7`.
    pub fn summary(&self, secrets: &Secrets) -> String {
        secrets.excerpt(&self.incoming().line(), SUMMARY_CHARACTERS)
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        let fields = self.headers.fields().iter().map(|(name, value)| name.len() + value.len());
        self.target.len() + fields.sum::<usize>() + self.body.len()
    }

    pub(super) fn incoming(&self) -> Incoming<'_> {
        let Self { method, target, headers, body, .. } = self;
        let incoming = Incoming::new(method, target, headers.fields(), body, self.from);
        Incoming { is_truncated: self.is_truncated, ..incoming }
    }
}

/// A request in the bytes that it came in.
pub(super) struct Incoming<'a> {
    pub from: SocketAddr,
    method: &'a str,
    target: &'a str,
    path: &'a str,
    query: &'a str,
    fields: Fields<'a>,
    body: &'a [u8],
    is_truncated: bool,
    json: OnceCell<Json>,
}

impl<'a> Incoming<'a> {
    pub(super) fn new(
        method: &'a str,
        target: &'a str,
        fields: Fields<'a>,
        body: &'a [u8],
        from: SocketAddr,
    ) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        // A client that takes us for a proxy sends the whole URL.
        let path = match Some(path).filter(|it| !it.starts_with('/')).and_then(after_scheme) {
            Some(rest) => rest.find('/').map_or("/", |start| &rest[start..]),
            None => path,
        };
        let json = OnceCell::new();
        Self { from, method, target, path, query, fields, body, is_truncated: false, json }
    }

    /// With only the part of its body that is seen, which ends in no secret and no character.
    pub(super) fn cut(mut self, secrets: &Secrets) -> Self {
        if self.body.len() > BODY_SEEN {
            let end = secrets.safe_cut(self.body, BODY_SEEN);
            let starts_character = |&at: &usize| self.body[at] & 0xc0 != 0x80;
            let end = (end.saturating_sub(3)..=end).rfind(starts_character).unwrap_or(end);
            (self.body, self.is_truncated) = (&self.body[..end], true);
        }
        self
    }

    pub(super) fn to_request(&self) -> Request {
        Request {
            from: self.from,
            method: self.method.to_owned(),
            target: self.target.to_owned(),
            headers: self.fields.to_headers(),
            body: self.body.to_vec(),
            is_truncated: self.is_truncated,
        }
    }

    pub(super) fn line(&self) -> String {
        format!("{} {}", self.method, self.target)
    }

    #[inline]
    pub(super) fn matches(&self, pattern: &RequestPattern) -> bool {
        let takes =
            |wanted: &str| wanted == self.method || (wanted, self.method) == ("GET", "HEAD");
        pattern.path.matches(self.path)
            && pattern.method.as_ref().is_none_or(|wanted| takes(wanted.as_str()))
            && pattern
                .when
                .iter()
                .all(|(part, rule)| rule.holds(&self.part(part).unwrap_or_default()) == Some(true))
    }

    fn part(&self, part: &RequestPart) -> Option<Cow<'_, str>> {
        match part {
            RequestPart::Header(name) => self.header(name.as_str()),
            RequestPart::Query(key) => first(self.query(), key),
            RequestPart::Body => Some(String::from_utf8_lossy(self.body)),
            RequestPart::Json(path) => {
                path.find(self.json()).filter(|it| !it.is_null()).map(json_text)
            }
        }
    }

    fn header(&self, name: &str) -> Option<Cow<'a, str>> {
        self.fields.all(name).map(String::from_utf8_lossy).reduce(|all, next| all + ", " + next)
    }

    fn headers(&self) -> Json {
        let mut headers = Map::new();
        for (name, value) in self.fields.iter() {
            let value = String::from_utf8_lossy(value);
            let name = String::from_utf8_lossy(name).to_ascii_lowercase();
            match headers.get_mut(&name) {
                Some(Json::String(all)) => all.extend([", ", &value]),
                _ => drop(headers.insert(name, value.into())),
            }
        }
        headers.into()
    }

    fn query(&self) -> form_urlencoded::Parse<'a> {
        form_urlencoded::parse(self.query.as_bytes())
    }

    fn json(&self) -> &Json {
        self.json.get_or_init(|| if self.is_truncated { Json::Null } else { parse_json(self.body) })
    }
}

fn after_scheme(url: &str) -> Option<&str> {
    Some(url.split_once("://")?.1)
}

/// The `request` of a reply.
pub(super) struct RequestView<'a> {
    pub request: &'a Incoming<'a>,
    /// `None` for the fallback.
    pub route: Option<&'a RoutePath>,
}

impl View for RequestView<'_> {
    fn names(&self) -> &'static [&'static str] {
        &["method", "path", "params", "query", "headers", "body", "json", "from", "truncated"]
    }

    fn field(&self, name: &str, path: &[Step]) -> Found<'_> {
        let request = self.request;
        match (name, path) {
            ("method", _) => text_at(request.method, path),
            ("path", _) => text_at(request.path, path),
            ("params", _) => {
                pairs_at(self.route.into_iter().flat_map(|it| it.captures(request.path)), path)
            }
            ("query", _) => pairs_at(request.query(), path),
            ("headers", []) => Found::taken(request.headers(), path),
            ("headers", [Step::Key(name)]) => {
                request.header(name).map_or(Found::NoField, Found::Text)
            }
            ("body", _) => text_at(String::from_utf8_lossy(request.body), path),
            ("json", _) => Found::within(request.json(), path),
            ("from", _) => text_at(request.from.to_string(), path),
            ("truncated", _) if request.is_truncated => Found::taken(true.into(), path),
            _ => Found::NoField,
        }
    }
}

fn first<'a>(
    mut pairs: impl Iterator<Item = (impl AsRef<str>, Cow<'a, str>)>,
    key: &str,
) -> Option<Cow<'a, str>> {
    pairs.find(|pair| pair.0.as_ref() == key).map(|pair| pair.1)
}

/// What an object of `pairs` holds at `path`. Of the values of one key, the first counts.
fn pairs_at<'a>(
    pairs: impl Iterator<Item = (impl AsRef<str>, Cow<'a, str>)>,
    path: &[Step],
) -> Found<'a> {
    if let [Step::Key(key)] = path {
        return first(pairs, key).map_or(Found::NoField, Found::Text);
    }
    let mut object = Map::new();
    for (key, value) in pairs {
        object.entry(key.as_ref()).or_insert_with(|| value.into());
    }
    Found::taken(object.into(), path)
}
