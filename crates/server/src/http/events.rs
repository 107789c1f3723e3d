//! `GET /api/events`: a WebSocket on which a client only listens.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Query, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use futures_util::{SinkExt, stream};
use serde::Deserialize;
use tokio::time::{Instant, interval_at, timeout};

use super::answer::Refusal;
use super::{Limits, Shared, codes};
use crate::Listener;

const PING: Duration = Duration::from_secs(20);
const LARGEST_HEARD: usize = 1024;

#[derive(Deserialize)]
pub(super) struct Manner {
    /// Each message is an array of the events of one moment.
    #[serde(default)]
    batched: bool,
}

pub(super) async fn listen(
    State(site): Shared,
    manner: Result<Query<Manner>, QueryRejection>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refusal> {
    let Query(manner) = manner.map_err(Refusal::malformed)?;
    let upgrade = upgrade.map_err(Refusal::malformed)?;
    let Limits { sockets, stall, .. } = site.limits;
    let busy = |_| Refusal::new(StatusCode::TOO_MANY_REQUESTS, codes::api_busy(sockets));
    let place = site.sockets.clone().try_acquire_owned().map_err(busy)?;
    // Before the handshake ends, so that a client hears of all that it does next.
    let listener = site.bench.listen();
    let upgrade = (upgrade.read_buffer_size(LARGEST_HEARD))
        .max_frame_size(LARGEST_HEARD)
        .max_message_size(LARGEST_HEARD);
    Ok(upgrade.on_upgrade(async move |socket| {
        tell(socket, listener, manner, stall).await;
        drop(place);
    }))
}

/// Until the client leaves or stalls.
async fn tell(
    mut socket: WebSocket,
    mut listener: Listener,
    manner: Manner,
    longest_stall: Duration,
) -> Option<()> {
    let mut pings = interval_at(Instant::now() + PING, PING);
    loop {
        let messages = tokio::select! {
            post = listener.next() => match manner.batched {
                true => vec![Message::text(post?.to_array())],
                false => post?.events().map(Message::text).collect(),
            },
            _ = pings.tick() => vec![Message::Ping(Bytes::new())],
            heard = socket.recv() => heard?.ok().map(|_| Vec::new())?,
        };
        let mut messages = stream::iter(messages.into_iter().map(Ok));
        timeout(longest_stall, socket.send_all(&mut messages)).await.ok()?.ok()?;
    }
}
