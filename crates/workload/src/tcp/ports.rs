//! A workload's ports, and the pairing of its clients with what its listener accepts.
//!
//! Ports follow from the workload's id, so that a flow takes the same one of several equal paths in
//! every run. They lie above those that Linux hands out, where programs seldom ask for one.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

use tokio::sync::oneshot;
use wiretrial_base::hash_name;
use wiretrial_format::plan::TcpWorkload;
use wiretrial_host::{Host, TcpListener, TcpOptions, TcpStream};

use super::Workload;
use crate::RETRY_PAUSE;

const SERVER_PORTS: RangeInclusive<u16> = TcpWorkload::SERVER_PORTS;
const CLIENT_PORTS: RangeInclusive<u16> = 62_000..=65_535;

/// Whether a segment between these ends, in either order, is of a workload's connection.
pub fn is_own_connection([one, other]: [SocketAddr; 2]) -> bool {
    SERVER_PORTS.contains(&one.port().min(other.port()))
        && CLIENT_PORTS.contains(&one.port().max(other.port()))
}

/// Counts round and round `ports`.
fn nth(ports: RangeInclusive<u16>, place: u64) -> u16 {
    ports.start() + (place % ports.len() as u64) as u16
}

fn first_place(id: &str) -> u64 {
    hash_name(id) >> 32
}

pub(super) fn listen(
    host: &Host,
    address: IpAddr,
    spec: &TcpWorkload,
) -> io::Result<(TcpListener, SocketAddr)> {
    for place in (first_place(&spec.id)..).take(SERVER_PORTS.len()) {
        let address = SocketAddr::new(address, nth(SERVER_PORTS, place));
        match host.listen(address, Some(&spec.congestion)) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
            outcome => return Ok((outcome?, address)),
        }
    }
    Err(io::ErrorKind::AddrInUse.into())
}

pub(super) struct Pairing {
    next_place: Cell<u64>,
    /// Who waits for the server's end of a connection, by the client's port.
    waiting: RefCell<BTreeMap<u16, oneshot::Sender<TcpStream>>>,
}

impl Pairing {
    pub(super) fn new(id: &str) -> Self {
        Self { next_place: Cell::new(first_place(id)), waiting: RefCell::default() }
    }

    /// The next port, unless a connection is still being made from it.
    fn reserve(&self) -> Option<(u16, oneshot::Receiver<TcpStream>)> {
        let port = nth(CLIENT_PORTS, self.next_place.replace(self.next_place.get() + 1));
        let mut waiting = self.waiting.borrow_mut();
        waiting.get(&port).is_none_or(oneshot::Sender::is_closed).then(|| {
            let (sender, receiver) = oneshot::channel();
            waiting.insert(port, sender);
            (port, receiver)
        })
    }
}

/// Gives the client's end, and the promise of the server's, which opens half a round trip later.
pub(super) async fn connect(
    workload: &Workload,
) -> io::Result<(TcpStream, oneshot::Receiver<TcpStream>)> {
    use io::ErrorKind::{AddrInUse, AddrNotAvailable};

    for (source_port, server_end) in CLIENT_PORTS.filter_map(|_| workload.pairing.reserve()) {
        let congestion = Some(&*workload.spec.congestion);
        let options = TcpOptions { congestion, source_port, ..TcpOptions::default() };
        match workload.client.connect(workload.server, options).await {
            Err(error) if matches!(error.kind(), AddrInUse | AddrNotAvailable) => {}
            outcome => return Ok((outcome?, server_end)),
        }
    }
    Err(AddrInUse.into())
}

pub(super) async fn accept_all(workload: &Workload, listener: &TcpListener) -> Infallible {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let unwanted = match workload.pairing.waiting.borrow_mut().remove(&peer.port()) {
                    Some(client) => client.send(stream).err(),
                    None => Some(stream),
                };
                if let Some(stream) = unwanted {
                    stream.abort();
                }
            }
            Err(error) => {
                workload.check_for_shortage(&error);
                workload.client.sleep(RETRY_PAUSE).await;
            }
        }
    }
}
