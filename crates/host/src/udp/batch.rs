//! Many datagrams for one system call, where the system offers that.

use std::cell::RefCell;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use socket2::SockRef;
use tokio::io::Interest;

use super::{UdpSocket, readable};
use crate::Either::{Real, Sim};
use crate::system;

/// The most datagrams that are received or sent at once.
pub const BATCH: usize = 64;
/// Holds any datagram. A power of two would put the starts of all in one set of the cache.
pub(crate) const SLOT: usize = (1 << 16) + 192;

/// Datagrams in the order of their arrival, each with its sender.
pub struct Batch<'a> {
    pub datagrams: &'a [&'a [u8]],
    pub senders: &'a [SocketAddr],
    /// How many the system has discarded since the last batch because the socket was not read
    /// quickly enough. Only Linux and simulated hosts tell.
    pub overflowed: u64,
}

impl UdpSocket {
    /// Waits for a datagram, and lends it and others that have come to `take`, which is called once
    /// and must not receive a batch itself.
    pub async fn receive_batch(&self, take: impl FnOnce(Batch)) -> io::Result<()> {
        let socket = match &self.inner {
            Real(socket) => socket,
            Sim(socket) => {
                let (datagram, sender) = socket.receive().await?;
                let (senders, overflowed) =
                    (&[self.sender_behind(sender)], socket.take_overflowed());
                take(Batch { datagrams: &[&datagram], senders, overflowed });
                return Ok(());
            }
        };
        thread_local! {
            /// Only the pages that datagrams reach take memory.
            static SLOTS: RefCell<Vec<u8>> = RefCell::new(vec![0; BATCH * SLOT]);
        }
        let mut take = Some(take);
        let mut attempt = |slots: &mut Vec<u8>| {
            let mut datagrams: [&[u8]; BATCH] = [&[]; BATCH];
            let mut senders = [SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0)); BATCH];
            let (count, is_drained) =
                system::receive_datagrams(socket, slots, &mut datagrams, &mut senders)?;
            senders[..count].iter_mut().for_each(|from| *from = self.sender_behind(*from));
            let (datagrams, senders) = (&datagrams[..count], &senders[..count]);
            // A socket that overflowed was full, so a light batch need not ask.
            let is_heavy = !is_drained || datagrams.iter().map(|it| it.len()).sum::<usize>() > SLOT;
            let overflowed = if is_heavy { self.offload.overflowed(socket) } else { 0 };
            if let Some(take) = take.take() {
                take(Batch { datagrams, senders, overflowed });
            }
            if is_drained {
                forget_readiness(socket, Interest::READABLE);
            }
            Ok(count)
        };
        if readable(socket, || SLOTS.with_borrow_mut(&mut attempt)).await? == BATCH {
            // A flood must not keep timers and other sockets waiting.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Sends the first of `datagrams` and perhaps more, in order, and says how many. They go to
    /// `to`, or else to the peer of a connected socket. After `WouldBlock`, wait until it is
    /// [`writable`](Self::writable).
    pub fn try_send_some(&self, datagrams: &[&[u8]], to: Option<SocketAddr>) -> io::Result<usize> {
        let Some(first) = datagrams.first() else { return Ok(0) };
        let to = to.map(|to| self.way_to(to)).transpose()?;
        let socket = match &self.inner {
            Real(socket) => socket,
            Sim(socket) => return socket.send_now(first, to).map(|()| 1),
        };
        // Not through tokio, for which a new socket is not writable until its next turn.
        let (raw, to) = (SockRef::from(socket), to.map(Into::into));
        let sent = self.offload.send(&raw, datagrams, to.as_ref()).unwrap_or_else(|| {
            to.as_ref().map_or_else(|| raw.send(first), |to| raw.send_to(first, to)).map(|_| 1)
        });
        if sent.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            forget_readiness(socket, Interest::WRITABLE);
        }
        sent
    }

    pub async fn writable(&self) -> io::Result<()> {
        let Real(socket) = &self.inner else { return Ok(()) };
        tokio::task::coop::consume_budget().await;
        socket.writable().await
    }
}

/// Has the next wait last until the system reports news.
fn forget_readiness(socket: &tokio::net::UdpSocket, interest: Interest) {
    let _ = socket.try_io(interest, || io::Result::<()>::Err(io::ErrorKind::WouldBlock.into()));
}
