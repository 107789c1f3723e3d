//! A listener that can refuse connections for a while, as a closed port does.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::task::{Poll, Waker};

use socket2::Socket;

use super::{TcpListener, TcpStream};
use crate::Either::{Real, Sim};
use crate::Host;
use crate::tunnel::Berth;

/// Only one task may accept from it.
pub struct TcpGate {
    host: Host,
    address: SocketAddr,
    /// In a tunnel it is kept while the gate is shut, and `host` and `address` are the node's own.
    berth: Option<Berth>,
    listener: RefCell<Option<TcpListener>>,
    /// While the gate is shut, keeps the port of a real host from other programs.
    placeholder: Cell<Option<Socket>>,
    acceptor: Cell<Option<Waker>>,
}

impl TcpGate {
    /// Listens on `address`, where port 0 picks one.
    pub fn open(host: &Host, address: SocketAddr) -> io::Result<Self> {
        let mut listener = host.listen(address, None)?;
        Ok(Self {
            host: Host(host.0.clone(), None),
            berth: listener.1.take(),
            address: listener.address()?,
            listener: RefCell::new(Some(listener)),
            placeholder: Cell::new(None),
            acceptor: Cell::new(None),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.berth.as_ref().map_or(self.address, |berth| berth.written)
    }

    /// Whether it can refuse. On other systems a port that is kept either cannot be shared with
    /// the connections that go on, or is silent.
    pub fn can_refuse(&self) -> bool {
        cfg!(target_os = "linux") || self.host.is_simulated()
    }

    /// Has effect at once, if it [can refuse](Self::can_refuse). Accepted connections go on. It
    /// fails if another socket has taken the port.
    pub fn set_refusing(&self, refuses: bool) -> io::Result<()> {
        let mut listener = self.listener.borrow_mut();
        if !self.can_refuse() || refuses == listener.is_none() {
            return Ok(());
        }
        self.acceptor.take().into_iter().for_each(Waker::wake);
        match (listener.take(), &self.host.0) {
            (Some(TcpListener(Real(open), _)), Real(machine)) => {
                self.placeholder.set(Some(machine.keep_port(open)?));
            }
            (Some(_), _) => {}
            (None, _) => {
                *listener = Some(match self.placeholder.take() {
                    Some(socket) => {
                        TcpListener(Real(super::real::Listener::on_kept_port(socket)?), None)
                    }
                    None => self.host.listen(self.address, None)?,
                });
            }
        }
        Ok(())
    }

    /// The next connection, and its peer.
    pub fn accept(&self) -> impl Future<Output = io::Result<(TcpStream, SocketAddr)>> {
        poll_fn(|context| {
            self.acceptor.set(Some(context.waker().clone()));
            match &*self.listener.borrow() {
                Some(TcpListener(Real(listener), _)) => {
                    listener.poll_accept(context).map_ok(|(it, peer)| (TcpStream(Real(it)), peer))
                }
                // A simulated listener remembers the waker itself.
                Some(listener @ TcpListener(Sim(_), _)) => {
                    std::pin::pin!(listener.accept()).poll(context)
                }
                None => Poll::Pending,
            }
        })
    }
}
