//! The handle through which everything else is reached.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use socket2::Socket;
use wiretrial_base::Time;

use crate::clock::Clock;
use crate::{SocketKind, Task, system};

/// Runs `main` on the calling thread, with the [`Host`] of this machine. When it returns, every
/// task that is left is dropped, and its sockets with it.
///
/// On Linux this raises the process's soft limit on open files to the hard one.
pub fn run<T>(main: impl AsyncFnOnce(Host) -> T) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    system::allow_many_sockets();
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let clock = Rc::new(Clock::new());
        let host = Host { clock: clock.clone(), node: None };
        tokio::select! {
            biased;
            Err(error) = clock.wake_sleepers() => Err(error),
            value = main(host) => Ok(value),
        }
    })
}

/// A place where code runs: this machine, or a node of a lab. Clones are cheap.
#[derive(Clone)]
pub struct Host {
    clock: Rc<Clock>,
    node: Option<Rc<Node>>,
}

struct Node {
    sockets: Box<dyn Fn(SocketKind) -> io::Result<Socket>>,
    names: Rc<[(String, IpAddr)]>,
}

impl Host {
    /// The host of a lab node, in the same scope and on the same clock. `sockets` makes a fresh,
    /// unbound socket inside the node, and `names` is all that the node can look up.
    #[cfg(unix)]
    pub fn node(
        &self,
        sockets: impl Fn(SocketKind) -> io::Result<std::os::fd::OwnedFd> + 'static,
        names: Rc<[(String, IpAddr)]>,
    ) -> Self {
        let sockets = Box::new(move |kind| sockets(kind).map(Socket::from));
        Self { clock: self.clock.clone(), node: Some(Rc::new(Node { sockets, names })) }
    }

    /// The time since the clock's zero, which is at first the start of [`run`].
    pub fn now(&self) -> Time {
        self.clock.now()
    }

    /// Moves the zero of the whole scope's clock. If that is in the future, the clock shows zero
    /// until then, and `sleep_until(Time::ZERO)` waits for it. Sleeps already made are not moved.
    pub fn set_zero(&self, zero: Instant) {
        self.clock.set_zero(zero);
    }

    /// Never ends early.
    pub fn sleep_until(&self, time: Time) -> impl Future<Output = ()> + use<> {
        self.clock.sleep(self.clock.zero(), Duration::from_nanos(time.0))
    }

    pub fn sleep(&self, span: Time) -> impl Future<Output = ()> + use<> {
        self.clock.sleep(Instant::now(), Duration::from_nanos(span.0))
    }

    /// The outcome of `work`, or `None` if it is not done within `limit`.
    pub async fn timeout<T>(&self, limit: Time, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            value = work => Some(value),
            () = self.sleep(limit) => None,
        }
    }

    /// Starts `work` beside the caller, on the same thread.
    pub fn spawn<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> Task<T> {
        Task::spawn(work)
    }

    /// The addresses of a name, at least one, best first. An address stands for itself, and
    /// `localhost` is always both loopback addresses.
    pub async fn look_up(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        if let Ok(address) = name.parse() {
            return Ok(vec![address]);
        }
        let known = self.node.iter().flat_map(|node| node.names.iter());
        let mut found: Vec<_> =
            known.filter(|(known, _)| known == name).map(|&(_, address)| address).collect();
        if found.is_empty() && name.eq_ignore_ascii_case("localhost") {
            found = vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        } else if self.node.is_none() {
            found = tokio::net::lookup_host((name, 0)).await?.map(|it| it.ip()).collect();
        }
        if found.is_empty() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "the name is not known"));
        }
        Ok(found)
    }

    pub(crate) fn socket(&self, kind: SocketKind) -> io::Result<Socket> {
        let socket = match &self.node {
            Some(node) => (node.sockets)(kind)?,
            None => kind.open()?,
        };
        socket.set_nonblocking(true)?;
        Ok(socket)
    }
}

/// Any address of this host, of the same family as `peer`.
pub(crate) fn any_address(peer: SocketAddr, port: u16) -> SocketAddr {
    match peer {
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, port).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, port).into(),
    }
}
