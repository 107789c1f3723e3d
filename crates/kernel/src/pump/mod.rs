//! The pump: one thread that moves frames between the nodes' kernels and the network model.
//!
//! The model runs a little behind real time. A frame enters it at the kernel's stamp of when it
//! was sent, so its fate and its due time do not depend on when the pump got round to it. Only
//! the delivery can be late, and that is measured.

mod cargo;
mod errands;
mod headers;
mod icmp;
mod remote;
mod ring;
mod stage;
mod strain;
mod widening;
mod wires;

use std::collections::VecDeque;
use std::io;
use std::net::IpAddr;
use std::num::NonZeroU64;
use std::time::{Duration, Instant, SystemTime};

use wiretrial_base::Time;
use wiretrial_host::Lead;
use wiretrial_network::{Findings, NoObserver, NodeId, Observer, Setup, Topology};
use wiretrial_stats::Histogram;

use self::cargo::Holdings;
use self::errands::Errands;
use self::headers::RawFrame;
pub use self::remote::Remote;
pub(crate) use self::ring::RingSize;
use self::ring::SEND_BATCH;
use self::stage::{Delivery, Stage};
pub use self::strain::Saturation;
use self::strain::Strain;
use self::widening::Widening;
pub use self::wires::Wires;
use crate::Site;

/// How far a sleep may run over among other labs, so that one timer interrupt serves many.
const SHARED_SLACK: Time = Time::from_micros(200);
/// While no real frame is held, generated ones are made up only this often.
const IDLE_STEP: Time = Time::from_millis(20);
/// After the phase, how often the links are looked through.
const SETTLE_STEP: Time = Time::from_millis(1);
const LONGEST_SLEEP: Time = Time::from_millis(250);
const INTAKE_BATCH: usize = 256;
/// Beyond this the lab drops frames, before memory runs out.
const MOST_HELD_BYTES: usize = 2 << 30;

/// Which of the plan's nodes are behind which veth.
pub(crate) struct Wiring {
    /// By node.
    pub ports: Vec<Option<Port>>,
    /// The node that traffic for 127.0.0.0/8 goes to, where it leaves a node at all.
    pub far_loopback: Option<NodeId>,
    /// The ring to add if traffic becomes heavy.
    pub super_ring: Option<RingSize>,
    /// The kernel takes UDP super-packets from us.
    pub joins_datagrams: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Port {
    pub interface: i32,
    pub mac: [u8; 6],
}

pub struct Pumped {
    pub findings: Findings,
    /// In nanoseconds, for each delivery.
    pub lateness: Histogram,
    pub dropped: u64,
    pub saturation: Option<Saturation>,
    /// Something was offered to a link before the phase.
    pub carried_early: bool,
}

pub struct Pump<'a> {
    wires: &'a mut Wires,
    wiring: &'a Wiring,
    remote: &'a Remote,
    topology: &'a Topology,
    /// Sorted by interface.
    nodes: Vec<(i32, NodeId)>,
    /// A sleep ends this long before a delivery, and the rest is spent spinning. `None` if it
    /// never spins.
    lead: Option<Lead>,
    /// Carries what is sent before the phase, so that the phase's frames are numbered and drawn
    /// for from its start, as in virtual time.
    prelude: Stage<'a>,
    phase: Stage<'a>,
    begun: bool,
    phase_end: Option<Time>,
    next_settle_check: Time,
    deliveries: VecDeque<Delivery>,
    holdings: Holdings,
    lateness: Histogram,
    dropped: u64,
    strain: Strain,
    widening: Widening,
    errands: Errands,
}

impl Wiring {
    fn has_kernel(&self, node: NodeId) -> bool {
        self.ports[node.index()].is_some()
    }
}

impl<'a> Pump<'a> {
    /// `spins` buys exact deliveries with processor time, which labs side by side cannot spare.
    pub fn new(
        wires: &'a mut Wires,
        site: &'a Site,
        remote: &'a Remote,
        setup: Setup<'a>,
        spins: bool,
    ) -> Self {
        let (topology, wiring, holdings) = (setup.topology, &site.wiring, Holdings::default());
        let setup = Setup { driver_sends: true, ..setup };
        let prelude = Setup {
            timeline: &[],
            flows: &[],
            flow_spans: &[],
            direction_spans: &[],
            captures: &[],
            watched: &[],
            duration: Time::ZERO,
            detailed: false,
            seed: setup.seed.within(&["prelude"]),
            ..setup
        };
        let mut nodes: Vec<_> = topology
            .node_ids()
            .filter_map(|node| Some((wiring.ports[node.index()]?.interface, node)))
            .collect();
        nodes.sort_unstable();
        Self {
            wires,
            wiring,
            remote,
            topology,
            widening: Widening::new(site.lab.clone(), nodes.len(), wiring.super_ring),
            nodes,
            lead: spins.then(Lead::default),
            prelude: Stage::new(prelude, wiring, holdings.clone()),
            phase: Stage::new(setup, wiring, holdings.clone()),
            begun: false,
            phase_end: None,
            next_settle_check: Time::ZERO,
            deliveries: VecDeque::new(),
            holdings,
            lateness: Histogram::default(),
            dropped: 0,
            strain: Strain::default(),
            errands: Errands::new(remote),
        }
    }

    /// Pumps until the remote finishes it. `watch` is told the phase's time now and then.
    pub fn run(
        mut self,
        observer: &mut dyn Observer,
        watch: &mut dyn FnMut(Time),
    ) -> io::Result<Pumped> {
        let slack = if self.lead.is_some() { 1 } else { SHARED_SLACK.0 };
        rustix::thread::set_current_timer_slack(NonZeroU64::new(slack))?;
        while !self.remote.is_finished() {
            let now = self.take_in(observer);
            self.deliver();
            self.follow_remote(now);
            self.errands.serve(&mut self.phase, self.phase_end.is_some());
            if self.strain.review(now, self.topology, &mut self.phase) {
                watch(self.phase.now);
            }
            if self.deliveries.is_empty() {
                self.rest();
            }
        }
        self.widening.finish();
        Ok(Pumped {
            carried_early: self
                .prelude
                .finish(&mut NoObserver)
                .counters
                .iter()
                .any(|counters| counters.sent > 0),
            findings: self.phase.finish(observer),
            lateness: self.lateness,
            dropped: self.dropped + self.wires.overflows()?,
            saturation: self.strain.saturation,
        })
    }

    fn time_of(&self, instant: Instant) -> Time {
        Time::from(instant.saturating_duration_since(self.remote.epoch))
    }

    fn now(&self) -> Time {
        self.time_of(Instant::now())
    }

    /// Feeds the model a batch of frames, and brings it up to the time that it returns from.
    fn take_in(&mut self, observer: &mut dyn Observer) -> Time {
        // In this order, a pause between the two readings makes frames later and never earlier.
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let now = self.now();
        let (mut reached, mut taken) = (now, 0);
        for _ in 0..INTAKE_BATCH {
            let Some((stamp, interface, bytes)) =
                self.wires.take(|it| (it.stamp, it.interface, it.bytes.map(<[u8]>::to_vec)))
            else {
                reached = reached.max(now);
                break;
            };
            reached = match wall.checked_sub(stamp) {
                Some(age) => now - Time::from(age),
                None => (now + Time::from(stamp - wall)).min(self.now()),
            };
            taken += bytes.as_ref().map_or(0, Vec::len);
            match bytes.filter(|_| self.holdings.bytes() < MOST_HELD_BYTES) {
                Some(bytes) => self.admit(reached, interface, bytes, observer),
                None => self.dropped += 1,
            }
        }
        self.widening.follow(now, taken, self.wires);
        self.notice_origin();
        self.prelude.advance(reached, &mut NoObserver, &mut self.deliveries);
        if self.begun && reached >= self.phase.zero {
            self.phase.advance(reached, observer, &mut self.deliveries);
        }
        now
    }

    fn admit(&mut self, at: Time, interface: i32, bytes: Vec<u8>, observer: &mut dyn Observer) {
        let Ok(position) = self.nodes.binary_search_by_key(&interface, |(interface, _)| *interface)
        else {
            return;
        };
        // What is not for one node, such as neighbour discovery, takes no number and no draw.
        let Some(raw) = RawFrame::parse(bytes).filter(|raw| is_unicast(raw.addresses()[1])) else {
            return;
        };
        self.notice_origin();
        let (stage, observer): (_, &mut dyn Observer) = if self.begun && at >= self.phase.zero {
            (&mut self.phase, observer)
        } else {
            (&mut self.prelude, &mut NoObserver)
        };
        stage.advance(at, observer, &mut self.deliveries);
        stage.send(self.nodes[position].1, raw, &mut self.deliveries);
    }

    fn notice_origin(&mut self) {
        if let Some(&origin) = self.remote.origin.get().filter(|_| !self.begun) {
            (self.begun, self.phase.zero) = (true, self.time_of(origin));
        }
    }

    /// Hands one batch to the kernels. Their answers reach the rings within the call, so the
    /// rings are emptied between batches.
    fn deliver(&mut self) {
        let batch = self.deliveries.len().min(SEND_BATCH);
        if batch == 0 {
            return;
        }
        let (ports, now) = (&self.wiring.ports, self.now());
        let frames = self.deliveries.range_mut(..batch).filter_map(|(_, frame)| {
            let port = ports[frame.destination.index()]?;
            frame.raw.set_destination_mac(port.mac);
            Some((port.interface, frame.raw.bytes()))
        });
        match self.wires.send(frames) {
            Ok(sent) => {
                self.lateness.extend(self.deliveries.drain(..sent).map(|(due, _)| (now - due).0))
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // The veth counts the frames that it refuses.
            Err(error) if error.raw_os_error() == Some(libc::ENOBUFS) => {
                drop(self.deliveries.pop_front())
            }
            Err(_) => {
                self.dropped +=
                    self.deliveries.pop_front().map_or(0, |(_, frame)| frame.frames.into())
            }
        }
    }

    fn follow_remote(&mut self, now: Time) {
        if let Some(&at) = self.remote.phase_end.get().filter(|_| self.phase_end.is_none()) {
            let end = (self.time_of(at) - self.phase.zero).max(self.phase.now);
            // What was due until then is still sent.
            if self.phase.now >= end {
                self.phase.world.stop_sending(end);
                self.phase_end = Some(end);
            }
        }
        if let Some(end) = self.phase_end.filter(|_| now >= self.next_settle_check) {
            use std::sync::atomic::Ordering::Release;
            let settled = self.remote.is_settled() || !self.phase.holds_older_than(end);
            self.remote.settled.store(settled, Release);
            self.remote
                .empty
                .store(settled && self.holdings.bytes() == 0 && !self.wires.has_frames(), Release);
            // Looking through full links takes time, which must stay a small part of all.
            self.next_settle_check = now + SETTLE_STEP + (self.now() - now).times(20);
        }
    }

    /// Waits for a frame, for the remote, or for the model's next deadline.
    fn rest(&mut self) {
        let start = self.now();
        let holds_real = self.holdings.bytes() > 0;
        let mut due = self.prelude.poll_timeout().min(if self.begun {
            self.phase.poll_timeout()
        } else {
            Time::NEVER
        });
        if !holds_real && !self.errands.is_step_awaited() {
            due = due.max(start + IDLE_STEP);
        }
        let latest =
            start + if self.remote.phase_end.get().is_some() { SETTLE_STEP } else { LONGEST_SLEEP };
        let spin = self.lead.filter(|_| holds_real && due <= latest).map_or(Time::ZERO, Lead::span);
        let due = due.min(latest);
        if due <= start {
            return;
        }
        if due > start + spin {
            if self.wires.wait(self.remote.waker(), Duration::from(due - start - spin)) {
                self.remote.clear_waker();
            }
            let overslept = self.now() - (due - spin);
            if spin > Time::ZERO && overslept > Time::ZERO {
                self.lead = self.lead.map(|lead| lead.after(overslept));
            }
        } else {
            while self.now() < due && !self.wires.has_frames() {
                std::hint::spin_loop();
            }
        }
        self.strain.rest(self.now() - start);
    }
}

fn is_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !address.is_multicast() && !address.is_broadcast(),
        IpAddr::V6(address) => !address.is_multicast() && !address.is_unicast_link_local(),
    }
}
