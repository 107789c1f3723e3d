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

/// macOS allows 256 open files at first.
#[cfg(unix)]
pub(crate) fn prepare_process() {
    use rustix::process::{Resource, getrlimit, setrlimit};

    /// Its hard limit is usually infinite, yet it may refuse more than this.
    const OPEN_MAX: u64 = 10_240;
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(OPEN_MAX, |hard| hard.min(OPEN_MAX));
    limit.current = limit.current.map(|soft| soft.max(wanted));
    // If this is refused, a run that needs more reports the shortage.
    let _ = setrlimit(Resource::Nofile, limit);
}

/// Windows rounds each wait up to a tick of 15.6 ms, unless the process asks for shorter ones.
#[cfg(windows)]
#[allow(unsafe_code)]
pub(crate) fn prepare_process() {
    #[link(name = "winmm")]
    unsafe extern "system" {
        safe fn timeBeginPeriod(milliseconds: u32) -> u32;
    }
    timeBeginPeriod(1);
}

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

pub(crate) fn last_arrival(_: &Socket) -> Option<std::time::SystemTime> {
    None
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
