//! What TCP and UDP sockets have in common.

use std::cell::RefCell;
use std::io;
use std::net::SocketAddr;

use socket2::{Domain, Socket, Type};

use crate::system;

/// The most that one system call moves.
pub(crate) const LARGEST_TRANSFER: usize = 1 << 20;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum SocketKind {
    Tcp4,
    Tcp6,
    Udp4,
    Udp6,
}

impl SocketKind {
    pub(crate) fn tcp(address: SocketAddr) -> Self {
        if address.is_ipv4() { Self::Tcp4 } else { Self::Tcp6 }
    }

    pub(crate) fn udp(address: SocketAddr) -> Self {
        if address.is_ipv4() { Self::Udp4 } else { Self::Udp6 }
    }

    /// A fresh socket in the network of the calling thread.
    pub fn open(self) -> io::Result<Socket> {
        let (domain, kind) = match self {
            Self::Tcp4 => (Domain::IPV4, Type::STREAM),
            Self::Tcp6 => (Domain::IPV6, Type::STREAM),
            Self::Udp4 => (Domain::IPV4, Type::DGRAM),
            Self::Udp6 => (Domain::IPV6, Type::DGRAM),
        };
        Socket::new(domain, kind, None)
    }
}

/// Binds `address` and no other: left to some systems, `[::]` would take IPv4 too.
pub(crate) fn bind(socket: &Socket, address: SocketAddr) -> io::Result<()> {
    if address.is_ipv6() && address.ip().is_unspecified() {
        socket.set_only_v6(true)?;
    }
    socket.bind(&address.into())
}

/// Whether this machine ran out of descriptors or memory, which says nothing about the network.
pub fn is_shortage(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::OutOfMemory
        || error.raw_os_error().is_some_and(|code| system::SHORTAGES.contains(&code))
}

/// Lends the buffer that all of a thread's sockets read into, so that an idle one holds none.
pub(crate) fn with_scratch<T>(work: impl FnOnce(&mut [u8]) -> T) -> T {
    thread_local! {
        static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; LARGEST_TRANSFER]);
    }
    SCRATCH.with_borrow_mut(|scratch| work(scratch))
}
