//! Readings of links at set times: queue samples, and counters over spans.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use wiretrial_base::Time;

use crate::{Counters, DirectionId, Network, Packet, Topology};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueueSample {
    pub at_ns: Time,
    /// Frames that have left the queue for the link so far, and their bytes.
    pub packets: u64,
    pub bytes: u64,
    pub drops: u64,
    pub backlog_packets: u64,
    pub backlog_bytes: u64,
}

const SAMPLES_PER_QUEUE: u64 = 1000;
const SAMPLES_IN_ALL: u64 = 50_000;

pub(crate) struct Probes {
    queues: Vec<(DirectionId, Vec<QueueSample>)>,
    sample_every: Time,
    next_sample: Time,
    phase_end: Time,
    /// The start and the end of each span in turn.
    readings: Vec<(DirectionId, Counters)>,
    /// Times with their positions in `readings`, latest first.
    due: Vec<(Time, usize)>,
}

impl Probes {
    pub(crate) fn new(
        topology: &Topology,
        duration: Time,
        sample_queues: bool,
        spans: &[(DirectionId, Range<Time>)],
    ) -> Self {
        let is_written = |id: &DirectionId| {
            sample_queues && topology.link(id.link()).queues[id.side().index()].is_some()
        };
        let queues: Vec<_> =
            topology.direction_ids().filter(is_written).map(|id| (id, Vec::new())).collect();
        let samples = (SAMPLES_IN_ALL / queues.len().max(1) as u64).min(SAMPLES_PER_QUEUE);
        let sample_every = Time::from_secs(duration.0.div_ceil(Time::from_secs(samples).0));
        let next_sample = if queues.is_empty() { Time::NEVER } else { sample_every.min(duration) };

        let readings = spans.iter().flat_map(|(id, _)| [(*id, Counters::default()); 2]).collect();
        // A span that ends with the phase takes in the settling too.
        let edges = spans.iter().flat_map(|(_, span)| {
            [span.start, if span.end < duration { span.end } else { Time::NEVER }]
        });
        let mut due: Vec<_> = edges.zip(0..).collect();
        due.sort_unstable_by(|a, b| b.cmp(a));
        Self { queues, sample_every, next_sample, phase_end: duration, readings, due }
    }

    pub(crate) fn next_time(&self) -> Time {
        self.due.last().map_or(self.next_sample, |(at, _)| self.next_sample.min(*at))
    }

    /// Takes the readings that are due at [`Self::next_time`].
    pub(crate) fn read<P: Packet>(&mut self, network: &mut Network<P>) {
        let now = self.next_time();
        if self.next_sample == now {
            for (id, samples) in &mut self.queues {
                samples.push(network.direction(now, *id).sample_queue(now));
            }
            self.next_sample = if now < self.phase_end {
                (now + self.sample_every).min(self.phase_end)
            } else {
                Time::NEVER
            };
        }
        self.read_counters(now, now, network);
    }

    /// The samples of each queue, and the counters of each span.
    pub(crate) fn finish<P: Packet>(
        mut self,
        now: Time,
        network: &mut Network<P>,
    ) -> (Vec<(DirectionId, Vec<QueueSample>)>, Vec<Counters>) {
        self.read_counters(Time::NEVER, now, network);
        (self.queues, self.readings.chunks(2).map(|pair| pair[1].1 - pair[0].1).collect())
    }

    fn read_counters<P: Packet>(&mut self, due_by: Time, now: Time, network: &mut Network<P>) {
        while let Some((_, index)) = self.due.pop_if(|(at, _)| *at <= due_by) {
            let (id, counters) = &mut self.readings[index];
            *counters = network.direction(now, *id).counters(now);
        }
    }
}
