//! Measures what a flow sent in a span of time, from batches of its sends and arrivals.

use std::ops::Range;

use wiretrial_base::Time;
use wiretrial_stats::{Histogram, Quantile};

use super::sequence::Sequence;
use super::{BriefSpread, Echo, InterarrivalJitter, Measures, Spread, Throughput};

/// The longest list of throughputs; a longer run gets bins of more than a second.
const THROUGHPUT_BINS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub sent_at: Time,
    pub at: Time,
    pub sequence: u32,
    pub size: u16,
    pub damaged: bool,
}

impl Arrival {
    #[inline]
    pub(super) fn delay(&self) -> u64 {
        self.at.0 - self.sent_at.0
    }
}

/// What happened to a flow since it was last measured. Each list is in order of time.
#[derive(Default)]
pub(super) struct Batch {
    /// The sequence number of the first send.
    pub first_sequence: u64,
    pub sends: Vec<Time>,
    /// The send times of the packets that were refused, and of those whose replies were.
    pub refused: Vec<Time>,
    pub refused_replies: Vec<Time>,
    pub arrivals: Vec<Arrival>,
    pub replies: Vec<Arrival>,
}

impl Batch {
    /// The part that is about packets sent in `span`.
    pub(super) fn within(&self, span: &Range<Time>) -> Self {
        let times =
            |times: &[Time]| times.iter().copied().filter(|time| span.contains(time)).collect();
        let arrivals = |arrivals: &[Arrival]| {
            arrivals.iter().copied().filter(|arrival| span.contains(&arrival.sent_at)).collect()
        };
        Self {
            first_sequence: self.first_sequence
                + self.sends.partition_point(|&time| time < span.start) as u64,
            sends: times(&self.sends),
            refused: times(&self.refused),
            refused_replies: times(&self.refused_replies),
            arrivals: arrivals(&self.arrivals),
            replies: arrivals(&self.replies),
        }
    }

    #[inline]
    pub(super) fn next_sequence(&self) -> u64 {
        self.first_sequence + self.sends.len() as u64
    }

    pub(super) fn start_next(&mut self) {
        self.first_sequence = self.next_sequence();
        self.sends.clear();
        self.refused.clear();
        self.refused_replies.clear();
        self.arrivals.clear();
        self.replies.clear();
    }
}

#[derive(Default)]
pub(super) struct Meter {
    /// The sequence numbers that were sent.
    sent: Range<u64>,
    first_send: Time,
    refused: u64,
    sequence: Sequence,
    delays: Histogram,
    jitter: Option<JitterEstimate>,
    bytes: u64,
    /// From the first arrival to the last.
    arriving: Option<Range<Time>>,
    /// Zero if no list of throughputs is wanted.
    throughput_bin: Time,
    bytes_by_bin: Vec<u64>,
    echo: Option<Box<EchoMeter>>,
}

#[derive(Default)]
struct EchoMeter {
    refused: u64,
    sequence: Sequence,
    round_trips: Histogram,
}

/// RFC 3550's J, in 4,096ths of a nanosecond. As a float it would decay into slow subnormals
/// whenever the delay stays the same.
struct JitterEstimate {
    last_delay: u64,
    current: u64,
    sum: u128,
    max: u64,
}

impl Meter {
    pub(super) fn new(echo: bool) -> Self {
        Self { echo: echo.then(Box::default), ..Self::default() }
    }

    pub(super) fn listing_throughput(self, duration: Time) -> Self {
        Self {
            throughput_bin: Time::from_secs(
                duration.0.div_ceil(Time::from_secs(THROUGHPUT_BINS).0),
            ),
            ..self
        }
    }

    /// Measures a batch, and leaves in it only the first, intact arrivals. No packet below
    /// `settled` will arrive any more.
    pub(super) fn digest(&mut self, batch: &mut Batch, settled: u64) {
        if self.sent.is_empty() {
            let Some(&first_send) = batch.sends.first() else { return };
            self.begin(batch.first_sequence, first_send);
        }
        self.sent.end += batch.sends.len() as u64;
        self.refused += batch.refused.len() as u64;
        let settled = settled.min(self.sent.end);

        self.sequence.sift(&mut batch.arrivals, self.sent.end);
        self.sequence.settle_below(settled);
        self.measure(&batch.arrivals);

        if let Some(echo) = &mut self.echo {
            echo.refused += batch.refused_replies.len() as u64;
            echo.sequence.sift(&mut batch.replies, self.sent.end);
            echo.sequence.settle_below(settled);
            echo.round_trips.extend(batch.replies.iter().map(Arrival::delay));
        }
    }

    pub(super) fn delays(&mut self) -> &mut Histogram {
        &mut self.delays
    }

    /// `window` is how long the flow could send.
    pub(super) fn finish(mut self, window: Time) -> Measures {
        let (sent, received) = (self.sent.end - self.sent.start, self.sequence.received());
        let ratio = |lost: u64| (sent > 0).then(|| lost as f64 / sent as f64);
        let echo = self.echo.map(|mut echo| {
            let lost = sent - echo.sequence.received();
            Echo {
                received: sent - lost,
                lost,
                loss_ratio: ratio(lost),
                refused: echo.refused,
                round_trip: spread(&mut echo.round_trips),
            }
        });
        let time =
            self.arriving.map_or(window, |arriving| window.max(arriving.end - arriving.start));
        let bin_seconds = self.throughput_bin.0 / Time::from_secs(1).0;
        self.bytes_by_bin.iter_mut().for_each(|bytes| *bytes = *bytes * 8 / bin_seconds);
        let throughput = Throughput {
            mean_bits_per_second: (sent > 0 && time > Time::ZERO)
                .then(|| self.bytes as f64 * 8e9 / time.0 as f64),
            bin_ns: self.throughput_bin,
            bits_per_second: self.bytes_by_bin,
        };
        Measures {
            sent,
            received_bytes: self.bytes,
            lost: sent - received,
            loss_ratio: ratio(sent - received),
            refused: self.refused,
            jitter: self.jitter.filter(|_| received > 1).map(|jitter| jitter.finish(received - 1)),
            delay: spread(&mut self.delays),
            throughput,
            echo,
            ..self.sequence.finish(self.sent.end)
        }
    }

    fn begin(&mut self, sequence: u64, at: Time) {
        (self.sent, self.first_send) = (sequence..sequence, at);
        self.sequence = Sequence::starting_at(sequence);
        if let Some(echo) = &mut self.echo {
            echo.sequence = Sequence::starting_at(sequence);
        }
    }

    fn measure(&mut self, mut arrivals: &[Arrival]) {
        let (Some(first), Some(last)) = (arrivals.first(), arrivals.last()) else { return };
        self.arriving.get_or_insert(first.at..first.at).end = last.at;
        self.delays.extend(arrivals.iter().map(Arrival::delay));
        self.jitter
            .get_or_insert(JitterEstimate { last_delay: first.delay(), current: 0, sum: 0, max: 0 })
            .update(arrivals);
        if self.throughput_bin == Time::ZERO {
            self.bytes += payload_bytes(arrivals);
            return;
        }
        while let Some(first) = arrivals.first() {
            let bin = (first.at - self.first_send).0 / self.throughput_bin.0;
            let end = self.first_send + self.throughput_bin.times(bin + 1);
            let (inside, later) =
                arrivals.split_at(arrivals.partition_point(|arrival| arrival.at < end).max(1));
            let bytes = payload_bytes(inside);
            self.bytes += bytes;
            // Twice the planned length leaves room for settling, and bounds a very long one.
            if bin < 2 * THROUGHPUT_BINS {
                self.bytes_by_bin.resize(bin as usize + 1, 0);
                self.bytes_by_bin[bin as usize] += bytes;
            }
            arrivals = later;
        }
    }
}

impl JitterEstimate {
    const FRACTION_BITS: u32 = 12;
    /// 26 days, beyond which the estimate would overflow.
    const MAX_DIFFERENCE: u64 = u64::MAX >> (Self::FRACTION_BITS + 1);

    fn update(&mut self, arrivals: &[Arrival]) {
        let Self { mut last_delay, mut current, mut sum, mut max } = *self;
        for delay in arrivals.iter().map(Arrival::delay) {
            let difference = delay.abs_diff(last_delay).min(Self::MAX_DIFFERENCE);
            current = current - current / 16 + (difference << Self::FRACTION_BITS) / 16;
            last_delay = delay;
            sum += u128::from(current);
            max = max.max(current);
        }
        *self = Self { last_delay, current, sum, max };
    }

    fn finish(self, updates: u64) -> InterarrivalJitter {
        let [last_ns, mean_ns, max_ns] =
            [self.current, (self.sum / u128::from(updates)) as u64, self.max]
                .map(|scaled| Time(scaled >> Self::FRACTION_BITS));
        InterarrivalJitter { last_ns, mean_ns, max_ns }
    }
}

pub(super) fn payload_bytes(arrivals: &[Arrival]) -> u64 {
    arrivals.iter().map(|arrival| u64::from(arrival.size)).sum()
}

fn mean(times: &Histogram) -> Time {
    Time((times.sum() / u128::from(times.count())) as u64)
}

/// Of times in nanoseconds.
pub fn spread(times: &mut Histogram) -> Option<Spread> {
    use Quantile as Q;
    let [min_ns, p50_ns, p90_ns, p95_ns, p99_ns, p999_ns, max_ns] =
        times.quantiles([Q::MIN, Q::P50, Q::P90, Q::P95, Q::P99, Q::P999, Q::MAX])?.map(Time);
    Some(Spread { min_ns, mean_ns: mean(times), p50_ns, p90_ns, p95_ns, p99_ns, p999_ns, max_ns })
}

pub(super) fn brief_spread(times: &mut Histogram) -> Option<BriefSpread> {
    use Quantile as Q;
    let [p50_ns, p95_ns, p99_ns, max_ns] =
        times.quantiles([Q::P50, Q::P95, Q::P99, Q::MAX])?.map(Time);
    Some(BriefSpread { mean_ns: mean(times), p50_ns, p95_ns, p99_ns, max_ns })
}
