//! What a comparison must know of a metric, from its path and its unit.

use wiretrial_stats::{Better, Grain, Unit};

/// Counts of what went wrong. Besides, every name that begins with `dropped` is one.
const FAULTS: [&str; 18] = [
    "attempts",
    "corrupted",
    "duplicated",
    "duplicates",
    "failed",
    "failed_connections",
    "failures",
    "lost",
    "lost_in_queue",
    "missed",
    "overtook",
    "refused",
    "reordered",
    "reset",
    "retransmitted_segments",
    "stalled",
    "throttled",
    "unmatched",
];
const ACHIEVEMENTS: [&str; 3] = ["answered", "ok", "rps"];
const FAULT_GROUPS: [&str; 2] = [".loss_runs", ".reordering.extent"];

/// None for what only tells how much was done, such as `sent`, and for what a program printed.
/// `mean_of` gives the mean of any other metric of the set, by its path.
pub fn better(path: &str, unit: Unit, mean_of: impl Fn(&str) -> Option<f64>) -> Option<Better> {
    let (owner, name, span) = parts(path);
    match unit {
        Unit::Seconds => Some(Better::Lower),
        Unit::BitsPerSecond => Some(Better::Higher),
        Unit::Ratio => Some(if is_yes_or_no(name) { Better::Higher } else { Better::Lower }),
        Unit::Number if ACHIEVEMENTS.contains(&name) => Some(Better::Higher),
        // Only a UDP flow loses what it does not receive. A relay may just have been sent less.
        Unit::Number if name.starts_with("received") => {
            mean_of(&format!("{owner}.lost{span}")).map(|_| Better::Higher)
        }
        Unit::Number => {
            let is_fault = FAULTS.contains(&name)
                || name.starts_with("dropped")
                || FAULT_GROUPS.iter().any(|group| owner.ends_with(group));
            is_fault.then_some(Better::Lower)
        }
    }
}

/// `mean_of` is as for [`better`].
pub fn grain(path: &str, unit: Unit, mean_of: impl Fn(&str) -> Option<f64>) -> Grain {
    let (owner, name, span) = parts(path);
    Grain::Step(match unit {
        Unit::Ratio if is_yes_or_no(name) => return Grain::YesNo,
        Unit::Ratio => {
            let sent = |owner| mean_of(&format!("{owner}.sent{span}"));
            let sent = sent(owner).or_else(|| sent(owner.strip_suffix(".echo")?));
            1.0 / sent.unwrap_or(1.0).max(1.0)
        }
        Unit::Number if ["last", "min", "max", "mean", "rps"].contains(&name) => 0.0,
        Unit::Number => 1.0,
        Unit::Seconds | Unit::BitsPerSecond => 0.0,
    })
}

fn is_yes_or_no(name: &str) -> bool {
    matches!(name, "passed" | "succeeded")
}

/// `call.echo`, `lost` and `[1s..2s]`, of `call.echo.lost[1s..2s]`.
fn parts(path: &str) -> (&str, &str, &str) {
    let span_start = path.rfind('[').filter(|_| path.ends_with(']'));
    let (whole, span) = path.split_at(span_start.unwrap_or(path.len()));
    let (owner, name) = whole.rsplit_once('.').unwrap_or(("", whole));
    (owner, name, span)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_or_a_printed_name_does_not_mislead() {
        let of = |path| better(path, Unit::Number, |other| (other == "call.lost").then_some(0.0));
        assert_eq!([of("call.received"), of("relay.received")], [Some(Better::Higher), None]);
        assert_eq!(of("call.lost[1.5s..2s]"), Some(Better::Lower));
        assert_eq!(of("call.loss_runs.longest"), Some(Better::Lower));
        assert_eq!([of("call.sent"), of("app.lost.max"), of("lost.sent")], [None; 3]);
        let sent = |path: &str| (path == "call.sent[1.5s..2s]").then_some(50.0);
        assert_eq!(grain("call.echo.loss_ratio[1.5s..2s]", Unit::Ratio, sent), Grain::Step(0.02));
    }
}
