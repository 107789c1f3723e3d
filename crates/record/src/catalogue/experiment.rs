//! The metrics of an experiment, of its steps and of its emulators.

use wiretrial_base::Time;
use wiretrial_network::udp::Spread;
use wiretrial_stats::{Metric, Nature, Unit};

use super::{Sink, count, magnitude, spread};
use crate::experiment::{EmulatorCounts, RelayCounts};

/// Gives the metrics of an experiment as a whole.
pub fn experiment(has_passed: bool, elapsed: Time, sink: &mut Sink) {
    let value = Ok(f64::from(has_passed));
    sink(&["passed"], Metric { unit: Unit::Ratio, nature: Nature::YesNo, value });
    let elapsed = has_passed.then_some(elapsed.as_secs_f64()).ok_or(Metric::CUT_SHORT);
    sink(&["elapsed"], magnitude(Unit::Seconds, elapsed));
}

/// What one node of an experiment did.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepMeasures {
    pub executions: u64,
    pub attempts: u64,
    pub failures: u64,
    pub latency: Option<Spread>,
}

/// Gives the metrics of a node. It has no `measures` if the run broke off before the node had
/// done its work, since a count of nothing would then pass for a good one.
pub fn step(measures: Option<StepMeasures>, is_timed: bool, sink: &mut Sink) {
    let mut counted = |name, of: fn(StepMeasures) -> u64| {
        let value = measures.map(|it| of(it) as f64).ok_or(Metric::CUT_SHORT);
        sink(&[name], magnitude(Unit::Number, value));
    };
    counted("executions", |it| it.executions);
    counted("attempts", |it| it.attempts);
    counted("failures", |it| it.failures);
    if is_timed {
        let was_passed_by = measures.is_some_and(|it| it.executions == 0);
        let absence = if was_passed_by { "the step did not run" } else { Metric::CUT_SHORT };
        spread("latency", measures.and_then(|it| it.latency), absence, sink);
    }
}

/// Gives the metrics of a relay.
pub fn relay(counts: &RelayCounts, sink: &mut Sink) {
    counts.named().into_iter().for_each(|(name, value)| sink(&[name], count(value)));
}

/// Gives the metrics of an emulator. Its rules count from 1, as in `hits.1`.
pub fn emulator(counts: &EmulatorCounts, sink: &mut Sink) {
    let EmulatorCounts { total, unmatched, failed, down, hits, missed, refused } = counts;
    let totals = [
        ("total", total),
        ("unmatched", unmatched),
        ("failed", failed),
        ("down", down),
        ("missed", missed),
        ("refused", refused),
    ];
    for (name, &value) in totals {
        sink(&[name], count(value));
    }
    for (rule, &hits) in (1..).zip(hits) {
        sink(&["hits", &rule.to_string()], count(hits));
    }
}
