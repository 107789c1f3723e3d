//! When to acknowledge: at once while the peer is getting up to speed, else for every second full
//! segment or after 40 ms (RFC 1122), and with the reply if the two ends take turns.
//!
//! A reader takes no time, so no ACK waits for a socket to be unlocked, and none covers segments that
//! a network card joined.

use wiretrial_base::Time;

use super::clock::{self, TICK};
use super::rtt::Rtt;

const LEAST_DELAY: Time = Time::from_millis(40);
const MOST_DELAY: Time = Time::from_millis(200);
pub(super) const MOST_QUICK_ACKS: u32 = 16;
/// After this many duplicate ACKs, further ones are held back and merged.
const PROMPT_DUPLICATES: u8 = 3;
const MOST_MERGED: u8 = 44;
const MOST_MERGING_DELAY: Time = Time::from_millis(1);

#[derive(Default)]
pub(super) struct AckTiming {
    pub is_due: bool,
    /// When an ACK that is held back must leave.
    deadline: Option<Time>,
    delay: Time,
    last_arrival: Option<Time>,
    /// How many of the next ACKs are not delayed.
    quick: u32,
    takes_turns: bool,
    /// Unacknowledged segments that look like the end of a write.
    pushes: u8,
    /// The ACK number that is being repeated, and how often.
    duplicates: (u64, u8),
    merged: u8,
}

impl AckTiming {
    pub(super) fn poll_timeout(&self) -> Time {
        self.deadline.unwrap_or(Time::NEVER)
    }

    pub(super) fn handle_timeout(&mut self) {
        if self.merged == 0 {
            // No reply came to carry the ACK.
            let longer = self.delay.times(2).min(MOST_DELAY);
            self.delay = if self.takes_turns { LEAST_DELAY } else { longer };
            self.takes_turns = false;
        }
        (self.is_due, self.deadline) = (true, None);
    }

    /// New data has come in order. After a pause, the next `quick` ACKs are not delayed.
    pub(super) fn note_arrival(&mut self, now: Time, rtt: &Rtt, quick: impl FnOnce() -> u32) {
        let gap = self.last_arrival.replace(now).map_or(Time::NEVER, |last| now - last);
        if gap > rtt.timeout {
            self.quick = self.quick.max(quick());
            self.delay = self.delay.max(LEAST_DELAY);
        } else if gap < self.delay {
            // In whole ticks, as the average would otherwise never get back to the least.
            let half = TICK.times(self.delay.0 / TICK.0 / 2);
            self.delay = half + gap.max(Time(LEAST_DELAY.0 / 2));
        }
    }

    pub(super) fn note_push(&mut self, is_short: bool) {
        self.pushes = if is_short { self.pushes.saturating_add(1) } else { self.pushes.max(1) };
    }

    /// Something is amiss, so the next `count` ACKs are not delayed.
    pub(super) fn hurry(&mut self, count: u32) {
        (self.quick, self.takes_turns, self.delay) = (self.quick.max(count), false, LEAST_DELAY);
    }

    /// The peer should hear of a wider window.
    pub(super) fn note_wider_window(&mut self) {
        self.quick |= 1;
    }

    /// A new gap would push news that is held back out of the SACK option.
    pub(super) fn stop_merging(&mut self) {
        self.is_due |= self.merged > 0;
    }

    /// Plans the ACK for a segment. `gap` is where data is missing, if any is.
    pub(super) fn schedule(&mut self, now: Time, rtt: &Rtt, gap: Option<u64>) {
        self.is_due |= self.quick > 0 && !self.takes_turns;
        if self.is_due {
            return;
        }
        let deadline = match gap {
            None => clock::alarm(now, self.delay.min(rtt.smoothed).clamp(LEAST_DELAY, MOST_DELAY)),
            Some(gap) => {
                let count = if self.duplicates.0 == gap { self.duplicates.1 } else { 0 };
                self.duplicates = (gap, count.saturating_add(1));
                self.is_due = count < PROMPT_DUPLICATES || self.merged >= MOST_MERGED;
                self.merged += 1;
                now + Time(rtt.smoothed.0 / 3).min(MOST_MERGING_DELAY)
            }
        };
        self.deadline = Some(deadline.min(self.poll_timeout()));
    }

    /// The reader has taken all there is. A writer that has paused may be waiting for the ACK.
    pub(super) fn note_drained(&mut self) {
        self.is_due |= self.pushes > u8::from(self.takes_turns);
    }

    pub(super) fn note_sent(&mut self, now: Time, has_data: bool) {
        if self.is_due || self.deadline.is_some() {
            self.quick = self.quick.saturating_sub(1);
        }
        self.takes_turns |=
            has_data && self.last_arrival.is_some_and(|last| now - last < self.delay);
        (self.is_due, self.deadline, self.pushes, self.merged) = (false, None, 0, 0);
    }
}
