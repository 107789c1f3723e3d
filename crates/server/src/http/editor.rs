//! The editor's page, scripts and styles.

use std::io::Read;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use flate2::read::GzDecoder;

use super::Shared;
use super::answer::{not_found, wrong_method};
use super::guard::all;

/// Each file's name, and its content in gzip.
const BUNDLE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundle.rs"));
const PAGE: &str = "index.html";

/// All but the page is sent to anyone: it is the same in every copy of wiretrial.
pub(super) async fn file(
    State(site): Shared,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let name = uri.path().strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or(PAGE);
    let takes_gzip = all(&headers, ACCEPT_ENCODING).split(',').any(|it| it.trim() == "gzip");
    let content = match unbundled_folder() {
        Some(folder) => super::files::inside(&folder, name.as_ref())
            .and_then(|path| std::fs::read(path).ok())
            .map(IntoResponse::into_response),
        None => bundled(name, takes_gzip),
    };
    let Some(content) = content else { return not_found(&uri).into_response() };
    if !matches!(method, Method::GET | Method::HEAD) {
        return ([("allow", "GET,HEAD")], wrong_method(method, uri).await).into_response();
    }
    if name == PAGE && !site.admits(&headers) {
        return Redirect::to("/login").into_response();
    }
    // An asset's name holds a hash of its content.
    let caching =
        if name.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-store" };
    let headers =
        [(CONTENT_TYPE, media_type(name)), (CACHE_CONTROL, caching), (VARY, "accept-encoding")];
    (headers, content).into_response()
}

/// Lets the editor's authors try a new bundle without compiling the server.
fn unbundled_folder() -> Option<std::path::PathBuf> {
    std::env::var_os("WIRETRIAL_EDITOR_DIR").filter(|_| cfg!(debug_assertions)).map(Into::into)
}

fn bundled(name: &str, takes_gzip: bool) -> Option<Response> {
    let (_, packed) = BUNDLE.iter().find(|file| file.0 == name)?;
    if takes_gzip {
        return Some(([(CONTENT_ENCODING, "gzip")], Bytes::from_static(packed)).into_response());
    }
    let mut plain = Vec::new();
    GzDecoder::new(*packed).read_to_end(&mut plain).ok()?;
    Some(plain.into_response())
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    }
}
