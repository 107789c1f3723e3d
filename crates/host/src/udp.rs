//! UDP sockets.

use std::io;
use std::net::SocketAddr;

use socket2::SockRef;
use tokio::io::Interest;

use crate::host::any_address;
use crate::socket::with_scratch;
use crate::{Host, SocketKind};

/// Room for a burst while the thread is busy. The system may grant less.
const RECEIVE_BUFFER: usize = 4 << 20;

impl Host {
    /// A socket on `address`, where port 0 picks one.
    pub fn bind_udp(&self, address: SocketAddr) -> io::Result<UdpSocket> {
        let socket = self.socket(SocketKind::udp(address))?;
        socket.set_recv_buffer_size(RECEIVE_BUFFER)?;
        socket.bind(&address.into())?;
        tokio::net::UdpSocket::from_std(socket.into()).map(UdpSocket)
    }

    /// A socket that hears only `peer`. If the peer refuses a datagram, the next call on the socket
    /// fails with `ConnectionRefused` and does nothing else.
    pub fn connect_udp(&self, peer: SocketAddr) -> io::Result<UdpSocket> {
        let socket = self.bind_udp(any_address(peer, 0))?;
        SockRef::from(&socket.0).connect(&peer.into())?;
        Ok(socket)
    }
}

pub struct UdpSocket(tokio::net::UdpSocket);

impl UdpSocket {
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// Sends to the peer of a connected socket.
    pub async fn send(&self, datagram: &[u8]) -> io::Result<()> {
        self.0.send(datagram).await.map(drop)
    }

    pub async fn send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        self.0.send_to(datagram, to).await.map(drop)
    }

    /// The next datagram, and its sender. If it is cancelled, none was taken.
    pub async fn receive(&self) -> io::Result<(Vec<u8>, SocketAddr)> {
        loop {
            let readiness = self.0.ready(Interest::READABLE | Interest::ERROR).await?;
            // Waiting for readiness alone never yields to other tasks.
            tokio::task::coop::consume_budget().await;
            let outcome = if readiness.is_error() {
                let pending =
                    || Err(self.0.take_error()?.unwrap_or(io::ErrorKind::WouldBlock.into()));
                self.0.try_io(Interest::ERROR, pending)
            } else {
                with_scratch(|scratch| {
                    let (length, sender) = self.0.try_recv_from(scratch)?;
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
