//! The keys of `retry`, `repeat` and `load`.

use serde_json::json;
use wiretrial_base::Backoff;

use super::*;
use crate::experiment::plan::{LoadMetric, ThresholdOp};
use crate::section::{choice, words};

/// Of one repeat.
pub(crate) const MOST_SENDS: u64 = 10_000_000;
/// In requests a second.
pub(crate) const HIGHEST_RATE: f64 = 1_000_000.0;

words!(Backoff { Fixed = "fixed", Exponential = "exponential", });
words!(ThresholdOp { Lt = "lt", Le = "le", Gt = "gt", Ge = "ge", });
words!(LoadMetric {
    P50Ms = "p50_ms",
    P90Ms = "p90_ms",
    P95Ms = "p95_ms",
    P99Ms = "p99_ms",
    MeanMs = "mean_ms",
    MaxMs = "max_ms",
    ErrorRate = "error_rate",
    Rps = "rps",
    Missed = "missed",
});

choice! {
    /// What ends a repeat.
    pub(crate) enum RepeatEnd {
        Count = "count",
        Duration = "duration",
    }
}

choice! {
    /// How a load's rate goes over time.
    pub(crate) enum Curve {
        Constant = "constant",
        Ramp = "ramp",
        Steps = "steps",
        Spike = "spike",
        Poisson = "poisson",
    }
}

use Curve::{Constant, Poisson, Ramp, Spike, Steps};

keys! {
    /// How a step that fails is tried again.
    struct Retry {
        /// How many attempts there may be, the first included.
        attempts: u64 => required().within(1, 10).fresh(|| 3.into()),
        /// The pause before the second attempt.
        delay_ms: u64 => required().within(0, LONGEST_PAUSE_MS).fresh(|| 500.into()),
        /// Whether each pause is the same, or twice the one before and at most a minute.
        backoff: Backoff => or(Backoff::Fixed),
        /// The HTTP statuses that count as a failure.
        on_status: List<Bounded<100, 599>> => written_out(false),
    }

    /// How a send is repeated. Its templates are filled in anew each time.
    struct Repeat by until {
        /// Which of `count` and `duration_ms` ends it.
        until: RepeatEnd => or(RepeatEnd::Count),
        /// How many sends there are.
        count: u64 => or(10).within(2, MOST_SENDS).judged_for(RepeatEnd::Count),
        /// For how long sends begin.
        duration_ms: u64 => or(10_000).within(1, LONGEST_RUN_MS).judged_for(RepeatEnd::Duration),
        /// The pause after each send.
        interval_ms: u64 => required().within(10, LONGEST_PAUSE_MS).fresh(|| 1000.into()),
        /// The most that is added to each pause, at random.
        jitter_ms: u64 => or(0).within(0, LONGEST_PAUSE_MS),
    }

    /// Requests at a set rate, whatever the server does.
    struct Load {
        /// The rate over time.
        profile: LoadProfile => required()
            .fresh(|| json!({ "shape": "ramp", "from": 0, "to": 100, "duration_ms": 30_000 })),
        /// How many requests may be in flight. One that finds no room is missed.
        concurrency: u64 => within(1, 50_000),
        /// What must hold once the last answer is in.
        thresholds: List<Threshold> => or(Vec::new()).within(0, 16)
            .else_raise(|it| codes::load_thresholds_too_many(it.max))
            .fresh(|| json!([
                { "metric": "p95_ms", "op": "lt", "value": 500 },
                { "metric": "error_rate", "op": "lt", "value": 1 },
            ])),
    }

    /// A rate over time, in requests a second.
    struct LoadProfile by shape {
        /// The curve. `poisson` is a constant rate with random gaps.
        shape: Curve => required(),
        /// The rate throughout.
        rate: f64 => only(&[Constant, Poisson]).required().within(0.1, HIGHEST_RATE),
        /// The rate at the start.
        from: f64 => only(&[Ramp, Steps]).required().within(0.0, HIGHEST_RATE),
        /// The rate at the end.
        to: f64 => only(&[Ramp]).required().within(0.0, HIGHEST_RATE),
        /// What each level adds to the one before; it may be negative.
        step: f64 => only(&[Steps]).required(),
        /// How long each level lasts.
        every_ms: u64 => only(&[Steps]).required().within(100, LONGEST_RUN_MS),
        /// How many levels there are.
        steps: u64 => only(&[Steps]).required().within(1, 100),
        /// The rate before and after the spike.
        base: f64 => only(&[Spike]).required().within(0.0, HIGHEST_RATE),
        /// The rate during the spike.
        peak: f64 => only(&[Spike]).required().within(0.1, HIGHEST_RATE),
        /// When the spike begins.
        at_ms: u64 => only(&[Spike]).required(),
        /// How long the spike lasts.
        spike_ms: u64 => only(&[Spike]).required().within(1, LONGEST_RUN_MS),
        /// How long the load lasts.
        duration_ms: u64 => only(&[Constant, Ramp, Spike, Poisson]).required()
            .within(100, LONGEST_RUN_MS),
    }

    /// A bound on one of a load's figures.
    struct Threshold {
        /// The figure. `error_rate` is in percent.
        metric: LoadMetric => required(),
        /// On which side of `value` it must be.
        op: ThresholdOp => required(),
        /// The bound.
        value: f64 => required().at_least(0.0).else_raise(|_| codes::load_threshold_value()),
    }
}
