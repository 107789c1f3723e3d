//! A connection of HTTP/2, which carries many exchanges at once.

use std::cell::Cell;
use std::net::SocketAddr;
use std::task::{Context, Waker};

use ::http::header::SET_COOKIE;
use ::http::uri::{Scheme, Uri};
use bytes::Bytes;
use h2::Reason;
use h2::client::{Builder, SendRequest};
use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::plan::Destination;
use wiretrial_host::{Host, Task};

use super::pool::Failure;
use super::request::{Extras, Request};
use super::response::{Answer, Version};
use super::wire::HEAD_LIMIT;
use crate::tls::Stream;
use crate::transport::{self, codes};

/// Content is taken as fast as it comes, so wide windows cost no memory.
const STREAM_WINDOW: u32 = 8 << 20;
const CONNECTION_WINDOW: u32 = 32 << 20;
/// Until the server names its limit. RFC 9113 recommends that it be no lower.
const ASSUMED_STREAMS: usize = 100;

pub(super) struct Connection {
    sender: SendRequest<Bytes>,
    pub local: Option<SocketAddr>,
    is_suspect: Cell<bool>,
    _driver: Task<()>,
}

impl Connection {
    pub(super) async fn open(
        host: &Host,
        stream: Stream,
        target: &Destination,
    ) -> Result<Self, Diagnostic> {
        let local = stream.tcp().address().ok();
        let handshake = Builder::new()
            .enable_push(false)
            .max_header_list_size(HEAD_LIMIT as u32)
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .initial_max_send_streams(ASSUMED_STREAMS)
            .handshake(stream);
        let (sender, driver) = handshake.await.map_err(|error| problem(&error, target))?;
        // Its error reaches every exchange that it concerns.
        let _driver = host.spawn(async move { drop(driver.await) });
        Ok(Self { sender, local, is_suspect: Cell::new(false), _driver })
    }

    /// Whether it takes new exchanges: not after a GOAWAY, an error, or an exchange given up on.
    pub(super) fn is_open(&self) -> bool {
        let ready = self.sender.clone().poll_ready(&mut Context::from_waker(Waker::noop()));
        !self.is_suspect.get() && matches!(ready, std::task::Poll::Ready(Ok(())))
    }

    pub(super) fn stream_limit(&self) -> usize {
        self.sender.current_max_send_streams().max(1)
    }

    pub(super) async fn exchange(
        &self,
        request: &Request,
        extras: &Extras,
        answer: &mut Answer,
    ) -> Result<(), Failure> {
        let target = &request.origin.destination;
        let head = head(request, extras).ok_or_else(|| {
            codes::transport_failed(target).with_detail("HTTP/2 cannot carry this URL and headers")
        })?;
        let before_head = |error: h2::Error| {
            // Both say that the server has not acted on the request, and never will.
            let is_refused = error.is_go_away() || error.reason() == Some(Reason::REFUSED_STREAM);
            Failure::new(problem(&error, target), error.is_remote() && is_refused)
        };
        let body = request.parts.body.clone().filter(|body| !body.is_empty());
        let (response, mut upload) =
            self.sender.clone().send_request(head, body.is_none()).map_err(before_head)?;
        if let Some(body) = body {
            // This fails only if the stream has, which the response reports.
            let _ = upload.send_data(body, true);
        }
        let suspicion = SetIfDropped(&self.is_suspect);
        let response = response.await;
        std::mem::forget(suspicion);

        let (head, mut content) = response.map_err(before_head)?.into_parts();
        let sets_cookies = head.headers.contains_key(SET_COOKIE);
        let status = (Version::Http2, head.status.as_u16());
        answer.take_head(status, sets_cookies, || (&head.headers).into());
        while let Some(piece) = content.data().await {
            let piece = piece.map_err(|error| problem(&error, target))?;
            answer.take_content(&piece);
            let released = content.flow_control().release_capacity(piece.len());
            released.map_err(|error| problem(&error, target))?;
        }
        Ok(())
    }
}

/// A request that timed out unanswered may have met a dead connection, which a retry must avoid.
struct SetIfDropped<'a>(&'a Cell<bool>);

impl Drop for SetIfDropped<'_> {
    fn drop(&mut self) {
        self.0.set(true);
    }
}

fn head(request: &Request, extras: &Extras) -> Option<::http::Request<()>> {
    let uri = Uri::builder().scheme(Scheme::HTTPS).authority(request.authority());
    let mut head = ::http::Request::new(());
    *head.method_mut() = request.method().clone();
    *head.uri_mut() = uri.path_and_query(request.target()).build().ok()?;
    *head.headers_mut() = request.http2_fields(extras)?;
    Some(head)
}

#[cold]
fn problem(error: &h2::Error, target: &Destination) -> Diagnostic {
    match error.get_io() {
        Some(error) => transport::problem(error, target),
        None if error.is_remote() => codes::transport_reset(target).with_detail(error),
        None => codes::transport_failed(target).with_detail(error),
    }
}
