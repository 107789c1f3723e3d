//! A run of an experiment as a tree, with a leaf for each of its nodes.

use wiretrial_base::Time;

use super::{Kind, Node, Status, real_time};
use crate::experiment::{
    Ending, ExperimentRecord, ImpairmentRecord, Latency, LoadRecord, Log, NodeRun, RelayCounts,
    RunOutcome, Timeline,
};
use crate::{HostedExperiment, RunRecord, Underlay};

const LOSSES_NAMED: usize = 20;

impl Node {
    /// The caller may add the properties that only it knows, such as `report`.
    pub fn of_experiment(record: &ExperimentRecord, timeline: &Timeline) -> Self {
        Self::of_steps(record, timeline, Underlay::of_experiment(record).as_ref())
    }

    /// A failure counts only in a run that failed, and being stopped is the run's affair.
    pub(super) fn of_hosted(run: &RunRecord, hosted: &HostedExperiment) -> Self {
        let underlay = Underlay::of_hosted(run, hosted);
        let mut tree = Self::of_steps(&hosted.record, &hosted.timeline(), underlay.as_ref());
        let settle = |node: &mut Self| {
            node.elapsed_ns = real_time(run.backend, node.elapsed_ns);
            if node.result == Status::Aborted || (run.passed && node.result == Status::Failed) {
                node.result = Status::Skipped;
                node.reason =
                    node.diagnostics.first().map(ToString::to_string).or(node.reason.take());
            }
        };
        tree.children.iter_mut().for_each(settle);
        settle(&mut tree);
        let steps = std::mem::take(&mut tree.children);
        Self { name: hosted.id.clone(), started_at: None, ..tree }.with_children(steps)
    }

    fn of_steps(
        record: &ExperimentRecord,
        timeline: &Timeline,
        underlay: Option<&Underlay>,
    ) -> Self {
        let nodes = timeline.nodes(record);
        let is_blamed = |id: &String| nodes.iter().any(|node| node.id == id);
        let own_error = record.error.iter().filter(|it| !it.node.as_ref().is_some_and(is_blamed));
        let (result, reason) = match record.outcome {
            RunOutcome::Passed => (Status::Passed, None),
            RunOutcome::Failed => (Status::Failed, None),
            RunOutcome::Stopped => (Status::Aborted, Some("stopped before its end".to_owned())),
        };
        let properties = [
            ("file", record.file.clone()),
            ("seed", Some(record.seed.to_string())),
            ("outcome", Some(record.outcome.name().to_owned())),
            ("profile", record.profile.clone()),
        ];
        let root = Self {
            reason,
            diagnostics: own_error.cloned().collect(),
            properties: (properties.into_iter())
                .filter_map(|(name, value)| Some((name.to_owned(), value?)))
                .collect(),
            started_at: record.started_at(),
            elapsed_ns: record.elapsed_ns,
            ..Self::new(&record.experiment, Kind::Experiment, result)
        };
        root.with_children(nodes.iter().map(|node| leaf(node, record, underlay)))
    }
}

/// A Retry is part of what the file asks for, so a node that needed it has simply passed.
fn leaf(node: &NodeRun, record: &ExperimentRecord, underlay: Option<&Underlay>) -> Node {
    let (result, reason) = match node.ending() {
        Some(Ending::Passed | Ending::Retried) => (Status::Passed, None),
        Some(Ending::Failed) => (Status::Failed, None),
        Some(Ending::Unfinished) => (Status::Skipped, Some("the run ended before this step did")),
        None => (Status::Skipped, Some("not reached")),
    };
    let name = match node.figures {
        Some(figures) => format!("{} ({})", figures.label, node.id),
        None => node.id.to_owned(),
    };
    let mut output = node.lane.map(|lane| lines(&lane.log)).unwrap_or_default();
    output.extend(underlay.into_iter().flat_map(|it| network_lines(node, it)));
    let load =
        node.figures.and_then(|it| it.load.as_deref()).or(record.loads_of_steps.get(node.id));
    output.extend(load.into_iter().flat_map(load_lines));
    output.extend(record.impairments.iter().filter(|it| it.node == node.id).flat_map(relay_lines));
    Node {
        reason: reason.map(str::to_owned),
        diagnostics: node.error.into_iter().cloned().collect(),
        output,
        elapsed_ns: node.busy,
        ..Node::new(name, Kind::Step, result)
    }
}

fn lines(log: &Log) -> Vec<String> {
    let mut lines = Vec::new();
    for (gap, entry) in log.entries() {
        lines.extend((gap > 0).then(|| format!("… events left out: {gap}")));
        let (at, state) = (entry.at.as_secs_f64(), entry.state.name());
        lines.push(format!("{at:.3} s  {state}  {}", entry.text).trim_end().to_owned());
    }
    lines
}

/// What a step took on a network, and the frames that were lost meanwhile.
fn network_lines(node: &NodeRun, underlay: &Underlay) -> Vec<String> {
    let ms = |time: Time| format!("{:.3} ms", time.as_secs_f64() * 1e3);
    let timed = node.figures.and_then(|figures| {
        let Latency { p50, max, .. } = figures.latency_ns?;
        Some(format!("attempts {}, latency p50 {}, max {}", figures.attempts, ms(p50), ms(max)))
    });
    let lost = underlay.lost_at(node);
    let named = lost.iter().take(LOSSES_NAMED);
    let named = named.map(|it| format!("{:.3} s  {}", it.at.as_secs_f64(), it.in_words()));
    let rest = lost.len().saturating_sub(LOSSES_NAMED);
    let rest = (rest > 0).then(|| format!("… lost frames left out: {rest}"));
    timed.into_iter().chain(named).chain(rest).collect()
}

fn load_lines(load: &LoadRecord) -> Vec<String> {
    let LoadRecord { planned, sent, ok, failed, local, .. } = load;
    let figure =
        |metric: &str| Some(format!("{metric} {}", (load.figure(metric)? * 1e3).round() / 1e3));
    let statuses = load.statuses.iter().map(|(status, count)| format!("{status} × {count}"));
    let mut lines = vec![
        format!("planned {planned}, sent {sent}, ok {ok}, failed {failed}, local {local}"),
        Vec::from_iter(LoadRecord::METRICS.into_iter().filter_map(figure)).join(", "),
        format!("statuses: {}", Vec::from_iter(statuses).join(", ")),
    ];
    lines.extend(load.thresholds.iter().map(|threshold| {
        let actual = threshold.actual.map_or("no data".to_owned(), |actual| actual.to_string());
        let verdict = if threshold.held { "held" } else { "broken" };
        format!("{verdict}: {} ({actual})", threshold.bound())
    }));
    lines
}

fn relay_lines(relay: &ImpairmentRecord) -> Vec<String> {
    let line = |span: &str, counts: &RelayCounts| {
        let named = counts.named().into_iter().filter(|&(name, it)| it > 0 || name == "received");
        format!(
            "{span}: {}",
            Vec::from_iter(named.map(|(name, it)| format!("{name} {it}"))).join(", ")
        )
    };
    let phases = relay.phases.iter().map(|phase| {
        line(&format!("{} to {} ms, {}", phase.from_ms, phase.to_ms, phase.profile), &phase.counts)
    });
    [line("in all", &relay.counts)].into_iter().chain(phases).collect()
}
