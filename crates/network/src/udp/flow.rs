//! One generated flow during a run: its sender, its receiver and what measures them.

use std::ops::Range;

use wiretrial_base::{Seed, Time};

use super::export::Export;
use super::frame::{Flags, Frame, fragment_size};
use super::meter::{Arrival, Batch, Meter};
use super::reassembly::Reassembly;
use super::recovery::{Disturbance, Recoveries};
use super::schedule::Schedule;
use super::series::Series;
use super::{FlowSpec, Measures, Overview, Recovery, RecoveryRule, SeriesPlan, SlowestRecovery};
use crate::{Cargo, DirectionId, Family, Network, NodeId, Observer, Packet, Topology};

pub(crate) struct Flow<'a> {
    /// What all its packets have in common.
    template: Frame,
    /// Never, when there is no next packet.
    next_send: Time,
    next_size: u16,
    /// The first hop and its MTU, and the epoch of routes in which that holds.
    route: Option<(DirectionId, u16)>,
    route_epoch: Option<u32>,
    sending: Range<Time>,
    from: NodeId,
    dont_fragment: bool,
    echo: bool,
    schedule: Schedule<'a>,
    batch: Batch,
    /// Apart, since it is not touched for each packet.
    analysis: Box<Analysis>,
}

struct Analysis {
    reassembly: Reassembly,
    meter: Meter,
    spans: Vec<(Range<Time>, Meter)>,
    series: Series,
    export: Option<Export>,
    detailed: bool,
}

/// All that was found of one flow.
pub struct FlowFindings {
    pub measures: Measures,
    pub slowest_recovery: SlowestRecovery,
    /// The same two for each of its spans.
    pub spans: Vec<(Range<Time>, Measures, SlowestRecovery)>,
    /// From its start to its stop, or to the interruption.
    pub sending: Range<Time>,
    /// These three are filled only in a detailed run.
    pub bins: u64,
    pub overview: Overview,
    pub recoveries: Vec<Recovery>,
}

impl<'a> Flow<'a> {
    /// `index` is also the number of its timer in the network.
    pub(crate) fn new(
        index: usize,
        spec: &'a FlowSpec,
        seed: Seed,
        series: SeriesPlan,
        spans: impl Iterator<Item = Range<Time>>,
        export: bool,
    ) -> Self {
        let flags = if spec.family == Family::V6 { Flags::V6 } else { 0 }
            | if spec.checksum { 0 } else { Flags::NO_CHECKSUM };
        let template = Frame::default()
            .with_flow_hash(spec.flow_hash())
            .with_flow_number(index as u16)
            .with_target(spec.to.0)
            .with_flags(flags);
        let meter = Meter::new(spec.echo);
        let analysis = Analysis {
            reassembly: Reassembly::default(),
            meter: if series.detailed { meter.listing_throughput(series.duration) } else { meter },
            spans: spans.map(|span| (span, Meter::new(spec.echo))).collect(),
            series: Series::new(series),
            export: export.then(Export::default),
            detailed: series.detailed,
        };
        let mut flow = Self {
            template,
            next_send: Time::NEVER,
            next_size: 0,
            route: None,
            route_epoch: None,
            sending: spec.start..spec.stop,
            from: spec.from,
            dont_fragment: spec.dont_fragment,
            echo: spec.echo,
            schedule: Schedule::new(&spec.pattern, seed.stream(&["workload", &spec.id])),
            batch: Batch::default(),
            analysis: Box::new(analysis),
        };
        flow.plan_next();
        flow
    }

    pub(crate) fn next_send(&self) -> Time {
        self.next_send
    }

    pub(crate) fn next_sequence(&self) -> Option<u64> {
        (self.next_send < Time::NEVER).then(|| self.batch.next_sequence())
    }

    /// Sends the packet that is due `now`, and sets the timer for the next.
    #[inline(always)]
    pub(crate) fn send(&mut self, now: Time, network: &mut Network<impl Cargo>) {
        let packet = self
            .template
            .with_sent_ns(now.0)
            .with_number(self.batch.next_sequence() as u32)
            .with_payload(self.next_size);
        self.batch.sends.push(now);
        self.plan_next();
        network.set_timer(packet.flow_index(), self.next_send);
        if self.route_epoch != Some(network.route_epoch()) {
            self.route_epoch = Some(network.route_epoch());
            self.route = network.route(self.from, packet.destination(), packet.flow_hash());
        }
        if !self.put_on_link(now, self.route, packet, network) {
            self.batch.refused.push(now);
        }
    }

    #[inline(always)]
    pub(crate) fn receive(&mut self, now: Time, frame: Frame, network: &mut Network<impl Cargo>) {
        if frame.has(Flags::FRAGMENT) {
            self.receive_fragment(now, frame, network);
        } else {
            self.receive_packet(now, frame, network);
        }
    }

    #[inline(never)]
    fn receive_fragment(&mut self, now: Time, fragment: Frame, network: &mut Network<impl Cargo>) {
        if let Some(packet) = self.analysis.reassembly.add(fragment) {
            self.receive_packet(now, packet, network);
        }
    }

    #[inline(always)]
    fn receive_packet(&mut self, now: Time, packet: Frame, network: &mut Network<impl Cargo>) {
        let arrival = Arrival {
            sent_at: packet.sent_at(),
            at: now,
            sequence: packet.number(),
            size: packet.payload(),
            damaged: packet.has(Flags::DAMAGED),
        };
        if packet.has(Flags::REPLY) {
            return self.batch.replies.push(arrival);
        }
        self.batch.arrivals.push(arrival);
        if self.echo {
            self.reply(now, packet, network);
        }
    }

    pub(crate) fn stop_at(&mut self, now: Time) {
        self.sending.end = self.sending.end.min(now + Time(1));
        self.next_send = Time::NEVER;
    }

    /// Measures what happened since the last call. `oldest` is the lowest sequence number that
    /// is still on a link, and nothing will happen before `now` any more.
    pub(crate) fn digest(&mut self, now: Time, oldest: u64, observer: &mut dyn Observer) {
        let (batch, analysis, index) =
            (&mut self.batch, &mut *self.analysis, self.template.flow_index());
        let settled = oldest.min(batch.next_sequence());
        analysis.reassembly.give_up_below(settled);
        if let Some(export) = &mut analysis.export {
            export.digest(batch, settled, |fate| observer.packet(index, fate));
        }
        for (span, meter) in &mut analysis.spans {
            meter.digest(&mut batch.within(span), settled);
        }
        analysis.meter.digest(batch, settled);
        analysis.series.digest(batch, now, settled, |bin| observer.bin(index, bin));
        batch.start_next();
    }

    pub(crate) fn used_seed(&self) -> bool {
        self.schedule.used_seed()
    }

    /// Everything must have been digested.
    pub(crate) fn finish(
        self,
        disturbances: Vec<Disturbance>,
        topology: &Topology,
        rule: RecoveryRule,
    ) -> FlowFindings {
        let Analysis { mut meter, spans, series, detailed, .. } = *self.analysis;
        let sending = self.sending;
        let bin = series.bin();
        let (bins, levels, overview) = series.finish(meter.delays());
        let recoveries = Recoveries::new(rule, bin, &levels, disturbances);
        let finish_span = |(span, meter): (Range<Time>, Meter)| {
            let measures = meter.finish(span.end.min(sending.end) - span.start.max(sending.start));
            let slowest = recoveries.slowest(&sending, &span);
            (span, measures, slowest)
        };
        FlowFindings {
            measures: meter.finish(sending.end - sending.start),
            slowest_recovery: recoveries.slowest(&sending, &sending),
            spans: spans.into_iter().map(finish_span).collect(),
            bins,
            overview,
            recoveries: if detailed { recoveries.list(topology) } else { Vec::new() },
            sending,
        }
    }

    #[inline(always)]
    fn plan_next(&mut self) {
        let (offset, size) = self.schedule.next();
        let (at, sequence) = (self.sending.start + offset, self.batch.next_sequence());
        self.next_send = if at < self.sending.end && sequence < FlowSpec::MAX_PACKETS {
            at
        } else {
            Time::NEVER
        };
        self.next_size = size;
    }

    #[inline(never)]
    fn reply(&mut self, now: Time, packet: Frame, network: &mut Network<impl Cargo>) {
        // Swapping the halves makes the way back a flow of its own.
        let reply = packet
            .with_target(self.from.0)
            .with_flow_hash(packet.flow_hash().rotate_left(16))
            .with_hops(0)
            .flagged(Flags::REPLY);
        let route = network.route(packet.destination(), self.from, reply.flow_hash());
        if !self.put_on_link(now, route, reply, network) {
            self.batch.refused_replies.push(packet.sent_at());
        }
    }

    /// Says whether there was a route, and the packet could be fitted to its MTU.
    #[inline(always)]
    fn put_on_link(
        &self,
        now: Time,
        route: Option<(DirectionId, u16)>,
        packet: Frame,
        network: &mut Network<impl Cargo>,
    ) -> bool {
        let Some((via, mtu)) = route else { return false };
        match fragment_size(packet.family(), packet.payload(), mtu) {
            None => network.send(now, via, packet.whole().into()),
            Some(_) if self.dont_fragment => return false,
            Some(size) => send_fragments(now, via, packet, size, network),
        }
        true
    }
}

#[inline(never)]
fn send_fragments(
    now: Time,
    via: DirectionId,
    packet: Frame,
    size: u32,
    network: &mut Network<impl Cargo>,
) {
    packet.fragments(size).for_each(|fragment| network.send(now, via, fragment.into()));
}
