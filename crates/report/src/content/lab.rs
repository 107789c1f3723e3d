//! How well the lab kept up with real time.

use wiretrial_record::{LabHealth, Lateness};

use crate::number::{counted, time};

/// Why the figures of a run or a set cannot be trusted, if they cannot.
pub(crate) fn fault(lab: &Option<LabHealth>) -> Option<&str> {
    lab.as_ref()?.fault()
}

/// Stands before the figures of a result that is not valid.
pub(crate) fn warning(lab: &Option<LabHealth>) -> Option<String> {
    fault(lab).map(|cause| {
        format!("Not valid: {cause}. These figures show this machine's limits, not the network's.")
    })
}

/// `late by p50 4 µs, p99 17 µs, max 1.2 ms; no frame dropped`.
pub(crate) fn health(lab: &LabHealth) -> String {
    let late = lab.lateness_ns.map(|Lateness { p50, p99, max }| {
        format!("late by p50 {}, p99 {}, max {}", time(p50), time(p99), time(max))
    });
    let dropped = match lab.dropped {
        0 => "no frame dropped".to_owned(),
        frames => format!("{} dropped", counted(frames, "frame")),
    };
    let again = lab.earlier_tries.first().map(|cause| {
        let tries = counted(lab.earlier_tries.len() as u64, "invalid run");
        format!("{tries} made again ({cause})")
    });
    late.into_iter().chain([dropped]).chain(again).collect::<Vec<_>>().join("; ")
}
