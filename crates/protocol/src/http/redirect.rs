//! The request that a redirect asks for.

use ::http::Method;
use wiretrial_expr::Secrets;

use super::request::{Auth, Request, take_login};
use super::response::Answer;

/// `None` if `answer` is no redirect, or leads nowhere that HTTP can go.
pub(super) fn follow(request: &Request, answer: &Answer, secrets: &Secrets) -> Option<Request> {
    let becomes_get = match answer.status {
        301 | 302 => request.method() == Method::POST,
        303 => request.method() != Method::HEAD,
        307 | 308 => false,
        _ => return None,
    };
    let location = String::from_utf8_lossy(answer.headers.fields().get("location")?);
    let url = request.url().join(&location).ok();
    let mut parts = request.parts.clone();
    parts.url = url.filter(|url| matches!(url.scheme(), "http" | "https"))?;
    take_login(&mut parts.url);
    if becomes_get {
        (parts.method, parts.body) = (Method::GET, None);
        parts.headers.retain(|(name, _)| {
            !name.as_str().starts_with("content-") && name != "transfer-encoding"
        });
    }
    if parts.url.origin() != request.url().origin() {
        parts.auth = Auth::None;
        parts.headers.retain(|(name, value)| {
            let text = String::from_utf8_lossy(value.as_bytes());
            let is_for_origin = matches!(
                name.as_str(),
                "authorization" | "proxy-authorization" | "cookie" | "host"
            );
            // A header that holds a secret is a credential, whatever it is called.
            !is_for_origin && secrets.mask(&text) == text
        });
    }
    Request::new(parts).ok()
}
