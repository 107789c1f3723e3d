//! A browser exchanges the token for a cookie, by a link or by a form.

use std::time::{Duration, SystemTime};

use axum::extract::{FromRequest, Request, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use super::connections::Ends;
use super::{News, Shared};
use crate::workbench::locked;

const PAGE: &str = include_str!("sign_in.html");
const COMPLAINT: &str = r#"<p role="alert">That is not this server's token.</p>"#;
/// A browser that comes from another site keeps the cookie back from a redirect, but not from a
/// page of ours that leads on.
const ONWARD: &str = r#"<!doctype html><html lang="en"><title>wiretrial</title>
<meta http-equiv="refresh" content="0; url=/"><a href="/">Open the editor</a></html>"#;
const COST_OF_A_GUESS: Duration = Duration::from_secs(1);

#[derive(Default, Deserialize)]
struct Credentials {
    token: Option<String>,
    /// Stands for the token, once.
    ticket: Option<String>,
}

/// They come in the query of a GET, or the body of a POST.
pub(super) async fn sign_in(
    State(site): Shared,
    Extension(Ends { client, .. }): Extension<Ends>,
    headers: HeaderMap,
    request: Request,
) -> Response {
    let form = timeout(site.limits.form, Form::from_request(request, &())).await;
    let onward = || match headers.get("sec-fetch-site").is_some_and(|it| it == "cross-site") {
        true => Html(ONWARD).into_response(),
        false => Redirect::to("/").into_response(),
    };
    let accepted = match form.ok().and_then(Result::ok).map(|form| form.0).unwrap_or_default() {
        Credentials { token: Some(token), .. } => site.token.is(&token),
        Credentials { ticket: Some(guess), .. } => {
            locked(&site.ticket).take_if(|ticket| ticket.is(&guess)).is_some()
        }
        _ if site.admits(&headers) => return onward(),
        _ => return Html(PAGE).into_response(),
    };
    (site.log)(News::SignIn { client, accepted });
    if accepted {
        return ([(SET_COOKIE, site.sessions.begin(SystemTime::now()))], onward()).into_response();
    }
    sleep(COST_OF_A_GUESS).await;
    (StatusCode::UNAUTHORIZED, Html(PAGE.replace("<!-- complaint -->", COMPLAINT))).into_response()
}

pub(super) async fn sign_out(State(site): Shared, headers: HeaderMap) -> impl IntoResponse {
    ([(SET_COOKIE, site.sessions.end(&headers))], Redirect::to("/login"))
}
