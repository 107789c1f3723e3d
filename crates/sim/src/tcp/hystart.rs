//! HyStart (Ha and Rhee, 2011) with the thresholds of Linux: it ends slow start before the first loss.
//!
//! The allowance for late ACKs is always 1 ms. Linux shortens it above about 2 Gbit/s.

use wiretrial_base::Time;

const LEAST_WINDOW: u32 = 16;
/// ACKs no further apart than this form a train.
const TRAIN_GAP: Time = Time::from_millis(2);
const ACK_ALLOWANCE: Time = Time::from_millis(1);
const SAMPLES_A_ROUND: u32 = 8;
const LEAST_RISE: Time = Time::from_millis(4);
const MOST_RISE: Time = Time::from_millis(16);

/// What one ACK says of the path.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub now: Time,
    pub rtt: Time,
    /// The sender's two edges.
    pub acked: u64,
    pub next: u64,
}

/// The current round trip of slow start.
#[derive(Default)]
pub(super) struct HyStart {
    end: u64,
    started: Time,
    train_end: Time,
    least_rtt: Time,
    samples: u32,
}

impl HyStart {
    /// Whether the path is full. `base_rtt` is the least round trip so far.
    pub(super) fn is_done(&mut self, sample: Sample, base_rtt: Time, window: u32) -> bool {
        let Sample { now, rtt, acked, next } = sample;
        if acked > self.end {
            *self = Self { end: next, started: now, train_end: now, least_rtt: rtt, samples: 0 };
        }
        if window < LEAST_WINDOW {
            return false;
        }
        if now - self.train_end <= TRAIN_GAP {
            self.train_end = now;
        }
        self.least_rtt = self.least_rtt.min(rtt);
        self.samples += 1;
        let is_long_train = (self.train_end - self.started).times(2) > base_rtt + ACK_ALLOWANCE;
        let rise = Time(base_rtt.0 / 8).clamp(LEAST_RISE, MOST_RISE);
        is_long_train || (self.samples > SAMPLES_A_ROUND && self.least_rtt > base_rtt + rise)
    }
}
