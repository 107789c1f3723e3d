//! TCP on the sockets of the system.

use std::cell::Cell;
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::net::{Shutdown, SocketAddr};
use std::sync::LazyLock;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use socket2::{SockRef, Socket};
use tokio::io::Interest;

use super::{LONG_TRANSFER, TcpInfo, TcpOptions};
use crate::host::any_address;
use crate::machine::Machine;
use crate::socket::{LARGEST_TRANSFER, bind, with_scratch};
use crate::{SocketKind, system};

/// The system lowers this to its own limit.
const BACKLOG: i32 = 65_535;

impl Machine {
    pub(super) fn listen(
        &self,
        address: SocketAddr,
        congestion: Option<&str>,
    ) -> io::Result<Listener> {
        let socket = self.tcp_socket(address, congestion)?;
        bind(&socket, address)?;
        Listener::new(socket, congestion)
    }

    /// Replaces a listener by a socket that only holds its port, to which Linux refuses connections.
    pub(super) fn keep_port(&self, open: Listener) -> io::Result<Socket> {
        let address = open.address()?;
        let socket = self.tcp_socket(address, None)?;
        // Closing would not do while a child that is being started still has the descriptor.
        SockRef::from(&open.listener).shutdown(Shutdown::Read)?;
        bind(&socket, address)?;
        socket.set_reuse_address(false)?;
        Ok(socket)
    }

    pub(super) async fn connect(
        &self,
        to: SocketAddr,
        options: TcpOptions<'_>,
    ) -> io::Result<Stream> {
        let socket = self.tcp_socket(to, options.congestion)?;
        if options.abort_on_drop {
            socket.set_linger(Some(Duration::ZERO))?;
        }
        if options.source_port != 0 {
            socket.bind(&any_address(to, options.source_port).into())?;
        }
        let stream = tokio::net::TcpSocket::from_std_stream(socket.into()).connect(to).await?;
        Stream::new(stream, options.congestion)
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

pub(super) struct Listener {
    listener: tokio::net::TcpListener,
    congestion: Option<String>,
}

impl Listener {
    fn new(bound: Socket, congestion: Option<&str>) -> io::Result<Self> {
        bound.listen(BACKLOG)?;
        let listener = tokio::net::TcpListener::from_std(bound.into())?;
        Ok(Self { listener, congestion: congestion.map(str::to_owned) })
    }

    /// Undoes [`Machine::keep_port`].
    pub(super) fn on_kept_port(socket: Socket) -> io::Result<Self> {
        socket.set_reuse_address(true)?;
        Self::new(socket, None)
    }

    pub(super) fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub(super) async fn accept(&self) -> io::Result<(Stream, SocketAddr)> {
        let (stream, peer) = self.listener.accept().await?;
        Ok((Stream::new(stream, self.congestion.as_deref())?, peer))
    }

    /// Wakes only the task that asked last.
    pub(super) fn poll_accept(
        &self,
        context: &mut Context,
    ) -> Poll<io::Result<(Stream, SocketAddr)>> {
        let (stream, peer) = ready!(self.listener.poll_accept(context))?;
        Poll::Ready(Ok((Stream::new(stream, self.congestion.as_deref())?, peer)))
    }
}

pub(super) struct Stream {
    pub stream: tokio::net::TcpStream,
    unsent: system::UnsentLimit,
    has_had_long_turn: Cell<bool>,
}

impl Stream {
    fn new(stream: tokio::net::TcpStream, congestion: Option<&str>) -> io::Result<Self> {
        // macOS refuses this once the peer has reset the connection, which the first read tells.
        let _ = stream.set_nodelay(true);
        let new = Self { stream, unsent: Default::default(), has_had_long_turn: Cell::new(false) };
        // The handshake replaces the socket's choice with that of its route, if that has one.
        if let Some(name) = congestion
            && new.congestion()? != name
        {
            system::set_congestion(&new.socket(), name)?;
        }
        Ok(new)
    }

    pub(super) fn congestion(&self) -> io::Result<String> {
        system::congestion(&self.socket())
    }

    pub(super) fn info(&self) -> io::Result<TcpInfo> {
        system::tcp_info(&self.socket())
    }

    pub(super) async fn write_generated(&self, most: u64) -> io::Result<u64> {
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

    pub(super) async fn discard(&self, most: u64) -> io::Result<u64> {
        let read = || {
            with_scratch(|scratch| {
                system::discard(&self.socket(), &mut scratch[..one_transfer(most)])
            })
        };
        Ok(self.stream.async_io(Interest::READABLE, read).await? as u64)
    }

    pub(super) fn finish(&self) -> io::Result<()> {
        self.socket().shutdown(Shutdown::Write)
    }

    pub(super) fn set_abort_on_drop(&self, abort: bool) {
        // Some systems refuse this once the connection is gone, when there is nothing to reset.
        let _ = self.socket().set_linger(abort.then_some(Duration::ZERO));
    }

    pub(super) fn poll_read_into(
        &self,
        context: &mut Context,
        room: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            ready!(self.stream.poll_read_ready(context))?;
            let mut taken = None;
            let read = || {
                let length = *taken.insert((&*self.socket()).read(room)?);
                // A short read has emptied the socket. Saying so now saves the read that would find
                // that out, where readiness is told by edges.
                let is_drained = cfg!(unix) && (1..room.len()).contains(&length);
                if is_drained { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(()) }
            };
            let outcome = self.stream.try_io(Interest::READABLE, read);
            match (taken, outcome) {
                (Some(length), _) => return Poll::Ready(Ok(length)),
                (None, Err(error)) if !would_block(&error) => return Poll::Ready(Err(error)),
                (None, _) => {}
            }
        }
    }

    pub(super) fn is_silent(&self) -> bool {
        let peek = || self.socket().peek(&mut [MaybeUninit::uninit()]);
        self.stream.try_io(Interest::READABLE, peek).is_err_and(|error| would_block(&error))
    }

    pub(super) fn is_gone(&self) -> bool {
        self.stream.peer_addr().is_err()
    }

    fn socket(&self) -> SockRef<'_> {
        SockRef::from(&self.stream)
    }
}

fn one_transfer(most: u64) -> usize {
    most.min(LARGEST_TRANSFER as u64) as usize
}

fn would_block(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::WouldBlock
}
