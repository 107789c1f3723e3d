//! Relays, which pass traffic on to a target and impair it on the way.
//!
//! Each transport has a module that moves the traffic and decides its fate with the network's
//! stages. Both share a `Core`, which knows the profile, counts, and tells the Inspector.

mod budget;
mod core;
mod passage;
mod phases;
mod tcp;
mod udp;
mod verdict;

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, Seed};
use wiretrial_format::experiment::plan::{RelayPlan, RelayProfile, Transport};
use wiretrial_host::{Host, Task, TcpGate};
use wiretrial_record::experiment::{ImpairmentRecord, RelayCounts};

use self::core::Core;
use crate::{Context, transport};

/// Relays from when it is opened until it is closed or dropped.
pub struct Relay {
    core: Rc<Core>,
    server: Option<Task<()>>,
    tcp: Option<Rc<tcp::Server>>,
}

impl Relay {
    /// Listens on the host of `context`, where port 0 picks a port, and reaches the target from
    /// `upstream`. `targets` are the addresses of the plan's target, best first. Its draws depend
    /// only on `seed` and `id`.
    pub fn open(
        context: &Context,
        upstream: &Host,
        plan: &RelayPlan,
        targets: Vec<SocketAddr>,
        seed: Seed,
        id: &str,
    ) -> Result<Self, Diagnostic> {
        if targets.is_empty() {
            return Err(plan.target_place.blame(transport::codes::transport_dns(&plan.target)));
        }
        let seed = seed.within(&["relay", id]);
        let core = |address| Core::new(context, upstream, plan, address, targets, seed);
        Self::start(&context.host, plan, core)
            .map_err(|error| plan.listen_place.blame(transport::problem(&error, plan.listen)))
    }

    fn start(
        host: &Host,
        plan: &RelayPlan,
        core: impl FnOnce(SocketAddr) -> Rc<Core>,
    ) -> io::Result<Self> {
        if plan.transport == Transport::Tcp {
            let gate = TcpGate::open(host, plan.listen)?;
            let core = core(gate.address());
            let tcp = tcp::Server::new(core.clone(), gate)?;
            return Ok(Self {
                core,
                server: Some(host.spawn(tcp.clone().serve())),
                tcp: Some(tcp),
            });
        }
        let socket = host.bind_udp(plan.listen)?;
        let core = core(socket.address()?);
        Ok(Self { server: Some(host.spawn(udp::serve(core.clone(), socket))), core, tcp: None })
    }

    pub fn address(&self) -> SocketAddr {
        self.core.address
    }

    pub fn transport(&self) -> wiretrial_format::experiment::plan::Transport {
        self.core.plan.transport
    }

    /// Begins a new phase at once; sockets stay open. Fails if the relay has died.
    pub fn set_profile(&self, profile: RelayProfile) -> Result<(), Diagnostic> {
        self.error().map_or(Ok(()), Err)?;
        self.core.set_profile(profile);
        self.tcp.as_ref().map_or(Ok(()), |tcp| tcp.follow_profile()).map_err(|error| {
            let problem = transport::problem(&error, self.address());
            self.core.error.get_or_init(|| self.core.plan.listen_place.blame(problem)).clone()
        })
    }

    /// `failed` above 0 means that this machine, not the profile or the target, lost traffic.
    pub fn counts(&self) -> RelayCounts {
        self.core.phases.borrow().total()
    }

    /// Whether one of its profiles, so far, draws from the seed.
    pub fn has_left_to_chance(&self) -> bool {
        self.core.has_had_chance.get()
    }

    /// Why it has stopped relaying, if it has.
    pub fn error(&self) -> Option<Diagnostic> {
        self.core.error.get().cloned()
    }

    /// What it has done until now.
    pub fn record(&self, node: impl Into<String>) -> ImpairmentRecord {
        let (core, phases) = (&self.core, self.core.phases.borrow());
        ImpairmentRecord {
            node: node.into(),
            protocol: core.protocol(),
            listen: core.address.to_string(),
            target: core.plan.target.to_string(),
            counts: phases.total(),
            phases: phases.until(core.host().now()),
            earlier_phases: phases.discarded(),
            opened_ms: core.opened_ms,
            error: self.error(),
        }
    }

    /// Returns when its port and all its sockets are free. What it holds is never sent.
    pub async fn close(mut self) {
        if let Some(server) = self.server.take() {
            server.cancel().await;
        }
        self.core.tasks.cancel_all().await;
    }
}

impl Drop for Relay {
    /// The core and its tasks hold each other.
    fn drop(&mut self) {
        self.core.tasks.clear();
    }
}
