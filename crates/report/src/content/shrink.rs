//! A shrunk scenario, in words and tables.

use wiretrial_record::{MissedCheck, Repeats, ShrinkRecord};

use super::verdict::Conclusion;
use crate::number::{beside, count, counted};
use crate::{Table, Tone};

pub(crate) fn conclusion(shrink: &ShrinkRecord) -> Conclusion {
    let is_shaky = shrink.repeats.is_some_and(|it| it.failed < it.of);
    let word = if shrink.minimal { "SHRUNK" } else { "PARTLY SHRUNK" };
    let tone = if shrink.minimal && !is_shaky { Tone::Good } else { Tone::Doubtful };
    let often = shrink.repeats.filter(|it| it.of > 0).map(|Repeats { failed, of }| {
        format!(" ({failed} of {} in real time)", counted(of, "run"))
    });
    Conclusion { word, tone, detail: shrink.cause.clone() + &often.unwrap_or_default() }
}

pub(crate) fn origin(shrink: &ShrinkRecord) -> String {
    let run = shrink.run.map(|run| format!("run {run} of ")).unwrap_or_default();
    format!("from {run}{}, in {}", shrink.original, counted(shrink.runs, "run"))
}

/// How the scenario fails.
pub(crate) fn symptom(shrink: &ShrinkRecord) -> String {
    let Some(MissedCheck { metric, unit, bound, threshold, original, value, .. }) = &shrink.check
    else {
        return shrink.failure.iter().map(ToString::to_string).collect();
    };
    match [value, original].map(|it| it.map(|it| beside(it, &[*threshold], *unit))) {
        [Some(now), Some(before)] => {
            format!("{metric} is {now} and must be {bound}; in the original it was {before}")
        }
        _ => format!("{metric} has no value and must be {bound}, as in the original"),
    }
}

pub(crate) fn sizes(shrink: &ShrinkRecord) -> Table {
    let mut table = Table::new(["", "before", "after"]).numeric([1, 2]);
    for ((name, before), (_, after)) in shrink.before.named().into_iter().zip(shrink.after.named())
    {
        if before.max(after) > 0 {
            table.row([name.to_owned(), count(before), count(after)]);
        }
    }
    table
}
