//! What is recorded, and how finely.

use wiretrial_base::{Probability, Time};
use wiretrial_network::udp::RecoveryBasis;

use crate::section::{List, Name, Section, section, words};

section! {
    /// What is recorded, and how finely.
    pub struct Measure {
        /// The series over time.
        series: Series => or(Series::default()),
        /// When a workload counts as recovered from an event.
        recovery: Recovery => or(Recovery::default()),
        /// The links whose frames are written to a pcap file at each end.
        capture: List<Name>,
        /// Whether a line is written for every UDP packet.
        packets: bool => or(false),
    }
}

impl Section for Measure {}

section! {
    /// The series over time.
    pub struct Series {
        /// How long each bin of the series lasts, such as `250ms`.
        bin: Time => at_least(Time::from_millis(1)).or(Time::from_secs(1)),
    }
}

impl Section for Series {}

section! {
    /// When a workload counts as recovered from an event.
    pub struct Recovery {
        /// Whether a packet belongs to the bin in which it was sent or in which it arrived.
        basis: RecoveryBasis => or(RecoveryBasis::Send),
        /// The bins before the event whose median is the baseline.
        baseline_bins: u64 => within(1, 10_000).or(5),
        /// The bins in a row that must reach the target together.
        window_bins: u64 => within(1, u32::MAX.into()).or(3),
        /// The target, as a part of the baseline.
        fraction: Probability => positive().or(Probability::from_percent(90)),
    }
}

impl Section for Recovery {}

words!(RecoveryBasis { Send = "send", Arrival = "arrival", });
