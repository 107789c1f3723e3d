//! The plans of `retry`, `repeat` and `load`.

use wiretrial_base::{RetryPolicy, Time};

use super::{Planner, millis, narrow};
use crate::experiment::codes;
use crate::experiment::document::{self, Curve, HIGHEST_RATE, MOST_SENDS, RepeatEnd, Role};
use crate::experiment::plan::{
    HttpRequest, LONGEST_RUN, LoadPlan, Repeat, RepeatLimit, Shape, Threshold,
};
use crate::section::Field;

fn longest_run() -> String {
    format!("{} days", LONGEST_RUN.as_millis() / 86_400_000)
}

/// The policy, and the statuses that count as failures.
pub(super) fn retry(retry: Option<&document::Retry>) -> (RetryPolicy, Vec<u16>) {
    let Some(retry) = retry else { return (RetryPolicy::ONCE, Vec::new()) };
    let (attempts, pause) = (narrow(&retry.attempts), millis(&retry.delay_ms));
    let statuses = retry.on_status.items().map(|status| status.0).collect();
    (RetryPolicy { attempts, pause, backoff: *retry.backoff.given() }, statuses)
}

impl<'a> Planner<'a> {
    /// Refuses the settings that the node's type does not take.
    pub(super) fn check_settings(&mut self, node: &document::Node) {
        let (keys, kind, role) = (&node.common, node.kind().word, node.kind().about.role);
        if let Some(retry) = keys.retry.get() {
            if !role.takes_retry() {
                self.refuse(&keys.retry, codes::node_retry_unsupported(kind));
            } else if role != Role::Request && !retry.on_status.fields().is_empty() {
                self.refuse(&retry.on_status, codes::node_on_status_unsupported(kind));
            }
        }
        if keys.repeat.is_written() && !role.takes_repeat() {
            self.refuse(&keys.repeat, codes::node_repeat_unsupported(kind));
        }
        if keys.load.is_written() && role != Role::Request {
            self.refuse(&keys.load, codes::node_load_unsupported(kind));
        } else if keys.load.is_written() && (keys.retry.is_written() || keys.repeat.is_written()) {
            self.refuse(&keys.load, codes::node_load_alone());
        }
    }

    pub(super) fn repeat(&mut self, field: &Field<document::Repeat>) -> Option<Repeat> {
        let repeat = field.get()?;
        let (interval, jitter) = (millis(&repeat.interval_ms), millis(&repeat.jitter_ms));
        let until = match repeat.until.given() {
            RepeatEnd::Count => RepeatLimit::Count(*repeat.count.given()),
            RepeatEnd::Duration => RepeatLimit::Duration(millis(&repeat.duration_ms)),
        };
        // A key that is out of its own range has been reported, and is not blamed again here.
        match until {
            RepeatLimit::Count(count @ 2..=MOST_SENDS)
                if Time(interval.0.saturating_add(jitter.0)).times(count - 1) > LONGEST_RUN =>
            {
                self.refuse(field, codes::node_repeat_too_long(longest_run()));
            }
            RepeatLimit::Duration(duration)
                if duration <= LONGEST_RUN
                    && duration.0.checked_div(interval.0) >= Some(MOST_SENDS) =>
            {
                self.refuse(field, codes::node_repeat_too_many(MOST_SENDS));
            }
            _ => {}
        }
        Some(Repeat { until, interval, jitter })
    }

    pub(super) fn load(
        &mut self,
        load: &'a document::Load,
        request: Option<HttpRequest>,
    ) -> Option<LoadPlan> {
        let shape = self.shape(&load.profile);
        let thresholds = self.items(&load.thresholds, |this, it| {
            let (metric, op, value) = (*it.metric.given(), *it.op.given(), *it.value.given());
            Some(Threshold { metric, op, value, place: this.place(&it.value) })
        })?;
        let concurrency = load.concurrency.is_written().then(|| narrow(&load.concurrency));
        Some(LoadPlan { request: request?, shape, concurrency, thresholds })
    }

    fn shape(&mut self, field: &Field<document::LoadProfile>) -> Shape {
        let it = field.given();
        let rate = |field: &Field<f64>| *field.given();
        let duration = || millis(&it.duration_ms);
        let shape = match it.shape.given() {
            Curve::Constant => Shape::Constant { rate: rate(&it.rate), duration: duration() },
            Curve::Poisson => Shape::Poisson { rate: rate(&it.rate), duration: duration() },
            Curve::Ramp => {
                Shape::Ramp { from: rate(&it.from), to: rate(&it.to), duration: duration() }
            }
            Curve::Steps => Shape::Steps {
                from: rate(&it.from),
                step: rate(&it.step),
                every: millis(&it.every_ms),
                steps: narrow::<u32>(&it.steps).max(1),
            },
            Curve::Spike => Shape::Spike {
                base: rate(&it.base),
                peak: rate(&it.peak),
                at: millis(&it.at_ms),
                length: millis(&it.spike_ms),
                duration: duration(),
            },
        };
        // What rounding takes from a level that is meant to be zero, as in 0.3 − 3 × 0.1.
        const SLACK: f64 = 1e-9;
        match shape {
            Shape::Steps { from, step, steps, .. }
                if !(-SLACK..=HIGHEST_RATE).contains(&(from + step * f64::from(steps - 1))) =>
            {
                self.refuse(&it.step, codes::load_steps_out_of_range(HIGHEST_RATE));
            }
            Shape::Steps { .. } if shape.duration() > LONGEST_RUN => {
                self.refuse(&it.steps, codes::load_too_long(longest_run()));
            }
            Shape::Spike { at, length, duration, .. }
                if at.0.saturating_add(length.0) > duration.0 =>
            {
                self.refuse(&it.spike_ms, codes::load_spike_outside());
            }
            Shape::Ramp { .. } | Shape::Steps { .. }
                if shape.area() == 0.0 && shape.duration() > Time::ZERO =>
            {
                self.refuse(field, codes::load_nothing_planned());
            }
            _ => {}
        }
        shape
    }
}
