//! A network with its timeline and its generated flows: all of a run that needs no socket.
//!
//! A packet's arrival is only noted. Every so often a *sweep* measures the noted packets of each
//! flow in one tight pass, and looks through the links for the oldest packet still travelling:
//! what is older is settled, and is handed on and forgotten. So no drop needs to be reported to
//! its flow, and memory does not grow with the length of the run.

use std::collections::VecDeque;
use std::ops::Range;

use wiretrial_base::{Seed, Time};

use crate::ledger::{Fate, Passage};
use crate::probe::Probes;
use crate::udp::{
    Bin, Disturbances, Flow, FlowFindings, FlowSpec, Frame, PacketFate, RecoveryRule, SeriesPlan,
};
use crate::{
    Cargo, Counters, DirectionId, DropCause, Happening, LinkId, Network, NodeId, Obstacle, Owner,
    QueueSample, Script, Step, Topology,
};

const LISTED_STEPS: usize = 10_000;

/// What a world is made from.
#[derive(Clone)]
pub struct Setup<'a> {
    pub topology: &'a Topology,
    /// Sorted by time.
    pub timeline: &'a [Step],
    /// The links that [`World::add_steps`] may change.
    pub live: &'a [LinkId],
    pub flows: &'a [FlowSpec],
    /// By flow, the directions that its packets can take on their way out, in rising order.
    pub flow_directions: &'a [Vec<DirectionId>],
    pub duration: Time,
    pub seed: Seed,
    pub bin: Time,
    pub recovery: RecoveryRule,
    /// Spans of time to measure apart, each for a flow or a direction.
    pub flow_spans: &'a [(usize, Range<Time>)],
    pub direction_spans: &'a [(DirectionId, Range<Time>)],
    /// Also find what no metric depends on: series, queue samples and the list of steps.
    pub detailed: bool,
    /// Tell the observer of every packet.
    pub packets: bool,
    /// Tell the observer of every frame on these links.
    pub captures: &'a [LinkId],
    /// Tell the observer of each frame's fate in these directions.
    pub watched: &'a [DirectionId],
    /// The driver sends frames of its own, and wants each back on time.
    pub driver_sends: bool,
}

impl<'a> Setup<'a> {
    /// Only a network, with no generated flow and nothing measured apart.
    pub fn bare(topology: &'a Topology, timeline: &'a [Step], duration: Time, seed: Seed) -> Self {
        Self {
            topology,
            timeline,
            live: &[],
            flows: &[],
            flow_directions: &[],
            duration,
            seed,
            bin: duration,
            recovery: RecoveryRule::default(),
            flow_spans: &[],
            direction_spans: &[],
            detailed: false,
            packets: false,
            captures: &[],
            watched: &[],
            driver_sends: false,
        }
    }
}

/// Takes what is too long to keep in memory. Flows are named by position.
pub trait Observer {
    fn bin(&mut self, _flow: usize, _bin: &Bin) {}
    fn packet(&mut self, _flow: usize, _fate: &PacketFate) {}
    /// One of the steps that the findings list, as it is applied.
    fn step(&mut self, _step: &Step) {}
    /// An Ethernet frame that reached the end of a link.
    fn frame(&mut self, _link: LinkId, _at: Time, _bytes: &[u8]) {}
    /// Frames that entered a watched direction at `since`, and left it `delay` later.
    fn crossed(&mut self, _via: DirectionId, _since: Time, _frames: u64, _delay: Time) {}
    /// A frame that a watched direction lost.
    fn lost(&mut self, _via: DirectionId, _frame: &LostPacket) {}
}

pub struct LostPacket<'a> {
    /// When it entered the direction.
    pub since: Time,
    /// Among the direction's frames, from 1.
    pub number: u64,
    pub cause: DropCause,
    /// From the Ethernet header on. Absent if it is of a generated flow.
    pub bytes: Option<&'a [u8]>,
}

/// For a run that keeps only its findings.
pub struct NoObserver;

impl Observer for NoObserver {}

/// All that a run found.
pub struct Findings {
    pub flows: Vec<FlowFindings>,
    /// By direction.
    pub counters: Vec<Counters>,
    /// In the order of [`Setup::direction_spans`].
    pub span_counters: Vec<Counters>,
    pub queues: Vec<(DirectionId, Vec<QueueSample>)>,
    pub steps: Vec<AppliedStep>,
    pub steps_omitted: u64,
    pub disturbances: Disturbances,
    /// If not, every seed gives these findings.
    pub used_seed: bool,
}

#[derive(Clone)]
pub struct AppliedStep {
    pub step: Step,
    /// The next sequence number of the first flow that can meet the change.
    pub packet: Option<u64>,
}

/// One of the driver's frames, at the end of its way.
pub struct Handover<P> {
    pub at: Time,
    pub node: NodeId,
    pub packet: P,
    /// Absent if the node is its destination.
    pub obstacle: Option<Obstacle>,
}

pub struct World<'a, P = Frame> {
    setup: Setup<'a>,
    now: Time,
    network: Network<'a, P>,
    flows: Vec<Flow<'a>>,
    script: Script<'a>,
    probes: Probes,
    disturbances: Disturbances,
    steps: Vec<AppliedStep>,
    steps_omitted: u64,
    /// By direction, the first flow that can use it.
    first_flows: Vec<Option<usize>>,
    /// By link.
    captured: Vec<bool>,
    frame_bytes: Vec<u8>,
    noted: Vec<(Time, P)>,
    handovers: VecDeque<Handover<P>>,
    /// Events to go until the next sweep.
    until_sweep: u64,
    held_frames: u64,
}

impl<'a, P: Cargo> World<'a, P> {
    pub fn new(setup: Setup<'a>) -> Self {
        let Setup { topology, timeline, duration, seed, .. } = setup;
        let disturbances = Disturbances::new(&setup);
        let captured: Vec<_> =
            topology.link_ids().map(|link| setup.captures.contains(&link)).collect();
        let mut echoes = vec![false; topology.nodes().len()];
        setup.flows.iter().for_each(|flow| echoes[flow.to.index()] |= flow.echo);
        let is_urgent = |id: DirectionId| {
            setup.driver_sends
                || captured[id.link().index()]
                || echoes[topology.far_end(id).index()]
        };
        let mut network = Network::new(
            topology,
            seed,
            setup.flows.iter().map(|flow| flow.id.as_str()),
            is_urgent,
        );
        setup.watched.iter().for_each(|&id| network.untouched(id).watch());
        let mut first_flows = vec![None; 2 * topology.links().len()];
        let mut flows = Vec::with_capacity(setup.flows.len());
        for (index, (spec, directions)) in setup.flows.iter().zip(setup.flow_directions).enumerate()
        {
            let keep_levels = disturbances.may_touch(directions);
            let series = SeriesPlan {
                bin: setup.bin,
                duration,
                detailed: setup.detailed,
                keep_levels,
                flows: setup.flows.len(),
            };
            let spans = setup
                .flow_spans
                .iter()
                .filter(|(flow, _)| *flow == index)
                .map(|(_, span)| span.clone());
            let flow = Flow::new(index, spec, seed, series, spans, setup.packets);
            network.set_timer(index, flow.next_send());
            flows.push(flow);
            for direction in directions {
                first_flows[direction.index()].get_or_insert(index);
            }
        }
        let mut world = Self {
            now: Time::ZERO,
            network,
            flows,
            script: Script::new(topology, timeline, duration, seed),
            probes: Probes::new(topology, duration, setup.detailed, setup.direction_spans),
            disturbances,
            steps: Vec::new(),
            steps_omitted: 0,
            first_flows,
            captured,
            frame_bytes: Vec::new(),
            noted: Vec::new(),
            handovers: VecDeque::new(),
            until_sweep: 0,
            held_frames: 0,
            setup,
        };
        world.plan_sweep(0);
        world
    }

    /// The time of the last thing that happened.
    pub fn now(&self) -> Time {
        self.now
    }

    /// How many frames were on the links at the last sweep.
    pub fn held_frames(&self) -> u64 {
        self.held_frames
    }

    /// Whether no frame is on any link.
    pub fn is_empty(&self) -> bool {
        self.network.directions().all(|direction| direction.is_empty())
    }

    /// Whether no flow and no link has a deadline. Unlike [`Self::is_empty`], this costs nothing.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.network.poll_timeout() == Time::NEVER
    }

    /// Does what is due before `end`, and says whether that is all done. It returns after a
    /// bounded amount of work, so that the driver can report progress or stop.
    pub fn advance(&mut self, end: Time, observer: &mut dyn Observer) -> bool {
        while self.until_sweep > 0 {
            let (probe_at, step_at) = (self.probes.next_time(), self.script.next_time());
            self.carry_frames(end.min(probe_at).min(step_at), observer);
            if self.until_sweep == 0 {
                break;
            }
            if probe_at.min(step_at) >= end {
                self.take_noted(end);
                self.tell_passages(observer);
                return true;
            }
            self.until_sweep -= 1;
            self.now = probe_at.min(step_at);
            if probe_at <= step_at {
                self.probes.read(&mut self.network);
            } else if let Some(step) = self.script.next() {
                self.apply(step, observer);
            }
        }
        self.take_noted(self.now);
        self.sweep(self.now, observer);
        false
    }

    /// When [`Self::advance`] next has something to do that a driver's frame could depend on.
    pub fn poll_timeout(&self) -> Time {
        self.network.poll_timeout().min(self.script.next_time())
    }

    /// Adds the live steps of one event, for a time that has not been advanced to.
    pub fn add_steps(&mut self, steps: Vec<Step>) {
        self.script.add(steps);
    }

    /// The live steps that were applied at `at`.
    pub fn live_steps(&self, at: Time) -> Vec<AppliedStep> {
        let since = &self.steps[self.steps.partition_point(|it| it.step.at < at)..];
        since.iter().filter(|it| it.step.at == at && it.step.source.is_live()).cloned().collect()
    }

    /// By direction, at `now`, the time that was last advanced to.
    pub fn counters(&mut self, now: Time) -> Vec<Counters> {
        let ids = self.setup.topology.direction_ids();
        ids.map(|id| self.network.direction(now, id).counters(now)).collect()
    }

    /// The driver sends through this, at the time that it last advanced to.
    pub fn network(&mut self) -> &mut Network<'a, P> {
        &mut self.network
    }

    /// The direction that `node` sends one of the driver's frames into. A link that is down takes
    /// it for want of another, and so counts its loss.
    #[inline]
    pub fn exit(&mut self, node: NodeId, to: Owner, flow: u32) -> Option<DirectionId> {
        let topology = self.setup.topology;
        let destination = topology.node_of(to);
        (topology.direct_exit(node, to))
            .or_else(|| Some(self.network.route(node, destination, flow)?.0))
            .or_else(|| topology.choice(node, destination, |_| true).pick(flow))
    }

    pub fn poll_handover(&mut self) -> Option<Handover<P>> {
        self.handovers.pop_front()
    }

    /// No flow sends after `now`, which is no earlier than [`Self::now`].
    pub fn stop_sending(&mut self, now: Time) {
        for (index, flow) in self.flows.iter_mut().enumerate() {
            flow.stop_at(now);
            self.network.set_timer(index, Time::NEVER);
        }
    }

    /// Ends the run at `end`. Frames that are still on a link are lost.
    pub fn finish(mut self, end: Time, observer: &mut dyn Observer) -> Findings {
        let topology = self.setup.topology;
        let mut counters = Vec::new();
        for id in topology.direction_ids() {
            let direction = self.network.direction(end, id);
            direction.discard_all(end, DropCause::Unsettled);
            counters.push(direction.counters(end));
        }
        self.take_noted(end);
        self.sweep(Time::NEVER, observer);
        let used_seed = self.script.used_seed()
            || self.flows.iter().any(Flow::used_seed)
            || self.network.directions().any(|direction| direction.used_seed());
        let (queues, span_counters) = self.probes.finish(end, &mut self.network);
        let flows = self.flows.into_iter().zip(self.setup.flow_directions);
        let flows = flows.map(|(flow, directions)| {
            flow.finish(self.disturbances.on(directions), topology, self.setup.recovery)
        });
        Findings {
            flows: flows.collect(),
            counters,
            span_counters,
            queues,
            steps: self.steps,
            steps_omitted: self.steps_omitted,
            disturbances: self.disturbances,
            used_seed,
        }
    }

    /// The hot loop: sends and deliveries before `end`.
    #[inline(never)]
    fn carry_frames(&mut self, end: Time, observer: &mut dyn Observer) {
        let Self { network, flows, captured, frame_bytes, setup, handovers, .. } = self;
        while self.until_sweep > 0 {
            let now = network.poll_timeout();
            if now >= end {
                return;
            }
            self.now = now;
            self.until_sweep -= 1;
            let capture = |direction: DirectionId, packet: &P| {
                if captured[direction.link().index()] {
                    for frame in packet.clone().split() {
                        write_frame(frame, direction, setup.flows, frame_bytes);
                        observer.frame(direction.link(), now, frame_bytes);
                    }
                }
            };
            let (node, packet, obstacle) = match network.poll(capture) {
                Happening::Timer(flow) => {
                    flows[flow].send(now, network);
                    continue;
                }
                Happening::Nothing => continue,
                Happening::Arrived(packet) => (packet.destination(), packet, None),
                Happening::Stuck(node, packet, obstacle) => (node, packet, Some(obstacle)),
            };
            match (packet.as_generated(), obstacle) {
                (Some(frame), None) => flows[frame.flow_index()].receive(now, frame, network),
                (Some(_), Some(Obstacle::TooBig(via))) => network.send(now, via, packet),
                (Some(_), Some(_)) => {}
                (None, _) => handovers.push_back(Handover { at: now, node, packet, obstacle }),
            }
        }
    }

    fn take_noted(&mut self, end: Time) {
        self.now = self.now.max(self.network.take_noted(end, &mut self.noted));
        for (at, packet) in self.noted.drain(..) {
            if let Some(frame) = packet.as_generated() {
                self.flows[frame.flow_index()].receive(at, frame, &mut self.network);
            }
        }
    }

    fn apply(&mut self, step: Step, observer: &mut dyn Observer) {
        self.network.apply(&step);
        self.disturbances.note(&step);
        if step.source.is_live() || (self.setup.detailed && self.steps.len() < LISTED_STEPS) {
            observer.step(&step);
            let flow =
                step.directions().filter_map(|direction| self.first_flows[direction.index()]).min();
            self.steps.push(AppliedStep {
                packet: flow.and_then(|flow| self.flows[flow].next_sequence()),
                step,
            });
        } else {
            self.steps_omitted += 1;
        }
    }

    #[inline]
    fn tell_passages(&mut self, observer: &mut dyn Observer) {
        for &via in self.setup.watched {
            for passage in self.network.untouched(via).take_passages() {
                tell_passage(passage, via, &mut self.frame_bytes, observer);
            }
        }
    }

    /// Nothing will be sent or arrive before `now` any more.
    fn sweep(&mut self, now: Time, observer: &mut dyn Observer) {
        self.tell_passages(observer);
        let mut oldest = vec![u64::MAX; self.flows.len()];
        let mut held = 0;
        let may_hold_any = !self.flows.is_empty() || self.setup.driver_sends;
        for direction in self.network.directions().filter(|_| may_hold_any) {
            direction.visit(&mut |packet| {
                if let Some(frame) = packet.as_generated() {
                    let oldest = &mut oldest[frame.flow_index()];
                    *oldest = frame.sequence().min(*oldest);
                }
                held += 1;
            });
        }
        for (flow, oldest) in self.flows.iter_mut().zip(oldest) {
            flow.digest(now, oldest, observer);
        }
        self.plan_sweep(held);
    }

    /// Sweeps are far enough apart that their fixed costs vanish, and no farther, so that the
    /// noted packets stay in the cache.
    fn plan_sweep(&mut self, held_frames: u64) {
        self.held_frames = held_frames;
        self.until_sweep = 2048
            + (4 * held_frames).min(4_000_000)
            + 8 * self.first_flows.len() as u64
            + 64 * self.flows.len() as u64;
    }
}

#[cold]
fn tell_passage(
    Passage { since, number, fate }: Passage<impl Cargo>,
    via: DirectionId,
    bytes: &mut Vec<u8>,
    observer: &mut dyn Observer,
) {
    match fate {
        Fate::Delivered { frames, delay } => observer.crossed(via, since, frames, delay),
        Fate::Lost(cause, packet) => {
            for (frame, number) in packet.split().zip(number..) {
                bytes.clear();
                frame.write(bytes);
                let bytes = frame.as_generated().is_none().then_some(&bytes[..]);
                observer.lost(via, &LostPacket { since, number, cause, bytes });
            }
        }
    }
}

#[cold]
fn write_frame(packet: impl Cargo, via: DirectionId, flows: &[FlowSpec], out: &mut Vec<u8>) {
    out.clear();
    match packet.as_generated() {
        Some(frame) => frame.write_generated(&flows[frame.flow_index()], out),
        None => packet.write(out),
    }
    out[..12].copy_from_slice([via.opposite().mac(), via.mac()].as_flattened());
}
