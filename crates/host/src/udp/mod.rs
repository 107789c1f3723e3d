//! UDP sockets.

pub(crate) mod batch;

use std::io;
use std::net::{IpAddr, SocketAddr};

use socket2::SockRef;
use tokio::io::Interest;
use wiretrial_base::Time;
use wiretrial_sim as sim;

pub use self::batch::{BATCH, Batch};
use crate::Either::{self, Real, Sim};
use crate::host::any_address;
use crate::socket::{bind, with_scratch};
use crate::system::{self, Offload};
use crate::tunnel::Berth;
use crate::{Host, SocketKind};

/// Room for a burst while the thread is busy. The system may grant less.
const RECEIVE_BUFFER: usize = 4 << 20;

impl Host {
    /// A socket on `address`, where port 0 picks one. It never shares its port. A real one may send
    /// to broadcast and multicast addresses, by the interface of `address` if that names one.
    pub fn bind_udp(&self, address: SocketAddr) -> io::Result<UdpSocket> {
        if let Some(mouth) = &self.1 {
            return mouth.bind_udp(address, |outside| outside.bind_udp(address));
        }
        let machine = match &self.0 {
            Real(machine) => machine,
            Sim(node) => return Ok(UdpSocket::new(Sim(node.bind_udp(address)?))),
        };
        let socket = machine.socket(SocketKind::udp(address))?;
        // Where Linux grants less, macOS refuses.
        let _ = socket.set_recv_buffer_size(RECEIVE_BUFFER);
        if cfg!(target_os = "macos") {
            // There no datagram may be larger than this buffer, which starts at 9 KiB.
            socket.set_send_buffer_size(batch::SLOT)?;
        }
        bind(&socket, address)?;
        if let IpAddr::V4(own) = address.ip() {
            socket.set_broadcast(true)?;
            // Refused for an address that is no interface's, which leaves the choice to the routes.
            let _ = socket.set_multicast_if_v4(&own);
        }
        Ok(UdpSocket::new(Real(tokio::net::UdpSocket::from_std(socket.into())?)))
    }

    /// A socket that hears the multicast `group` at the port of `address`. If `address` names an
    /// interface, it hears that group there and nothing else. If not, it is a socket on `address`
    /// that has [joined](UdpSocket::join) the group.
    pub fn bind_group(&self, address: SocketAddr, group: IpAddr) -> io::Result<UdpSocket> {
        if let Some(mouth) = self.1.as_ref().filter(|_| !self.is_simulated()) {
            return mouth.bind_udp(address, |outside| outside.bind_group(address, group));
        }
        // On Unix, a socket that is bound to an interface's address hears no group.
        let mut own = address;
        if cfg!(unix) && !self.is_simulated() && !address.ip().is_unspecified() {
            own.set_ip(group);
        }
        let socket = self.bind_udp(own)?;
        socket.join_at(group, address)?;
        Ok(socket)
    }

    /// A socket that hears only `peer`. If the peer refuses a datagram, the next call on the socket
    /// fails with `ConnectionRefused` and does nothing else.
    pub fn connect_udp(&self, peer: SocketAddr) -> io::Result<UdpSocket> {
        let socket = self.bind_udp(any_address(peer, 0))?;
        let peer = socket.way_to(peer)?;
        match &socket.inner {
            Real(socket) => SockRef::from(socket).connect(&peer.into())?,
            Sim(socket) => socket.connect(peer)?,
        }
        Ok(socket)
    }
}

pub struct UdpSocket {
    inner: Either<tokio::net::UdpSocket, sim::UdpSocket>,
    offload: Offload,
    pub(crate) berth: Option<Berth>,
}

impl UdpSocket {
    fn new(inner: Either<tokio::net::UdpSocket, sim::UdpSocket>) -> Self {
        Self { inner, offload: Offload::default(), berth: None }
    }

    /// Where a datagram for `to` is really sent.
    #[inline]
    fn way_to(&self, to: SocketAddr) -> io::Result<SocketAddr> {
        self.berth.as_ref().map_or(Ok(to), |berth| berth.way_to(to))
    }

    /// Whose datagram one that really came from `from` is.
    #[inline]
    fn sender_behind(&self, from: SocketAddr) -> SocketAddr {
        self.berth.as_ref().map_or(from, |berth| berth.sender_behind(from))
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        match (&self.berth, &self.inner) {
            (Some(berth), _) => Ok(berth.written),
            (None, Real(socket)) => socket.local_addr(),
            (None, Sim(socket)) => Ok(socket.address()),
        }
    }

    /// Makes a socket on the unspecified address hear the multicast `group` too, on the interface
    /// that the system routes it by. `Unsupported` on a simulated host.
    pub fn join(&self, group: IpAddr) -> io::Result<()> {
        let twin = self.berth.as_ref().and_then(Berth::twin);
        twin.as_deref().unwrap_or(self).join_at(group, self.address()?)
    }

    fn join_at(&self, group: IpAddr, interface: SocketAddr) -> io::Result<()> {
        let Real(socket) = &self.inner else { return Err(sim::no_groups()) };
        match (group, interface) {
            (IpAddr::V4(group), SocketAddr::V4(at)) => socket.join_multicast_v4(group, *at.ip()),
            (IpAddr::V6(group), SocketAddr::V6(at)) => {
                socket.join_multicast_v6(&group, at.scope_id())
            }
            _ => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "the group and the socket are of different IP versions",
            )),
        }
    }

    /// Sends to the peer of a connected socket.
    pub async fn send(&self, datagram: &[u8]) -> io::Result<()> {
        match &self.inner {
            Real(socket) => socket.send(datagram).await.map(drop),
            Sim(socket) => socket.send(datagram, None).await,
        }
    }

    pub async fn send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<()> {
        let to = self.way_to(to)?;
        match &self.inner {
            Real(socket) => socket.send_to(datagram, to).await.map(drop),
            Sim(socket) => socket.send(datagram, Some(to)).await,
        }
    }

    /// The next datagram, and its sender. If it is cancelled, none was taken.
    pub async fn receive(&self) -> io::Result<(Vec<u8>, SocketAddr)> {
        self.receive_with(|datagram, sender| (datagram.to_vec(), sender)).await
    }

    /// How long ago the datagram that was read last reached this socket, where the system says so.
    /// It takes note of arrivals only from the first call on.
    pub fn age_of_last(&self) -> Option<Time> {
        let Real(socket) = &self.inner else { return None };
        system::last_arrival(&SockRef::from(socket))?.elapsed().ok().map(Time::from)
    }

    /// Lends the next datagram and its sender to `take`, which is called once and must not read
    /// from a socket. If it is cancelled, none was taken.
    pub async fn receive_with<T>(
        &self,
        mut take: impl FnMut(&[u8], SocketAddr) -> T,
    ) -> io::Result<T> {
        let mut take = |bytes: &[u8], from| take(bytes, self.sender_behind(from));
        let socket = match &self.inner {
            Real(socket) => socket,
            Sim(socket) => return socket.receive().await.map(|(bytes, from)| take(&bytes, from)),
        };
        let attempt = || {
            with_scratch(|scratch| {
                let (length, sender) = socket.try_recv_from(scratch)?;
                Ok(take(&scratch[..length], sender))
            })
        };
        readable(socket, attempt).await
    }
}

/// Calls `attempt` each time that `socket` may have a datagram, until it does not say `WouldBlock`.
async fn readable<T>(
    socket: &tokio::net::UdpSocket,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    loop {
        let readiness = socket.ready(Interest::READABLE | Interest::ERROR).await?;
        // Waiting for readiness alone never yields to other tasks.
        tokio::task::coop::consume_budget().await;
        let outcome = if readiness.is_error() {
            let pending = || Err(socket.take_error()?.unwrap_or(io::ErrorKind::WouldBlock.into()));
            socket.try_io(Interest::ERROR, pending)
        } else {
            socket.try_io(Interest::READABLE, &mut attempt)
        };
        match outcome {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            // That is how Windows tells of a refusal, and it tells sockets without a peer too.
            Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::ConnectionReset => {
                if socket.peer_addr().is_ok() {
                    return Err(io::ErrorKind::ConnectionRefused.into());
                }
            }
            outcome => return outcome,
        }
    }
}
