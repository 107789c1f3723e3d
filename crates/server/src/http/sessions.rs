//! The cookies of browsers that have signed in.
//!
//! A cookie is its own expiry, signed with the token. So it outlasts a restart, after which an
//! open editor must be able to save its edits, and ends when the token changes.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use cookie::{Cookie, SameSite};
use ring::hmac;

use super::Token;
use crate::workbench::locked;

const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_SIGNED_OUT: usize = 1024;

pub(super) struct Sessions {
    key: hmac::Key,
    /// It differs with the token, since a browser shares cookies among the ports of a host.
    name: String,
    is_secure: bool,
    signed_out: Mutex<BTreeSet<Expiry>>,
}

/// In nanoseconds since 1970, which also tells one session from another.
type Expiry = u128;

impl Sessions {
    pub(super) fn new(token: &Token, is_secure: bool) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, token.reveal().as_bytes());
        let name = format!("wiretrial-{}", hex::encode(&hmac::sign(&key, b"name").as_ref()[..4]));
        Self { key, name, is_secure, signed_out: Mutex::default() }
    }

    /// Gives the value of `Set-Cookie`.
    pub(super) fn begin(&self, now: SystemTime) -> String {
        let expiry = nanoseconds(now + LIFETIME).to_string();
        let signature = hex::encode(hmac::sign(&self.key, expiry.as_bytes()));
        self.cookie(format!("{expiry}.{signature}"), LIFETIME)
    }

    /// Gives the value of `Set-Cookie`.
    pub(super) fn end(&self, headers: &HeaderMap) -> String {
        let mut signed_out = locked(&self.signed_out);
        signed_out.extend(self.shown_in(headers));
        while signed_out.len() > MOST_SIGNED_OUT {
            signed_out.pop_first();
        }
        self.cookie(String::new(), Duration::ZERO)
    }

    pub(super) fn admit(&self, headers: &HeaderMap, now: SystemTime) -> bool {
        self.shown_in(headers)
            .any(|expiry| expiry > nanoseconds(now) && !locked(&self.signed_out).contains(&expiry))
    }

    fn shown_in(&self, headers: &HeaderMap) -> impl Iterator<Item = Expiry> {
        // Other programs on this host may have set cookies that are not text.
        let lines = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
        let cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.filter(|cookie| cookie.name() == self.name).filter_map(|cookie| {
            let (expiry, signature) = cookie.value().split_once('.')?;
            hmac::verify(&self.key, expiry.as_bytes(), &hex::decode(signature).ok()?).ok()?;
            expiry.parse().ok()
        })
    }

    fn cookie(&self, value: String, lifetime: Duration) -> String {
        Cookie::build((&self.name, value))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(self.is_secure)
            .max_age(lifetime.try_into().unwrap_or_default())
            .to_string()
    }
}

fn nanoseconds(time: SystemTime) -> Expiry {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_lasts_seven_days_and_cannot_be_prolonged() {
        let sessions = Sessions::new(&Token::new(&"t".repeat(24), "").unwrap(), false);
        let day = |days: u64| SystemTime::UNIX_EPOCH + Duration::from_secs(days * 24 * 3600);
        let cookie = sessions.begin(day(0));
        let sent = |cookie: &str| HeaderMap::from_iter([(COOKIE, cookie.parse().unwrap())]);
        assert!(sessions.admit(&sent(&cookie), day(6)));
        assert!(!sessions.admit(&sent(&cookie), day(7)));
        assert!(!sessions.admit(&sent(&cookie.replacen('=', "=9", 1)), day(6)));
    }
}
