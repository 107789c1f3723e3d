//! TCP listeners and streams. Every stream sends without delay (`TCP_NODELAY`).

use std::cell::Cell;
use std::io::{self, Read};
use std::net::{Shutdown, SocketAddr};
use std::pin::Pin;
use std::sync::LazyLock;
use std::task::{Context, Poll};
use std::time::Duration;

use socket2::{SockRef, Socket};
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use wiretrial_base::Time;

use crate::host::any_address;
use crate::socket::{LARGEST_TRANSFER, with_scratch};
use crate::{Host, SocketKind, system};

/// The system lowers this to its own limit.
const BACKLOG: i32 = 65_535;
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
        let socket = self.tcp_socket(address, congestion)?;
        socket.bind(&address.into())?;
        socket.listen(BACKLOG)?;
        let listener = tokio::net::TcpListener::from_std(socket.into())?;
        Ok(TcpListener { listener, congestion: congestion.map(str::to_owned) })
    }

    /// Waits for as long as the stack keeps trying.
    pub async fn connect(&self, to: SocketAddr, options: TcpOptions<'_>) -> io::Result<TcpStream> {
        let socket = self.tcp_socket(to, options.congestion)?;
        if options.source_port != 0 {
            socket.bind(&any_address(to, options.source_port).into())?;
        }
        let stream = tokio::net::TcpSocket::from_std_stream(socket.into()).connect(to).await?;
        TcpStream::new(stream, options.congestion)
    }

    fn tcp_socket(&self, address: SocketAddr, congestion: Option<&str>) -> io::Result<Socket> {
        let socket = self.socket(SocketKind::tcp(address))?;
        // On Windows this would let a socket take a port that another is listening on.
        socket.set_reuse_address(cfg!(unix))?;
        if let Some(name) = congestion {
            system::set_congestion(&socket, name)?;
        }
        Ok(socket)
    }
}

pub struct TcpListener {
    listener: tokio::net::TcpListener,
    congestion: Option<String>,
}

impl TcpListener {
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// The next connection, and its peer.
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let (stream, peer) = self.listener.accept().await?;
        Ok((TcpStream::new(stream, self.congestion.as_deref())?, peer))
    }
}

/// One end of a connection. Dropping it closes it in the orderly way.
pub struct TcpStream {
    pub(crate) stream: tokio::net::TcpStream,
    unsent: system::UnsentLimit,
    has_had_long_turn: Cell<bool>,
}

impl TcpStream {
    fn new(stream: tokio::net::TcpStream, congestion: Option<&str>) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let new = Self { stream, unsent: Default::default(), has_had_long_turn: Cell::new(false) };
        // The handshake replaces the socket's choice with that of its route, if that has one.
        if let Some(name) = congestion
            && new.congestion()? != name
        {
            system::set_congestion(&new.socket(), name)?;
        }
        Ok(new)
    }

    /// The name of the congestion control in use.
    pub fn congestion(&self) -> io::Result<String> {
        system::congestion(&self.socket())
    }

    /// `Unsupported` on a system that does not tell.
    pub fn info(&self) -> io::Result<TcpInfo> {
        system::tcp_info(&self.socket())
    }

    /// Writes from 1 to `most` bytes whose content does not matter, and says how many. It takes
    /// only what the connection can send soon, so that traffic ends when its writer does. If it is
    /// cancelled, nothing was written.
    pub async fn write_generated(&self, most: u64) -> io::Result<u64> {
        static ZEROS: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; LARGEST_TRANSFER]);

        if self.has_had_long_turn.take() {
            tokio::task::yield_now().await;
        }
        let write = || {
            let socket = self.socket();
            let length = self.unsent.admit(&socket, one_transfer(most))?;
            socket.send_with_flags(&ZEROS[..length], system::SEND_FLAGS)
        };
        let written = self.stream.async_io(Interest::WRITABLE, write).await?;
        self.has_had_long_turn.set(written >= LONG_TRANSFER);
        Ok(written as u64)
    }

    /// Reads up to `most` bytes without looking at them, and says how many: 0 at the end of the
    /// stream. If it is cancelled, nothing was read.
    pub async fn discard(&self, most: u64) -> io::Result<u64> {
        let read = || {
            with_scratch(|scratch| {
                system::discard(&self.socket(), &mut scratch[..one_transfer(most)])
            })
        };
        Ok(self.stream.async_io(Interest::READABLE, read).await? as u64)
    }

    /// Ends the stream towards the peer, after what was written. Reading goes on.
    pub fn finish(&self) -> io::Result<()> {
        self.socket().shutdown(Shutdown::Write)
    }

    /// Resets the connection. What has not been delivered is lost.
    pub fn abort(self) {
        self.set_abort_on_drop(true);
    }

    pub(crate) fn set_abort_on_drop(&self, abort: bool) {
        // Some systems refuse this once the connection is gone, when there is nothing to reset.
        let _ = self.socket().set_linger(abort.then_some(Duration::ZERO));
    }

    /// Waits for bytes, and lends them to `take`. They are empty at the end of the stream.
    pub(crate) async fn read_with<T>(&self, mut take: impl FnMut(&[u8]) -> T) -> io::Result<T> {
        let read = || {
            with_scratch(|scratch| {
                let length = (&*self.socket()).read(&mut scratch[..LONG_TRANSFER])?;
                Ok(take(&scratch[..length]))
            })
        };
        self.stream.async_io(Interest::READABLE, read).await
    }

    fn socket(&self) -> SockRef<'_> {
        SockRef::from(&self.stream)
    }
}

fn one_transfer(most: u64) -> usize {
    most.min(LARGEST_TRANSFER as u64) as usize
}

impl AsyncRead for TcpStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for TcpStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(self.finish())
    }
}
