//! A cookie jar, by RFC 6265.
//!
//! It has no list of public suffixes: a cookie for a top-level domain is refused, but one for
//! `co.uk` is not. Every request counts as same-site, as one typed into a browser does.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ::http::HeaderValue;
use url::{Host, Url};

use super::wire::Fields;

/// The least that RFC 6265 asks a jar to hold, but for the count of one domain, which is a browser's.
const LARGEST_COOKIE: usize = 4096;
const MOST_OF_A_DOMAIN: usize = 180;
const MOST_COOKIES: usize = 3000;

/// Times are milliseconds since 1970.
#[derive(Default)]
pub(super) struct Jar {
    /// The cookies of each domain, the oldest first. No list is empty.
    domains: BTreeMap<String, Vec<Cookie>>,
    count: usize,
    stored: u64,
}

struct Cookie {
    name: String,
    value: String,
    path: String,
    is_host_only: bool,
    is_secure: bool,
    expires_ms: i64,
    /// Its place among all that were ever stored.
    number: u64,
}

impl Jar {
    pub(super) fn is_empty(&self) -> bool {
        self.domains.is_empty()
    }

    /// Takes the cookies that a response from `url` sets.
    pub(super) fn store(&mut self, url: &Url, fields: Fields, now_ms: i64) {
        for line in fields.all("set-cookie").filter_map(|line| str::from_utf8(line).ok()) {
            self.stored += 1;
            if let Some((domain, cookie)) = Cookie::parse(line, url, now_ms, self.stored) {
                self.insert(domain, cookie, now_ms);
            }
        }
    }

    /// The `Cookie` header for `url`, if the jar adds to `typed`, whose names it leaves alone.
    pub(super) fn header(&self, url: &Url, typed: Vec<u8>, now_ms: i64) -> Option<HeaderValue> {
        let is_typed = |name: &str| {
            let mut pairs = typed.split(|&byte| byte == b';').map(<[u8]>::trim_ascii);
            pairs.any(|pair| pair.split(|&byte| byte == b'=').next() == Some(name.as_bytes()))
        };
        let mut sent = Vec::new();
        for (level, domain) in domains_of(url).enumerate() {
            sent.extend(self.domains.get(domain).into_iter().flatten().filter(|it| {
                (level == 0 || !it.is_host_only)
                    && now_ms < it.expires_ms
                    && is_within(url.path(), &it.path)
                    && (!it.is_secure || is_trustworthy(url))
                    && !is_typed(&it.name)
            }));
        }
        if sent.is_empty() {
            return None;
        }
        sent.sort_by_key(|it| (Reverse(it.path.len()), it.number));
        let mut header = typed;
        for Cookie { name, value, .. } in sent {
            let separator = if header.is_empty() { "" } else { "; " };
            header.extend([separator, name, "=", value].iter().flat_map(|part| part.bytes()));
        }
        header.try_into().ok()
    }

    fn insert(&mut self, domain: String, mut cookie: Cookie, now_ms: i64) {
        self.change(domain, |cookies| {
            match cookies.iter_mut().find(|it| it.name == cookie.name && it.path == cookie.path) {
                Some(old) => {
                    cookie.number = old.number;
                    *old = cookie;
                }
                None => cookies.push(cookie),
            }
            cookies.retain(|it| now_ms < it.expires_ms);
            cookies.drain(..cookies.len().saturating_sub(MOST_OF_A_DOMAIN));
        });
        if self.count > MOST_COOKIES
            && let Some((domain, _)) = self.domains.iter().min_by_key(|(_, it)| it[0].number)
        {
            self.change(domain.clone(), |cookies| drop(cookies.remove(0)));
        }
    }

    fn change(&mut self, domain: String, work: impl FnOnce(&mut Vec<Cookie>)) {
        let mut cookies = self.domains.remove(&domain).unwrap_or_default();
        self.count -= cookies.len();
        work(&mut cookies);
        self.count += cookies.len();
        if !cookies.is_empty() {
            self.domains.insert(domain, cookies);
        }
    }
}

impl Cookie {
    /// The cookie and its domain, if `url` may set it.
    fn parse(line: &str, url: &Url, now_ms: i64, number: u64) -> Option<(String, Self)> {
        let set = cookie::Cookie::parse(line).ok()?;
        let host = url.host_str()?;
        let named = set.domain().filter(|it| !it.is_empty()).map(str::to_ascii_lowercase);
        let path = set.path().filter(|path| path.starts_with('/'));
        let path = path.unwrap_or_else(|| default_path(url.path()));
        let may_name = |named: &str| {
            named == host || (named.contains('.') && domains_of(url).any(|it| it == named))
        };
        let is_secure = set.secure() == Some(true);
        if !named.as_deref().is_none_or(may_name)
            || (is_secure && !is_trustworthy(url))
            || (set.name().len() + set.value().len()).max(path.len()) > LARGEST_COOKIE
        {
            return None;
        }
        let expires_ms = match (set.max_age(), set.expires_datetime()) {
            (Some(age), _) => now_ms.saturating_add(age.whole_seconds().saturating_mul(1000)),
            (None, Some(date)) => date.unix_timestamp().saturating_mul(1000),
            (None, None) => i64::MAX,
        };
        let cookie = Self {
            name: set.name().to_owned(),
            value: set.value().to_owned(),
            path: path.to_owned(),
            is_host_only: named.is_none(),
            is_secure,
            expires_ms,
            number,
        };
        Some((named.unwrap_or_else(|| host.to_owned()), cookie))
    }
}

/// The host, and then each domain that it lies in.
fn domains_of(url: &Url) -> impl Iterator<Item = &str> {
    let is_name = url.domain().is_some();
    std::iter::successors(url.host_str(), move |name| {
        name.split_once('.').filter(|_| is_name).map(|(_, parent)| parent)
    })
}

/// Browsers count this machine as secure, so that a service behaves the same in development.
fn is_trustworthy(url: &Url) -> bool {
    url.scheme() == "https"
        || url.host().is_some_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        })
}

fn default_path(path: &str) -> &str {
    path.rsplit_once('/').map(|(folder, _)| folder).filter(|it| !it.is_empty()).unwrap_or("/")
}

fn is_within(path: &str, scope: &str) -> bool {
    path.strip_prefix(scope)
        .is_some_and(|rest| rest.is_empty() || scope.ends_with('/') || rest.starts_with('/'))
}
