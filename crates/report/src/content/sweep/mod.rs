//! The points of a sweep, and how it came out.

pub(crate) mod grid;
pub(crate) mod measure;

use indexmap::IndexMap;
use wiretrial_record::{SweepPoint, SweepRecord};
use wiretrial_stats::{CheckResult, Outcome};

use self::measure::Measure;
use super::verdict::{self, Conclusion};
use super::{ABSENT, checks, lab, worst, worst_first};
use crate::number::{count, counted, percent};
use crate::problem::Problem;
use crate::text::shell_word;
use crate::{Cell, Table, Tone};

/// `12 points × 30 runs on sim`.
pub(crate) fn extent(sweep: &SweepRecord) -> String {
    let points = counted(sweep.points.len() as u64, "point");
    let runs = match sweep.points.iter().all(|it| it.repetitions == sweep.repetitions) {
        true => format!(" × {}", counted(sweep.repetitions, "run")),
        false => format!(", {}", counted(sweep.points.iter().map(|it| it.runs).sum(), "run")),
    };
    format!("{points}{runs} on {}", sweep.backend.name())
}

/// The runs that each point asked for: `30`, or `30 to 480`.
pub(crate) fn repetitions(sweep: &SweepRecord) -> String {
    let sizes = || sweep.points.iter().map(|it| it.repetitions);
    match [sizes().min(), sizes().max()].map(|it| it.unwrap_or(0)) {
        [least, most] if least == most => count(most),
        [least, most] => format!("{} to {}", count(least), count(most)),
    }
}

/// `mean and 95% interval`.
pub(crate) fn figure(sweep: &SweepRecord) -> String {
    if !has_intervals(sweep) {
        return "one run at each point".to_owned();
    }
    let statistic = checks::statistic_name(sweep.confidence.statistic);
    format!("{statistic} and {} interval", percent(sweep.confidence.level))
}

fn has_intervals(sweep: &SweepRecord) -> bool {
    sweep.points.iter().any(|it| it.repetitions > 1)
}

pub(crate) fn checks_of(point: &SweepPoint) -> &[CheckResult] {
    verdict::if_valid(&point.expect, &point.lab).map_or(&[], |it| &it.checks)
}

/// A point's sign, word and tone.
pub(crate) fn look(point: &SweepPoint) -> (&'static str, &'static str, Tone) {
    match point.outcome {
        _ if lab::fault(&point.lab).is_some() => ("!", "invalid", Tone::Doubtful),
        Outcome::Undecided if point.runs < point.repetitions => ("…", "unfinished", Tone::Doubtful),
        outcome => checks::look(outcome),
    }
}

pub(crate) fn conclusion(sweep: &SweepRecord) -> Conclusion {
    let all = counted(sweep.points.len() as u64, "point");
    if sweep.interrupted {
        let done = sweep.points.iter().filter(|it| it.runs >= it.repetitions).count() as u64;
        let detail = format!("stopped with {} of {all} finished", count(done));
        return Conclusion { detail, ..Conclusion::interrupted("") };
    }
    if let Some(shard) = sweep.shard {
        return Conclusion::of_shard(shard, sweep.points.iter().map(|it| it.runs).sum());
    }
    let mut tally = IndexMap::<_, u64>::new();
    for point in worst_first(sweep.points.iter().filter(|it| !it.passed), |it| it.outcome) {
        *tally.entry(look(point).1).or_default() += 1;
    }
    let parts = tally.iter().map(|(word, some)| format!("{} of {all} {word}", count(*some)));
    // An experiment has checks of its own. By itself, its metrics have no prefix.
    let is_of_experiment = |name: &str| name == "elapsed" || name.ends_with(".passed");
    let is_checked = (sweep.points.iter())
        .any(|it| it.expect.is_some() || it.metrics.iter().any(|it| is_of_experiment(&it.name)));
    let detail = match (tally.is_empty(), is_checked) {
        (true, true) => format!("{all} passed"),
        (true, false) => format!("nothing was checked at {all}"),
        (false, _) => Vec::from_iter(parts).join(", "),
    };
    Conclusion { detail, ..Conclusion::judged(sweep.outcome, &[], &[], "") }
}

/// All the points if they are at most `limit`, else the worst.
pub(crate) fn shown(sweep: &SweepRecord, limit: usize) -> Vec<&SweepPoint> {
    worst(&sweep.points, limit, |point| {
        let worst = worst_first(checks_of(point), |it| checks::badness(it)).next();
        (point.outcome, worst.map(checks::badness))
    })
}

/// A row for each of `points`: its values, each measure with its interval, and its result.
pub(crate) fn table(sweep: &SweepRecord, points: &[&SweepPoint], measures: &[Measure]) -> Table {
    let (axes, each) = (sweep.axes.len(), 1 + usize::from(has_intervals(sweep)));
    let interval = format!("{} interval", percent(sweep.confidence.level));
    let headings = (sweep.axes.iter().map(|it| it.name.as_str()))
        .chain(measures.iter().flat_map(|it| [it.name.as_str(), &interval].into_iter().take(each)));
    let numeric = sweep.axes.iter().enumerate().filter(|(_, it)| it.numbers.is_some());
    let numeric = numeric.map(|(at, _)| at).chain(axes..axes + each * measures.len());
    let mut table = Table::new(headings.chain(["result"])).numeric(numeric);
    for point in points {
        let value = |name| point.params.get(name).map_or(grid::UNSET, String::as_str);
        let values = sweep.axes.iter().map(|axis| Cell::from(value(&axis.name)));
        let figures = measures.iter().flat_map(|measure| {
            let [value, interval] = measure.words(point);
            [Tone::Plain.cell(value), Tone::Faint.cell(interval)].into_iter().take(each)
        });
        let (sign, word, tone) = look(point);
        table.row(values.chain(figures).chain([tone.cell(format!("{sign}\u{a0}{word}"))]));
    }
    table
}

/// Each check's misses, by its place in the file, since a param may be part of its name.
fn misses(sweep: &SweepRecord) -> IndexMap<usize, Vec<(&SweepPoint, &CheckResult)>> {
    let mut misses = IndexMap::<_, Vec<_>>::new();
    for point in &sweep.points {
        for (at, check) in checks_of(point).iter().enumerate() {
            misses.entry(at).or_default().extend((!check.passed).then_some((point, check)));
        }
    }
    misses
}

/// For each check, at how many points it holds, and the first at which it does not.
pub(crate) fn check_table(sweep: &SweepRecord, limit: usize) -> Table {
    let mut table = Table::new(["", "check", "holds at", "first miss"]).numeric([2]);
    let misses = misses(sweep);
    for (&at, missed) in worst(&misses, limit, |(_, missed)| missed.len()) {
        let judged: Vec<_> = sweep.points.iter().filter_map(|it| checks_of(it).get(at)).collect();
        let Some(check) = missed.first().map(|it| &it.1).or(judged.first()) else { continue };
        let outcome = judged.iter().map(|it| it.outcome).fold(Outcome::Passed, Ord::max);
        let (sign, _, tone) = checks::look(outcome);
        let [held, of] = [judged.len() - missed.len(), judged.len()].map(|it| count(it as u64));
        table.row([
            tone.cell(sign),
            (&check.name).into(),
            format!("{held} of {of}").into(),
            missed.first().map_or(ABSENT.to_owned(), |(point, _)| point.label()).into(),
        ]);
    }
    table.out_of(misses.len(), "check")
}

/// Each kind of failure at its first point, and each missed check at its worst.
/// `run` is the command that made it, without its matrix.
pub(crate) fn problems(sweep: &SweepRecord, run: Option<&str>) -> Vec<Problem> {
    let placed = |mut problem: Problem, point: &SweepPoint, points: usize| {
        problem.diagnostic.message += &format!(" at {}", point.label());
        problem.command = run.map(|run| {
            let values = point.params.iter().map(|(name, value)| format!("{name}={value}"));
            let words = values.map(|value| format!(" -p {}", shell_word(&value)));
            let command = format!("{run}{} --seed {}", String::from_iter(words), point.seed);
            ("repeat this point".to_owned(), command)
        });
        let others = (points > 1).then(|| counted(points as u64 - 1, "other point"));
        problem.notes.extend(others.map(|others| format!("also at {others}")));
        problem
    };
    let mut failures = IndexMap::new();
    for point in &sweep.points {
        for failure in &point.failures {
            // A set tells kinds apart in the same way, so that a point has each only once.
            let place = failure.location.as_ref().map(|it| (&it.file, it.line, it.column));
            let kind = (&failure.code, &failure.node, place);
            failures.entry(kind).or_insert((failure, point, 0)).2 += 1;
        }
    }
    let failures =
        failures.into_values().map(|(it, point, points)| placed(it.into(), point, points));
    let missed = misses(sweep).into_values().filter_map(|missed| {
        let &(point, check) = worst_first(&missed, |it| checks::badness(it.1)).next()?;
        Some(placed(checks::problem(check), point, missed.len()))
    });
    failures.chain(missed).collect()
}

/// The sweep's own, after a warning for the first point whose lab was not valid.
pub(crate) fn notes(sweep: &SweepRecord) -> Vec<String> {
    let warning =
        |point: &SweepPoint| Some(format!("{}: {}", point.label(), lab::warning(&point.lab)?));
    sweep.points.iter().find_map(warning).into_iter().chain(sweep.notes.iter().cloned()).collect()
}
