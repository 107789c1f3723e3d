//! What a backend may be asked to reproduce, and which of it a scenario needs.

use std::collections::BTreeMap;

use serde::Serialize;
use wiretrial_base::{BitRate, Time};
use wiretrial_network::udp::Pattern;
use wiretrial_network::{
    Action, Discipline, Family, Link, Loss, ModelKind, Setting, State, Trace, TraceData,
};

use crate::document::{Routing, Topology};
use crate::plan::{Plan, Way};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Feature {
    pub id: &'static str,
    pub description: &'static str,
}

macro_rules! features {
    ($($variant:ident = $id:literal: $description:literal,)+) => {
        /// A position in [`features`].
        #[derive(Clone, Copy)]
        enum Id {
            $($variant,)+
        }

        const FEATURES: &[Feature] = &[$(Feature { id: $id, description: $description },)+];
    };
}

features! {
    PointToPoint = "point-to-point": "two nodes and the links between them",
    MultipleNodes = "multiple-nodes": "more than two nodes",
    StaticRoutes = "static-routes": "routes listed in the file",
    Ipv4 = "ipv4": "IPv4 addresses and traffic",
    Ipv6 = "ipv6": "IPv6 addresses and traffic",
    LinkMtu = "link-mtu": "a link with an MTU of its own",
    PerDirection = "different-values-per-direction": "a link whose two directions differ",
    FixedDelay = "fixed-delay": "a constant delay",
    Jitter = "jitter": "a delay that varies from frame to frame",
    IndependentLoss = "independent-loss": "losses that do not depend on each other",
    BurstLoss = "burst-loss": "losses in bursts, by a Gilbert-Elliott or four-state model",
    SeededLoss = "seeded-loss": "the same frames lost in every run with the same seed",
    Reordering = "reordering": "frames that skip the delay",
    Duplication = "duplication": "frames that arrive twice",
    Corruption = "corruption": "frames with a flipped bit",
    RateLimit = "rate-limit": "a link that sends at a set rate",
    QueueLimit = "queue-limit": "a queue of a set size",
    QueueDisciplines = "queue-disciplines": "CoDel, FQ-CoDel and PIE",
    ScheduledSteps = "scheduled-steps": "link values that change during a run",
    Outages = "outages": "spells in which a link loses everything",
    LinkDownUp = "link-down-up": "links that go down and come up, with failover",
    RateSteps = "rate-steps": "a rate that changes during a run",
    LinkTraces = "link-traces": "links that follow a CSV or Mahimahi trace",
    UdpGenerators = "udp-generators": "generated UDP traffic",
    TrafficPatterns = "traffic-patterns": "Poisson, on-off and bursty senders",
    UdpWithoutChecksum = "udp-without-checksum": "UDP whose damaged payloads arrive",
    UdpEcho = "udp-echo": "UDP packets that the receiver returns",
    TraceReplay = "trace-replay": "packets replayed from a CSV file or a capture",
    TcpWorkloads = "tcp-workloads": "TCP transfers and requests",
    Program = "program": "your own programs on the nodes",
    Forward = "forward": "services outside the lab that answer at a node",
    Expose = "expose": "clients outside the lab that send from a node",
    Experiment = "experiment": "experiments that run on the nodes",
    Emulator = "emulator": "emulators that listen on the nodes",
    PacketCapture = "packet-capture": "pcap files of a link's frames",
    FastRateSteps = "fast-rate-steps": "rate changes from 20 ms to under 100 ms apart",
    VeryFastRateSteps = "very-fast-rate-steps": "rate changes under 20 ms apart",
    StalledLink = "stalled-link": "a trace whose rate falls to zero",
}

/// Every feature.
pub fn features() -> &'static [Feature] {
    FEATURES
}

struct Needs([bool; FEATURES.len()]);

/// The ids of the features that `plan` needs whatever its seed, in the order of [`features`].
pub(crate) fn needed(plan: &Plan, written: &Topology) -> Vec<&'static str> {
    let mut needs = Needs([false; FEATURES.len()]);
    let topology = &plan.topology;
    needs.add(if topology.nodes().len() == 2 { Id::PointToPoint } else { Id::MultipleNodes }, true);
    let is_manual = written.routing.copied() == Some(Routing::Manual);
    needs.add(Id::StaticRoutes, is_manual || !written.routes.fields().is_empty());
    needs.add(Id::Ipv4, topology.ip().has(Family::V4));
    needs.add(Id::Ipv6, topology.ip().has(Family::V6));
    needs.add(Id::LinkMtu, written.links.items().any(|link| link.mtu.is_written()));
    let mut traces = Vec::new();
    topology.links().iter().for_each(|link| needs.add_link(link, &mut traces));
    // Many links may share one long trace.
    traces.sort_by_key(|trace| address(trace));
    traces.dedup_by_key(|trace| address(trace));
    traces.into_iter().for_each(|trace| needs.add_trace(trace));
    needs.add_timeline(plan);
    for flow in &plan.flows {
        let is_replay = matches!(flow.pattern, Pattern::Replay(_));
        needs.add(Id::UdpGenerators, true);
        needs.add(Id::TrafficPatterns, !is_replay && !matches!(flow.pattern, Pattern::Cbr { .. }));
        needs.add(Id::TraceReplay, is_replay);
        needs.add(Id::UdpWithoutChecksum, !flow.checksum);
        needs.add(Id::UdpEcho, flow.echo);
    }
    needs.add(Id::TcpWorkloads, !plan.tcp.is_empty());
    needs.add(Id::Program, !plan.programs.is_empty());
    for door in &plan.doors {
        let is_forward = matches!(door.way, Way::Forward { .. });
        needs.add(if is_forward { Id::Forward } else { Id::Expose }, true);
    }
    needs.add(Id::Experiment, !plan.experiments.is_empty());
    needs.add(Id::Emulator, !plan.emulators.is_empty());
    needs.add(Id::PacketCapture, !plan.measure.capture.is_empty());
    FEATURES.iter().zip(needs.0).filter(|(_, needed)| *needed).map(|(it, _)| it.id).collect()
}

fn address(trace: &Trace) -> usize {
    match &trace.data {
        TraceData::Rows { rows, .. } => rows.as_ptr().addr(),
        TraceData::Opportunities(opportunities) => opportunities.times.as_ptr().addr(),
    }
}

impl Needs {
    fn add(&mut self, id: Id, is_needed: bool) {
        self.0[id as usize] |= is_needed;
    }

    fn add_setting(&mut self, setting: &Setting) {
        match setting {
            Setting::Loss(Some(loss)) => {
                let is_random = matches!(loss, Loss::Random(_));
                self.add(if is_random { Id::IndependentLoss } else { Id::BurstLoss }, true);
                self.add(Id::SeededLoss, true);
            }
            Setting::Loss(None) => {}
            Setting::Drop(frames) => self.add(Id::SeededLoss, !frames.is_empty()),
            Setting::Duplicate(chance) => self.add(Id::Duplication, chance.0 > 0),
            Setting::Corrupt(chance) => self.add(Id::Corruption, chance.0 > 0),
            Setting::Rate(rate) => self.add(Id::RateLimit, rate.is_some()),
            Setting::Delay(delay) => self.add(Id::FixedDelay, delay.0 > 0),
            Setting::Jitter(jitter) => self.add(Id::Jitter, jitter.is_some()),
            Setting::Reorder(reorder) => self.add(Id::Reordering, reorder.is_some()),
        }
    }

    /// A change of rate that comes `gap` after the one before.
    fn add_rate_step(&mut self, gap: Time) {
        let (very_fast, fast) = (Time::from_millis(20), Time::from_millis(100));
        self.add(Id::RateSteps, true);
        self.add(Id::FastRateSteps, (very_fast..fast).contains(&gap));
        self.add(Id::VeryFastRateSteps, gap < very_fast);
    }

    fn add_link<'a>(&mut self, link: &'a Link, traces: &mut Vec<&'a Trace>) {
        let [forward, reverse] = &link.impairments;
        self.add(Id::PerDirection, forward != reverse || link.queues[0] != link.queues[1]);
        let perfect = wiretrial_network::Impairments::default();
        for side in [forward, reverse] {
            perfect.changes_to(side).iter().for_each(|setting| self.add_setting(setting));
        }
        for queue in link.queues.iter().flatten() {
            self.add(Id::QueueLimit, true);
            self.add(Id::QueueDisciplines, queue.discipline != Discipline::Fifo);
        }
        match link.model.as_ref().map(|model| &model.kind) {
            Some(ModelKind::Periodic { states, .. } | ModelKind::Markov { states, .. }) => {
                self.add_states(link, states);
            }
            Some(ModelKind::Trace { traces: sides, .. }) => traces.extend(sides.iter().flatten()),
            None => {}
        }
    }

    fn add_states(&mut self, link: &Link, states: &[State]) {
        let mut changes_rate = false;
        for state in states {
            self.add(Id::Outages, state.fault.outage.contains(&true));
            self.add(Id::LinkDownUp, state.fault.down);
            for (written, overlaid) in link.impairments.iter().zip(&state.impairments) {
                self.add(Id::ScheduledSteps, written != overlaid);
                written.changes_to(overlaid).iter().for_each(|setting| self.add_setting(setting));
                changes_rate |= written.rate != overlaid.rate;
            }
        }
        for state in states.iter().filter(|_| changes_rate) {
            self.add_rate_step(if state.exponential { Time::ZERO } else { state.stay });
        }
    }

    fn add_trace(&mut self, trace: &Trace) {
        self.add(Id::LinkTraces, true);
        let TraceData::Rows { rows, .. } = &trace.data else {
            return self.add(Id::RateLimit, true);
        };
        let mut last_rate: Option<(Time, BitRate)> = None;
        for row in rows.iter() {
            self.add_setting(&Setting::Rate(row.rate));
            self.add_setting(&Setting::Delay(row.delay.unwrap_or_default()));
            self.add_setting(&Setting::Loss(row.loss.map(Loss::Random)));
            self.add(Id::StalledLink, row.rate == Some(BitRate(0)));
            if let Some(rate) = row.rate.filter(|rate| last_rate.is_none_or(|last| last.1 != *rate))
            {
                let last = last_rate.replace((row.at, rate));
                self.add_rate_step(last.map_or(Time::NEVER, |(at, _)| row.at - at));
            }
        }
        self.add(Id::ScheduledSteps, true);
    }

    fn add_timeline(&mut self, plan: &Plan) {
        let mut last_rate_step = BTreeMap::new();
        for step in plan.timeline.iter() {
            let Action::Set(side, settings) = &step.action else {
                let is_outage = step.action.side().is_some();
                self.add(if is_outage { Id::Outages } else { Id::LinkDownUp }, true);
                continue;
            };
            self.add(Id::ScheduledSteps, true);
            settings.iter().for_each(|setting| self.add_setting(setting));
            if settings.iter().any(|setting| matches!(setting, Setting::Rate(_))) {
                let last = last_rate_step.insert(step.link.direction(*side), step.at);
                self.add_rate_step(last.map_or(Time::NEVER, |last| step.at - last));
            }
        }
    }
}
