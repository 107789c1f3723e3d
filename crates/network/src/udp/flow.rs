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
use crate::{Family, Network, NodeId, Observer, Topology};

pub(crate) struct Flow<'a> {
    /// The next packet; sent at [`Time::NEVER`] when there is none.
    next: Frame,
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
        let next = Frame {
            sent_at: Time::NEVER,
            sequence: 0,
            flow_hash: spec.flow_hash(),
            flow: index as u16,
            destination: spec.to,
            payload: 0,
            ip_length: 0,
            offset: 0,
            hops: 0,
            damaged_byte: 0,
            flags,
        };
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
            next,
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
        self.next.sent_at
    }

    pub(crate) fn next_sequence(&self) -> Option<u64> {
        (self.next.sent_at < Time::NEVER).then(|| self.batch.next_sequence())
    }

    /// Sends the packet that is due `now`, and sets the timer for the next.
    #[inline]
    pub(crate) fn send(&mut self, now: Time, network: &mut Network<Frame>) {
        let packet = self.next;
        self.batch.sends.push(now);
        self.plan_next();
        network.set_timer(packet.flow_index(), self.next.sent_at);
        if !self.put_on_link(now, self.from, packet, network) {
            self.batch.refused.push(now);
        }
    }

    #[inline]
    pub(crate) fn receive(&mut self, now: Time, frame: Frame, network: &mut Network<Frame>) {
        let whole = if frame.has(Flags::FRAGMENT) {
            self.analysis.reassembly.add(frame)
        } else {
            Some(frame)
        };
        let Some(packet) = whole else { return };
        let arrival = Arrival {
            sent_at: packet.sent_at,
            at: now,
            sequence: packet.sequence,
            size: packet.payload,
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
        self.next.sent_at = Time::NEVER;
    }

    /// Measures what happened since the last call. `oldest` is the lowest sequence number that
    /// is still on a link, and nothing will happen before `now` any more.
    pub(crate) fn digest(&mut self, now: Time, oldest: u64, observer: &mut dyn Observer) {
        let (batch, analysis, index) =
            (&mut self.batch, &mut *self.analysis, self.next.flow_index());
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
        disturbances: &[Disturbance],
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

    #[inline]
    fn plan_next(&mut self) {
        let (offset, size) = self.schedule.next();
        let (at, sequence) = (self.sending.start + offset, self.batch.next_sequence());
        self.next.sent_at = if at < self.sending.end && sequence < FlowSpec::MAX_PACKETS {
            at
        } else {
            Time::NEVER
        };
        self.next.sequence = sequence as u32;
        self.next.payload = size;
    }

    #[inline(never)]
    fn reply(&mut self, now: Time, packet: Frame, network: &mut Network<Frame>) {
        // Swapping the halves makes the way back a flow of its own.
        let reply = Frame {
            destination: self.from,
            flow_hash: packet.flow_hash.rotate_left(16),
            hops: 0,
            flags: packet.flags | Flags::REPLY,
            ..packet
        };
        if !self.put_on_link(now, packet.destination, reply, network) {
            self.batch.refused_replies.push(packet.sent_at);
        }
    }

    /// Says whether `node` had a route, and could fit the packet to its MTU.
    #[inline(always)]
    fn put_on_link(
        &self,
        now: Time,
        node: NodeId,
        packet: Frame,
        network: &mut Network<Frame>,
    ) -> bool {
        let Some((via, mtu)) = network.route(node, packet.destination, packet.flow_hash) else {
            return false;
        };
        match fragment_size(packet.family(), packet.payload, mtu) {
            None => network.send(now, via, packet.whole()),
            Some(_) if self.dont_fragment => return false,
            Some(size) => {
                packet.fragments(size).for_each(|fragment| network.send(now, via, fragment))
            }
        }
        true
    }
}
