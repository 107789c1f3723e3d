//! A run's workloads as nodes and as properties.

use wiretrial_network::udp::StepKind;

use super::{Kind, Node, Status, property};
use crate::{Ending, RunRecord, TcpRecord};

/// The metrics of a workload that become properties, and what they are called there.
type Properties = &'static [(&'static str, &'static str)];

const UDP_PROPERTIES: Properties = &[
    ("sent", "sent"),
    ("received", "received"),
    ("lost", "lost"),
    ("loss_ratio", "loss_ratio"),
    ("reordered", "reordered"),
    ("duplicates", "duplicates"),
    ("delay.min", "delay_min_s"),
    ("delay.p50", "delay_p50_s"),
    ("delay.p95", "delay_p95_s"),
    ("delay.p99", "delay_p99_s"),
    ("delay.max", "delay_max_s"),
    ("jitter.mean", "jitter_mean_s"),
    ("throughput.mean", "throughput_mean_bps"),
    ("loss_runs.longest", "loss_runs_longest"),
    ("echo.received", "echo_received"),
    ("echo.loss_ratio", "echo_loss_ratio"),
    ("round_trip.min", "round_trip_min_s"),
    ("round_trip.p50", "round_trip_p50_s"),
    ("round_trip.p95", "round_trip_p95_s"),
    ("round_trip.p99", "round_trip_p99_s"),
    ("round_trip.max", "round_trip_max_s"),
];

const TCP_PROPERTIES: Properties = &[
    ("bytes_sent", "bytes_sent"),
    ("bytes_received", "bytes_received"),
    ("failed_connections", "failed_connections"),
    ("retransmitted_segments", "retransmitted_segments"),
    ("goodput.mean", "goodput_mean_bps"),
    ("completion", "completion_s"),
    ("rtt.p50", "rtt_p50_s"),
    ("rtt.max", "rtt_max_s"),
    ("answered", "requests_answered"),
    ("failed", "requests_failed"),
    ("latency.p50", "latency_p50_s"),
    ("latency.p95", "latency_p95_s"),
    ("latency.p99", "latency_p99_s"),
    ("latency.max", "latency_max_s"),
    ("round_trip.p50", "round_trip_p50_s"),
    ("round_trip.p99", "round_trip_p99_s"),
];

const PROGRAM_PROPERTIES: Properties =
    &[("exit_code", "exit_code"), ("succeeded", "succeeded"), ("elapsed", "elapsed_s")];

const DOOR_PROPERTIES: Properties = &[
    ("connections", "connections"),
    ("failed_connections", "failed_connections"),
    ("bytes_sent", "bytes_sent"),
    ("bytes_received", "bytes_received"),
];

const EXPERIMENT_PROPERTIES: Properties = &[("passed", "passed"), ("elapsed", "elapsed_s")];

const EMULATOR_PROPERTIES: Properties =
    &[("total", "total"), ("unmatched", "unmatched"), ("failed", "failed"), ("down", "down")];

pub(super) fn properties(run: &RunRecord) -> Vec<(String, String)> {
    let name = &run.scenario.name;
    let workloads = (run.workloads.iter().map(|it| (&it.id, UDP_PROPERTIES)))
        .chain(run.tcp.iter().map(|it| (&it.id, TCP_PROPERTIES)))
        .chain(run.programs.iter().map(|it| (&it.id, PROGRAM_PROPERTIES)))
        .chain(run.doors.iter().map(|it| (&it.id, DOOR_PROPERTIES)))
        .chain(run.experiments.iter().map(|it| (&it.id, EXPERIMENT_PROPERTIES)))
        .chain(run.emulators.iter().map(|it| (&it.node, EMULATOR_PROPERTIES)));
    let measured = workloads.flat_map(|(id, properties)| {
        properties.iter().filter_map(move |(metric, key)| {
            let value = run.metrics.get(&format!("{id}.{metric}"))?;
            Some(property(name, &format!("{id}.{key}"), value))
        })
    });
    let printed = run.programs.iter().flat_map(|program| {
        let key = |metric: &str| format!("{}.{metric}", program.id);
        program.metrics.iter().map(move |it| property(name, &key(&it.name), it.last))
    });
    measured.chain(printed).collect()
}

/// A workload's trouble fails its node only in a run that failed, so that the tree agrees with the
/// record. In one that passed, it is the node's reason.
pub(super) fn nodes(run: &RunRecord) -> impl Iterator<Item = Node> {
    let has_step = |kind| run.events.iter().any(|step| step.kind == kind);
    let went_down = has_step(StepKind::Down);
    let went_out = went_down || has_step(StepKind::OutageStart);
    let node = |id: &str, trouble: Option<String>, is_expected: bool| {
        let fails = trouble.is_some() && !is_expected && !run.passed;
        let result = if fails { Status::Failed } else { Status::Passed };
        Node::new(id, Kind::Workload, result).because(trouble)
    };
    let broken = |failed: u64, all: u64, error: &Option<String>| {
        let why = error.as_ref().map_or(String::new(), |error| format!(": {error}"));
        (failed > 0).then(|| format!("{failed} of {all} connections failed{why}"))
    };

    let udp = run.workloads.iter().map(move |it| {
        let refused = it.measures.refused;
        let trouble = (refused > 0).then(|| format!("packets refused by the sender: {refused}"));
        node(&it.id, trouble, went_down)
    });
    let tcp = run.tcp.iter().map(move |TcpRecord { id, measures: it, .. }| {
        node(id, broken(it.failed_connections, it.connections, &it.first_error), went_out)
    });
    let programs = run.programs.iter().map(move |it| {
        let trouble = (!it.succeeded).then(|| it.end_in_words());
        let is_at_fault = it.timed_out || it.ended == Some(Ending::OnItsOwn);
        node(&it.id, trouble, !is_at_fault || run.failures.is_empty())
    });
    let doors = run.doors.iter().map(move |it| {
        node(&it.id, broken(it.failed_connections, it.connections, &it.first_error), went_out)
    });
    let experiments = run.experiments.iter().map(|it| Node::of_hosted(run, it));
    let emulators = run.emulators.iter().map(move |it| node(&it.node, None, true));
    udp.chain(tcp).chain(programs).chain(doors).chain(experiments).chain(emulators)
}
