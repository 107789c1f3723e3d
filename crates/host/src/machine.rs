//! A host in real time: this machine, or a node of a lab on it.

use std::io;
use std::net::IpAddr;
use std::rc::Rc;

use socket2::Socket;

use crate::clock::Clock;
use crate::{Either, Host, SocketKind, system};

/// Runs `main` on the calling thread, with the [`Host`] of this machine. When it returns, every
/// task that is left is dropped, and its sockets with it.
///
/// This raises the process's soft limit on open files, or on Windows shortens its timers' tick.
pub fn run<T>(main: impl AsyncFnOnce(Host) -> T) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    system::prepare_process();
    let outcome = tokio::task::LocalSet::new().block_on(&runtime, async {
        let clock = Rc::new(Clock::new());
        let host = Host(Either::Real(Machine { clock: clock.clone(), node: None }), None);
        tokio::select! {
            biased;
            Err(error) = clock.wake_sleepers() => Err(error),
            value = main(host) => Ok(value),
        }
    });
    // Dropping the runtime would wait for a name look-up that hangs, which cannot be cancelled.
    runtime.shutdown_background();
    outcome
}

#[derive(Clone)]
pub(crate) struct Machine {
    pub clock: Rc<Clock>,
    pub node: Option<Rc<LabNode>>,
}

pub(crate) struct LabNode {
    pub sockets: Box<dyn Fn(SocketKind) -> io::Result<Socket>>,
    pub names: Rc<[(String, IpAddr)]>,
}

impl Machine {
    pub(crate) fn socket(&self, kind: SocketKind) -> io::Result<Socket> {
        let socket = match &self.node {
            Some(node) => (node.sockets)(kind)?,
            None => kind.open()?,
        };
        socket.set_nonblocking(true)?;
        Ok(socket)
    }
}
