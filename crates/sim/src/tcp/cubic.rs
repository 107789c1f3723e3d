//! CUBIC (RFC 9438) as Linux has it: the curve gives a number of ACKs for each segment of growth.
//!
//! The curve is in floating point and exact time, where Linux has fixed point and ticks. Windows
//! differ by a segment now and then.

use wiretrial_base::Time;

use super::clock::TICK;
use super::hystart::{HyStart, Sample};

/// Segments per second cubed.
const C: f64 = 0.4;
/// What a loss leaves of the window, in 1,024ths.
const BETA: u64 = 717;
/// While the window stays the same, the curve is looked at this often.
const REFRESH: Time = TICK.times(8);
/// For this long after a loss, round trips still show the old queue.
const SETTLING: Time = Time::from_secs(1);

#[derive(Default)]
pub(super) struct Cubic {
    /// The window before the last reduction; 0 if there was none.
    peak: u32,
    epoch: Option<Box<Epoch>>,
    base_rtt: Option<Time>,
    hystart: HyStart,
    has_left_slow_start: bool,
}

/// The growth since the last reduction.
struct Epoch {
    start: Time,
    plateau: u32,
    seconds_to_plateau: f64,
    /// What Reno would have reached, and the ACKs towards its next segment.
    reno_window: u32,
    reno_acks: u32,
    /// The last answer, and the window and time that it was for.
    acks_a_segment: u32,
    window: u32,
    refreshed: Time,
}

impl Cubic {
    /// Says whether slow start should end now.
    pub(super) fn sample(&mut self, sample: Sample, window: u32, in_slow_start: bool) -> bool {
        if self.epoch.as_ref().is_some_and(|epoch| sample.now - epoch.start < SETTLING) {
            return false;
        }
        let base_rtt = *self.base_rtt.insert(sample.rtt.min(self.base_rtt.unwrap_or(Time::NEVER)));
        let ends = in_slow_start
            && !self.has_left_slow_start
            && self.hystart.is_done(sample, base_rtt, window);
        self.has_left_slow_start |= ends;
        ends
    }

    /// Starts over after congestion, and gives the new threshold.
    pub(super) fn reduce(&mut self, window: u32) -> u32 {
        let share = |parts: u64| (u64::from(window) * parts / 2048) as u32;
        self.epoch = None;
        // Fast convergence: a flow whose peaks are falling makes way for newcomers.
        self.peak = if window < self.peak { share(1024 + BETA) } else { window };
        share(2 * BETA)
    }

    /// The curve stands still while nothing is sent.
    pub(super) fn skip(&mut self, now: Time, idle: Time) {
        if let Some(epoch) = &mut self.epoch {
            epoch.start = (epoch.start + idle).min(now);
        }
    }

    /// How many segments must be delivered for the window to grow by one.
    pub(super) fn acks_a_segment(&mut self, now: Time, window: u32, delivered: u32) -> u32 {
        let epoch = self.epoch.get_or_insert_with(|| Epoch::new(now, window, self.peak).into());
        epoch.reno_acks += delivered;
        if epoch.window == window && now - epoch.refreshed < REFRESH {
            return epoch.acks_a_segment;
        }
        let acks_to_reach = |target: u32| window.checked_div(target.saturating_sub(window));

        let ahead = now - epoch.start + self.base_rtt.unwrap_or_default();
        let mut acks = acks_to_reach(epoch.curve(ahead)).unwrap_or(window.saturating_mul(100));
        if self.peak == 0 {
            // With no peak to be wary of, grow by at least 5% a round trip.
            acks = acks.min(20);
        }
        // With this β, Reno's average takes 3(1 − β)/(1 + β), about 8/15, segments a round trip.
        let reno_step = window * 15 / 8;
        epoch.reno_window += epoch.reno_acks / reno_step;
        epoch.reno_acks %= reno_step;
        acks = acks.min(acks_to_reach(epoch.reno_window).unwrap_or(acks)).max(2);
        (epoch.acks_a_segment, epoch.window, epoch.refreshed) = (acks, window, now);
        acks
    }
}

impl Epoch {
    fn new(start: Time, window: u32, peak: u32) -> Self {
        Self {
            start,
            plateau: peak.max(window),
            seconds_to_plateau: libm::cbrt(f64::from(peak.saturating_sub(window)) / C),
            reno_window: window,
            reno_acks: 0,
            acks_a_segment: 0,
            window: 0,
            refreshed: start,
        }
    }

    fn curve(&self, elapsed: Time) -> u32 {
        let offset = elapsed.as_secs_f64() - self.seconds_to_plateau;
        self.plateau.saturating_add_signed((C * offset * offset * offset) as i32)
    }
}
