//! How a run of an experiment came out, and what its nodes and emulators did.

use wiretrial_record::experiment::{
    EmulatorRecord, Ending, ExperimentRecord, Latency, Log, NodeRun, RunOutcome, StepState,
};
use wiretrial_record::{HostedExperiment, RunRecord};

use super::verdict::Conclusion;
use super::{or_absent, worst_first};
use crate::number::{count, counted, time};
use crate::problem::Problem;
use crate::{Cell, Table, Tone};

pub(crate) const TIMEOUT_RULE: &str = "An attempt without an answer counts as its full timeout.";

impl Conclusion {
    pub(crate) fn of_experiment(record: &ExperimentRecord) -> Self {
        let elapsed = time(record.elapsed_ns);
        let (word, tone, detail) = match record.outcome {
            RunOutcome::Passed => ("PASSED", Tone::Good, work_done(record, &elapsed)),
            RunOutcome::Failed => ("FAILED", Tone::Bad, failure(record, &elapsed)),
            RunOutcome::Stopped => return Self::interrupted(&elapsed),
        };
        Self { word, tone, detail }
    }
}

/// How an experiment in a scenario came out: a word, and the rest.
pub(crate) fn verdict(record: &ExperimentRecord) -> (Cell, String) {
    let Conclusion { tone, detail, .. } = Conclusion::of_experiment(record);
    let detail = match record.outcome {
        RunOutcome::Stopped => format!("the run ended {} into it", time(record.elapsed_ns)),
        _ => detail,
    };
    (tone.cell(record.outcome.name()), detail)
}

/// At most `limit` of a run's experiments: those that did not pass, then the slowest.
pub(crate) fn hosted(run: &RunRecord, limit: usize) -> Vec<&HostedExperiment> {
    super::worst(&run.experiments, limit, |it| {
        (it.record.outcome != RunOutcome::Passed, it.record.elapsed_ns)
    })
}

pub(crate) fn verdicts(run: &RunRecord, limit: usize) -> Table {
    let mut table = Table::new(["experiment", "on", "result", ""]);
    for it in hosted(run, limit) {
        let (word, detail) = verdict(&it.record);
        table.row([(&it.id).into(), (&it.node).into(), word, detail.into()]);
    }
    table.out_of(run.experiments.len(), "experiment")
}

/// The scenario's own, then those of its experiments, each named as its metrics are.
pub(crate) fn all_emulators(run: &RunRecord) -> Vec<EmulatorRecord> {
    let named = |name, emulator: &EmulatorRecord| EmulatorRecord { name, ..emulator.clone() };
    let of_experiments =
        run.experiments.iter().flat_map(|HostedExperiment { id, record, .. }| {
            record.emulators.iter().map(move |it| named(format!("{id}.{}", it.node), it))
        });
    run.emulators.iter().map(|it| named(it.node.clone(), it)).chain(of_experiments).collect()
}

/// `12 steps in 41 ms, with 1 failed attempt`.
fn work_done(record: &ExperimentRecord, elapsed: &str) -> String {
    let nodes = || record.nodes.iter();
    let steps = nodes().map(|it| it.executions).fold(0, u64::saturating_add);
    let retries = nodes().map(|it| it.attempts.saturating_sub(it.executions));
    match (steps, retries.fold(0, u64::saturating_add)) {
        (0, _) => format!("ran to its end in {elapsed}"),
        (_, 0) => format!("{} in {elapsed}", counted(steps, "step")),
        (_, retries) => {
            let (steps, retries) = (counted(steps, "step"), counted(retries, "failed attempt"));
            format!("{steps} in {elapsed}, with {retries}")
        }
    }
}

fn failure(record: &ExperimentRecord, elapsed: &str) -> String {
    let Some(error) = &record.error else { return format!("after {elapsed}") };
    match &error.node {
        Some(node) => format!("{} (node {node})", error.message),
        None => error.message.clone(),
    }
}

/// The run's failure, with the command that repeats the run.
pub(crate) fn problem(record: &ExperimentRecord, command: String) -> Option<Problem> {
    let command = Some(("repeat this run".to_owned(), command));
    Some(Problem { command, ..record.error.as_ref()?.into() })
}

/// `seed 7, profile Stage`.
pub(crate) fn choices(seed: impl std::fmt::Display, profile: Option<&str>) -> String {
    profile.iter().fold(format!("seed {seed}"), |text, name| format!("{text}, profile {name}"))
}

pub(crate) fn state_tone(state: StepState) -> Tone {
    match state {
        StepState::Running => Tone::Faint,
        StepState::Passed => Tone::Good,
        StepState::Failed => Tone::Bad,
        StepState::Retry => Tone::Doubtful,
        StepState::Repeating | StepState::Load => Tone::Plain,
    }
}

pub(crate) fn ending_look(ending: Ending) -> (&'static str, Tone) {
    match ending {
        Ending::Passed => ("passed", Tone::Good),
        Ending::Retried => ("retried", Tone::Doubtful),
        Ending::Unfinished => ("unfinished", Tone::Faint),
        Ending::Failed => ("failed", Tone::Bad),
    }
}

/// At most `limit` in their own order: those that ended worst, then those that took longest.
pub(crate) fn notable<'a>(nodes: &[NodeRun<'a>], limit: usize) -> Vec<NodeRun<'a>> {
    let badness = |&at: &usize| (nodes[at].ending(), nodes[at].busy);
    let mut chosen: Vec<_> = worst_first(0..nodes.len(), badness).take(limit).collect();
    chosen.sort_unstable();
    chosen.into_iter().map(|at| nodes[at]).collect()
}

pub(crate) fn result(node: &NodeRun) -> Cell {
    let (word, tone) = match node.ending() {
        Some(Ending::Retried) => ("passed on a retry", Tone::Doubtful),
        Some(ending) => ending_look(ending),
        None => ("not reached", Tone::Faint),
    };
    tone.cell(word)
}

pub(crate) fn nodes(nodes: &[NodeRun], limit: usize) -> Table {
    let headings = ["node", "type", "result", "executions", "attempts", "busy for"];
    let mut table = Table::new(headings).numeric(3..6);
    for node in notable(nodes, limit) {
        table.row([
            node.id.into(),
            or_absent(node.figures, |it| it.label.clone()).into(),
            result(&node),
            or_absent(node.figures, |it| count(it.executions)).into(),
            or_absent(node.figures, |it| count(it.attempts)).into(),
            or_absent(node.lane, |_| time(node.busy)).into(),
        ]);
    }
    table.out_of(nodes.len(), "node")
}

/// Of more nodes than `limit`, the slowest.
pub(crate) fn latencies(record: &ExperimentRecord, limit: usize) -> Table {
    let timed = || record.nodes.iter().filter_map(|node| Some((&node.id, node.latency_ns?)));
    let headings = ["node", "samples", "min", "p50", "p95", "p99", "max"];
    let mut table = Table::new(headings).numeric(1..7);
    for (id, latency) in super::worst(timed(), limit, |(_, latency)| latency.max) {
        let Latency { samples, min, p50, p95, p99, max, .. } = latency;
        let figures = [min, p50, p95, p99, max].map(time);
        table.row([id.clone(), count(samples)].into_iter().chain(figures));
    }
    table.out_of(timed().count(), "node")
}

pub(crate) fn events(log: &Log) -> Table {
    let mut table = Table::new(["at", "node", "state", "what happened"]).numeric([0]);
    for (gap, entry) in log.entries() {
        if gap > 0 {
            let left_out = format!("{} left out", counted(gap, "event"));
            table.row(["…", "", "", &left_out].map(|text| Tone::Faint.cell(text)));
        }
        table.row([
            Tone::Faint.cell(format!("{:.3} s", entry.at.as_secs_f64())),
            (&entry.node).into(),
            state_tone(entry.state).cell(entry.state.name()),
            (&entry.text).into(),
        ]);
    }
    table
}

pub(crate) fn emulators(emulators: &[EmulatorRecord], limit: usize) -> Table {
    let mut table = Table::new(["emulator", "on", "received", "hits by rule", ""]).numeric([2]);
    for EmulatorRecord { node, name, protocol, local, counts } in emulators.iter().take(limit) {
        let hits: Vec<_> = counts.hits.iter().map(|&hits| count(hits)).collect();
        let others = [
            (counts.unmatched, "unmatched"),
            (counts.failed, "failed"),
            (counts.down, "while down"),
            (counts.missed, "missed by slow clients"),
            (counts.refused, "refused"),
        ];
        let others = others.iter().filter(|(number, _)| *number > 0);
        let others: Vec<_> = others.map(|(it, what)| format!("{} {what}", count(*it))).collect();
        table.row([
            Cell::from(if name.is_empty() { node } else { name }),
            format!("{protocol} {local}").into(),
            count(counts.total).into(),
            hits.join(" · ").into(),
            Tone::Doubtful.cell(others.join(", ")),
        ]);
    }
    table.out_of(emulators.len(), "emulator")
}

pub(crate) fn params(record: &ExperimentRecord) -> Table {
    const LONGEST: usize = 300;
    let mut table = Table::new([""; 2]);
    for (name, value) in &record.params {
        let given = if record.overrides.contains_key(name) { "given for this run" } else { "" };
        let value = Tone::Plain.cell(crate::text::shortened(value, LONGEST));
        table.row([Tone::Faint.cell(name), value.with_detail(given)]);
    }
    table
}
