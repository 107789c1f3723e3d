//! A flow over time, in bins. A bin is handed on as soon as the fate of its packets is known.

use std::collections::VecDeque;

use wiretrial_base::Time;
use wiretrial_stats::Histogram;

use super::meter::{Arrival, Batch, brief_spread, payload_bytes};
use super::overview::OverviewBuilder;
use super::recovery::Level;
use super::{Bin, ByArrival, BySend, Overview};

/// From this long after the phase, which only a fixed wait reaches, empty bins are left out.
const LONG_AFTER: Time = Time::from_secs(120);

#[derive(Clone, Copy)]
pub(crate) struct SeriesPlan {
    pub bin: Time,
    pub duration: Time,
    /// Hand on the bins, and build the overview.
    pub detailed: bool,
    /// Keep each bin's counts, which recoveries are found from.
    pub keep_levels: bool,
    /// How many flows the run has.
    pub flows: usize,
}

pub(super) struct Series {
    plan: SeriesPlan,
    /// The bins in which something was sent or arrived, in rising order.
    by_send: VecDeque<Tally>,
    by_arrival: VecDeque<Tally>,
    /// The index of the next bin to close, and how many were.
    closed: u64,
    count: u64,
    levels: Vec<Level>,
    overview: OverviewBuilder,
}

#[derive(Default)]
struct Tally {
    index: u64,
    sent: u64,
    /// One more than the last number sent.
    end_sequence: u64,
    received: u64,
    bytes: u64,
    delays: Histogram,
}

impl Series {
    pub(super) fn new(plan: SeriesPlan) -> Self {
        let (by_send, by_arrival, levels) = Default::default();
        Self {
            plan,
            by_send,
            by_arrival,
            closed: 0,
            count: 0,
            levels,
            overview: OverviewBuilder::new(&plan),
        }
    }

    /// Takes a batch that holds only first, intact arrivals. Nothing will happen before `now`
    /// any more, and no packet below `settled` will arrive.
    pub(super) fn digest(
        &mut self,
        batch: &Batch,
        now: Time,
        settled: u64,
        mut emit: impl FnMut(&Bin),
    ) {
        if !self.plan.detailed && !self.plan.keep_levels {
            return;
        }
        let (mut sends, mut sequence) = (&batch.sends[..], batch.first_sequence);
        while let Some(first) = sends.first() {
            let index = first.0 / self.plan.bin.0;
            let inside = sends.partition_point(|&time| time < self.plan.bin.times(index + 1));
            sequence += inside as u64;
            let tally = tally_at(&mut self.by_send, index);
            tally.sent += inside as u64;
            tally.end_sequence = sequence;
            sends = &sends[inside..];
        }
        add_arrivals(&self.plan, &mut self.by_send, &batch.arrivals, |arrival| arrival.sent_at);
        add_arrivals(&self.plan, &mut self.by_arrival, &batch.arrivals, |arrival| arrival.at);

        while let Some(next) = [&self.by_send, &self.by_arrival]
            .into_iter()
            .filter_map(|bins| Some(bins.front()?.index))
            .min()
        {
            let unsettled = self
                .by_send
                .front()
                .is_some_and(|tally| tally.index == next && tally.end_sequence > settled);
            if unsettled || self.plan.bin.times(next + 1) > now {
                break;
            }
            while self.closed <= next {
                if self.plan.bin.times(self.closed) > self.plan.duration + LONG_AFTER {
                    self.closed = next;
                }
                self.close_bin(&mut emit);
            }
        }
    }

    /// The number of bins, their levels and the overview.
    pub(super) fn finish(self, all_delays: &mut Histogram) -> (u64, Vec<Level>, Overview) {
        let overview =
            if self.plan.detailed { self.overview.finish(all_delays) } else { Overview::default() };
        (self.count, self.levels, overview)
    }

    pub(super) fn bin(&self) -> Time {
        self.plan.bin
    }

    fn close_bin(&mut self, emit: &mut impl FnMut(&Bin)) {
        let index = self.closed;
        self.closed += 1;
        self.count += 1;
        let take = |bins: &mut VecDeque<Tally>| {
            bins.pop_front_if(|tally| tally.index == index).unwrap_or_default()
        };
        let (mut sent, mut arrived) = (take(&mut self.by_send), take(&mut self.by_arrival));
        if self.plan.keep_levels {
            self.levels.push(Level {
                sent: sent.sent,
                received: sent.received,
                arrived: arrived.received,
            });
        }
        if !self.plan.detailed {
            return;
        }
        let by_send = BySend {
            sent: sent.sent,
            received: sent.received,
            lost: sent.sent - sent.received,
            delivered_ratio: (sent.sent > 0).then(|| sent.received as f64 / sent.sent as f64),
            bits: sent.bytes * 8,
            delay: brief_spread(&mut sent.delays),
        };
        let by_arrival = ByArrival {
            received: arrived.received,
            bits: arrived.bytes * 8,
            delay: brief_spread(&mut arrived.delays),
        };
        let bin = Bin { bin: index, start_ns: self.plan.bin.times(index), by_send, by_arrival };
        self.overview.add(&bin, &sent.delays);
        emit(&bin);
    }
}

/// Adds arrivals to the bins of their `time`, a stretch in the same bin at once.
fn add_arrivals(
    plan: &SeriesPlan,
    bins: &mut VecDeque<Tally>,
    mut arrivals: &[Arrival],
    time: impl Fn(&Arrival) -> Time,
) {
    while let Some(first) = arrivals.first() {
        let index = time(first).0 / plan.bin.0;
        let start = plan.bin.times(index);
        let is_outside = |arrival: &Arrival| time(arrival).0.wrapping_sub(start.0) >= plan.bin.0;
        let (inside, later) =
            arrivals.split_at(arrivals.iter().position(is_outside).unwrap_or(arrivals.len()));
        let tally = tally_at(bins, index);
        tally.received += inside.len() as u64;
        if plan.detailed {
            tally.bytes += payload_bytes(inside);
            tally.delays.extend(inside.iter().map(Arrival::delay));
        }
        arrivals = later;
    }
}

/// Bins are opened in rising order.
fn tally_at(bins: &mut VecDeque<Tally>, index: u64) -> &mut Tally {
    let position = bins.partition_point(|tally| tally.index < index);
    if position == bins.len() {
        bins.push_back(Tally { index, ..Tally::default() });
    }
    &mut bins[position]
}
