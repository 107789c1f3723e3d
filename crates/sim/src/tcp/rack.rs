//! RACK (RFC 8985): a segment is lost once a later one has arrived and a little more time has passed.
//!
//! Its timer is set for the oldest segment in doubt, where Linux sets it for the newest. The
//! difference is below the tick that the timer is rounded to, unless reordering is heavy.

use wiretrial_base::Time;

use super::rtt::Rtt;
use super::scoreboard::{Scoreboard, Sent};

/// Segments that must overtake one for it to count as lost, until reordering is seen.
pub(super) const DUPLICATE_THRESHOLD: u32 = 3;
/// A widened reordering window lasts for this many recoveries.
const PERSISTENCE: u8 = 16;

#[derive(Default)]
pub(super) struct Rack {
    /// The turn of the latest transmission that has arrived.
    newest: u64,
    pub rtt: Time,
    has_news: bool,
    /// The furthest that a segment was overtaken, in segments; 0 if none was.
    pub reordering: u32,
    /// The reordering window is this many quarters of a round trip, and one.
    widenings: u8,
    widened_until: u64,
    recoveries_left: u8,
}

impl Rack {
    pub(super) fn note_delivery(&mut self, now: Time, sent: &Sent, least_rtt: Time) {
        let rtt = now - sent.at;
        // So quick an answer is to the first copy.
        if !(sent.was_resent && rtt < least_rtt) {
            (self.rtt, self.newest, self.has_news) = (rtt, self.newest.max(sent.turn), true);
        }
    }

    pub(super) fn note_reordering(&mut self, segments: u64) {
        self.reordering = self.reordering.max(segments.clamp(1, 300) as u32);
    }

    /// A retransmission was needless: be more patient, by one step a round trip.
    pub(super) fn note_duplicate(&mut self, acked: u64, next: u64) {
        if self.reordering > 0 && acked >= self.widened_until {
            self.widenings = self.widenings.saturating_add(1);
            (self.widened_until, self.recoveries_left) = (next, PERSISTENCE);
        }
    }

    /// A recovery ended that was needed.
    pub(super) fn note_recovery(&mut self) {
        self.recoveries_left = self.recoveries_left.saturating_sub(1);
        if self.recoveries_left == 0 {
            self.widenings = 0;
        }
    }

    /// Whether something has arrived since this was last asked.
    pub(super) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// Marks what is lost, and says how long until the next segment would be.
    pub(super) fn detect(
        &self,
        now: Time,
        scoreboard: &mut Scoreboard,
        rtt: &Rtt,
        is_recovering: bool,
    ) -> Option<Time> {
        let is_sure = is_recovering || scoreboard.sacked() >= DUPLICATE_THRESHOLD;
        let window = if is_sure && self.reordering == 0 {
            Time::ZERO
        } else {
            Time(rtt.least.0 / 4).times(u64::from(self.widenings) + 1).min(rtt.smoothed)
        };
        scoreboard.mark_overtaken(self.newest, now, self.rtt + window)
    }
}
