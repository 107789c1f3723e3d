//! TCP listeners and streams. Every stream sends without delay (`TCP_NODELAY`).

mod real;
mod simulated;
pub(crate) mod unsent;

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use wiretrial_base::Time;
use wiretrial_sim as sim;

use crate::Either::{self, Real, Sim};
use crate::Host;

/// After moving this much in one call, a stream lets timers and other sockets have their turn.
pub(crate) const LONG_TRANSFER: usize = 256 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct TcpOptions<'a> {
    /// The congestion control, if not the host's own.
    pub congestion: Option<&'a str>,
    /// 0 leaves the choice to the host. Connections to different peers may share a port.
    pub source_port: u16,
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
        Ok(TcpListener(match &self.0 {
            Real(machine) => Real(machine.listen(address, congestion)?),
            Sim(node) => Sim(node.listen(address, simulated::congestion(congestion)?)?),
        }))
    }

    /// Waits for as long as the stack keeps trying.
    pub async fn connect(&self, to: SocketAddr, options: TcpOptions<'_>) -> io::Result<TcpStream> {
        Ok(TcpStream(match &self.0 {
            Real(machine) => Real(machine.connect(to, options).await?),
            Sim(node) => {
                let congestion = simulated::congestion(options.congestion)?;
                Sim(simulated::Stream(node.connect(to, options.source_port, congestion).await?))
            }
        }))
    }
}

pub struct TcpListener(Either<real::Listener, sim::TcpListener>);

impl TcpListener {
    pub fn address(&self) -> io::Result<SocketAddr> {
        match &self.0 {
            Real(listener) => listener.address(),
            Sim(listener) => Ok(listener.address()),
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
    /// stream. If it is cancelled, nothing was read.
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

    pub(crate) fn set_abort_on_drop(&self, abort: bool) {
        on_either!(self, stream => stream.set_abort_on_drop(abort))
    }

    /// Waits for bytes, and lends them to `take`. They are empty at the end of the stream.
    pub(crate) async fn read_with<T>(&self, take: impl FnMut(&[u8]) -> T) -> io::Result<T> {
        on_either!(self, stream => stream.read_with(take).await)
    }

    /// Fails with `WouldBlock` if there is no room.
    pub(crate) fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        match &self.0 {
            Real(real) => real.stream.try_write(bytes),
            Sim(stream) => stream.try_write(bytes),
        }
    }

    pub(crate) async fn writable(&self) -> io::Result<()> {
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
