//! TCP listeners and streams. Every stream sends without delay (`TCP_NODELAY`).

mod gate;
mod real;
mod simulated;
pub(crate) mod unsent;

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use wiretrial_base::Time;
use wiretrial_sim as sim;

use crate::Either::{self, Real, Sim};
use crate::Host;
use crate::socket::with_scratch;
use crate::tunnel::Berth;
pub use gate::TcpGate;

/// After moving this much in one call, a stream lets timers and other sockets have their turn.
pub(crate) const LONG_TRANSFER: usize = 256 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct TcpOptions<'a> {
    /// The congestion control, if not the host's own.
    pub congestion: Option<&'a str>,
    /// 0 leaves the choice to the host. Connections to different peers may share a port.
    pub source_port: u16,
    /// [Aborts on drop](TcpStream::set_abort_on_drop) from the start, since the peer may have
    /// accepted a connection whose making is cancelled.
    pub abort_on_drop: bool,
}

/// What the stack knows of one end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TcpInfo {
    pub smoothed_rtt: Time,
    /// Segments with data, retransmissions included. Both counts wrap around.
    pub sent_segments: u32,
    pub retransmitted_segments: u32,
    /// Written, and still to be delivered; 0 once the connection is gone.
    pub unacknowledged_bytes: u64,
}

impl Host {
    /// Listens on `address`, where port 0 picks one. Accepted streams use `congestion`; if the
    /// host has no such control, the error is `NotFound`.
    pub fn listen(&self, address: SocketAddr, congestion: Option<&str>) -> io::Result<TcpListener> {
        if let Some(mouth) = &self.1 {
            let (TcpListener(inner, _), berth) = mouth.listen(address, congestion)?;
            return Ok(TcpListener(inner, Some(berth)));
        }
        let inner = match &self.0 {
            Real(machine) => Real(machine.listen(address, congestion)?),
            Sim(node) => Sim(node.listen(address, simulated::congestion(congestion)?)?),
        };
        Ok(TcpListener(inner, None))
    }

    /// Waits for as long as the stack keeps trying.
    pub async fn connect(&self, to: SocketAddr, options: TcpOptions<'_>) -> io::Result<TcpStream> {
        if let Some(mouth) = &self.1 {
            return Box::pin(mouth.connect(to, options)).await;
        }
        Ok(TcpStream(match &self.0 {
            Real(machine) => Real(machine.connect(to, options).await?),
            Sim(node) => {
                let congestion = simulated::congestion(options.congestion)?;
                let TcpOptions { source_port, abort_on_drop, .. } = options;
                Sim(simulated::Stream(
                    node.connect(to, source_port, congestion, abort_on_drop).await?,
                ))
            }
        }))
    }
}

pub struct TcpListener(Either<real::Listener, sim::TcpListener>, Option<Berth>);

impl TcpListener {
    pub fn address(&self) -> io::Result<SocketAddr> {
        match (&self.1, &self.0) {
            (Some(berth), _) => Ok(berth.written),
            (None, Real(listener)) => listener.address(),
            (None, Sim(listener)) => Ok(listener.address()),
        }
    }

    /// The next connection, and its peer.
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        match &self.0 {
            Real(listener) => listener.accept().await.map(|(it, peer)| (TcpStream(Real(it)), peer)),
            Sim(listener) => {
                let (stream, peer) = listener.accept().await;
                Ok((TcpStream(Sim(simulated::Stream(stream))), peer))
            }
        }
    }
}

/// One end of a connection. Dropping it closes it in the orderly way.
pub struct TcpStream(Either<real::Stream, simulated::Stream>);

/// The same expression for both forms of a stream.
macro_rules! on_either {
    ($either:expr, $stream:ident => $call:expr) => {
        match &$either.0 {
            Real($stream) => $call,
            Sim($stream) => $call,
        }
    };
}

impl TcpStream {
    /// The address of this end.
    pub fn address(&self) -> io::Result<SocketAddr> {
        match &self.0 {
            Real(real) => real.stream.local_addr(),
            Sim(stream) => Ok(stream.0.address()),
        }
    }

    /// The name of the congestion control in use.
    pub fn congestion(&self) -> io::Result<String> {
        on_either!(self, stream => stream.congestion())
    }

    /// `Unsupported` on a system that does not tell.
    pub fn info(&self) -> io::Result<TcpInfo> {
        on_either!(self, stream => stream.info())
    }

    /// Writes from 1 to `most` bytes whose content does not matter, and says how many. It takes
    /// only what the connection can send soon, so that traffic ends when its writer does. If it is
    /// cancelled, nothing was written.
    pub async fn write_generated(&self, most: u64) -> io::Result<u64> {
        on_either!(self, stream => stream.write_generated(most).await)
    }

    /// Reads up to `most` bytes without looking at them, and says how many: 0 at the end of the
    /// stream. If it is cancelled, nothing was read. In virtual time, generated bytes that are fewer
    /// than `most` may be told of only at the end of the millisecond in which they came.
    pub async fn discard(&self, most: u64) -> io::Result<u64> {
        on_either!(self, stream => stream.discard(most).await)
    }

    /// Ends the stream towards the peer, after what was written. Reading goes on.
    pub fn finish(&self) -> io::Result<()> {
        on_either!(self, stream => stream.finish())
    }

    /// Resets the connection. What has not been delivered is lost.
    pub fn abort(self) {
        self.set_abort_on_drop(true);
    }

    /// Whether dropping it [aborts](Self::abort) it.
    pub fn set_abort_on_drop(&self, abort: bool) {
        on_either!(self, stream => stream.set_abort_on_drop(abort))
    }

    /// Waits for bytes, and lends them to `take`, so that a waiting stream needs no buffer. They
    /// are empty at the end of the stream. `take` may write to sockets, but must not read from one.
    /// If it is cancelled, nothing was read.
    pub fn read_with<T>(
        &self,
        mut take: impl FnMut(&[u8]) -> T,
    ) -> impl Future<Output = io::Result<T>> {
        poll_fn(move |context| self.poll_read_with(context, &mut take))
    }

    /// One try of [`read_with`](Self::read_with).
    pub fn poll_read_with<T>(
        &self,
        context: &mut Context,
        take: impl FnMut(&[u8]) -> T,
    ) -> Poll<io::Result<T>> {
        self.poll_read_up_to(context, LONG_TRANSFER, take)
    }

    /// [`poll_read_with`](Self::poll_read_with), for no more than `most` bytes, which is not 0.
    pub fn poll_read_up_to<T>(
        &self,
        context: &mut Context,
        most: usize,
        take: impl FnOnce(&[u8]) -> T,
    ) -> Poll<io::Result<T>> {
        with_scratch(|scratch| {
            let room = &mut scratch[..most.min(LONG_TRANSFER)];
            self.poll_read_into(context, room).map_ok(|length| take(&room[..length]))
        })
    }

    /// Reads into `room`, which is not empty. Gives 0 at the end of the stream.
    pub fn poll_read_into(
        &self,
        context: &mut Context,
        room: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        match &self.0 {
            Real(real) => real.poll_read_into(context, room),
            Sim(stream) => stream.0.poll_read(context, room),
        }
    }

    /// Whether neither bytes, nor the end of the stream, nor an error are known to wait for a
    /// reader. As a rule this costs no system call.
    pub fn is_silent(&self) -> bool {
        on_either!(self, stream => stream.is_silent())
    }

    /// Asked when reading has found the end of the stream: whether the peer closed it before all
    /// that was written had reached it.
    pub fn was_closed_before_delivery(&self) -> bool {
        // Bytes that come after a close are answered by a reset, which empties the queue.
        on_either!(self, stream => stream.is_gone())
            || self.info().is_ok_and(|info| info.unacknowledged_bytes > 0)
    }

    /// Fails with `WouldBlock` if there is no room.
    pub fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        match &self.0 {
            Real(real) => real.stream.try_write(bytes),
            Sim(stream) => stream.try_write(bytes),
        }
    }

    pub(crate) fn try_write_vectored(&self, parts: &[IoSlice]) -> io::Result<usize> {
        match (&self.0, parts) {
            (Real(real), [_, _, ..]) => real.stream.try_write_vectored(parts),
            _ => self.try_write(parts.first().map_or(&[], |first| first)),
        }
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn of_system(&self) -> Option<&tokio::net::TcpStream> {
        match &self.0 {
            Real(real) => Some(&real.stream),
            Sim(_) => None,
        }
    }

    /// Waits until [`try_write`](Self::try_write) is worth trying.
    pub async fn writable(&self) -> io::Result<()> {
        match &self.0 {
            Real(real) => real.stream.writable().await,
            Sim(stream) => stream.writable().await,
        }
    }
}

impl AsyncRead for TcpStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        match &mut self.0 {
            Real(real) => Pin::new(&mut real.stream).poll_read(context, buffer),
            Sim(stream) => stream.poll_read(context, buffer),
        }
    }
}

impl AsyncWrite for TcpStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        match &mut self.0 {
            Real(real) => Pin::new(&mut real.stream).poll_write(context, bytes),
            Sim(stream) => stream.poll_write(context, bytes),
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(self.finish())
    }
}
