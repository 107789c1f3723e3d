//! The metrics of a user's program.

use indexmap::IndexMap;
use wiretrial_stats::{Aspect, Check, Metric, Nature, Unit};

use super::{Sink, magnitude};
use crate::{Ending, PrintedMetric, ProgramRecord};

const EXIT_CODE: &str = "exit_code";
const SUCCEEDED: &str = "succeeded";
const FIGURES: [&str; 3] = ["last", "min", "max"];

/// Gives every metric of a program. `checks` are all those of the plan.
///
/// A program may print other names in each run, so the list can differ from run to run.
pub fn program(record: &ProgramRecord, checks: &[Check], sink: &mut Sink) {
    let exit_code = record.shell_exit_code().map(f64::from).ok_or(Metric::CUT_SHORT);
    sink(&[EXIT_CODE], magnitude(Unit::Number, exit_code));
    let value = Ok(f64::from(record.succeeded));
    sink(&[SUCCEEDED], Metric { unit: Unit::Ratio, nature: Nature::YesNo, value });

    let elapsed = (record.started_ns.zip(record.ended_ns))
        .filter(|_| !fell_short(record, checks))
        .map(|(started, ended)| (ended - started) as f64 / 1e9);
    sink(&["elapsed"], magnitude(Unit::Seconds, elapsed.ok_or(Metric::CUT_SHORT)));
    printed(record, &record.metrics, checks, sink);
}

/// Gives the metrics of `readings`, which are what a program printed in all or in a span of time,
/// and says why those that `checks` name are missing.
pub fn printed(
    record: &ProgramRecord,
    readings: &[PrintedMetric],
    checks: &[Check],
    sink: &mut Sink,
) {
    let fell_short = fell_short(record, checks);
    // A monitor that was simply stopped with the run has said all that it had to say.
    let broke_off = record.timed_out || record.ended == Some(Ending::OnItsOwn);
    let are_void = fell_short && broke_off && checks_count_failures(&record.id, checks);
    let absence = if fell_short { Metric::CUT_SHORT } else { "the program did not print it" };

    let mut names: IndexMap<_, _> = checks_on(&record.id, checks)
        .filter_map(|(name, _)| name.rsplit_once('.'))
        .filter(|(_, figure)| FIGURES.contains(figure))
        .map(|(name, _)| (name, None))
        .collect();
    names.extend(readings.iter().map(|it| (it.name.as_str(), Some([it.last, it.min, it.max]))));
    for (name, values) in names {
        let values = values.filter(|_| !are_void).ok_or(absence);
        for (index, figure) in FIGURES.into_iter().enumerate() {
            let value = values.map(|values| values[index]);
            sink(&[name, figure], Metric { unit: Unit::Number, nature: Nature::Signed, value });
        }
    }
}

/// Whether a workload's failed and timed-out runs count against checks instead of failing a set:
/// a check on it has a `share` or names its `succeeded`.
pub fn checks_count_failures(workload: &str, checks: &[Check]) -> bool {
    checks_on(workload, checks)
        .any(|(name, check)| name == SUCCEEDED || matches!(check.aspect, Aspect::Share { .. }))
}

/// A program that gave up has done its job if a check asks for just that, as `exit_code` with
/// `>= 1` does. Then it matters how long that took.
fn fell_short(record: &ProgramRecord, checks: &[Check]) -> bool {
    let is_meant_to_fail = || {
        checks_on(&record.id, checks).any(|(name, check)| {
            let of_a_success = match name {
                EXIT_CODE => 0.0,
                SUCCEEDED => 1.0,
                _ => return false,
            };
            check.for_one_run().is_some_and(|check| !check.bound.holds(of_a_success))
        })
    };
    !(record.succeeded || record.ended == Some(Ending::OnItsOwn) && is_meant_to_fail())
}

/// The checks on a workload, each with its metric's name, without the prefix and the span.
fn checks_on<'c>(
    workload: &str,
    checks: &'c [Check],
) -> impl Iterator<Item = (&'c str, &'c Check)> {
    checks.iter().filter_map(move |check| {
        let name = check.metric.strip_prefix(workload)?.strip_prefix('.')?;
        let spanned = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
        Some((spanned.map_or(name, |(name, _)| name), check))
    })
}

#[cfg(test)]
mod tests {
    use wiretrial_stats::{Bound, Comparison};

    use super::*;

    const CUT_SHORT: Result<f64, &str> = Err(Metric::CUT_SHORT);

    /// Ran for 1.5 s, printed `queue.depth` and exited with `code`.
    fn exited(code: i32) -> ProgramRecord {
        ProgramRecord {
            id: "app".to_owned(),
            started_ns: Some(-500_000_000),
            ended_ns: Some(1_000_000_000),
            ended: Some(Ending::OnItsOwn),
            exit_code: Some(code),
            succeeded: code == 0,
            metrics: vec![PrintedMetric {
                name: "queue.depth".to_owned(),
                unit: None,
                count: 4,
                first: 1.0,
                last: 2.0,
                min: -3.0,
                max: 4.0,
            }],
            ..ProgramRecord::default()
        }
    }

    fn at_least_one(metric: &str, is_share: bool) -> Check {
        let bound = Bound { comparison: Comparison::AtLeast, threshold: 1.0, text: ">= 1".into() };
        Check {
            label: metric.to_owned(),
            metric: metric.to_owned(),
            unit: Unit::Number,
            aspect: if is_share { Aspect::Share { each: bound.clone() } } else { Aspect::Value },
            bound,
            location: None,
        }
    }

    fn values(
        record: &ProgramRecord,
        checks: &[Check],
    ) -> IndexMap<String, Result<f64, &'static str>> {
        let mut values = IndexMap::new();
        program(record, checks, &mut |parts, metric| {
            values.insert(parts.join("."), metric.value);
        });
        values
    }

    #[test]
    fn a_success_gives_its_end_and_its_readings() {
        let values = values(&exited(0), &[at_least_one("app.other.max[1.5s..2s]", false)]);
        let figures = ["exit_code", "succeeded", "elapsed", "queue.depth.last", "queue.depth.min"];
        assert_eq!(figures.map(|name| values[name]), [0.0, 1.0, 1.5, 2.0, -3.0].map(Ok));
        assert_eq!(values["other.max"], Err("the program did not print it"));
    }

    #[test]
    fn a_failure_cuts_short_its_time_and_what_it_never_printed() {
        let values = values(&exited(7), &[at_least_one("app.other.max", false)]);
        let figures = ["exit_code", "succeeded", "elapsed", "other.max", "queue.depth.max"];
        assert_eq!(
            figures.map(|name| values[name]),
            [Ok(7.0), Ok(0.0), CUT_SHORT, CUT_SHORT, Ok(4.0)]
        );
    }

    #[test]
    fn where_checks_count_failures_a_failed_runs_readings_count_against_them() {
        let share = [at_least_one("app.queue.depth.max", true)];
        let stopped = ProgramRecord { ended: Some(Ending::Stopped), ..exited(1) };
        let timed_out = ProgramRecord { timed_out: true, ..stopped.clone() };
        let depth = |record, checks| values(record, checks)["queue.depth.max"];
        let (failed, succeeded) = (exited(1), [at_least_one("app.succeeded", false)]);
        let of_another = [at_least_one("apple.succeeded", true)];
        assert_eq!(depth(&failed, &share), CUT_SHORT);
        assert_eq!(depth(&failed, &succeeded), CUT_SHORT);
        assert_eq!(depth(&timed_out, &share), CUT_SHORT);
        assert_eq!(depth(&stopped, &share), Ok(4.0));
        assert_eq!(depth(&failed, &of_another), Ok(4.0));
    }

    #[test]
    fn a_failure_that_a_check_asks_for_keeps_its_time() {
        let checks = [at_least_one("app.exit_code", false)];
        assert_eq!(values(&exited(7), &checks)["elapsed"], Ok(1.5));
        let stopped = ProgramRecord { ended: Some(Ending::Stopped), ..exited(7) };
        assert_eq!(values(&stopped, &checks)["elapsed"], CUT_SHORT);
    }

    #[test]
    fn a_signal_is_an_exit_code_as_in_a_shell() {
        let crashed = ProgramRecord { exit_code: None, exit_signal: Some(11), ..exited(1) };
        assert_eq!(values(&crashed, &[])["exit_code"], Ok(139.0));
    }
}
