//! How users' programs ran, and what they printed.

use wiretrial_base::Time;
use wiretrial_record::{ProgramRecord, RunRecord};
use wiretrial_stats::Unit;

use super::{checks, or_absent, worst};
use crate::number::{count, quantity, time};
use crate::text::shortened;
use crate::{Table, Tone};

/// The worst are those with a missed check, then those that ended badly.
fn shown(run: &RunRecord, limit: usize) -> Vec<&ProgramRecord> {
    let suspects = checks::suspects(checks::all(&run.expect));
    worst(&run.programs, limit, |it| (suspects.contains(it.id.as_str()), !it.succeeded))
}

pub(crate) fn rows(run: &RunRecord, limit: usize) -> Table {
    let mut table = Table::new(["program", "node", "ran for", "end"]).numeric([2]);
    for it in shown(run, limit) {
        let ran = it.started_ns.zip(it.ended_ns).map(|(start, end)| Time(end.abs_diff(start)));
        let tone = if it.succeeded { Tone::Plain } else { Tone::Doubtful };
        table.row([
            Tone::Plain.cell(&it.id).with_detail(&command(it)),
            (&it.node).into(),
            or_absent(ran, time).into(),
            tone.cell(it.end_in_words()),
        ]);
    }
    table.out_of(run.programs.len(), "program")
}

/// Only its start, since an argument can be a whole script.
fn command(program: &ProgramRecord) -> String {
    const LONGEST: usize = 100;
    shortened(&program.run.join(" "), LONGEST).into_owned()
}

/// The metrics that the programs printed.
pub(crate) fn readings(run: &RunRecord, limit: usize) -> Table {
    let all = || run.programs.iter().flat_map(|it| it.metrics.iter().map(move |one| (it, one)));
    let mut table = Table::new(["metric", "last", "min", "max", "unit", "readings"]);
    for (program, it) in all().take(limit) {
        let values = [it.last, it.min, it.max].map(|value| quantity(value, Unit::Number));
        let rest = [it.unit.clone().unwrap_or_default(), count(it.count)];
        table.row([format!("{}.{}", program.id, it.name)].into_iter().chain(values).chain(rest));
    }
    table.numeric([1, 2, 3, 5]).out_of(all().count(), "metric")
}

/// The programs that ended badly and wrote to their standard error what no failure quotes.
pub(crate) fn with_last_words(run: &RunRecord) -> impl Iterator<Item = &ProgramRecord> {
    let is_quoted = |lines: &[String]| run.failures.iter().any(|it| it.quoted == lines);
    (run.programs.iter()).filter(move |it| {
        !it.succeeded && !it.stderr_tail.is_empty() && !is_quoted(&it.stderr_tail)
    })
}
