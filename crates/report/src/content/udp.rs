//! The figures of UDP workloads.

use wiretrial_record::udp::{Measures, Spread};
use wiretrial_record::{RunRecord, UdpRecord};

use super::{Figure, checks, if_any, or_absent, worst};
use crate::Table;
use crate::number::{count, counted, percent, rate, time};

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

const FIGURES: &[Figure<UdpRecord>] = &[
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

fn round_trip(flow: &UdpRecord) -> Option<Spread> {
    flow.measures.echo?.round_trip
}

pub(crate) fn columns(flows: &[UdpRecord]) -> Table {
    super::columns(flows, |flow| &flow.id, FIGURES)
}
