//! Accepting connections, and ending them when an outage begins.

use std::convert::Infallible;
use std::net::SocketAddr;

use wiretrial_host::{TcpListener, TcpStream, is_shortage};

use super::core::Core;
use super::note::Note;
use crate::transport::{MOST_CONNECTIONS, PAUSE_AFTER_ERROR};

/// Runs `serve` for each connection, as a task that ends with the emulator at the latest.
pub(super) async fn accept<F: Future<Output = ()> + 'static>(
    core: &Core,
    listener: TcpListener,
    mut serve: impl FnMut(TcpStream, SocketAddr) -> F,
) -> Infallible {
    let mut is_short = false;
    loop {
        let was_short = std::mem::take(&mut is_short);
        match listener.accept().await {
            Ok((stream, from)) if core.connections.len() < MOST_CONNECTIONS => {
                core.connections.spawn(core.host(), serve(stream, from));
            }
            Ok((stream, _)) => {
                stream.abort();
                core.counts.borrow_mut().refused += 1;
            }
            Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                // Without a descriptor for it, the same client is turned away again and again.
                is_short = is_shortage(&error);
                core.counts.borrow_mut().refused += u64::from(is_short && !was_short);
                core.host().sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
}

/// As [`accept`], but all connections are dropped each time the emulator goes down. What becomes
/// of those that come while it is down is up to `serve`.
pub(super) async fn accept_between_outages<F: Future<Output = ()> + 'static>(
    core: &Core,
    listener: TcpListener,
    serve: impl FnMut(TcpStream, SocketAddr) -> F,
) {
    let drop_at_outages = async {
        loop {
            core.next_outage().await;
            core.connections.clear();
        }
    };
    let never: Infallible = tokio::select! {
        biased;
        never = drop_at_outages => never,
        never = accept(core, listener, serve) => never,
    };
    match never {}
}

/// Whether a new connection must be closed because of an outage, in which case it is counted.
pub(super) fn is_turned_away(core: &Core, from: SocketAddr) -> bool {
    let is_down = core.down().is_some();
    if is_down {
        core.count_down();
        core.tell(from, || Note { request: "connection".into(), down: true, ..Note::default() });
    }
    is_down
}
