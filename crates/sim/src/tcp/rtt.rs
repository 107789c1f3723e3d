//! Round-trip estimates and the retransmission timeout: RFC 6298 with Linux's changes. The 200 ms
//! floor is on the variation, not on the sum, and the variation falls only once a round trip.
//!
//! The least round trip is kept for good, where Linux forgets it after five minutes. Only RACK's
//! patience with reordering would differ, on a path that became longer.

use wiretrial_base::Time;

pub(super) const FIRST_TIMEOUT: Time = Time::from_secs(1);
pub(super) const LEAST_TIMEOUT: Time = Time::from_millis(200);
pub(super) const MOST_TIMEOUT: Time = Time::from_secs(120);

pub(super) struct Rtt {
    /// Zero before the first sample.
    pub smoothed: Time,
    pub least: Time,
    /// With any back-off.
    pub timeout: Time,
    /// Four times the mean deviation: now, at its highest in this round, and as the timeout uses it.
    deviation: u64,
    round_deviation: u64,
    margin: u64,
    round_end: u64,
}

impl Rtt {
    pub(super) fn new() -> Self {
        Self {
            smoothed: Time::ZERO,
            least: Time::NEVER,
            timeout: FIRST_TIMEOUT,
            deviation: 0,
            round_deviation: LEAST_TIMEOUT.0,
            margin: 0,
            round_end: 0,
        }
    }

    /// `acked` and `next` are the sender's two edges, which tell when a round trip is over.
    pub(super) fn sample(&mut self, rtt: Time, acked: u64, next: u64) {
        let (rtt, smoothed) = (rtt.0.max(1), self.smoothed.0);
        if smoothed == 0 {
            (self.smoothed, self.deviation, self.round_end) = (Time(rtt), 2 * rtt, next);
        } else {
            let (error, usual) = (rtt.abs_diff(smoothed), self.deviation / 4);
            // A falling round trip is no reason to wait much longer.
            let is_sharp_fall = rtt < smoothed && error > usual;
            self.deviation = if is_sharp_fall {
                self.deviation + (error - usual) / 8
            } else {
                self.deviation + error - usual
            };
            self.smoothed = Time(smoothed - smoothed / 8 + rtt / 8);
        }
        self.round_deviation = self.round_deviation.max(self.deviation);
        self.margin = self.margin.max(self.round_deviation);
        if acked > self.round_end {
            self.margin -= (self.margin - self.round_deviation) / 4;
            (self.round_deviation, self.round_end) = (LEAST_TIMEOUT.0, next);
        }
        self.timeout = (self.smoothed + Time(self.margin)).min(MOST_TIMEOUT);
    }

    pub(super) fn back_off(&mut self) {
        self.timeout = self.timeout.times(2).min(MOST_TIMEOUT);
    }
}
