//! How much room the receiver offers. The offer starts at 64 KB and grows by two segments for each
//! that arrives, up to a buffer that follows what the reader takes in a round trip.
//!
//! Payload always takes the same share of the buffer's memory. On Linux the share depends on the
//! driver and falls for short segments, so a reader that stalls may hold somewhat more or less.

use wiretrial_base::Time;

use super::window::INITIAL_WINDOW;
use super::{Config, clock, payload_of};

/// The middle value of `tcp_rmem`.
const FIRST_BUFFER: u64 = 131_072;
/// Shorter segments do not widen the offer.
const LEAST_GROWING_SEGMENT: u32 = 128;

pub(super) struct ReceiveWindow {
    pub scale: u8,
    /// The sequence number up to which room was offered.
    pub edge: u64,
    /// The payload that the buffer holds now, and at most.
    capacity: u64,
    most_capacity: u64,
    /// The most to offer as yet.
    threshold: u64,
    /// The round trip, as echoed time stamps show it, and the last of those.
    rtt: Option<Time>,
    last_echo: u32,
    /// The most that was read in a round trip, and when and where the current one began.
    most_read: u64,
    round: (Time, u64),
}

impl ReceiveWindow {
    pub(super) fn new(config: &Config) -> Self {
        let most_capacity = payload_of(config.memory());
        let first = if config.buffer_at_once { config.memory() } else { FIRST_BUFFER };
        let capacity = payload_of(first).min(most_capacity);
        let mss = u64::from(config.mss.max(1));
        // Until a segment has come, Linux takes half of the buffer to be payload.
        let threshold = (first / 2).min(capacity);
        Self {
            scale: (config.memory().ilog2().saturating_sub(15)).min(14) as u8,
            edge: 0,
            capacity,
            most_capacity,
            threshold: if threshold > mss { threshold / mss * mss } else { threshold },
            rtt: None,
            last_echo: 0,
            most_read: threshold.min(u64::from(INITIAL_WINDOW) * mss),
            round: (Time::ZERO, 0),
        }
    }

    /// The window of a SYN, which is not scaled.
    pub(super) fn first_offer(&self) -> u32 {
        self.threshold.min(u16::MAX.into()) as u32
    }

    pub(super) fn open(&mut self, now: Time, start: u64) {
        (self.edge, self.round) = (start + u64::from(self.first_offer()), (now, start));
    }

    /// What could be offered while the buffer has `held` bytes. Less than a segment is not worth it.
    pub(super) fn room(&self, held: u64, mss: u32) -> u64 {
        let free = self.capacity.saturating_sub(held);
        let is_scarce = free < self.capacity / 2 && free < (self.capacity / 16).max(mss.into());
        if is_scarce { 0 } else { free.min(self.threshold) }
    }

    /// Offers `room` from `next` on, or what is left of the last offer if that is more.
    pub(super) fn offer(&mut self, next: u64, room: u64) -> u32 {
        let unit = 1 << self.scale;
        let promised = self.edge.saturating_sub(next);
        let window = (room & !(unit - 1)).max(promised);
        self.edge = next + window;
        window as u32
    }

    /// Says whether a segment of `length` has widened the offer.
    pub(super) fn widen(&mut self, length: u32, held: u64, mss: u32) -> bool {
        let gap = self.capacity.saturating_sub(held).saturating_sub(self.threshold);
        let widens = gap > 0 && length >= LEAST_GROWING_SEGMENT;
        if widens {
            self.threshold += gap.min(2 * u64::from(mss));
        }
        widens
    }

    /// A full segment has come with `echo`.
    pub(super) fn note_echo(&mut self, now: Time, echo: u32) {
        if std::mem::replace(&mut self.last_echo, echo) != echo {
            let sample = clock::since(echo, now);
            let average = |rtt: Time| Time(rtt.0 - rtt.0 / 8 + sample.0 / 8);
            self.rtt = Some(self.rtt.map_or(sample, average).min(sample));
        }
    }

    /// The reader has got to `read`, with `unread` left. `beyond` is how far early data reaches.
    pub(super) fn note_read(&mut self, now: Time, read: u64, unread: u64, beyond: u64) {
        let (began, start) = self.round;
        if self.rtt.is_none_or(|rtt| now - began < rtt) {
            return;
        }
        self.round = (now, read);
        let taken = (read - start).saturating_sub(unread);
        if taken > self.most_read {
            // The measurement is a round trip old, and a sender in slow start has since doubled.
            let growth = (4 * taken).saturating_mul(taken - self.most_read) / self.most_read;
            self.most_read = taken;
            self.make_room(growth + beyond);
        }
    }

    /// Sizes the buffer for two round trips of reading, and `extra`.
    pub(super) fn make_room(&mut self, extra: u64) {
        self.capacity = self.capacity.max((2 * self.most_read + extra).min(self.most_capacity));
    }
}
