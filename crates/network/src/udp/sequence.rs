//! What the sequence numbers of arrivals say: duplicates, reordering and runs of loss.

use std::collections::BTreeMap;

use wiretrial_base::{Time, mix};
use wiretrial_stats::{Histogram, Quantile};

use super::meter::{Arrival, brief_spread};
use super::{Extent, LossRunCount, LossRuns, Measures, Reordering};

/// How many loss runs and corrupted packets a result lists.
const LISTED: usize = 1000;

#[derive(Default)]
pub(super) struct Sequence {
    /// The number of the first bit of `seen`. The fates of all below it are in `runs`.
    base: u64,
    seen: Vec<u64>,
    /// One more than the highest number that arrived.
    expected: u64,
    received: u64,
    duplicates: u64,
    corrupted: u64,
    corrupted_seq: Vec<u32>,
    /// The arrivals that passed over a number that is not settled yet.
    jumps: Vec<Jump>,
    extents: Histogram,
    late_times: Histogram,
    runs: Runs,
}

struct Jump {
    sequence: u64,
    position: u64,
    at: Time,
}

#[derive(Default)]
struct Runs {
    /// The length of the run that reaches up to `base`.
    open: u64,
    by_length: BTreeMap<u64, u64>,
    first: Vec<[u64; 2]>,
    digest: u64,
}

impl Sequence {
    /// For packets numbered from `first`.
    pub(super) fn starting_at(first: u64) -> Self {
        Self { base: first, expected: first, ..Self::default() }
    }

    /// Takes in arrivals of packets numbered below `end`, and keeps only first, intact ones.
    pub(super) fn sift(&mut self, arrivals: &mut Vec<Arrival>, end: u64) {
        self.seen.resize((end - self.base).div_ceil(64) as usize, 0);
        let (base, mut expected, mut received) = (self.base, self.expected, self.received);
        arrivals.retain(|arrival| {
            let sequence = u64::from(arrival.sequence);
            let (word, bit) =
                (&mut self.seen[((sequence - base) / 64) as usize], 1 << ((sequence - base) % 64));
            if arrival.damaged || *word & bit != 0 {
                self.set_aside(arrival);
                return false;
            }
            *word |= bit;
            if sequence != expected {
                self.note_disorder(arrival, expected, received);
            }
            expected = expected.max(sequence + 1);
            received += 1;
            true
        });
        (self.expected, self.received) = (expected, received);
    }

    /// No packet below `sequence` will arrive any more.
    pub(super) fn settle_below(&mut self, sequence: u64) {
        let words = (sequence.saturating_sub(self.base) / 64) as usize;
        for word in self.seen.drain(..words) {
            self.runs.scan(self.base, word, 64);
            self.base += 64;
        }
        self.jumps.drain(..self.jumps.partition_point(|jump| jump.sequence <= sequence));
    }

    pub(super) fn received(&self) -> u64 {
        self.received
    }

    /// Fills in its part of the measures. The packets were numbered below `end`.
    pub(super) fn finish(mut self, end: u64) -> Measures {
        self.settle_below(end);
        self.runs.scan(
            self.base,
            self.seen.first().copied().unwrap_or(0),
            (end - self.base) as u32,
        );
        self.runs.close(end);

        let reordered = self.extents.count();
        let extent =
            self.extents.quantiles([Quantile::P50, Quantile::P95, Quantile::P99, Quantile::MAX]);
        let extent = extent.map(|[p50, p95, p99, max]| Extent {
            mean: self.extents.sum() as f64 / reordered as f64,
            p50,
            p95,
            p99,
            max,
        });
        let reordering = extent
            .zip(brief_spread(&mut self.late_times))
            .map(|(extent, late_time)| Reordering { extent, late_time });
        let Self { received, duplicates, corrupted, corrupted_seq, runs, .. } = self;
        Measures {
            received,
            duplicates,
            reordered,
            corrupted,
            corrupted_seq,
            reordering,
            loss_runs: runs.finish(),
            ..Measures::default()
        }
    }

    #[cold]
    fn set_aside(&mut self, arrival: &Arrival) {
        if !arrival.damaged {
            self.duplicates += 1;
            return;
        }
        self.corrupted += 1;
        if self.corrupted_seq.len() < LISTED {
            self.corrupted_seq.push(arrival.sequence);
        }
    }

    #[inline(never)]
    fn note_disorder(&mut self, arrival: &Arrival, expected: u64, position: u64) {
        let sequence = u64::from(arrival.sequence);
        if sequence > expected {
            return self.jumps.push(Jump { sequence, position, at: arrival.at });
        }
        // The earliest arrival with a higher number is the one that passed over this one, and it
        // is seldom far back.
        let mut reach = 4;
        while reach < self.jumps.len() && self.jumps[self.jumps.len() - reach].sequence > sequence {
            reach *= 4;
        }
        let recent = &self.jumps[self.jumps.len().saturating_sub(reach)..];
        let jump = &recent[recent.partition_point(|jump| jump.sequence < sequence)];
        self.extents.record(position - jump.position);
        self.late_times.record((arrival.at - jump.at).0);
    }
}

impl Runs {
    /// Reads the low `width` bits of `seen`, of which the lowest is number `first`.
    fn scan(&mut self, first: u64, seen: u64, width: u32) {
        let mut bit = 0;
        while bit < width {
            let rest = seen >> bit;
            if rest & 1 == 1 {
                self.close(first + u64::from(bit));
                bit += rest.trailing_ones();
            } else {
                let lost = rest.trailing_zeros().min(width - bit);
                self.open += u64::from(lost);
                bit += lost;
            }
        }
    }

    /// Ends the open run, if there is one, just below `end`.
    fn close(&mut self, end: u64) {
        let length = std::mem::take(&mut self.open);
        if length == 0 {
            return;
        }
        *self.by_length.entry(length).or_default() += 1;
        self.digest = mix(mix(self.digest ^ end) ^ length);
        if self.first.len() < LISTED {
            self.first.push([end - length, end - 1]);
        }
    }

    fn finish(self) -> LossRuns {
        let histogram: Vec<_> = self
            .by_length
            .into_iter()
            .map(|(length, runs)| LossRunCount { length, runs })
            .collect();
        let runs = histogram.iter().map(|count| count.runs).sum::<u64>();
        let lost = histogram.iter().map(|count| count.runs * count.length).sum::<u64>();
        let longest = histogram.last().map_or(0, |count| count.length);
        LossRuns {
            runs,
            longest,
            mean: lost as f64 / runs.max(1) as f64,
            histogram,
            first: self.first,
            digest: format!("{:016x}", self.digest),
        }
    }
}
