//! The UDP relay.
//!
//! One task reads the listening socket, and one each client's socket to the target. A datagram that
//! is due at once goes out from the buffer that it was read into. The others wait in their lane,
//! whose own task sends them.

mod clients;
mod fates;
mod lane;

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_format::experiment::codes;
use wiretrial_host::UdpSocket;
use wiretrial_record::experiment::RelayCounts;

use self::clients::{Client, Clients};
use self::lane::Lane;
use super::core::Core;
use super::verdict::Way;
use crate::transport;
use crate::transport::PAUSE_AFTER_ERROR;

/// Returns only if the relay dies.
pub(super) async fn serve(core: Rc<Core>, socket: UdpSocket) {
    let socket = Rc::new(socket);
    let [to_target, to_client] = [Way::ToTarget, Way::ToClient].map(|way| {
        let lane = Rc::new(Lane::new(core.clone(), way, socket.clone()));
        core.tasks.spawn(core.host(), lane.clone().send_when_due());
        lane
    });
    let server = Server { core: core.clone(), to_target, to_client, clients: RefCell::default() };
    while core.error.get().is_none() {
        let received = receive(&core, &socket, |from, datagrams| server.take(from, datagrams));
        // Some systems tell here that an earlier answer found nobody.
        if received.await.is_err_and(|error| !is_refusal(&error)) {
            core.host().sleep(PAUSE_AFTER_ERROR).await;
        }
    }
    core.tasks.clear();
}

struct Server {
    core: Rc<Core>,
    to_target: Rc<Lane>,
    to_client: Rc<Lane>,
    clients: RefCell<Clients>,
}

impl Server {
    fn take(&self, from: SocketAddr, datagrams: &[&[u8]]) {
        let (core, mut clients) = (&self.core, self.clients.borrow_mut());
        // Asked first, since one of its sockets may have the port of a client that has left.
        if clients.sends_from(from) && core.host().is(&core.upstream) {
            let ring = || core.plan.target_place.blame(codes::impair_loop(&core.plan.target));
            core.error.get_or_init(ring);
            return;
        }
        if let Some(client) = clients.find(from) {
            return self.to_target.take(client, datagrams);
        }
        match clients.admit(core, from, |client| pass_answers(self.to_client.clone(), client)) {
            Ok(client) => self.to_target.take(&client, datagrams),
            Err(error) => core.count(core.phase(), |counts| {
                counts.received += datagrams.len() as u64;
                *blamed(&error, counts) += datagrams.len() as u64;
            }),
        }
    }
}

async fn pass_answers(lane: Rc<Lane>, client: Rc<Client>) {
    let core = lane.core();
    loop {
        let received = receive(core, &client.socket, |_, datagrams| lane.take(&client, datagrams));
        if let Err(error) = received.await {
            core.count(core.phase(), |counts| *blamed(&error, counts) += 1);
            if !is_refusal(&error) {
                core.host().sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
}

/// Hands over a batch, in runs that have one sender.
async fn receive(
    core: &Core,
    socket: &UdpSocket,
    take: impl Fn(SocketAddr, &[&[u8]]),
) -> io::Result<()> {
    let received = socket.receive_batch(|batch| {
        core.count(core.phase(), |counts| {
            counts.received += batch.overflowed;
            counts.failed += batch.overflowed;
        });
        let mut datagrams = batch.datagrams;
        for senders in batch.senders.chunk_by(|one, other| one == other) {
            let run;
            (run, datagrams) = datagrams.split_at(senders.len());
            take(senders[0], run);
        }
    });
    received.await
}

/// Whether it is the news that an earlier datagram found a closed port.
fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset)
}

/// The count for what `error` cost: this machine's, or the far side's.
fn blamed<'a>(error: &io::Error, counts: &'a mut RelayCounts) -> &'a mut u64 {
    if !is_refusal(error) && transport::is_local(&transport::problem(error, "")) {
        &mut counts.failed
    } else {
        &mut counts.refused
    }
}
