//! An HTTP request that is sent at a set rate.

use wiretrial_base::{Place, Time};
use wiretrial_stats::{Bound, Comparison};

use super::HttpRequest;
use crate::section::Choice;

#[derive(Clone, Debug)]
pub struct LoadPlan {
    pub request: HttpRequest,
    pub shape: Shape,
    /// How many requests may be in flight, if the document caps that.
    pub concurrency: Option<u32>,
    /// In file order.
    pub thresholds: Vec<Threshold>,
}

/// The rate over time, in requests a second. It is never negative, and not always zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Constant {
        rate: f64,
        duration: Time,
    },
    Ramp {
        from: f64,
        to: f64,
        duration: Time,
    },
    /// Level k, from 0, is `from + k × step`.
    Steps {
        from: f64,
        step: f64,
        every: Time,
        steps: u32,
    },
    /// `peak` from `at` for `length`, which ends within `duration`; else `base`.
    Spike {
        base: f64,
        peak: f64,
        at: Time,
        length: Time,
        duration: Time,
    },
    /// Exponential gaps.
    Poisson {
        rate: f64,
        duration: Time,
    },
}

impl Shape {
    pub fn duration(&self) -> Time {
        match *self {
            Self::Steps { every, steps, .. } => every.times(steps.into()),
            Self::Constant { duration, .. }
            | Self::Ramp { duration, .. }
            | Self::Spike { duration, .. }
            | Self::Poisson { duration, .. } => duration,
        }
    }

    /// The spans in which the rate changes evenly: each one's length, first rate and last rate.
    pub fn pieces(&self) -> Vec<(Time, f64, f64)> {
        match *self {
            Self::Constant { rate, duration } | Self::Poisson { rate, duration } => {
                vec![(duration, rate, rate)]
            }
            Self::Ramp { from, to, duration } => vec![(duration, from, to)],
            Self::Steps { from, step, every, steps } => (0..steps)
                .map(|level| from + step * f64::from(level))
                .map(|rate| (every, rate, rate))
                .collect(),
            Self::Spike { base, peak, at, length, duration } => {
                vec![(at, base, base), (length, peak, peak), (duration - at - length, base, base)]
            }
        }
    }

    /// The area under the rate, in requests.
    pub fn area(&self) -> f64 {
        let seconds = self.duration().as_secs_f64();
        match *self {
            Self::Constant { rate, .. } | Self::Poisson { rate, .. } => rate * seconds,
            Self::Ramp { from, to, .. } => (from + to) / 2.0 * seconds,
            Self::Steps { from, step, steps, .. } => {
                (from + step * f64::from(steps - 1) / 2.0) * seconds
            }
            Self::Spike { base, peak, length, .. } => {
                base * (seconds - length.as_secs_f64()) + peak * length.as_secs_f64()
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Threshold {
    pub metric: LoadMetric,
    pub op: ThresholdOp,
    /// In the metric's unit; not negative.
    pub value: f64,
    pub place: Place,
}

impl Threshold {
    pub fn bound(&self) -> Bound {
        let comparison = match self.op {
            ThresholdOp::Lt => Comparison::Below,
            ThresholdOp::Le => Comparison::AtMost,
            ThresholdOp::Gt => Comparison::Above,
            ThresholdOp::Ge => Comparison::AtLeast,
        };
        Bound {
            comparison,
            threshold: self.value,
            text: format!("{} {}", self.op.name(), self.value),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadMetric {
    P50Ms,
    P90Ms,
    P95Ms,
    P99Ms,
    MeanMs,
    MaxMs,
    /// In percent.
    ErrorRate,
    Rps,
    Missed,
}

impl LoadMetric {
    /// As it is written.
    pub fn name(self) -> &'static str {
        self.word()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThresholdOp {
    Lt,
    Le,
    Gt,
    Ge,
}

impl ThresholdOp {
    /// As it is written.
    pub fn name(self) -> &'static str {
        self.word()
    }
}
