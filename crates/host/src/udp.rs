//! UDP sockets.

use std::io;
use std::net::SocketAddr;

use socket2::SockRef;
use tokio::io::Interest;
use wiretrial_sim as sim;

use crate::Either::{self, Real, Sim};
use crate::host::any_address;
use crate::socket::with_scratch;
use crate::{Host, SocketKind};

/// Room for a burst while the thread is busy. The system may grant less.
const RECEIVE_BUFFER: usize = 4 << 20;

impl Host {
    /// A socket on `address`, where port 0 picks one.
    pub fn bind_udp(&self, address: SocketAddr) -> io::Result<UdpSocket> {
        let machine = match &self.0 {
            Real(machine) => machine,
            Sim(node) => return Ok(UdpSocket(Sim(node.bind_udp(address)?))),
        };
        let socket = machine.socket(SocketKind::udp(address))?;
        socket.set_recv_buffer_size(RECEIVE_BUFFER)?;
        socket.bind(&address.into())?;
        Ok(UdpSocket(Real(tokio::net::UdpSocket::from_std(socket.into())?)))
    }

    /// A socket that hears only `peer`. If the peer refuses a datagram, the next call on the socket
    /// fails with `ConnectionRefused` and does nothing else.
    pub fn connect_udp(&self, peer: SocketAddr) -> io::Result<UdpSocket> {
        let socket = self.bind_udp(any_address(peer, 0))?;
        match &socket.0 {
            Real(socket) => SockRef::from(socket).connect(&peer.into())?,
            Sim(socket) => socket.connect(peer)?,
        }
        Ok(socket)
    }
}

pub struct UdpSocket(Either<tokio::net::UdpSocket, sim::UdpSocket>);

impl UdpSocket {
    pub fn address(&self) -> io::Result<SocketAddr> {
        match &self.0 {
            Real(socket) => socket.local_addr(),
            Sim(socket) => Ok(socket.address()),
        }
    }

    /// Sends to the peer of a connected socket.
    pub async fn send(&self, datagram: &[u8]) -> io::Result<()> {
        match &self.0 {
            Real(socket) => socket.send(datagram).await.map(drop),
            Sim(socket) => socket.send(datagram, None).await,
        }
    }

    pub async fn send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        match &self.0 {
            Real(socket) => socket.send_to(datagram, to).await.map(drop),
            Sim(socket) => socket.send(datagram, Some(to)).await,
        }
    }

    /// The next datagram, and its sender. If it is cancelled, none was taken.
    pub async fn receive(&self) -> io::Result<(Vec<u8>, SocketAddr)> {
        let socket = match &self.0 {
            Real(socket) => socket,
            Sim(socket) => return socket.receive().await,
        };
        loop {
            let readiness = socket.ready(Interest::READABLE | Interest::ERROR).await?;
            // Waiting for readiness alone never yields to other tasks.
            tokio::task::coop::consume_budget().await;
            let outcome = if readiness.is_error() {
                let pending =
                    || Err(socket.take_error()?.unwrap_or(io::ErrorKind::WouldBlock.into()));
                socket.try_io(Interest::ERROR, pending)
            } else {
                with_scratch(|scratch| {
                    let (length, sender) = socket.try_recv_from(scratch)?;
                    Ok((scratch[..length].to_vec(), sender))
                })
            };
            match outcome {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
        }
    }
}
