//! What every request must pass, and what every answer carries.

use std::net::IpAddr;
use std::time::SystemTime;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{self, AUTHORIZATION, HOST, ORIGIN, UPGRADE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use wiretrial_base::{Diagnostic, quoted};

use super::answer::Refusal;
use super::connections::Ends;
use super::{Shared, Site, codes};

/// The editor's libraries and the reports set inline styles. No script is inline.
const CONTENT_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; \
    frame-ancestors 'none'";

const USUAL_HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// Keeps out the pages of other sites, which a browser would let reach this port.
pub(super) async fn own_site_only(
    State(site): Shared,
    Extension(ends): Extension<Ends>,
    request: Request,
    next: Next,
) -> Response {
    let checked = host_of(request.headers(), &site.allowed_hosts, ends.server.ip())
        .and_then(|host| check_origin(&request, &host));
    let mut response = match checked {
        Ok(()) => next.run(request).await,
        Err(problem) => Refusal::new(StatusCode::FORBIDDEN, problem).into_response(),
    };
    for (name, value) in USUAL_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub(super) async fn token_holders_only(
    State(site): Shared,
    request: Request,
    next: Next,
) -> Response {
    if site.admits(request.headers()) {
        return next.run(request).await;
    }
    let refusal = Refusal::new(StatusCode::UNAUTHORIZED, codes::auth_required());
    ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}

impl Site {
    pub(super) fn admits(&self, headers: &HeaderMap) -> bool {
        let credentials =
            headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        credentials
            .is_some_and(|(kind, it)| kind.eq_ignore_ascii_case("bearer") && self.token.is(it))
            || self.sessions.admit(headers, SystemTime::now())
    }
}

/// A stranger's name can be made to lead here, but not the address that was itself dialled.
fn host_of(
    headers: &HeaderMap,
    allowed: &[String],
    dialled: IpAddr,
) -> Result<Authority, Diagnostic> {
    let is_ours = |name: String| match name.trim_matches(['[', ']']).parse::<IpAddr>() {
        _ if allowed.contains(&name) => true,
        Ok(address) => address.is_loopback() || address == dialled.to_canonical(),
        Err(_) => name == "localhost" || name.ends_with(".localhost"),
    };
    let is_plain = |host: &Authority| host.port().is_some() || host.host() == host.as_str();
    let sent = all(headers, HOST);
    let host = sent.parse::<Authority>().ok().filter(|host| is_plain(host) && !sent.contains('@'));
    host.filter(|host| is_ours(host.host().to_ascii_lowercase()))
        .ok_or_else(|| codes::auth_host(quoted(&sent)))
}

fn check_origin(request: &Request, host: &Authority) -> Result<(), Diagnostic> {
    let headers = request.headers();
    let only_reads =
        matches!(*request.method(), Method::GET | Method::HEAD) && !headers.contains_key(UPGRADE);
    let origin = all(headers, ORIGIN);
    // Behind a proxy with TLS, the page's scheme is not ours.
    let is_own =
        matches!(origin.split_once("://"), Some(("http" | "https", rest)) if rest == *host);
    match only_reads || !headers.contains_key(ORIGIN) || is_own {
        true => Ok(()),
        false => Err(codes::auth_origin(quoted(&origin))),
    }
}

/// A header's values as one list. That of a doubled `Host` or `Origin` is not well-formed.
pub(super) fn all(headers: &HeaderMap, name: HeaderName) -> String {
    let values = headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    Vec::from_iter(values).join(", ")
}
