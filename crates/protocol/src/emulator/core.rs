//! What emulators of every protocol keep and decide: outages, counts, draws and delays.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::net::SocketAddr;
use std::rc::Rc;

use tokio::sync::Notify;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::{Draws, Filling, Found, Purpose, Step, Values};
use wiretrial_format::experiment::plan::{Delay, EmulatorPlan, Fault, Outage};
use wiretrial_host::Host;
use wiretrial_record::experiment::EmulatorCounts;

use super::View;
use super::note::Observers;
use crate::Context;
use crate::tasks::Tasks;

/// How many replies may wait for their time outside any connection.
const MOST_DELAYED: usize = 1024;

/// A request is counted once, by [`hit`](Self::hit), [`miss`](Self::miss),
/// [`count_down`](Self::count_down) or [`count_unreadable`](Self::count_unreadable).
pub(super) struct Core {
    pub context: Context,
    pub address: SocketAddr,
    pub counts: RefCell<EmulatorCounts>,
    pub extra_delay: Cell<Time>,
    pub observers: RefCell<Observers>,
    pub connections: Tasks,
    pub delayed: Tasks,
    seed: Seed,
    /// `rule-0`, which is for the fallback and the greeting, and then one for each rule.
    labels: Vec<String>,
    pub has_drawn: Cell<bool>,
    /// When the first cycle of `outage` begins.
    origin: Cell<Time>,
    rescheduled: Notify,
    outage: Option<Outage>,
    held: Cell<Option<Fault>>,
    hold_begun: Notify,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Down {
    pub fault: Fault,
    /// Until its scheduled end. `None` while it is held down.
    pub left: Option<Time>,
}

/// One use of a rule, which names its streams of draws.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    /// From 1. `None` for the fallback and the greeting.
    pub rule: Option<usize>,
    /// From 1.
    pub number: u64,
}

impl Core {
    pub(super) fn new(
        context: Context,
        plan: &EmulatorPlan,
        address: SocketAddr,
        seed: Seed,
    ) -> Rc<Self> {
        let rules = plan.service.rule_count();
        Rc::new(Self {
            address,
            counts: RefCell::new(EmulatorCounts { hits: vec![0; rules], ..Default::default() }),
            extra_delay: Cell::new(Time::ZERO),
            observers: RefCell::new(Observers::new(&plan.service)),
            connections: Tasks::default(),
            delayed: Tasks::default(),
            seed,
            labels: (0..=rules).map(|rule| format!("rule-{rule}")).collect(),
            has_drawn: Cell::new(false),
            origin: Cell::new(context.host.now()),
            rescheduled: Notify::new(),
            outage: plan.outage,
            held: Cell::new(None),
            hold_begun: Notify::new(),
            context,
        })
    }

    pub(super) fn host(&self) -> &Host {
        &self.context.host
    }

    pub(super) fn hold_down(&self, fault: Option<Fault>) {
        if self.held.replace(fault).is_none() && fault.is_some() {
            self.hold_begun.notify_one();
        }
    }

    pub(super) fn schedule_from(&self, origin: Time) {
        self.origin.set(origin);
        self.rescheduled.notify_waiters();
    }

    #[inline]
    pub(super) fn down(&self) -> Option<Down> {
        if let Some(fault) = self.held.get() {
            return Some(Down { fault, left: None });
        }
        let Outage { up, down, fault } = self.outage?;
        let cycle = up.0 + down.0;
        let within = self.host().now().0.checked_sub(self.origin.get().0)? % cycle;
        (within >= up.0).then(|| Down { fault, left: Some(Time(cycle - within)) })
    }

    /// Ends when it next goes down, however briefly. For one waiter.
    pub(super) async fn next_outage(&self) {
        let scheduled = async {
            let Some(Outage { up, down, .. }) = self.outage else { return pending().await };
            let cycle = up.0 + down.0;
            loop {
                let origin = self.origin.get();
                let cycles = (self.host().now().0.saturating_sub(origin.0) + down.0) / cycle;
                tokio::select! {
                    biased;
                    () = self.rescheduled.notified() => {}
                    () = self.host().sleep_until(origin + up + Time(cycles * cycle)) => return,
                }
            }
        };
        tokio::select! {
            biased;
            () = self.hold_begun.notified() => {}
            () = scheduled => {}
        }
    }

    /// Counts a request that the rule at `index` takes.
    pub(super) fn hit(&self, index: usize) -> Hit {
        let mut counts = self.counts.borrow_mut();
        counts.total += 1;
        counts.hits[index] += 1;
        Hit { rule: Some(index + 1), number: counts.hits[index] }
    }

    /// Counts a request that no rule takes.
    pub(super) fn miss(&self) -> Hit {
        let mut counts = self.counts.borrow_mut();
        counts.total += 1;
        counts.unmatched += 1;
        Hit { rule: None, number: counts.unmatched }
    }

    /// Counts a request, or a connection that is turned away, during an outage.
    pub(super) fn count_down(&self) {
        let mut counts = self.counts.borrow_mut();
        counts.total += 1;
        counts.down += 1;
    }

    /// Counts a request that is too large or not of the protocol.
    pub(super) fn count_unreadable(&self) {
        self.counts.borrow_mut().total += 1;
        self.count_failed();
    }

    /// Marks a request that is already counted as one that could not be answered.
    pub(super) fn count_failed(&self) {
        self.counts.borrow_mut().failed += 1;
    }

    fn label(&self, hit: Hit) -> &str {
        &self.labels[hit.rule.unwrap_or(0)]
    }

    pub(super) fn draws(&self, purpose: Purpose, hit: Hit) -> Draws {
        self.has_drawn.set(true);
        Draws::new(self.seed, purpose, self.label(hit), hit.number)
    }

    /// How long to hold back the answer of `hit`, with the extra delay.
    #[inline]
    pub(super) fn delay(&self, hit: Hit, delay: Delay) -> Time {
        let jitter = match delay.jitter.as_millis() {
            0 => 0,
            most => self.draws(Purpose::Delay, hit).below(most + 1),
        };
        delay.fixed + Time::from_millis(jitter) + self.extra_delay.get()
    }

    /// Lets `fill` fill in the reply of `hit`, with `request` as that variable. If it fails, so
    /// does the request.
    pub(super) fn fill<T, E>(
        &self,
        hit: Hit,
        request: &dyn View,
        fill: impl FnOnce(&mut Filling) -> Result<T, E>,
    ) -> Result<T, E> {
        let (values, job) = (ReplyValues { core: self, request }, self.context.job_id);
        let mut filling = Filling::new(&values, job, self.seed, self.label(hit), hit.number);
        let filled = fill(&mut filling);
        self.has_drawn.update(|before| before || filling.used_seed());
        filled.inspect_err(|_| self.count_failed())
    }

    /// Does `reply` after `delay`, unless the emulator is down then. If too many wait already, the
    /// request fails.
    pub(super) fn later(
        self: &Rc<Self>,
        delay: Time,
        reply: impl Future<Output = ()> + 'static,
    ) -> Result<(), Diagnostic> {
        if self.delayed.len() >= MOST_DELAYED {
            self.count_failed();
            return Err(super::codes::emulator_replies_waiting(MOST_DELAYED));
        }
        let (core, due) = (self.clone(), self.host().sleep(delay));
        self.delayed.spawn(self.host(), async move {
            due.await;
            if core.down().is_none() {
                reply.await;
            }
        });
        Ok(())
    }
}

struct ReplyValues<'a> {
    core: &'a Core,
    request: &'a dyn View,
}

impl Values for ReplyValues<'_> {
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_> {
        if name == "request" { self.request.find(path) } else { Found::Unknown }
    }

    fn secret(&self, _: &str) -> Option<&str> {
        None
    }

    fn now_ms(&self) -> u64 {
        self.core.host().unix_ms()
    }
}
