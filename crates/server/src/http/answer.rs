//! How a request's body is read, and how an error is answered.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, EXPECT};
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::TryStreamExt;
use schemars::JsonSchema;
use serde::Serialize;
use wiretrial_base::{Diagnostic, quoted};
use wiretrial_runner::Error;

use super::guard::all;
use super::{Site, codes};

pub(super) const LARGEST_BODY: usize = 24 << 20;
const LONGEST_DISCARD: Duration = Duration::from_secs(5);
pub(super) const JSON: &str = "application/json";
pub(super) const QUIET: &str = "wiretrial-quiet";
pub(super) const REAL_STATUS: &str = "wiretrial-status";

/// Why a request was not done.
#[derive(Serialize, JsonSchema)]
#[schemars(extend("allOf" = [{ "$ref": "#/components/schemas/Diagnostic" }]))]
pub(super) struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    #[serde(flatten)]
    #[schemars(skip)]
    first: Diagnostic,
    /// All of them, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Diagnostic>,
    /// The request is right, but the server's machine cannot do it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    local_fault: bool,
}

/// A body that says it is JSON, which no other site's form can.
pub(super) struct JsonBody(pub Bytes);

impl Refusal {
    pub(super) fn new(status: StatusCode, first: Diagnostic) -> Self {
        Self { status, first, problems: Vec::new(), local_fault: false }
    }

    pub(super) fn malformed(cause: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, codes::api_request_invalid(cause))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let all = error.diagnostics();
        Self {
            status: StatusCode::UNPROCESSABLE_ENTITY,
            first: all.first().cloned().unwrap_or_else(codes::api_fault),
            problems: if all.len() > 1 { all.to_vec() } else { Vec::new() },
            local_fault: matches!(error, Error::Machine(_)),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
    }
}

impl FromRequest<Arc<Site>> for JsonBody {
    type Rejection = Refusal;

    async fn from_request(request: Request, site: &Arc<Site>) -> Result<Self, Refusal> {
        let media_type = all(request.headers(), CONTENT_TYPE);
        if !media_type.split(';').next().is_some_and(|it| it.trim().eq_ignore_ascii_case(JSON)) {
            let problem = codes::command_json_required();
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, problem));
        }
        let too_large = || {
            let problem = codes::api_too_large(format_args!("{} MiB", LARGEST_BODY >> 20));
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, problem)
        };
        if all(request.headers(), CONTENT_LENGTH).parse().is_ok_and(|it: usize| it > LARGEST_BODY) {
            // Many clients read no answer until they have sent all, and would see only a reset.
            if !request.headers().contains_key(EXPECT) {
                let rest = request.into_body().into_data_stream().try_for_each(async |_| Ok(()));
                tokio::spawn(tokio::time::timeout(LONGEST_DISCARD, rest));
            }
            return Err(too_large());
        }
        let read = tokio::time::timeout(site.limits.body, Bytes::from_request(request, site)).await;
        let too_slow = |_| {
            Refusal::new(
                StatusCode::REQUEST_TIMEOUT,
                codes::api_request_invalid("its body did not come in time"),
            )
        };
        read.map_err(too_slow)?.map(Self).map_err(|error| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            _ => Refusal::malformed(error),
        })
    }
}

/// A browser logs every 422 as an error, so a page may ask for a 200 with the status in a header.
pub(super) async fn quiet_refusals(request: Request, next: Next) -> Response {
    let is_asked = request.headers().contains_key(QUIET);
    let mut response = next.run(request).await;
    let status = response.status();
    if is_asked && status == StatusCode::UNPROCESSABLE_ENTITY {
        response.headers_mut().insert(REAL_STATUS, status.as_u16().into());
        *response.status_mut() = StatusCode::OK;
    }
    response
}

pub(super) fn not_found(uri: &Uri) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, codes::api_not_found(quoted(uri.path())))
}

pub(super) async fn wrong_method(method: Method, uri: Uri) -> Refusal {
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, codes::api_method(method, quoted(uri.path())))
}

/// Does `work` where it holds up no other request.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    let failed = |_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, codes::api_fault());
    tokio::task::spawn_blocking(work).await.map_err(failed)
}
