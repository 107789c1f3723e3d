//! The figures of UDP workloads.

use std::collections::BTreeMap;

use wiretrial_base::Time;
use wiretrial_record::udp::{Measures, Recovery, Spread, StepKind};
use wiretrial_record::{RunRecord, UdpRecord};

use super::network::{step_name, step_text};
use super::{ABSENT, checks, or_absent, worst};
use crate::number::{count, counted, percent, rate, time};
use crate::{Table, Tone};

/// The worst are those with a missed check, then by loss, then by delay.
pub(crate) fn shown(run: &RunRecord, limit: usize) -> Vec<&UdpRecord> {
    let suspects = checks::suspects(checks::all(&run.expect));
    worst(&run.workloads, limit, |flow| {
        let Measures { loss_ratio, delay, .. } = flow.measures;
        (suspects.contains(flow.id.as_str()), loss_ratio, delay.map(|delay| delay.p99_ns))
    })
}

/// `udp-cbr, client → server, 2 Mbit/s offered`.
pub(crate) fn description(flow: &UdpRecord) -> String {
    let UdpRecord { kind, from, to, .. } = flow;
    format!("{kind}, {from} → {to}, {} offered", rate(flow.rate_bits_per_second))
}

/// The main figures, in a row for each workload.
pub(crate) fn rows(run: &RunRecord, limit: usize) -> Table {
    let headings = ["workload", "sent", "loss", "throughput", "delay p50", "delay p99"];
    let mut table = Table::new(headings).numeric(1..6);
    for flow in shown(run, limit) {
        let it = &flow.measures;
        table.row([
            flow.id.clone(),
            count(it.sent),
            or_absent(it.loss_ratio, percent),
            or_absent(it.throughput.mean_bits_per_second, rate),
            or_absent(it.delay, |delay| time(delay.p50_ns)),
            or_absent(it.delay, |delay| time(delay.p99_ns)),
        ]);
    }
    table.out_of(run.workloads.len(), "workload")
}

type Figure = (&'static str, fn(&UdpRecord) -> Option<String>);

const FIGURES: &[Figure] = &[
    ("kind", |it| Some(it.kind.clone())),
    ("path", |it| Some(it.path.nodes.join(" → "))),
    ("packet size", |it| Some(counted(it.packet_size_bytes.into(), "byte"))),
    ("offered", |it| Some(rate(it.rate_bits_per_second))),
    ("throughput", |it| it.measures.throughput.mean_bits_per_second.map(rate)),
    ("sent", |it| Some(count(it.measures.sent))),
    ("received", |it| Some(count(it.measures.received))),
    ("lost", |it| Some(count(it.measures.lost))),
    ("loss ratio", |it| it.measures.loss_ratio.map(percent)),
    ("most lost in a row", |it| if_any(it.measures.loss_runs.longest)),
    ("refused", |it| if_any(it.measures.refused)),
    ("duplicates", |it| if_any(it.measures.duplicates)),
    ("reordered", |it| if_any(it.measures.reordered)),
    ("corrupted", |it| if_any(it.measures.corrupted)),
    ("delay min", |it| Some(time(it.measures.delay?.min_ns))),
    ("delay p50", |it| Some(time(it.measures.delay?.p50_ns))),
    ("delay p95", |it| Some(time(it.measures.delay?.p95_ns))),
    ("delay p99", |it| Some(time(it.measures.delay?.p99_ns))),
    ("delay max", |it| Some(time(it.measures.delay?.max_ns))),
    ("jitter mean", |it| Some(time(it.measures.jitter?.mean_ns))),
    ("echo loss ratio", |it| it.measures.echo?.loss_ratio.map(percent)),
    ("round trip p50", |it| Some(time(round_trip(it)?.p50_ns))),
    ("round trip p99", |it| Some(time(round_trip(it)?.p99_ns))),
];

fn if_any(packets: u64) -> Option<String> {
    (packets > 0).then(|| count(packets))
}

fn round_trip(flow: &UdpRecord) -> Option<Spread> {
    flow.measures.echo?.round_trip
}

/// Every figure that some workload has, in a column for each workload.
pub(crate) fn columns(flows: &[UdpRecord]) -> Table {
    let ids = flows.iter().map(|flow| flow.id.as_str());
    let mut table = Table::new(["figure"].into_iter().chain(ids)).numeric(1..=flows.len());
    for (name, figure) in FIGURES {
        let values: Vec<_> = flows.iter().map(figure).collect();
        if values.iter().any(Option::is_some) {
            let values = values.iter().map(|value| value.as_deref().unwrap_or(ABSENT));
            table.row([*name].into_iter().chain(values));
        }
    }
    table
}

/// How long workloads took to deliver as before. The worst are those that did not.
pub(crate) fn recoveries(run: &RunRecord, limit: usize) -> Table {
    let all =
        || run.workloads.iter().flat_map(|flow| flow.recoveries.iter().map(move |it| (flow, it)));
    let badness = |(_, it): &(_, &Recovery)| match it.baseline {
        Some(_) => it.time_ns.unwrap_or(Time::NEVER),
        None => Time::ZERO,
    };
    let changes: BTreeMap<_, _> = (run.events.iter())
        .filter(|step| step.kind == StepKind::Set)
        .map(|step| ((&step.link, step.direction, step.applied_ns), step))
        .collect();
    let mut table = Table::new(["workload", "at", "after", "recovered"]).numeric([1]);
    for (flow, it) in worst(all(), limit, badness) {
        let recovered = match (it.time_ns, &it.reason) {
            (Some(Time::ZERO), _) => "at once".into(),
            (Some(took), _) => format!("in {}", time(took)).into(),
            (None, Some(reason)) => Tone::Doubtful.cell(format!("not seen: {reason}")),
            (None, None) => Tone::Doubtful.cell("not seen"),
        };
        let what = match changes.get(&(&it.link, it.direction, it.from_ns)) {
            Some(step) if it.kind == StepKind::Set => step_text(step),
            _ => step_name(it.kind).to_owned(),
        };
        let after = format!("{}: {what}", it.link);
        table.row([(&flow.id).into(), time(it.from_ns).into(), after.into(), recovered]);
    }
    table.out_of(all().count(), "step")
}
