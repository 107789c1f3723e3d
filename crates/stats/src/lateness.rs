//! Keeps a real-time lab's own slowness from failing a check.

use wiretrial_base::Time;

use crate::verdict::joined;
use crate::{Aspect, Check, Comparison, Outcome, Unit, Verdict};

/// What `judge` says of `checks`, except that a bound on a time is undecided if it failed by less
/// than `lateness`.
///
/// `judge` is [`crate::judge_run`] or [`crate::judge_set`] on the data. It may be asked again with
/// the bounds eased, which is the only way to tell what lateness did to a `share`.
pub fn allow_for_lateness(
    lateness: Time,
    checks: &[Check],
    judge: impl Fn(&[Check]) -> Verdict,
) -> Verdict {
    let mut verdict = judge(checks);
    if lateness == Time::ZERO || verdict.outcome != Outcome::Failed {
        return verdict;
    }
    let ms = lateness.0.div_ceil(1000) as f64 / 1e3;
    let eased: Vec<_> = checks.iter().map(|check| eased(check, lateness)).collect();
    for (result, eased) in verdict.checks.iter_mut().zip(judge(&eased).checks) {
        if result.outcome == Outcome::Failed && eased.outcome != Outcome::Failed {
            let note = format!("the miss may be the lab's own: it was up to {ms} ms late");
            result.outcome = Outcome::Undecided;
            result.note = joined(result.note.take(), Some(note));
        }
    }
    Verdict::new(verdict.runs, verdict.checks)
}

fn eased(check: &Check, lateness: Time) -> Check {
    let mut eased = check.clone();
    // Lateness only adds time, so it cannot explain a time that is too short.
    if check.unit == Unit::Seconds && !check.larger_is_better() {
        let bound = match &mut eased.aspect {
            Aspect::Share { each } => each,
            _ => &mut eased.bound,
        };
        bound.threshold += lateness.as_secs_f64();
        bound.comparison =
            if bound.comparison.wants_more() { Comparison::AtLeast } else { Comparison::Below };
    }
    eased
}
