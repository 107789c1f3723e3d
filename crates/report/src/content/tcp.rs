//! The figures of TCP workloads and of doors.

use wiretrial_base::Time;
use wiretrial_record::{RunRecord, TcpMeasures, TcpRecord};

use super::{Figure, checks, if_any, or_absent, worst};
use crate::number::{bytes, count, counted, percent, rate, time};
use crate::{Table, Tone};

/// No scenario has more.
const MOST_BINS: u64 = 1_000_000;

/// The worst are those with a missed check, then by failures, then by retransmissions.
pub(crate) fn shown(run: &RunRecord, limit: usize) -> Vec<&TcpRecord> {
    let suspects = checks::suspects(checks::all(&run.expect));
    worst(&run.tcp, limit, |TcpRecord { id, measures, .. }| {
        (suspects.contains(id.as_str()), measures.failed_connections, resent_share(measures))
    })
}

/// `tcp-bulk, client → server, 4 connections, cubic`.
pub(crate) fn description(workload: &TcpRecord) -> String {
    let TcpRecord { kind, from, to, measures, .. } = workload;
    let text = format!("{kind}, {from} → {to}, {}", counted(measures.connections, "connection"));
    if measures.congestion.is_empty() { text } else { format!("{text}, {}", measures.congestion) }
}

/// `2 of 4 connections failed: connection refused`.
pub(crate) fn failures(failed: u64, connections: u64, first_error: &Option<String>) -> String {
    let why = first_error.as_ref().map_or(String::new(), |error| format!(": {error}"));
    format!("{} of {} failed{why}", count(failed), counted(connections, "connection"))
}

pub(crate) fn resent_share(it: &TcpMeasures) -> Option<f64> {
    (it.sent_segments > 0).then(|| it.retransmitted_segments as f64 / it.sent_segments as f64)
}

/// The goodput of each bin up to `end`; none where the workload had no connection.
pub(crate) fn goodput_bins(workload: &TcpRecord, end: Time) -> Vec<Option<f64>> {
    let TcpMeasures { goodput, window_ns, .. } = &workload.measures;
    let (bits, bin) = (&goodput.bits_per_second, goodput.bin_ns.0.max(1));
    if bits.is_empty() {
        return Vec::new();
    }
    let start = workload.start_ns.0;
    let open = start / bin..start.saturating_add(window_ns.0).div_ceil(bin);
    let level = |at: u64| {
        let bits = bits.get(at as usize).copied().unwrap_or(0);
        (bits > 0 || open.contains(&at)).then_some(bits as f64)
    };
    (0..end.0.div_ceil(bin).min(MOST_BINS)).map(level).collect()
}

/// The mean of the bins that have a level.
pub(crate) fn mean_level(bins: &[Option<f64>]) -> Option<f64> {
    let levels = || bins.iter().flatten();
    levels().next().map(|_| levels().sum::<f64>() / levels().count() as f64)
}

/// The main figures, in a row for each workload.
pub(crate) fn rows(run: &RunRecord, limit: usize) -> Table {
    let headings = ["workload", "goodput", "resent", "rtt p50", "latency p99", "failed"];
    let mut table = Table::new(headings).numeric(1..6);
    for TcpRecord { id, measures: it, .. } in shown(run, limit) {
        table.row([
            id.clone(),
            or_absent(it.goodput.mean_bits_per_second, rate),
            or_absent(resent_share(it), percent),
            or_absent(it.rtt, |rtt| time(rtt.p50_ns)),
            or_absent(it.requests.and_then(|it| it.latency), |latency| time(latency.p99_ns)),
            format!("{} of {}", count(it.failed_connections), count(it.connections)),
        ]);
    }
    table.out_of(run.tcp.len(), "workload")
}

const FIGURES: &[Figure<TcpRecord>] = &[
    ("kind", |it| Some(it.kind.clone())),
    ("ends", |it| Some(format!("{} → {}", it.from, it.to))),
    ("congestion control", |it| Some(it.measures.congestion.clone()).filter(|it| !it.is_empty())),
    ("connections", |it| Some(count(it.measures.connections))),
    ("failed connections", |it| if_any(it.measures.failed_connections)),
    ("first error", |it| it.measures.first_error.clone()),
    ("goodput", |it| it.measures.goodput.mean_bits_per_second.map(rate)),
    ("sent", |it| Some(bytes(it.measures.bytes_sent))),
    ("received", |it| Some(bytes(it.measures.bytes_received))),
    ("completion", |it| it.measures.completion_ns.map(time)),
    ("stopped before the end", |it| it.measures.stopped.then(|| "yes".to_owned())),
    ("segments", |it| Some(count(it.measures.sent_segments))),
    ("retransmitted", |it| Some(count(it.measures.retransmitted_segments))),
    ("rtt min", |it| Some(time(it.measures.rtt?.min_ns))),
    ("rtt p50", |it| Some(time(it.measures.rtt?.p50_ns))),
    ("rtt p99", |it| Some(time(it.measures.rtt?.p99_ns))),
    ("rtt max", |it| Some(time(it.measures.rtt?.max_ns))),
    ("requests answered", |it| Some(count(it.measures.requests?.answered))),
    ("requests failed", |it| Some(count(it.measures.requests?.failed))),
    ("latency p50", |it| Some(time(it.measures.requests?.latency?.p50_ns))),
    ("latency p95", |it| Some(time(it.measures.requests?.latency?.p95_ns))),
    ("latency p99", |it| Some(time(it.measures.requests?.latency?.p99_ns))),
    ("latency max", |it| Some(time(it.measures.requests?.latency?.max_ns))),
    ("round trip p50", |it| Some(time(it.measures.requests?.round_trip?.p50_ns))),
    ("round trip p99", |it| Some(time(it.measures.requests?.round_trip?.p99_ns))),
    ("longest wait for a connection", |it| Some(time(it.measures.requests?.max_wait_ns))),
];

pub(crate) fn columns(workloads: &[TcpRecord]) -> Table {
    super::columns(workloads, |workload| &workload.id, FIGURES)
}

/// What went through each door. The worst are those with the most failed connections.
pub(crate) fn doors(run: &RunRecord, limit: usize) -> Table {
    let shown = worst(&run.doors, limit, |door| door.failed_connections);
    let headings = ["door", "way", "connections", "sent", "received", "failed"];
    let any_failed = shown.iter().any(|door| door.failed_connections > 0);
    let mut table = Table::new(&headings[..if any_failed { 6 } else { 5 }]).numeric(2..5);
    for door in shown {
        let failed = if_any(door.failed_connections).into_iter().chain(door.first_error.clone());
        table.row([
            (&door.id).into(),
            format!("{} {} → {}", door.protocol, door.listen, door.to).into(),
            count(door.connections).into(),
            bytes(door.bytes_sent).into(),
            bytes(door.bytes_received).into(),
            Tone::Doubtful.cell(failed.collect::<Vec<_>>().join(": ")),
        ]);
    }
    table.out_of(run.doors.len(), "door")
}
