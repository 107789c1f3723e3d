//! A UDP door: each client gets a socket of its own towards the target, and its own answers.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use tokio::sync::mpsc;
use wiretrial_host::{Task, Toward, UdpSocket};

use super::Relay;

/// Past this, the client that has been silent for longest gives way.
const MOST_CLIENTS: usize = 1024;
/// When a client has this many datagrams waiting, the door waits for it.
const WAITING_DATAGRAMS: usize = 16;

struct Entrance {
    relay: Rc<Relay>,
    socket: UdpSocket,
    /// Counts datagrams. It orders activity where the clock cannot, since its zero may move.
    ticks: Cell<u64>,
}

struct Client {
    entrance: Rc<Entrance>,
    address: SocketAddr,
    last_active: Cell<u64>,
    has_failed: Cell<bool>,
}

struct Session {
    client: Rc<Client>,
    datagrams: mpsc::Sender<Vec<u8>>,
    task: Task<()>,
}

pub(super) async fn serve(relay: Rc<Relay>, socket: UdpSocket) {
    let entrance = Rc::new(Entrance { relay: relay.clone(), socket, ticks: Cell::new(0) });
    let mut sessions = BTreeMap::new();
    relay.closing.unless_raised(entrance.admit_all(&mut sessions)).await;
    for session in sessions.into_values() {
        session.task.cancel().await;
    }
}

impl Entrance {
    async fn admit_all(self: &Rc<Self>, sessions: &mut BTreeMap<SocketAddr, Session>) {
        loop {
            // An error here is the echo of an answer to a client that has left.
            let Ok((datagram, address)) = self.socket.receive().await else { continue };
            if sessions.len() == MOST_CLIENTS && !sessions.contains_key(&address) {
                let clients = sessions.values().map(|session| &session.client);
                let stalest = clients.min_by_key(|it| it.last_active.get()).map(|it| it.address);
                stalest.and_then(|address| sessions.remove(&address));
            }
            let session = sessions.entry(address).or_insert_with(|| self.open_session(address));
            session.client.note_activity();
            self.relay.count_bytes(Toward::Server, datagram.len() as u64);
            // A session takes datagrams for as long as it is listed.
            let _ = session.datagrams.send(datagram).await;
        }
    }

    fn open_session(self: &Rc<Self>, address: SocketAddr) -> Session {
        self.relay.record.borrow_mut().connections += 1;
        let client = Rc::new(Client {
            entrance: self.clone(),
            address,
            last_active: Cell::new(0),
            has_failed: Cell::new(false),
        });
        let (datagrams, waiting) = mpsc::channel(WAITING_DATAGRAMS);
        let task = self.relay.far.spawn(client.clone().serve(waiting));
        Session { client, datagrams, task }
    }
}

/// The datagrams of one client on their way out.
struct Outbox {
    waiting: mpsc::Receiver<Vec<u8>>,
    /// A refusal comes after the send that caused it, so that datagram is kept for the next target.
    last_sent: Option<Vec<u8>>,
    unsent: Vec<Vec<u8>>,
}

impl Client {
    async fn serve(self: Rc<Self>, waiting: mpsc::Receiver<Vec<u8>>) {
        let relay = &self.entrance.relay;
        let mut outbox = Outbox { waiting, last_sent: None, unsent: Vec::new() };
        while let Some(datagram) = outbox.next().await {
            outbox.unsent.push(datagram);
            let mut first_error = None;
            for (position, target) in relay.targets_in_turn() {
                let Err(error) = self.converse(position, target, &mut outbox).await else { return };
                first_error.get_or_insert(error);
                outbox.unsent.extend(outbox.last_sent.take());
            }
            // No target took this datagram. The next may find the service started.
            outbox.unsent.pop();
            first_error.iter().for_each(|error| self.fail(error));
        }
    }

    /// Relays to one target until the client is dropped. Only a target that has not answered is
    /// ever left, because a service may know its clients by their ports.
    async fn converse(
        &self,
        position: usize,
        target: SocketAddr,
        outbox: &mut Outbox,
    ) -> io::Result<()> {
        let relay = &self.entrance.relay;
        let upstream = relay.far.connect_udp(target)?;
        let mut is_settled = relay.targets.len() == 1;
        loop {
            let outcome = tokio::select! {
                biased;
                answer = upstream.receive() => match answer {
                    Ok((answer, _)) => {
                        is_settled = true;
                        relay.preferred_target.set(position);
                        self.pass_back(&answer).await;
                        Ok(())
                    }
                    Err(error) => Err(error),
                },
                datagram = outbox.next() => {
                    let Some(datagram) = datagram else { return Ok(()) };
                    outbox.send(datagram, &upstream, is_settled).await
                }
            };
            match outcome {
                Err(error) if is_settled => self.fail(&error),
                outcome => outcome?,
            }
        }
    }

    async fn pass_back(&self, answer: &[u8]) {
        self.note_activity();
        match self.entrance.socket.send_to(answer, self.address).await {
            Ok(()) => self.entrance.relay.count_bytes(Toward::Client, answer.len() as u64),
            Err(error) => self.fail(&error),
        }
    }

    fn note_activity(&self) {
        self.entrance.ticks.update(|ticks| ticks + 1);
        self.last_active.set(self.entrance.ticks.get());
    }

    fn fail(&self, error: &io::Error) {
        if !self.has_failed.replace(true) {
            self.entrance.relay.count_failure(error);
        }
    }
}

impl Outbox {
    async fn next(&mut self) -> Option<Vec<u8>> {
        match self.unsent.pop() {
            None => self.waiting.recv().await,
            datagram => datagram,
        }
    }

    async fn send(
        &mut self,
        datagram: Vec<u8>,
        upstream: &UdpSocket,
        is_settled: bool,
    ) -> io::Result<()> {
        let outcome = upstream.send(&datagram).await;
        match (&outcome, is_settled) {
            (Ok(()), _) => self.last_sent = (!is_settled).then_some(datagram),
            (Err(_), false) => self.unsent.push(datagram),
            // The error may be that of an earlier datagram, and must not cost this one.
            (Err(_), true) => upstream.send(&datagram).await?,
        }
        outcome
    }
}
