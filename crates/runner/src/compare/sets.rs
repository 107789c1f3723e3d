//! Matches the points and metrics of two sides, and shares the level among them.

use indexmap::{IndexMap, IndexSet};
use wiretrial_base::{did_you_mean, quoted};
use wiretrial_record::{ComparedPoint, ComparedSet, Gate, SetComparison};
use wiretrial_stats::{GateOutcome, Statistic, Unit, could_have_missed, level_of_each};

use super::Question;
use super::metric::{Pair, SIDES};
use super::side::{Point, Side};
use crate::{Error, codes};

/// Below this many runs, a note says what they may have missed.
const FEW_RUNS: usize = 30;

pub(super) fn compare(sides: [Side; 2], question: &Question) -> Result<SetComparison, Error> {
    let [a, b] = &sides;
    let level = question.level.unwrap_or(a.confidence.level.max(b.confidence.level));
    if !(level > 0.0 && level < 1.0) {
        return Err(codes::compare_level().into());
    }
    let lacking = Point::default();
    let pairs = matched(&sides, &lacking)?;
    check(question, &pairs)?;

    // What is the same in every run cannot be taken for a change, so it needs no share of the level.
    let may_mislead = |pair: &Pair| {
        let contrasts = names(pair, question).into_iter().filter_map(|it| pair.contrast(it).ok());
        contrasts.filter(|it| it.has_chance() && !it.is_constant()).count()
    };
    let intervals = pairs.iter().map(may_mislead).sum();
    let each = level_of_each(level, intervals);
    let tolerance = question.allowance.map(|it| it.tolerance);
    let points = Vec::from_iter(pairs.iter().map(|pair| {
        let names = names(pair, question).into_iter();
        let [a, b] = pair.points.map(|point| &point.values);
        ComparedPoint {
            params: if a.is_empty() { b } else { a }.clone(),
            paired: pair.is_paired,
            runs: pair.rows.each_ref().map(Vec::len),
            metrics: names.map(|metric| pair.difference(metric, each, tolerance)).collect(),
        }
    }));
    let gates = points.iter().flat_map(|point| &point.metrics).filter_map(|it| it.gate.as_ref());
    let outcome = gates.map(|gate| gate.outcome).max().unwrap_or(GateOutcome::CannotTell);
    Ok(SetComparison {
        format: SetComparison::FORMAT,
        version: SetComparison::VERSION,
        a: facts(a, b),
        b: facts(b, a),
        level,
        intervals,
        level_of_each: each,
        gate: tolerance.map(|tolerance| Gate { tolerance, outcome }),
        notes: notes(&sides, &pairs, level),
        points,
    })
}

fn matched<'a>(sides: &'a [Side; 2], lacking: &'a Point) -> Result<Vec<Pair<'a>>, Error> {
    let axes = sides.each_ref().map(|side| Vec::from_iter(side.axes.iter().copied()));
    if axes[0] != axes[1] {
        let [a, b] =
            axes.map(|it| if it.is_empty() { "nothing".to_owned() } else { it.join(", ") });
        return Err(codes::compare_axes(a, b).into());
    }
    let mut points = IndexMap::new();
    for (at, side) in sides.iter().enumerate() {
        // Values may be repeated, or look alike once they are masked. Those are matched in order.
        let mut seen = IndexMap::<_, usize>::new();
        for point in &side.points {
            let nth = *seen.entry(point.key()).and_modify(|nth| *nth += 1).or_default();
            points.entry((point.key(), nth)).or_insert([lacking; 2])[at] = point;
        }
    }
    if points.values().all(|both| both.iter().any(|point| point.seeds.is_empty())) {
        return Err(codes::compare_no_runs().into());
    }
    let is_same_engine = sides[0].provenance.wiretrial == sides[1].provenance.wiretrial;
    Ok(points.into_values().map(|both| Pair::new(both, is_same_engine)).collect())
}

fn names<'a>(pair: &Pair<'a>, question: &'a Question) -> IndexSet<&'a str> {
    if question.metrics.is_empty() {
        pair.points.iter().flat_map(|point| point.names()).collect()
    } else {
        question.metrics.iter().map(String::as_str).collect()
    }
}

fn check(question: &Question, pairs: &[Pair]) -> Result<(), Error> {
    let points = pairs.iter().flat_map(|pair| pair.points);
    let known: IndexSet<_> = points.flat_map(Point::names).collect();
    for metric in &question.metrics {
        if !known.contains(metric.as_str()) {
            let problem = codes::compare_metric_unknown(quoted(metric));
            let hint = did_you_mean(metric, known.iter().copied());
            return Err(hint.into_iter().fold(problem, |it, hint| it.with_help(hint)).into());
        }
        let unit = pairs.iter().find_map(|pair| pair.unit(metric));
        let Some((allowance, unit)) = question.allowance.zip(unit) else { continue };
        if pairs.iter().all(|pair| pair.better(metric).is_none()) {
            return Err(codes::compare_no_better_way(quoted(metric)).into());
        } else if allowance.unit.is_some_and(|it| it != unit) {
            let example = match unit {
                Unit::Seconds => "2ms",
                Unit::BitsPerSecond => "100kbit",
                Unit::Ratio => "0.5points",
                Unit::Number => "3",
            };
            return Err(codes::compare_tolerance_unit(quoted(metric), example).into());
        }
    }
    Ok(())
}

fn facts(side: &Side, other: &Side) -> ComparedSet {
    let mut params = side.params.clone();
    params.retain(|name, value| other.params.get(name) != Some(value));
    ComparedSet {
        name: side.name.to_owned(),
        result: side.folder.file_name().unwrap_or(side.folder.as_os_str()).display().to_string(),
        seed: side.seed.to_string(),
        runs: side.points.iter().map(|point| point.seeds.len() as u64).sum(),
        params,
    }
}

fn notes(sides: &[Side; 2], pairs: &[Pair], level: f64) -> Vec<String> {
    let mut notes = Vec::new();
    for (at, name) in SIDES.into_iter().enumerate() {
        let points = || pairs.iter().map(|pair| pair.points[at]);
        let flaw = points().find_map(|point| point.flaw);
        notes.extend(
            flaw.map(|flaw| format!("{name} {flaw}, so its runs may not be a fair sample.")),
        );
        let empty = points().filter(|point| point.seeds.is_empty()).count();
        if empty > 0 {
            notes.push(format!("{name} has no runs at {empty} of the {} points.", pairs.len()));
        }
        let unused = pairs.iter().map(|pair| pair.points[at].seeds.len() - pair.rows[at].len());
        if let unused @ 1.. = unused.sum::<usize>() {
            notes.push(format!(
                "For want of a run with the same seed, {unused} of {name}'s are left out."
            ));
        }
    }
    let [a, b] = sides.each_ref().map(|side| side.provenance.backend.name());
    if a != b {
        notes.push(format!(
            "A ran on `{a}` and B on `{b}`, which may be the cause of a difference."
        ));
    }
    if sides.iter().any(|side| side.confidence.statistic == Statistic::Median) {
        notes.push("Means are compared, although the checks were judged on medians.".to_owned());
    }
    let by_chance = || pairs.iter().filter(|it| it.points.iter().all(|point| point.has_chance));
    if sides[0].seed != sides[1].seed && by_chance().next().is_some() {
        notes.push("The seeds differ. With one `--seed`, runs are paired, which often shows smaller changes.".to_owned());
    }
    let fewest = by_chance().flat_map(|pair| &pair.rows).map(Vec::len).filter(|it| *it > 0).min();
    if let Some(runs @ ..FEW_RUNS) = fewest {
        let share = 100.0 * could_have_missed(runs as u64, level);
        notes.push(format!(
            "With so few runs, a change in up to {share:.0}% of them may go unseen."
        ));
    }
    notes
}
