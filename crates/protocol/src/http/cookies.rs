//! A cookie jar, by RFC 6265.
//!
//! It has no list of public suffixes: a cookie for a top-level domain is refused, but one for
//! `co.uk` is not. Every request counts as same-site, as one typed into a browser does.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ::http::HeaderValue;
use url::{Host, Url};

use super::wire::Fields;

/// Each is at least what RFC 6265 asks a jar to hold.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::wire::ResponseHead;

    fn set(jar: &mut Jar, url: &str, cookie: &str) {
        let head = format!("HTTP/1.1 200 \nSet-Cookie: {cookie}\n\n");
        let head = ResponseHead::parse(head.as_bytes(), "GET").unwrap().unwrap();
        jar.store(&url.parse().unwrap(), head.fields, 1_700_000_000_000);
    }

    fn sent(jar: &Jar, url: &str) -> String {
        let header = jar.header(&url.parse().unwrap(), Vec::new(), 1_700_000_000_000);
        header.map(|it| it.to_str().unwrap().to_owned()).unwrap_or_default()
    }

    #[test]
    fn a_cookie_goes_only_where_rfc_6265_lets_it() {
        for (from, attributes, to, is_sent) in [
            ("http://a.test", "", "https://a.test:8443/x", true),
            ("http://a.test", "", "http://www.a.test", false),
            ("http://www.a.test", "Domain=.A.test", "http://x.y.a.test", true),
            ("http://www.a.test", "Domain=a.test", "http://ba.test", false),
            ("http://a.test", "Domain=b.test", "http://b.test", false),
            ("http://a.test", "Domain=www.a.test", "http://www.a.test", false),
            ("http://a.test", "Domain=test", "http://a.test", false),
            ("http://shop", "Domain=shop", "http://shop", true),
            ("http://10.0.0.1", "Domain=0.0.1", "http://10.0.0.1", false),
            ("http://a.test/x/y", "", "http://a.test/x", true),
            ("http://a.test/x/y", "Path=relative", "http://a.test/", false),
            ("http://a.test", "Path=/x", "http://a.test/x/y", true),
            ("http://a.test", "Path=/x", "http://a.test/xy", false),
            ("https://a.test", "Secure", "https://a.test", true),
            ("https://a.test", "Secure", "http://a.test", false),
            ("http://a.test", "Secure", "https://a.test", false),
            ("http://[::1]", "Secure", "http://[::1]", true),
            ("http://a.test", "Expires=Thu, 01-Jan-1970 00:00:01 GMT", "http://a.test", false),
            ("http://a", "Max-Age=1; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "http://a", true),
            ("http://a.test", "Max-Age=99999999999999999999", "http://a.test", true),
        ] {
            let mut jar = Jar::default();
            set(&mut jar, from, &format!("k=\"v\"; {attributes}"));
            let expected = if is_sent { "k=\"v\"" } else { "" };
            assert_eq!(sent(&jar, to), expected, "{from} {attributes} {to}");
        }
    }

    #[test]
    fn longer_paths_come_first_and_a_replaced_cookie_keeps_its_place() {
        let mut jar = Jar::default();
        for cookie in ["a=1", "b=2", "c=3", "a=4; Path=/x", "a=5", "b=; Max-Age=0"] {
            set(&mut jar, "http://h", cookie);
        }
        assert_eq!(sent(&jar, "http://h/x"), "a=4; a=5; c=3");
    }

    #[test]
    fn the_oldest_cookies_make_room() {
        let mut jar = Jar::default();
        set(&mut jar, "http://h", &format!("k={}", "v".repeat(LARGEST_COOKIE)));
        assert!(jar.is_empty());
        (0..=MOST_OF_A_DOMAIN).for_each(|name| set(&mut jar, "http://h", &format!("{name}=")));
        assert!(sent(&jar, "http://h").starts_with("1=; 2=;"));
        (0..MOST_COOKIES).for_each(|host| set(&mut jar, &format!("http://h{host}"), "k=v"));
        assert_eq!(jar.domains.values().flatten().count(), MOST_COOKIES);
        assert_eq!([sent(&jar, "http://h"), sent(&jar, "http://h0")], ["", "k=v"]);
    }
}
