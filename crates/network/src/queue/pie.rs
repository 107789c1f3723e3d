//! PIE, as RFC 8033 §4 gives it, with the ECN threshold of §5.1 and the cap of §5.5.
//!
//! The queue's delay is the age of its oldest frame. The periodic update has no timer: the
//! updates that were due are made up before the queue next changes.

use wiretrial_base::{Stream, Time};

use super::lane::{Lane, Waiting};
use crate::Packet;
use crate::ledger::Ledger;

const ALPHA: f64 = 0.125;
const BETA: f64 = 1.25;
const MAX_BURST: Time = Time::from_millis(150);
const MARK_BELOW: f64 = 0.1;
/// Below each probability, the change is divided by this.
const DAMPING: [(f64, f64); 6] =
    [(1e-6, 2048.0), (1e-5, 512.0), (1e-4, 128.0), (1e-3, 32.0), (1e-2, 8.0), (1e-1, 2.0)];
/// After this many updates on an unchanged queue the probability has long been at 0 or 1.
const MAX_CATCH_UP: u64 = 4096;

#[derive(Clone, Debug)]
pub(super) struct Pie {
    target: Time,
    period: Time,
    ecn: bool,
    full_frame: u64,
    stream: Stream,
    next_update: Time,
    probability: f64,
    old_delay: Time,
    burst_allowance: Time,
}

impl Pie {
    pub(super) fn new(
        target: Time,
        period: Time,
        ecn: bool,
        full_frame: u64,
        stream: Stream,
    ) -> Self {
        Self {
            target,
            period,
            ecn,
            full_frame,
            stream,
            next_update: period,
            probability: 0.0,
            old_delay: Time::ZERO,
            burst_allowance: MAX_BURST,
        }
    }

    pub(super) fn enqueue<P: Packet>(
        &mut self,
        mut frame: Waiting<P>,
        lane: &mut Lane<P>,
        ledger: &mut Ledger<P>,
    ) {
        let now = frame.since;
        self.catch_up(now, lane);
        let was_short = self.old_delay.times(2) < self.target;
        if self.probability == 0.0 && was_short && delay(lane, now).times(2) < self.target {
            self.burst_allowance = MAX_BURST;
        }
        let spared = self.probability == 0.0
            || self.burst_allowance > Time::ZERO
            || (was_short && self.probability < 0.2)
            || lane.bytes() <= 2 * self.full_frame;
        let may_mark = self.ecn && self.probability < MARK_BELOW;
        if spared
            || self.stream.unit() > self.probability
            || frame.survives_signal(may_mark, ledger)
        {
            lane.push(frame);
        }
    }

    #[inline]
    pub(super) fn catch_up<P: Packet>(&mut self, now: Time, lane: &Lane<P>) {
        if now < self.next_update {
            return;
        }
        let due = (now - self.next_update).0 / self.period.0 + 1;
        for number in 0..due.min(MAX_CATCH_UP) {
            let delay = delay(lane, self.next_update + self.period.times(number));
            self.update(delay);
            if self.probability == 0.0 && delay == Time::ZERO {
                break;
            }
        }
        self.next_update += self.period.times(due);
    }

    pub(super) fn used_seed(&self) -> bool {
        self.stream.used()
    }

    fn update(&mut self, delay: Time) {
        let [current, old, target] = [delay, self.old_delay, self.target].map(Time::as_secs_f64);
        let change = ALPHA * (current - target) + BETA * (current - old);
        self.probability += match DAMPING.iter().find(|(below, _)| self.probability < *below) {
            Some((_, divisor)) => change / divisor,
            None => change.min(0.02),
        };
        if delay.max(self.old_delay) == Time::ZERO {
            self.probability *= 0.98;
        }
        self.probability = self.probability.clamp(0.0, 1.0);
        self.old_delay = delay;
        self.burst_allowance = self.burst_allowance - self.period;
    }
}

fn delay<P: Packet>(lane: &Lane<P>, now: Time) -> Time {
    lane.oldest().map_or(Time::ZERO, |since| now - since)
}
