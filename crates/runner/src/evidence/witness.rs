//! Gathers what the time axis shows of the links, in bounded memory.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use etherparse::{LaxNetSlice, LaxSlicedPacket, TcpSlice, TransportSlice};
use wiretrial_base::Time;
use wiretrial_network::{
    AppliedStep, DirectionId, DropCause, Findings, LostPacket, Observer, StepSource, Topology,
};
use wiretrial_record::{
    DelayRange, DirectionHistory, FrameKind, FramePoint, LostFrame, NetworkRecord,
};
use wiretrial_workload::tcp;

use crate::record::of_step;

const DIRECTIONS: usize = 16;
/// Of each direction.
const POINTS: usize = 300;
const LOST_FRAMES: usize = 1000;
const EVENTS: usize = 200;

/// The observer of a run whose `Setup::watched` names its directions.
pub(crate) struct Witness {
    histories: BTreeMap<DirectionId, History>,
    directions_omitted: u64,
}

struct History {
    grain: Time,
    /// By the stretch of `grain` in which their frames were sent.
    points: BTreeMap<u64, Point>,
    lost: Vec<LostFrame>,
    lost_omitted: u64,
}

#[derive(Clone, Copy)]
struct Point {
    first: Time,
    delivered: u64,
    lost: u64,
    shortest: Time,
    longest: Time,
    total_ns: u128,
}

impl Witness {
    /// Of too many `directions`, it keeps to the first.
    pub(crate) fn new(directions: impl IntoIterator<Item = DirectionId>) -> Self {
        let mut directions = directions.into_iter();
        let histories = directions.by_ref().take(DIRECTIONS).map(|id| (id, History::new()));
        let histories = histories.collect();
        Self { histories, directions_omitted: directions.count() as u64 }
    }

    /// Those of `directions` that a witness of them keeps to.
    pub(crate) fn within_limit(directions: &[DirectionId]) -> &[DirectionId] {
        &directions[..directions.len().min(DIRECTIONS)]
    }

    /// `findings` list the links' events only if the run was `detailed`.
    pub(crate) fn finish(self, topology: &Topology, findings: &Findings) -> NetworkRecord {
        let is_shown = |AppliedStep { step, .. }: &&AppliedStep| {
            step.source != StepSource::Trace
                && step.directions().any(|id| self.histories.contains_key(&id))
        };
        let mut steps = findings.steps.iter().filter(is_shown);
        let events = steps.by_ref().take(EVENTS).map(|step| of_step(topology, step)).collect();
        let events_omitted = steps.count() as u64 + findings.steps_omitted;
        NetworkRecord {
            origin_ns: Time::ZERO,
            directions: self
                .histories
                .into_iter()
                .map(|(id, it)| it.finish(id, topology))
                .collect(),
            directions_omitted: self.directions_omitted,
            events,
            events_omitted,
        }
    }
}

impl Observer for Witness {
    fn crossed(&mut self, via: DirectionId, since: Time, frames: u64, delay: Time) {
        let Some(history) = self.histories.get_mut(&via) else { return };
        let total_ns = u128::from(delay.0) * u128::from(frames);
        let (shortest, longest) = (delay, delay);
        history.add(Point {
            first: since,
            delivered: frames,
            lost: 0,
            shortest,
            longest,
            total_ns,
        });
    }

    fn lost(&mut self, via: DirectionId, &LostPacket { since, number, cause, bytes }: &LostPacket) {
        // What is still on its way at the end is no fault of the link.
        let history = self.histories.get_mut(&via).filter(|_| cause != DropCause::Unsettled);
        let Some(history) = history else { return };
        let (shortest, longest) = (Time::NEVER, Time::ZERO);
        history.add(Point { first: since, delivered: 0, lost: 1, shortest, longest, total_ns: 0 });

        // The frames of built-in workloads are counted, but would crowd the list.
        let Some(bytes) = bytes else { return };
        let (kind, ends) = recognise(bytes).unwrap_or((FrameKind::Other, None));
        if kind != FrameKind::Datagram && ends.is_some_and(tcp::is_own_connection) {
            return;
        }
        if history.lost.len() < LOST_FRAMES {
            let bytes = bytes.len() as u32;
            history.lost.push(LostFrame { at_ns: since, number, cause, bytes, kind, ends });
        } else {
            history.lost_omitted += 1;
        }
    }
}

impl History {
    fn new() -> Self {
        Self { grain: Time(1), points: BTreeMap::new(), lost: Vec::new(), lost_omitted: 0 }
    }

    fn add(&mut self, point: Point) {
        self.merge(point);
        while self.points.len() > POINTS {
            self.grain = self.grain.times(2);
            std::mem::take(&mut self.points).into_values().for_each(|point| self.merge(point));
        }
    }

    fn merge(&mut self, point: Point) {
        let join = |it: &mut Point| {
            it.first = it.first.min(point.first);
            it.delivered += point.delivered;
            it.lost += point.lost;
            it.shortest = it.shortest.min(point.shortest);
            it.longest = it.longest.max(point.longest);
            it.total_ns += point.total_ns;
        };
        self.points.entry(point.first.0 / self.grain.0).and_modify(join).or_insert(point);
    }

    fn finish(mut self, id: DirectionId, topology: &Topology) -> DirectionHistory {
        let point = |it: Point| FramePoint {
            at_ns: it.first,
            delivered: it.delivered,
            lost: it.lost,
            delay_ns: it.total_ns.checked_div(it.delivered.into()).map(|mean| DelayRange {
                min: it.shortest,
                mean: Time(mean as u64),
                max: it.longest,
            }),
        };
        self.lost.sort_by_key(|frame| frame.number);
        DirectionHistory {
            link: topology.link(id.link()).name.clone(),
            direction: id.side(),
            from: topology.node(topology.near_end(id)).name.clone(),
            to: topology.node(topology.far_end(id)).name.clone(),
            grain_ns: self.grain,
            points: self.points.into_values().map(point).collect(),
            lost: self.lost,
            lost_omitted: self.lost_omitted,
        }
    }
}

/// What an Ethernet frame is, with its source and destination if it has ports.
fn recognise(frame: &[u8]) -> Option<(FrameKind, Option<[SocketAddr; 2]>)> {
    let packet = LaxSlicedPacket::from_ethernet(frame).ok()?;
    if packet.ip_payload()?.fragmented {
        return Some((FrameKind::Fragment, None));
    }
    let (from, to) = match packet.net? {
        LaxNetSlice::Ipv4(ip) => {
            (ip.header().source_addr().into(), ip.header().destination_addr().into())
        }
        LaxNetSlice::Ipv6(ip) => {
            (ip.header().source_addr().into(), ip.header().destination_addr().into())
        }
        LaxNetSlice::Arp(_) => return None,
    };
    let ends = |source, destination| {
        Some([SocketAddr::new(from, source), SocketAddr::new(to, destination)])
    };
    match packet.transport? {
        TransportSlice::Tcp(it) => {
            Some((of_tcp(&it), ends(it.source_port(), it.destination_port())))
        }
        TransportSlice::Udp(it) => {
            Some((FrameKind::Datagram, ends(it.source_port(), it.destination_port())))
        }
        TransportSlice::Icmpv4(_) | TransportSlice::Icmpv6(_) => Some((FrameKind::Icmp, None)),
        _ => None,
    }
}

fn of_tcp(segment: &TcpSlice) -> FrameKind {
    match segment {
        it if it.rst() => FrameKind::Reset,
        it if it.syn() && it.ack() => FrameKind::SynAck,
        it if it.syn() => FrameKind::Syn,
        it if !it.payload().is_empty() => FrameKind::Data,
        it if it.fin() => FrameKind::Fin,
        _ => FrameKind::Ack,
    }
}
