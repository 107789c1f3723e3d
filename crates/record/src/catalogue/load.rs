//! The metrics of a load, besides the latency that it has as a step.

use wiretrial_base::Time;
use wiretrial_stats::{Metric, Nature, Unit};

use super::{NOTHING_SENT, Sink, magnitude};

/// As in a [`LoadRecord`](crate::experiment::LoadRecord).
#[derive(Clone, Copy, Debug, Default)]
pub struct LoadCounts {
    pub planned: u64,
    pub ok: u64,
    pub failed: u64,
    pub missed: u64,
    pub local: u64,
    pub received_bytes: u64,
    pub duration: Time,
}

impl LoadCounts {
    pub fn add(&mut self, other: &Self) {
        self.planned += other.planned;
        self.ok += other.ok;
        self.failed += other.failed;
        self.missed += other.missed;
        self.local += other.local;
        self.received_bytes += other.received_bytes;
        self.duration += other.duration;
    }

    pub fn sent(&self) -> u64 {
        self.ok + self.failed + self.local
    }

    /// The requests that count against the server, and out of how many.
    pub fn errors(&self) -> (u64, u64) {
        (self.failed + self.missed, self.ok + self.failed + self.missed)
    }

    pub fn rps(&self) -> Option<f64> {
        let made = self.ok + self.failed;
        (made > 0 && self.duration > Time::ZERO).then(|| made as f64 * 1e9 / self.duration.0 as f64)
    }
}

/// Gives the metrics of a node's loads. It has no `counts` if one of them was cut short.
pub fn load(counts: Option<LoadCounts>, sink: &mut Sink) {
    let counts = counts.ok_or(Metric::CUT_SHORT);
    let mut counted = |name, of: fn(LoadCounts) -> u64| {
        sink(&[name], magnitude(Unit::Number, counts.map(|it| of(it) as f64)));
    };
    counted("planned", |it| it.planned);
    counted("sent", |it| it.sent());
    counted("ok", |it| it.ok);
    counted("failed", |it| it.failed);
    counted("missed", |it| it.missed);
    counted("received_bytes", |it| it.received_bytes);
    sink(&["rps"], magnitude(Unit::Number, counts.and_then(|it| it.rps().ok_or(NOTHING_SENT))));

    let (hits, trials) = counts.unwrap_or_default().errors();
    let share = (trials > 0).then(|| hits as f64 / trials as f64).ok_or(NOTHING_SENT);
    let nature = Nature::Proportion { hits, trials };
    sink(&["error_rate"], Metric { unit: Unit::Ratio, nature, value: counts.and(share) });
}
