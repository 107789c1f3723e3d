//! Other systems: timers good to a millisecond, and a TCP that is taken as it is.

use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use socket2::Socket;

use crate::TcpInfo;

/// Too many open files, and no buffer space: Winsock's codes, or BSD's.
pub(crate) const SHORTAGES: &[i32] = if cfg!(windows) { &[10024, 10055] } else { &[23, 24, 55] };
pub(crate) const SEND_FLAGS: i32 = 0;

pub(crate) fn allow_many_sockets() {}

pub(crate) struct Alarm(Pin<Box<tokio::time::Sleep>>);

impl Alarm {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self(Box::pin(tokio::time::sleep(Duration::ZERO))))
    }

    pub(crate) fn set(&mut self, at: Instant) -> io::Result<()> {
        self.0.as_mut().reset(at.into());
        Ok(())
    }

    pub(crate) fn poll_ring(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().poll(context).map(Ok)
    }
}

pub(crate) fn set_congestion(_: &Socket, _: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn congestion(_: &Socket) -> io::Result<String> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn tcp_info(_: &Socket) -> io::Result<TcpInfo> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn discard(mut socket: &Socket, room: &mut [u8]) -> io::Result<usize> {
    socket.read(room)
}

/// Only the send buffer limits what is unsent.
#[derive(Default)]
pub(crate) struct UnsentLimit {}

impl UnsentLimit {
    pub(crate) fn admit(&self, _: &Socket, wanted: usize) -> io::Result<usize> {
        Ok(wanted)
    }
}

/// Takes one datagram, and cannot tell whether more wait.
pub(crate) fn receive_datagrams<'a>(
    socket: &tokio::net::UdpSocket,
    slots: &'a mut [u8],
    datagrams: &mut [&'a [u8]],
    senders: &mut [std::net::SocketAddr],
) -> io::Result<(usize, bool)> {
    let (length, sender) = socket.try_recv_from(slots)?;
    (datagrams[0], senders[0]) = (&slots[..length], sender);
    Ok((1, false))
}

/// Each datagram goes alone, and what overflows is not told.
#[derive(Default)]
pub(crate) struct Offload {}

impl Offload {
    pub(crate) fn send(
        &self,
        _: &Socket,
        _: &[&[u8]],
        _: Option<&socket2::SockAddr>,
    ) -> Option<io::Result<usize>> {
        None
    }

    pub(crate) fn overflowed(&self, _: &tokio::net::UdpSocket) -> u64 {
        0
    }
}
