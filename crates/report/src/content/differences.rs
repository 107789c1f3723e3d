//! The differences between two sets or sweeps, in words and tables.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use wiretrial_record::{ComparedPoint, Difference, MetricGate, SetComparison};
use wiretrial_stats::{Finding, GateOutcome, Tolerance, Unit};

use super::verdict::Conclusion;
use super::{ABSENT, or_absent};
use crate::number::{self, count, counted, percent, quantity};
use crate::text::shortened;
use crate::{Table, Tone};

/// Of a name or a list of values, in characters.
const LONGEST_TEXT: usize = 120;

pub(crate) type Row<'a> = (&'a ComparedPoint, &'a Difference);

/// The metrics of all points, each in the first group that fits.
#[derive(Default)]
pub(crate) struct Groups<'a> {
    pub(crate) gated: Vec<Row<'a>>,
    pub(crate) changed: Vec<Row<'a>>,
    pub(crate) not_compared: Vec<Row<'a>>,
    /// Known to be the same, or seen with one value only.
    pub(crate) unchanged: Vec<Row<'a>>,
    pub(crate) unclear: Vec<Row<'a>>,
}

impl<'a> Groups<'a> {
    /// Each begins with the worst, and then with the largest change.
    pub(crate) fn of(comparison: &'a SetComparison) -> Self {
        let mut rows = Vec::from_iter(comparison.differences());
        let outcome = |it: &Difference| it.gate.as_ref().map(|gate| gate.outcome);
        let size = |it: &Difference| match (it.relative, it.difference) {
            (None, Some(difference)) if difference != 0.0 => f64::INFINITY,
            (relative, _) => relative.unwrap_or(0.0).abs(),
        };
        rows.sort_by(|(_, one), (_, other)| {
            let by_kind = outcome(other).cmp(&outcome(one)).then(one.finding.cmp(&other.finding));
            by_kind.then(size(other).total_cmp(&size(one)))
        });
        let mut groups = Self::default();
        for row @ (_, it) in rows {
            let group = match it.finding {
                _ if it.gate.is_some() => &mut groups.gated,
                Finding::NotCompared => &mut groups.not_compared,
                Finding::Unclear if !it.constant => &mut groups.unclear,
                Finding::Unclear | Finding::Same => &mut groups.unchanged,
                _ => &mut groups.changed,
            };
            group.push(row);
        }
        groups
    }
}

pub(crate) fn title(SetComparison { a, b, .. }: &SetComparison) -> String {
    let [a, b] = [a, b].map(|side| shortened(&side.name, LONGEST_TEXT));
    if a == b { format!("{a}: B against A") } else { format!("{b} against {a}") }
}

pub(crate) fn method(comparison: &SetComparison) -> String {
    let SetComparison { points, level, intervals, .. } = comparison;
    let paired = points.iter().filter(|point| point.paired).count();
    let pairing = match paired {
        0 => "Means of unpaired runs".to_owned(),
        _ if paired == points.len() => "Means of runs paired by seed".to_owned(),
        _ => format!("Means, paired by seed at {paired} of {} points", points.len()),
    };
    match intervals {
        0 if comparison.differences().all(|(_, it)| it.low == it.high) => {
            "Means, with no chance in their differences".to_owned()
        }
        0 | 1 => format!("{pairing}; intervals at {}", percent(*level)),
        _ => format!(
            "{pairing}; {} intervals hold together at {}",
            count(*intervals as u64),
            percent(*level)
        ),
    }
}

pub(crate) fn sides(SetComparison { a, b, .. }: &SetComparison) -> Table {
    let mut table = Table::new([""; 4]);
    for (letter, side) in [("A", a), ("B", b)] {
        let extent = format!("{}, seed {}", counted(side.runs, "run"), side.seed);
        table.row([
            letter,
            &shortened(&side.result, LONGEST_TEXT),
            &extent,
            &settings(&side.params),
        ]);
    }
    table
}

fn settings(values: &IndexMap<String, String>) -> String {
    let each = Vec::from_iter(values.iter().map(|(name, value)| format!("{name}={value}")));
    shortened(&each.join(" "), LONGEST_TEXT).into_owned()
}

/// `call.loss_ratio`, or in a sweep `call.loss_ratio [rtt=80ms]`.
pub(crate) fn label((point, it): Row) -> String {
    let metric = shortened(&it.metric, LONGEST_TEXT);
    match settings(&point.params).as_str() {
        "" => metric.into_owned(),
        values => format!("{metric} [{values}]"),
    }
}

pub(crate) fn look(finding: Finding) -> (&'static str, Tone) {
    match finding {
        Finding::Worse => ("worse", Tone::Bad),
        Finding::Better => ("better", Tone::Good),
        Finding::Higher => ("higher", Tone::Plain),
        Finding::Lower => ("lower", Tone::Plain),
        Finding::NotCompared => ("not compared", Tone::Doubtful),
        Finding::Unclear => ("unclear", Tone::Faint),
        Finding::Same => ("same", Tone::Faint),
    }
}

pub(crate) fn table(rows: &[Row], limit: usize) -> Table {
    let mut table = Table::new(["metric", "A", "B", "change", "interval", ""]).numeric(1..5);
    for row @ (_, it) in rows.iter().take(limit) {
        let (unit, (word, tone)) = (it.unit.unwrap_or(Unit::Number), look(it.finding));
        let [a, b] = [it.a, it.b].map(|mean| or_absent(mean, |mean| quantity(mean, unit)));
        let [change, interval] = change(it);
        let figures = [label(*row), a, b, change, interval].map(|text| Tone::Plain.cell(text));
        table.row(figures.into_iter().chain([tone.cell(word)]));
    }
    table.out_of(rows.len(), "metric")
}

/// The difference and its interval.
pub(crate) fn change(it: &Difference) -> [String; 2] {
    let interval = match it.low.zip(it.high) {
        None => ABSENT.to_owned(),
        Some((low, high)) if signed(low, it) == signed(high, it) => "no spread".to_owned(),
        Some((low, high)) => number::range(&signed(low, it), &signed(high, it)),
    };
    [or_absent(it.difference, |difference| signed(difference, it)), interval]
}

fn signed(amount: f64, of: &Difference) -> String {
    let sign = if amount > 0.0 {
        "+"
    } else if amount < 0.0 {
        "-"
    } else {
        ""
    };
    format!("{sign}{}", size(amount.abs(), of))
}

/// As a share of the earlier mean, unless that is 0 or is itself a percentage.
fn size(amount: f64, of: &Difference) -> String {
    match (of.a.filter(|a| *a != 0.0), of.unit.unwrap_or(Unit::Number)) {
        (Some(a), unit) if unit != Unit::Ratio => share(amount / a.abs()),
        (_, Unit::Ratio) => share(amount).replace('%', " pt"),
        (_, unit) => number::difference(amount, unit),
    }
}

/// To three digits, even where that reads as 100%.
fn share(ratio: f64) -> String {
    percent(format!("{ratio:.2e}").parse().unwrap_or(ratio))
}

pub(crate) fn reasons(rows: &[Row], limit: usize) -> Table {
    let mut table = Table::new(["metric", "why"]);
    for row @ (_, it) in rows.iter().take(limit) {
        table.row([&label(*row), it.reason.as_deref().unwrap_or_default()]);
    }
    table.out_of(rows.len(), "metric")
}

/// What the gate makes of one metric.
pub(crate) fn ruling(row @ (_, it): Row, tolerance: Tolerance) -> Option<(String, Tone)> {
    let MetricGate { outcome, allowed, at_most, runs_to_settle, reason } = it.gate.as_ref()?;
    let in_terms = |amount: Option<f64>| {
        or_absent(amount, |amount| match (tolerance, it.a.filter(|a| *a != 0.0)) {
            (Tolerance::Relative(_), Some(a)) => share(amount / a.abs()),
            _ => number::difference(amount, it.unit.unwrap_or(Unit::Number)),
        })
    };
    let limit = match tolerance {
        Tolerance::Relative(ratio) => percent(ratio),
        Tolerance::Absolute(_) => in_terms(*allowed),
    };
    let (words, tone) = match (outcome, runs_to_settle) {
        (GateOutcome::Passed, _) if *at_most <= Some(0.0) => ("is no worse".to_owned(), Tone::Good),
        (GateOutcome::Passed, _) => {
            (format!("is at most {} worse, within {limit}", in_terms(*at_most)), Tone::Good)
        }
        (GateOutcome::Regressed, _) => {
            let harm = in_terms(it.difference.map(f64::abs));
            (format!("regressed by {harm}; the tolerance is {limit}"), Tone::Bad)
        }
        (GateOutcome::CannotTell, Some(runs)) => {
            let (runs, harm) = (counted(*runs, "run"), in_terms(*at_most));
            let open = format!("it may be up to {harm} worse, and the tolerance is {limit}");
            (format!("cannot tell, about {runs} on each side would: {open}"), Tone::Doubtful)
        }
        (GateOutcome::CannotTell, None) => {
            (format!("cannot tell: {}", reason.as_deref().unwrap_or_default()), Tone::Doubtful)
        }
    };
    let pause = if *outcome == GateOutcome::CannotTell { ":" } else { "" };
    Some((format!("{}{pause} {words}", label(row)), tone))
}

impl Conclusion {
    pub(crate) fn of_differences(comparison: &SetComparison, groups: &Groups) -> Self {
        let Some(gate) = &comparison.gate else { return Self::of_findings(groups) };
        let gates = || groups.gated.iter().filter_map(|(_, it)| it.gate.as_ref());
        let these = count(gates().filter(|it| it.outcome == gate.outcome).count() as u64);
        let these = format!("{these} of {}", counted(groups.gated.len() as u64, "metric"));
        let (word, tone, detail) = match gate.outcome {
            GateOutcome::Passed => {
                ("PASSED", Tone::Good, format!("a regression is ruled out for {these}"))
            }
            GateOutcome::Regressed => ("REGRESSED", Tone::Bad, format!("{these} regressed")),
            GateOutcome::CannotTell => {
                let mut open = gates().filter(|it| it.outcome == gate.outcome);
                let runs = open.try_fold(0, |most, it| Some(it.runs_to_settle?.max(most)));
                let runs = runs.map(|runs| format!("; about {} would tell", counted(runs, "run")));
                let detail = format!("a regression is not ruled out for {these}");
                ("CANNOT TELL", Tone::Doubtful, detail + &runs.unwrap_or_default())
            }
        };
        Self { word, tone, detail }
    }

    fn of_findings(groups: &Groups) -> Self {
        let mut tally = BTreeMap::<_, u64>::new();
        for (_, it) in groups.changed.iter().chain(&groups.not_compared).chain(&groups.unclear) {
            *tally.entry(it.finding).or_default() += 1;
        }
        let has = |finding| tally.contains_key(&finding);
        let (word, tone) = match tally.keys().next() {
            Some(Finding::Worse) if has(Finding::Better) => ("MIXED", Tone::Doubtful),
            Some(Finding::Worse) => ("WORSE", Tone::Bad),
            Some(Finding::Better) => ("BETTER", Tone::Good),
            Some(Finding::Higher | Finding::Lower) => ("CHANGED", Tone::Doubtful),
            None if groups.unchanged.iter().all(|(_, it)| it.finding == Finding::Same) => {
                ("SAME", Tone::Good)
            }
            _ => ("UNCLEAR", Tone::Doubtful),
        };
        let found = tally.iter().map(|(finding, these)| (*these, look(*finding).0));
        let parts = found.chain([(groups.unchanged.len() as u64, "with no change seen")]);
        let parts = parts.filter(|(these, _)| *these > 0);
        let parts = Vec::from_iter(parts.map(|(these, word)| format!("{} {word}", count(these))));
        Self { word, tone, detail: parts.join(", ") }
    }
}
