//! The handle through which everything else is reached.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use wiretrial_base::Time;
use wiretrial_sim as sim;

use crate::Either::{self, Real, Sim};
use crate::Task;
use crate::machine::Machine;
use crate::race::{Punctual, Race};
use crate::tunnel::Mouth;

/// The date at which every simulation starts, as seconds since 1970: 2025-01-01T00:00:00Z.
const SIMULATED_EPOCH: Duration = Duration::from_secs(1_735_689_600);

/// A place where code runs: this machine, a node of a lab, or a simulated node. Clones are cheap.
#[derive(Clone)]
pub struct Host(pub(crate) Either<Machine, sim::Node>, pub(crate) Option<Rc<Mouth>>);

impl Host {
    /// The host of a simulated node. Its work must run as a task of that simulation, which needs no
    /// runtime and opens no socket of the machine.
    pub fn simulated(node: sim::Node) -> Self {
        Self(Sim(node), None)
    }

    /// The host of a lab node, in the same scope and on the same clock. `sockets` makes a fresh,
    /// unbound socket inside the node, and `names` is all that the node can look up.
    ///
    /// # Panics
    ///
    /// If this host is simulated.
    #[cfg(unix)]
    pub fn node(
        &self,
        sockets: impl Fn(crate::SocketKind) -> io::Result<std::os::fd::OwnedFd> + 'static,
        names: Rc<[(String, IpAddr)]>,
    ) -> Self {
        let Real(Machine { clock, .. }) = &self.0 else { panic!("a lab runs in real time") };
        let sockets = Box::new(move |kind| sockets(kind).map(Into::into));
        let node = Some(crate::machine::LabNode { sockets, names }.into());
        Self(Real(Machine { clock: clock.clone(), node }), None)
    }

    /// Whether both are one place, so that an address means the same on either.
    pub fn is(&self, other: &Self) -> bool {
        let node = |machine: &Machine| machine.node.as_ref().map(Rc::as_ptr);
        match (&self.0, &other.0) {
            (Real(one), Real(other)) => node(one) == node(other),
            (Sim(one), Sim(other)) => one.is(other),
            _ => false,
        }
    }

    /// Whether it runs in virtual time.
    pub fn is_simulated(&self) -> bool {
        matches!(self.0, Sim(_))
    }

    /// The time since the clock's zero, which is at first the start of [`run`](crate::run) or of
    /// the simulation.
    #[inline]
    pub fn now(&self) -> Time {
        match &self.0 {
            Real(machine) => machine.clock.now(),
            Sim(node) => node.now(),
        }
    }

    /// The date and time, in milliseconds since 1970. A simulation starts at midnight UTC on
    /// 1 January 2025.
    pub fn unix_ms(&self) -> u64 {
        let since_1970 = match &self.0 {
            Real(_) => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            Sim(node) => SIMULATED_EPOCH + Duration::from(node.now()),
        };
        since_1970.as_millis() as u64
    }

    /// Moves the zero of the whole scope's clock. If that is in the future, the clock shows zero
    /// until then, and `sleep_until(Time::ZERO)` waits for it. Sleeps already made are not moved,
    /// and neither is a virtual clock, to which an `Instant` means nothing.
    pub fn set_zero(&self, zero: Instant) {
        if let Real(machine) = &self.0 {
            machine.clock.set_zero(zero);
        }
    }

    /// Never ends early.
    pub fn sleep_until(&self, time: Time) -> impl Future<Output = ()> + use<> {
        match &self.0 {
            Real(Machine { clock, .. }) => Real(clock.sleep(clock.zero(), Duration::from(time))),
            Sim(node) => Sim(node.sleep_until(time)),
        }
    }

    /// As [`sleep_until`](Self::sleep_until), but ends within microseconds of `time`: it wakes
    /// early, and gives turns to sockets and other tasks until then. Once that takes a third of the
    /// thread's time, and in virtual time, it is a plain sleep.
    pub fn sleep_until_sharp(&self, time: Time) -> impl Future<Output = ()> + use<> {
        let host = self.clone();
        async move {
            match &host.0 {
                Real(machine) => crate::sharp::sleep_until(&machine.clock, time).await,
                Sim(node) => node.sleep_until(time).await,
            }
        }
    }

    pub fn sleep(&self, span: Time) -> impl Future<Output = ()> + use<> {
        match &self.0 {
            Real(machine) => Real(machine.clock.sleep(Instant::now(), Duration::from(span))),
            Sim(node) => Sim(node.sleep_until(node.now() + span)),
        }
    }

    /// The outcome of `work`, or `None` if it is not done within `limit` from now.
    pub fn timeout<T>(
        &self,
        limit: Time,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Option<T>> {
        Race { work, limit: self.sleep(limit), limit_wins_ties: false }
    }

    /// As [`timeout`](Self::timeout), for a limit that judges a peer. A process that wakes late finds
    /// `work` done and cannot tell since when, so that is `None` too. Virtual time is never late.
    pub fn in_time<T>(
        &self,
        limit: Time,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Option<T>> {
        let deadline = match self.0 {
            Real(_) => Instant::now().checked_add(limit.into()),
            Sim(_) => None,
        };
        Punctual { race: self.timeout(limit, work), deadline }
    }

    /// Starts `work` beside the caller, on the same thread.
    pub fn spawn<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> Task<T> {
        match &self.0 {
            Real(_) => Task::real(work),
            Sim(node) => Task(Sim(node.spawn(work))),
        }
    }

    /// How many threads can work for this host at once. Only this machine itself has several.
    pub fn cores(&self) -> usize {
        match self.0 {
            Real(Machine { node: None, .. }) => {
                thread::available_parallelism().map_or(1, usize::from)
            }
            _ => 1,
        }
    }

    /// Runs `work` on a new thread, with a host of this machine whose clock has the same zero.
    /// Dropping the future does not end the work. It needs more than one of [`cores`](Self::cores).
    pub async fn on_another_thread<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(Self) -> T + Send + 'static,
    ) -> io::Result<T> {
        let Real(Machine { clock, node: None }) = &self.0 else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        let (zero, (sender, outcome)) = (clock.zero(), tokio::sync::oneshot::channel());
        thread::Builder::new().spawn(move || {
            let outcome = crate::run(async |host| {
                host.set_zero(zero);
                work(host).await
            });
            // It fails only if nobody waits any more.
            let _ = sender.send(outcome);
        })?;
        outcome.await.map_err(io::Error::other)?
    }

    /// For how long this thread has had work to do, as of its last look at the sockets. Virtual
    /// time passes only while there is none.
    pub fn busy_time(&self) -> Time {
        match self.0 {
            Real(_) => {
                tokio::runtime::Handle::current().metrics().worker_total_busy_duration(0).into()
            }
            Sim(_) => Time::ZERO,
        }
    }

    /// The addresses of a name, at least one, best first. An address stands for itself, and
    /// `localhost` is always both loopback addresses.
    pub async fn look_up(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        if let Ok(address) = name.parse() {
            return Ok(vec![address]);
        }
        let is_localhost = name.eq_ignore_ascii_case("localhost");
        if let Some(mouth) = self.1.as_ref().filter(|_| !is_localhost) {
            return Box::pin(mouth.outside(name)?.look_up(name)).await;
        }
        let mut found = match &self.0 {
            Real(machine) => (machine.node.iter().flat_map(|node| node.names.iter()))
                .filter_map(|(known, address)| (known == name).then_some(*address))
                .collect(),
            Sim(node) => node.look_up(name),
        };
        if found.is_empty() && is_localhost {
            found = vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        } else if let Real(Machine { node: None, .. }) = self.0 {
            found = tokio::net::lookup_host((name, 0)).await?.map(|it| it.ip()).collect();
        }
        if found.is_empty() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "the name is not known"));
        }
        Ok(found)
    }
}

/// Any address of this host, of the same family as `peer`.
pub(crate) fn any_address(peer: SocketAddr, port: u16) -> SocketAddr {
    match peer {
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, port).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, port).into(),
    }
}
