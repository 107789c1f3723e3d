//! The coarse clocks of a kernel that ticks at 250 Hz. All nodes tick together, from time zero.

use wiretrial_base::Time;

pub(super) const TICK: Time = Time::from_millis(4);

/// When a timer set for `wait` rings. Linux's timer wheel is never early, and is eight times coarser
/// for each eightfold wait: 4 ms up to a quarter of a second, 32 ms up to two seconds, and so on.
pub(super) fn alarm(now: Time, wait: Time) -> Time {
    let ticks = wait.0.div_ceil(TICK.0);
    let coarseness = (ticks / 63).checked_ilog2().map_or(0, |bits| bits / 3 * 3 + 3);
    TICK.times((((now.0 / TICK.0 + ticks) >> coarseness) + 1) << coarseness)
}

/// The reading of the time-stamp option, in milliseconds. Zero would mean that there is none.
pub(super) fn stamp(now: Time) -> u32 {
    (now.0 / 1_000_000 + 1) as u32
}

pub(super) fn is_before(stamp: u32, other: u32) -> bool {
    (stamp.wrapping_sub(other) as i32) < 0
}

/// The round trip that an echoed stamp shows.
pub(super) fn since(echo: u32, now: Time) -> Time {
    Time::from_millis(stamp(now).wrapping_sub(echo).max(1).into())
}
