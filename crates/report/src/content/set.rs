//! The metrics and runs of a set.

use std::collections::{BTreeMap, BTreeSet};

use wiretrial_record::{RunEntry, SetRecord};
use wiretrial_stats::{CheckResult, MetricSummary, PartialMetric, Statistic, Unit};

use super::{ABSENT, checks, lab, or_absent, worst};
use crate::number::{apart, count, counted, percent, quantity, range, time};
use crate::plot::Span;
use crate::{Table, Tone};

/// A set does not name its workloads' kinds, so each list of headlines follows a metric that its
/// kind always has and no later kind does.
const HEADLINES: [(&str, &[&str]); 5] = [
    ("unmatched", &["total"]),
    ("answered", &["latency.p50", "latency.p95", "latency.p99", "answered", "failed"]),
    ("sent_segments", &["goodput.mean", "completion", "rtt.p50", "retransmitted_segments"]),
    ("connections", &["connections", "bytes_sent", "bytes_received"]),
    ("succeeded", &["succeeded", "elapsed"]),
];
const UDP_HEADLINES: &[&str] =
    &["loss_ratio", "delay.p50", "delay.p95", "delay.p99", "throughput.mean"];
const LOAD_HEADLINES: [&str; 3] = ["rps", "p95_ms", "error_rate"];
/// Of the metrics that a program printed.
const READINGS_HEADLINED: usize = 3;
/// Stands in for a replay, which an experiment's runs do not have.
pub(crate) const SEED_HINT: &str =
    "`--seed` with a run's seed, and no `--repetitions`, repeats it.";

pub(crate) const CUT_SHORT_RULE: &str = "failed runs lack these, and rank slowest";

/// What a set and a point of a sweep both have.
pub(crate) struct Measured<'a> {
    pub(crate) metrics: &'a [MetricSummary],
    pub(crate) workloads: &'a [String],
    pub(crate) checks: &'a [CheckResult],
    pub(crate) is_of_experiment: bool,
}

pub(crate) fn headlines(set: &SetRecord, limit: usize) -> Vec<&MetricSummary> {
    let (metrics, workloads, checks) = (&set.metrics, &set.workloads, checks::all(&set.expect));
    let is_of_experiment = set.is_of_experiment();
    headlines_of(&Measured { metrics, workloads, checks, is_of_experiment }, limit)
}

/// The headline metrics of at most `limit` workloads, then a few others that checks name.
pub(crate) fn headlines_of<'a>(set: &Measured<'a>, limit: usize) -> Vec<&'a MetricSummary> {
    let by_name: BTreeMap<_, _> = set.metrics.iter().map(|it| (it.name.as_str(), it)).collect();
    let of = |id: &str, metric: &str| by_name.get(format!("{id}.{metric}").as_str()).copied();
    if set.is_of_experiment {
        return experiment_headlines(&[], "", set.workloads, limit, &by_name);
    }
    let checks = set.checks;
    let suspects = checks::suspects(checks);
    let workloads = worst(set.workloads, limit, |id| {
        let mean = |metric| of(id, metric).map(|it| it.mean);
        let failing = mean("passed").map(|rate| -rate);
        (suspects.contains(id.as_str()), failing, mean("loss_ratio"), mean("delay.p99"))
    });
    let usual = workloads.into_iter().flat_map(|id| {
        if of(id, "passed").is_some() {
            return hosted_headlines(set, id, limit, &by_name);
        }
        let kind = HEADLINES.iter().find(|(sign, _)| of(id, sign).is_some());
        let names = kind.map_or(UDP_HEADLINES, |(_, names)| names);
        let (prefix, is_program) = (format!("{id}."), of(id, "succeeded").is_some());
        let readings = (set.metrics.iter())
            .filter(move |it| it.name.starts_with(&prefix) && it.name.ends_with(".last"))
            .take(if is_program { READINGS_HEADLINED } else { 0 });
        names.iter().filter_map(|metric| of(id, metric)).chain(readings).collect()
    });
    let checked = checks::shown(checks, 2 * limit).into_iter();
    let checked = checked.filter_map(|check| by_name.get(check.metric.as_str()).copied());
    let mut seen = BTreeSet::new();
    usual.chain(checked).filter(|it| seen.insert(&it.name)).collect()
}

/// Those of the experiment `id` in a scenario. A load has a `rps`, and any other step a latency.
fn hosted_headlines<'a>(
    set: &Measured,
    id: &str,
    limit: usize,
    by_name: &BTreeMap<&str, &'a MetricSummary>,
) -> Vec<&'a MetricSummary> {
    let prefix = format!("{id}.");
    let steps_with = |metric: &str| -> Vec<&str> {
        let names = set.metrics.iter().filter_map(|it| it.name.strip_prefix(&prefix));
        names.filter_map(|name| name.strip_suffix(metric)).collect()
    };
    let loads = steps_with(".rps").into_iter().take(limit).flat_map(|load| {
        LOAD_HEADLINES.map(|metric| by_name.get(format!("{prefix}{load}.{metric}").as_str()))
    });
    let steps = steps_with(".latency.max");
    let mut headlines = experiment_headlines(set.checks, &prefix, &steps, 2 * limit, by_name);
    headlines.extend(loads.flatten());
    headlines
}

/// The pass rate and the time taken, then the latency of at most `limit` steps: the slowest. Their
/// metrics' names begin with `prefix`.
fn experiment_headlines<'a>(
    checks: &[CheckResult],
    prefix: &str,
    steps: &[impl AsRef<str>],
    limit: usize,
    by_name: &BTreeMap<&str, &'a MetricSummary>,
) -> Vec<&'a MetricSummary> {
    let named = |name: &str| by_name.get(format!("{prefix}{name}").as_str()).copied();
    let latency = |id: &str, of: &str| named(&format!("{id}.latency.{of}"));
    let steps = steps.iter().map(AsRef::as_ref);
    let steps = worst(steps, limit, |id| latency(id, "max").map(|it| it.mean));
    let latencies = steps.into_iter().flat_map(|id| {
        let (median, max) = (latency(id, "p50"), latency(id, "max"));
        // Of a step that executes once in a run the two are the same, and a check may name either.
        match max {
            Some(it) if median.is_none_or(|median| median.values != it.values) => [median, max],
            Some(it) if checks.iter().any(|check| check.metric == it.name) => [max, None],
            _ => [median, None],
        }
    });
    ["passed", "elapsed"].map(named).into_iter().chain(latencies).flatten().collect()
}

/// `20 runs of 10 s on sim`.
pub(crate) fn extent(set: &SetRecord) -> String {
    let (runs, duration) = (counted(set.runs.len() as u64, "run"), time(set.duration_ns));
    if set.is_of_experiment() {
        format!("{runs} of {duration} on average")
    } else {
        // An experiment usually ends its run.
        let limit = if pass_rates(set).next().is_some() { "at most " } else { "" };
        format!("{runs} of {limit}{duration} on {}", set.backend.name())
    }
}

/// How many of its `workloads` fit where `room` of a scenario's do: a step has fewer headlines.
pub(crate) fn parts_shown(set: &SetRecord, room: usize) -> usize {
    if set.is_of_experiment() { 4 * room } else { room }
}

/// What the set's `workloads` are.
pub(crate) fn part_name(set: &SetRecord) -> &'static str {
    if set.is_of_experiment() { "step" } else { "workload" }
}

/// What a run keeps.
fn evidence_name(set: &SetRecord) -> &'static str {
    if set.is_of_experiment() { "report" } else { "folder" }
}

/// `95% interval`.
pub(crate) fn interval_name(set: &SetRecord) -> String {
    format!("{} interval", percent(set.confidence.level))
}

/// The set's statistic of a metric, and its interval, with digits enough to tell the three apart.
pub(crate) fn estimate(set: &SetRecord, metric: &MetricSummary) -> [String; 2] {
    let centre = match set.confidence.statistic {
        Statistic::Mean => metric.mean,
        Statistic::Median => metric.median,
    };
    match &metric.interval {
        None => [quantity(centre, metric.unit), ABSENT.to_owned()],
        Some(it) if it.low == it.high && metric.min == metric.max => {
            [quantity(centre, metric.unit), "same in every run".to_owned()]
        }
        Some(it) => {
            let [centre, low, high] = apart([centre, it.low, it.high], &[], metric.unit);
            [centre, range(&low, &high)]
        }
    }
}

pub(crate) fn metrics<'a>(
    set: &SetRecord,
    metrics: impl IntoIterator<Item = &'a MetricSummary>,
) -> Table {
    let statistic = checks::statistic_name(set.confidence.statistic);
    let headings = ["metric", statistic, &interval_name(set), "min", "max", "std dev"];
    let mut table = Table::new(headings).numeric(1..6);
    for it in metrics {
        let spread = [it.min, it.max, it.stddev].map(|value| quantity(value, it.unit));
        table.row([it.name.clone()].into_iter().chain(estimate(set, it)).chain(spread));
    }
    table
}

/// The times of experiments and their steps that only failed runs lack.
pub(crate) fn cut_short(set: &SetRecord, limit: usize) -> Table {
    let is_headline =
        |name: &str| ["elapsed", ".latency.p50"].iter().any(|end| name.ends_with(end));
    let times = set.partial.iter().filter(|it| is_headline(&it.name));
    let times: Vec<_> = times.filter_map(|it| Some((it, it.median.as_ref()?))).collect();
    let headings = ["metric", "median", &interval_name(set), "runs that have it"];
    let mut table = Table::new(headings).numeric([1, 3]);
    for (it, median) in worst(&times, limit, |(_, median)| median.estimate) {
        let [centre, low, high] =
            apart([median.estimate, median.low, median.high], &[], Unit::Seconds);
        let interval = if low == high { low } else { range(&low, &high) };
        table.row([
            (&it.name).into(),
            Tone::Strong.cell(centre),
            interval.into(),
            presence(it).into(),
        ]);
    }
    table.out_of(times.len(), "metric")
}

pub(crate) fn partial<'a>(
    metrics: impl Iterator<Item = &'a PartialMetric> + Clone,
    limit: usize,
) -> Table {
    let mut table = Table::new(["metric", "runs that have it"]).numeric([1]);
    metrics.clone().take(limit).for_each(|it| table.row([&it.name, &presence(it)]));
    table.out_of(metrics.count(), "metric")
}

pub(super) fn presence(metric: &PartialMetric) -> String {
    format!("{} of {}", count(metric.present_in), count(metric.of))
}

/// `12 of 100 runs missed`, if some did.
pub(crate) fn failing_count(set: &SetRecord) -> Option<String> {
    let (failing, of) = (set.failing_seeds.len() as u64, set.runs.len() as u64);
    let allowed = if set.passed { ", which the checks allow" } else { "" };
    (failing > 0 && lab::fault(&set.lab).is_none())
        .then(|| format!("{} of {} runs missed{allowed}", count(failing), count(of)))
}

pub(crate) fn failing_runs(set: &SetRecord, limit: usize) -> Table {
    let shown = || set.runs.iter().enumerate().filter(|(_, run)| !run.passed).take(limit);
    let columns = if shown().any(|(_, run)| run.directory.is_some()) { 3 } else { 2 };
    let experiments: Vec<_> = pass_rates(set).collect();
    let headings = ["run", "seed", evidence_name(set)].into_iter().take(columns);
    let why = (!experiments.is_empty()).then_some("why");
    let mut table = Table::new(headings.chain(why)).numeric([0, 1]);
    for (at, run) in shown() {
        let failed = experiments.iter().find(|(_, passed)| passed.values.get(at) == Some(0.0));
        let why =
            failed.map_or("missed a bound".to_owned(), |(id, _)| format!("{id} did not pass"));
        table.row(identity(run).into_iter().take(columns).chain([why]));
    }
    table.out_of(set.failing_seeds.len(), "run")
}

/// The id and the `passed` of each experiment in a scenario's set.
pub(crate) fn pass_rates(set: &SetRecord) -> impl Iterator<Item = (&str, &MetricSummary)> {
    let rates = set.metrics.iter().filter_map(|it| Some((it.name.strip_suffix(".passed")?, it)));
    rates.filter(|(id, _)| set.workloads.iter().any(|workload| workload == id))
}

pub(crate) fn runs(set: &SetRecord, limit: usize) -> Table {
    let mut table = Table::new(["run", "seed", evidence_name(set), "by itself"]).numeric([0, 1]);
    for run in set.runs.iter().take(limit) {
        let result = if run.passed { Tone::Good.cell("passed") } else { Tone::Bad.cell("missed") };
        table.row(identity(run).map(Into::into).into_iter().chain([result]));
    }
    table.out_of(set.runs.len(), "run")
}

/// The number has no separators, since it is typed after `--run`.
fn identity(run: &RunEntry) -> [String; 3] {
    [(run.index + 1).to_string(), run.seed.to_string(), or_absent(run.directory.clone(), |it| it)]
}

/// How many runs fall in each of at most `most` equal bins. A bin is a whole number of the least
/// gap between values, or a count would fill some bins twice as often as their neighbours.
pub(crate) fn histogram(metric: &MetricSummary, most: usize) -> Vec<Span> {
    let mut values = metric.values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let gaps = values.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0);
    let Some(gap) = gaps.reduce(f64::min) else { return Vec::new() };
    let steps = ((metric.max - metric.min) / gap).round() + 1.0;
    let (start, width) = (metric.min - gap / 2.0, gap * (steps / most as f64).ceil());
    let bin = |value: f64| (((value - start) / width) as usize).min(most - 1);
    let edge = |bin: usize| start + width * bin as f64;
    let mut bins: Vec<_> = (0..=bin(metric.max)).map(|at| (edge(at)..edge(at + 1), 0.0)).collect();
    for value in values {
        bins[bin(value.min(metric.max))].1 += 1.0;
    }
    bins
}
