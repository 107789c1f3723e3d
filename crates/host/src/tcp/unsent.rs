//! How much generated data waits unsent in a socket: between one and two portions, where a portion
//! is what it sends in [`PORTION_TIME`]. A fixed limit would either starve a fast connection or keep
//! a slow one sending for many seconds after its writer stopped.

use wiretrial_base::Time;

use crate::socket::LARGEST_TRANSFER;

const PORTION_TIME: Time = Time::from_millis(5);
/// A write this small is let through, since it is not worth a question to the kernel.
pub(crate) const SMALL_WRITE: usize = 2048;

/// In bytes, for a congestion window of `window` segments.
pub(crate) fn portion(mss: u32, window: u32, round_trip: Time) -> u32 {
    let segment = u64::from(mss.max(1));
    let segments = u64::from(window) * PORTION_TIME.0 / round_trip.max(PORTION_TIME).0;
    // Whole segments, so that none goes out short; a power of two, so that it seldom changes.
    let most = LARGEST_TRANSFER as u64 / segment;
    ((1 << segments.max(2).ilog2()).min(most) * segment) as u32
}
