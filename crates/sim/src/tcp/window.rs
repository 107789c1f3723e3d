//! The congestion window, in segments: slow start and Reno (RFC 5681), proportional rate reduction
//! (RFC 6937), and the decay of a window that is not used (RFC 2861).
//!
//! Nothing is paced, as with Linux's Reno and CUBIC on an interface without the `fq` queue.

use wiretrial_base::Time;

use super::Congestion;
use super::cubic::Cubic;
use super::hystart::Sample;

pub(super) const INITIAL_WINDOW: u32 = 10;
/// More than any buffer holds, and far from overflow.
const MOST_WINDOW: u32 = 1 << 26;

pub(super) struct Window {
    pub size: u32,
    threshold: u32,
    /// Segments delivered towards the next step of congestion avoidance.
    credit: u32,
    /// Reno needs no state.
    cubic: Option<Cubic>,
    reduction: Reduction,
    usage: Usage,
}

/// The last reduction.
#[derive(Default)]
struct Reduction {
    size_before: u32,
    /// The threshold to go back to, if the reduction may turn out to be needless.
    threshold_before: Option<u32>,
    delivered: u32,
    sent: u32,
}

#[derive(Default)]
struct Usage {
    /// Whether the window held the sender back in the round that ends at `round_end`.
    was_full: bool,
    most_outstanding: u32,
    round_end: u64,
    /// When the window was last known to suit the path, and the most used of it since.
    validated: Time,
    used: u32,
}

/// Where the sender stands once it has sent all it can.
pub(super) struct Flight {
    pub is_full: bool,
    pub outstanding: u32,
    pub acked: u64,
    pub next: u64,
}

impl Window {
    pub(super) fn new(congestion: Congestion) -> Self {
        Self {
            size: INITIAL_WINDOW,
            threshold: u32::MAX,
            credit: 0,
            cubic: (congestion == Congestion::Cubic).then(Cubic::default),
            reduction: Reduction::default(),
            usage: Usage::default(),
        }
    }

    pub(super) fn congestion(&self) -> Congestion {
        if self.cubic.is_some() { Congestion::Cubic } else { Congestion::Reno }
    }

    pub(super) fn sample(&mut self, sample: Sample) {
        if let Some(cubic) = &mut self.cubic
            && cubic.sample(sample, self.size, self.size < self.threshold)
        {
            self.threshold = self.size;
        }
    }

    pub(super) fn grow(&mut self, now: Time, mut delivered: u32) {
        self.usage.validated = now;
        if !self.is_limiting() {
            return;
        }
        if self.size < self.threshold {
            let step = delivered.min(self.threshold - self.size);
            self.size = (self.size + step).min(MOST_WINDOW);
            delivered -= step;
        }
        if delivered == 0 {
            return;
        }
        let price = match &mut self.cubic {
            Some(cubic) => cubic.acks_a_segment(now, self.size, delivered),
            None => self.size,
        };
        // Credit that was saved up at a higher price buys one segment, not a burst.
        self.credit = self.credit.min(price) + delivered;
        if self.credit >= price {
            self.size = (self.size + self.credit / price).min(MOST_WINDOW);
            self.credit %= price;
        }
    }

    /// Lowers the threshold. The window follows through `reduce` or `collapse`.
    pub(super) fn begin_reduction(&mut self, may_undo: bool) {
        self.reduction = Reduction {
            size_before: self.size,
            threshold_before: may_undo.then(|| self.remembered_threshold()),
            ..Reduction::default()
        };
        let reduced = self.cubic.as_mut().map_or(self.size / 2, |cubic| cubic.reduce(self.size));
        (self.threshold, self.credit) = (reduced.max(2), 0);
    }

    /// Spreads a reduction over a round trip. An ACK `is_clean` if it advances and shows no new loss.
    pub(super) fn reduce(&mut self, in_flight: u32, delivered: u32, is_clean: bool) {
        if delivered == 0 {
            return;
        }
        let so_far = &mut self.reduction;
        so_far.delivered += delivered;
        let allowed = if in_flight > self.threshold {
            let due = u64::from(self.threshold) * u64::from(so_far.delivered);
            (due.div_ceil(so_far.size_before.max(1).into()) as u32).saturating_sub(so_far.sent)
        } else {
            let owed = so_far.delivered.saturating_sub(so_far.sent).max(delivered);
            (owed + u32::from(is_clean)).min(self.threshold - in_flight)
        };
        self.size = (in_flight + allowed.max((so_far.sent == 0).into())).max(1);
    }

    pub(super) fn count_sent_in_reduction(&mut self) {
        self.reduction.sent += 1;
    }

    pub(super) fn end_reduction(&mut self, now: Time) {
        (self.size, self.usage.validated) = (self.threshold, now);
    }

    /// After a timeout, one more segment may leave, and CUBIC forgets the path.
    pub(super) fn collapse(&mut self, now: Time, in_flight: u32) {
        (self.size, self.credit, self.usage.validated) = (in_flight + 1, 0, now);
        if let Some(cubic) = &mut self.cubic {
            *cubic = Cubic::default();
        }
    }

    pub(super) fn forbid_undo(&mut self) {
        self.reduction.threshold_before = None;
    }

    pub(super) fn undo(&mut self) {
        if let Some(threshold) = self.reduction.threshold_before {
            self.size = self.size.max(self.reduction.size_before);
            self.threshold = self.threshold.max(threshold);
        }
    }

    /// Notes how much of the window is in use. If it has been too wide for as long as `patience`,
    /// it closes half of the gap.
    pub(super) fn validate(&mut self, now: Time, flight: Flight, patience: Time) {
        let usage = &mut self.usage;
        let is_record = !usage.was_full && flight.outstanding > usage.most_outstanding;
        if flight.is_full || is_record || flight.acked >= usage.round_end {
            (usage.was_full, usage.most_outstanding) = (flight.is_full, flight.outstanding);
            usage.round_end = flight.next;
        }
        if !self.is_limiting() {
            self.usage.used = self.usage.used.max(flight.outstanding);
            if now - self.usage.validated < patience {
                return;
            }
            self.shrink_to((self.size + self.usage.used.max(INITIAL_WINDOW)) / 2);
        }
        (self.usage.validated, self.usage.used) = (now, 0);
    }

    /// Sending resumes with nothing in flight.
    pub(super) fn resume(&mut self, now: Time, idle: Time) {
        if let Some(cubic) = &mut self.cubic {
            cubic.skip(now, idle);
        }
    }

    /// Slow start after idle: the window halves for each timeout that has passed.
    pub(super) fn restart(&mut self, now: Time, timeouts: u64) {
        self.shrink_to((self.size >> timeouts.min(31)).max(INITIAL_WINDOW));
        (self.usage.validated, self.usage.used) = (now, 0);
    }

    fn shrink_to(&mut self, size: u32) {
        if size < self.size {
            (self.threshold, self.size) = (self.remembered_threshold(), size);
        }
    }

    /// A threshold up to which slow start may regain most of this window.
    fn remembered_threshold(&self) -> u32 {
        self.threshold.max(self.size / 2 + self.size / 4)
    }

    fn is_limiting(&self) -> bool {
        let in_slow_start = self.size < self.threshold;
        self.usage.was_full || (in_slow_start && self.size < 2 * self.usage.most_outstanding)
    }
}
