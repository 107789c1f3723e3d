//! A TCP door: each client gets a connection of its own to the target.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

use wiretrial_host::{TcpListener, TcpOptions, TcpStream};

use super::Relay;
use crate::RETRY_PAUSE;

pub(super) async fn serve(relay: Rc<Relay>, listener: TcpListener) {
    let connections = Rc::new(RefCell::new(BTreeMap::new()));
    for number in 0u64.. {
        let Some(accepted) = relay.closing.unless_raised(listener.accept()).await else { break };
        match accepted {
            Ok((client, _)) => {
                relay.record.borrow_mut().connections += 1;
                relay.open_connections.update(|open| open + 1);
                let (relay, others) = (relay.clone(), Rc::downgrade(&connections));
                let task = relay.far.clone().spawn(async move {
                    if let Err(error) = carry(&relay, client).await {
                        relay.count_failure(&error);
                    }
                    relay.open_connections.update(|open| open - 1);
                    others.upgrade().map(|others| others.borrow_mut().remove(&number));
                });
                connections.borrow_mut().insert(number, task);
            }
            // The client stays in the backlog, so it is late and not lost.
            Err(error) => {
                relay.record.borrow_mut().first_error.get_or_insert_with(|| error.to_string());
                relay.far.sleep(RETRY_PAUSE).await;
            }
        }
    }
    for connection in connections.take().into_values() {
        connection.await;
    }
}

async fn carry(relay: &Relay, client: TcpStream) -> io::Result<()> {
    let outcome = match relay.closing.unless_raised(connect(relay)).await {
        Some(Ok(server)) => {
            let count = |toward, bytes| relay.count_bytes(toward, bytes);
            relay.closing.unless_raised(relay.far.forward(client, server, count)).await
        }
        unconnected => {
            client.abort();
            unconnected.map(|outcome| outcome.map(drop))
        }
    };
    outcome.unwrap_or(Ok(()))
}

/// If no target can be reached, the error is that of the first.
async fn connect(relay: &Relay) -> io::Result<TcpStream> {
    let mut first_error = None;
    for (position, target) in relay.targets_in_turn() {
        let options = TcpOptions { abort_on_drop: true, ..TcpOptions::default() };
        match relay.far.connect(target, options).await {
            Ok(server) => {
                relay.preferred_target.set(position);
                return Ok(server);
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or(io::ErrorKind::AddrNotAvailable.into()))
}
