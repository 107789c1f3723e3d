//! The senders that a relay knows, each with its own socket to the target.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{AbortHandle, abortable};
use wiretrial_base::Time;
use wiretrial_host::UdpSocket;

use crate::relay::core::Core;

const MOST_CLIENTS: usize = 50_000;
/// What RFC 4787 asks of a NAT's mappings.
const LONGEST_IDLE: Time = Time::from_secs(120);
const SWEEP_INTERVAL: Time = Time::from_secs(1);

pub(super) struct Client {
    pub address: SocketAddr,
    /// Connected to the target.
    pub socket: UdpSocket,
    /// When its last datagram came or, if that is later, is due.
    busy_until: Cell<Time>,
}

impl Client {
    pub(super) fn keep_until(&self, time: Time) {
        self.busy_until.update(|until| until.max(time));
    }
}

#[derive(Default)]
pub(super) struct Clients {
    known: BTreeMap<SocketAddr, Entry>,
    /// The addresses of their sockets.
    own: BTreeSet<SocketAddr>,
    next_sweep: Time,
}

struct Entry {
    client: Rc<Client>,
    own: SocketAddr,
    reader: AbortHandle,
}

impl Clients {
    pub(super) fn find(&self, address: SocketAddr) -> Option<&Rc<Client>> {
        self.known.get(&address).map(|entry| &entry.client)
    }

    pub(super) fn sends_from(&self, address: SocketAddr) -> bool {
        self.own.contains(&address)
    }

    /// Opens a socket for a new client, and runs `read` for as long as that is known.
    pub(super) fn admit<F: Future<Output = ()> + 'static>(
        &mut self,
        core: &Core,
        address: SocketAddr,
        read: impl FnOnce(Rc<Client>) -> F,
    ) -> io::Result<Rc<Client>> {
        let now = core.host().now();
        self.sweep(now);
        if self.known.len() >= MOST_CLIENTS {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let socket = core.upstream.connect_udp(core.targets[0])?;
        let own = socket.address()?;
        let client = Rc::new(Client { address, socket, busy_until: Cell::new(now) });
        let (reading, reader) = abortable(read(client.clone()));
        core.tasks.spawn(core.host(), reading.map(drop));
        self.own.insert(own);
        self.known.insert(address, Entry { client: client.clone(), own, reader });
        Ok(client)
    }

    /// Forgets the idle. Only a newcomer needs their sockets, so this takes no timer.
    fn sweep(&mut self, now: Time) {
        if now < self.next_sweep {
            return;
        }
        self.next_sweep = now + SWEEP_INTERVAL;
        let is_idle = |entry: &Entry| entry.client.busy_until.get() + LONGEST_IDLE <= now;
        for (_, entry) in self.known.extract_if(.., |_, entry| is_idle(entry)) {
            entry.reader.abort();
            self.own.remove(&entry.own);
        }
    }
}
