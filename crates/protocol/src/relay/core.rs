//! What all the tasks of a relay share.

use std::cell::{Cell, OnceCell, RefCell};
use std::net::SocketAddr;
use std::rc::Rc;

use tokio::sync::Notify;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::experiment::plan::{RelayPlan, RelayProfile, Transport};
use wiretrial_host::Host;
use wiretrial_record::experiment::{Protocol, RelayCounts};

use super::budget::Budget;
use super::phases::{PhaseId, Phases};
use super::verdict::{Verdict, Way};
use crate::Context;
use crate::emulator::summary;
use crate::inspector::{Sampler, Traffic};
use crate::tasks::Tasks;

const FRAME_INTERVAL: Time = Time::from_millis(25);

pub(super) struct Core {
    /// Of the host that it listens on.
    pub context: Context,
    /// The host that reaches the target.
    pub upstream: Host,
    pub plan: RelayPlan,
    pub address: SocketAddr,
    /// At least one, best first.
    pub targets: Vec<SocketAddr>,
    /// This relay's own.
    pub seed: Seed,
    pub opened_ms: u64,
    pub has_had_chance: Cell<bool>,
    pub phases: RefCell<Phases>,
    pub budget: Budget,
    /// One for each client. They end with the relay.
    pub tasks: Tasks,
    /// Why it died.
    pub error: OnceCell<Diagnostic>,
    profile: RefCell<Rc<RelayProfile>>,
    changes: Notify,
    sampler: Sampler,
}

impl Core {
    pub(super) fn new(
        context: &Context,
        upstream: &Host,
        plan: &RelayPlan,
        address: SocketAddr,
        targets: Vec<SocketAddr>,
        seed: Seed,
    ) -> Rc<Self> {
        let label = plan.profile.label(plan.transport);
        Rc::new(Self {
            context: context.with_source("netsim"),
            upstream: upstream.clone(),
            plan: plan.clone(),
            address,
            targets,
            seed,
            has_had_chance: Cell::new(plan.profile.has_chance()),
            opened_ms: context.host.unix_ms(),
            phases: RefCell::new(Phases::new(context.host.now(), label)),
            budget: Budget::default(),
            tasks: Tasks::default(),
            error: OnceCell::new(),
            profile: RefCell::new(Rc::new(plan.profile.clone())),
            changes: Notify::new(),
            sampler: Sampler::new(1, FRAME_INTERVAL),
        })
    }

    pub(super) fn host(&self) -> &Host {
        &self.context.host
    }

    pub(super) fn protocol(&self) -> Protocol {
        if self.plan.transport == Transport::Tcp { Protocol::Tcp } else { Protocol::Udp }
    }

    pub(super) fn profile(&self) -> Rc<RelayProfile> {
        self.profile.borrow().clone()
    }

    /// The current one. It changes whenever the profile does.
    pub(super) fn phase(&self) -> PhaseId {
        self.phases.borrow().current()
    }

    pub(super) fn set_profile(&self, profile: RelayProfile) {
        self.has_had_chance.update(|before| before || profile.has_chance());
        self.phases.borrow_mut().begin(self.host().now(), profile.label(self.plan.transport));
        self.profile.replace(Rc::new(profile));
        self.changes.notify_waiters();
    }

    /// Returns once `phase` is over.
    pub(super) async fn changed_since(&self, phase: PhaseId) {
        if self.phase() == phase {
            self.changes.notified().await;
        }
    }

    /// `add` is applied to the total, and to the phase that decided the traffic's fate.
    pub(super) fn count(&self, phase: PhaseId, add: impl Fn(&mut RelayCounts)) {
        self.phases.borrow_mut().count(phase, add);
    }

    /// Tells the Inspector, now and then, what became of a datagram or chunk.
    #[inline]
    pub(super) fn show(&self, client: SocketAddr, way: Way, bytes: &[u8], verdict: Verdict) {
        self.context.capture_sampled(&self.sampler, || Traffic {
            proto: self.protocol(),
            dir: way.direction(),
            local: self.address.to_string(),
            remote: if way == Way::ToTarget { self.targets[0] } else { client }.to_string(),
            bytes: bytes.into(),
            summary: summary(bytes, &self.context.secrets),
            verdict: Some(format!("{verdict} · {}", way.name())),
            ..Traffic::default()
        });
    }
}
