//! Accepts connections, and bounds their number and their idleness.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Limits;

/// How long the last answers may take once the server closes.
const FAREWELL: Duration = Duration::from_secs(5);
/// After a failed accept, such as for want of descriptors.
const PAUSE: Duration = Duration::from_millis(50);

/// The addresses of a request's connection.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub client: SocketAddr,
    pub server: SocketAddr,
}

/// Returns after `closing`, when the answers that were under way have been sent.
pub(super) async fn serve(
    listener: TcpListener,
    router: Router,
    limits: Limits,
    closing: CancellationToken,
) {
    let places = Arc::new(Semaphore::new(limits.connections as usize));
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((stream, client)) = listener.accept().await else {
                sleep(PAUSE).await;
                continue;
            };
            let (router, closing) = (router.clone(), closing.clone());
            tokio::spawn(async move {
                converse(stream, client, router, limits.head, closing).await;
                drop(place);
            });
        }
    };
    closing.run_until_cancelled(accept).await;
    drop(listener);
    timeout(FAREWELL, places.acquire_many(limits.connections)).await.ok();
}

/// A connection that fails concerns only its client.
async fn converse(
    stream: TcpStream,
    client: SocketAddr,
    router: Router,
    longest_head: Duration,
    closing: CancellationToken,
) {
    let Ok(server) = stream.set_nodelay(true).and_then(|()| stream.local_addr()) else { return };
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<_>| {
        request.extensions_mut().insert(Ends { client, server });
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(longest_head);
    let mut connection =
        pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
