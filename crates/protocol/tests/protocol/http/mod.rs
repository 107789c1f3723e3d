//! The HTTP client.

mod auth;
mod connections;
mod cookies;
mod exchanges;
mod http2;
mod nginx;
mod redirects;
pub(crate) mod scripted;

use wiretrial_protocol::http::{Field, Request, RequestParts};

use crate::rig::ms;

/// `line` is a method and a URL. The request has a second to finish.
fn parts(line: &str, headers: &[(&str, &str)]) -> RequestParts {
    let (method, url) = line.split_once(' ').unwrap();
    let bare = RequestParts::new(method.parse().unwrap(), url.parse().unwrap(), ms(1000));
    RequestParts { headers: fields(headers), ..bare }
}

pub(crate) fn fields(headers: &[(&str, &str)]) -> Vec<Field> {
    headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn request(line: &str) -> Request {
    prepared(parts(line, &[]))
}

fn prepared(parts: RequestParts) -> Request {
    Request::new(parts).unwrap()
}
