//! Which handler answers which path.

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_FRAME_OPTIONS};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use schemars::JsonSchema;
use serde::Serialize;

use super::answer::{
    JSON, JsonBody, LARGEST_BODY, Refusal, blocking, quiet_refusals, wrong_method,
};
use super::connections::Ends;
use super::{News, Shared, Site, editor, events, files, guard, openapi, run, sign_in};

/// For those who have not shown the token yet.
const LARGEST_FORM: usize = 16 << 10;
/// A report loads and runs nothing, and only the editor may frame it.
const REPORT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    status: &'static str,
    version: &'static str,
    /// Whether a token is needed, which it always is.
    auth: bool,
}

pub(super) fn router(site: Arc<Site>) -> Router {
    let health = || Health { status: "ok", version: env!("CARGO_PKG_VERSION"), auth: true };
    let guarded = Router::new()
        .route("/api/run", post(run::start))
        .route("/api/invoke/{command}", post(invoke).route_layer(from_fn(quiet_refusals)))
        .route("/api/events", get(events::listen))
        .route("/api/files", get(files::download))
        .route("/api/reports/{id}", get(report))
        .route("/api/comparisons/{a}/{b}", get(comparison))
        .route("/api/openapi.json", get(async || Json(openapi())))
        .route_layer(DefaultBodyLimit::max(LARGEST_BODY))
        .route_layer(from_fn_with_state(site.clone(), guard::token_holders_only));
    let open = Router::new()
        .route("/api/health", get(async move || Json(health())))
        .route("/login", get(sign_in::sign_in).post(sign_in::sign_in))
        .route("/logout", post(sign_in::sign_out))
        .route_layer(DefaultBodyLimit::max(LARGEST_FORM));
    (guarded.merge(open).method_not_allowed_fallback(wrong_method).fallback(editor::file))
        .layer(from_fn_with_state(site.clone(), guard::own_site_only))
        .with_state(site)
}

async fn report(
    State(site): Shared,
    id: Result<Path<String>, PathRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Path(id) = id.map_err(Refusal::malformed)?;
    Ok(framed(blocking(move || site.bench.report_page(&id)).await??))
}

async fn comparison(
    State(site): Shared,
    ids: Result<Path<(String, String)>, PathRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Path((a, b)) = ids.map_err(Refusal::malformed)?;
    Ok(framed(blocking(move || site.bench.comparison_page(a, b)).await??))
}

/// A page that only the editor may show in a frame.
fn framed(page: String) -> impl IntoResponse {
    ([(CONTENT_SECURITY_POLICY, REPORT_POLICY), (X_FRAME_OPTIONS, "SAMEORIGIN")], Html(page))
}

async fn invoke(
    State(site): Shared,
    Extension(Ends { client, .. }): Extension<Ends>,
    command: Result<Path<String>, PathRejection>,
    JsonBody(arguments): JsonBody,
) -> Result<impl IntoResponse, Refusal> {
    let Path(command) = command.map_err(Refusal::malformed)?;
    let answer = blocking(move || {
        site.bench.invoke(&command, &arguments).inspect(|_| {
            if command.ends_with("_start") || command.ends_with("_send_node") {
                (site.log)(News::Job { client, command });
            }
        })
    });
    Ok(([(CONTENT_TYPE, JSON)], answer.await??))
}
