//! Turns what the TCP workloads found, on either backend, into their records.

use wiretrial_format::Plan;
use wiretrial_format::plan::{TcpPattern, TcpWorkload};
use wiretrial_network::udp::{Disturbances, Recoveries, SlowestRecovery};
use wiretrial_record::{TcpMeasures, TcpRecord};
use wiretrial_workload::tcp;

use crate::backend::Spanned;

pub(crate) type SpannedTcp = Spanned<TcpRecord, (TcpMeasures, SlowestRecovery)>;

/// `findings` are in the order of the plan's workloads.
pub(crate) fn tcp_records(
    plan: &Plan,
    findings: Vec<tcp::Findings>,
    disturbances: &Disturbances,
) -> Vec<SpannedTcp> {
    let record = |(workload, found)| tcp_record(plan, workload, found, disturbances);
    plan.tcp.iter().zip(findings).map(record).collect()
}

fn tcp_record(
    plan: &Plan,
    workload: &TcpWorkload,
    found: tcp::Findings,
    disturbances: &Disturbances,
) -> SpannedTcp {
    let (topology, TcpWorkload { from, to, .. }) = (&plan.topology, workload);
    let directions: Vec<_> =
        topology.reachable(*from, *to).union(&topology.reachable(*to, *from)).copied().collect();
    let transfer = found.transfer.unwrap_or_default();
    let recoveries = Recoveries::of_goodput(
        plan.measure.recovery,
        &found.bytes_per_bin,
        &transfer,
        disturbances,
        &directions,
    );
    let spans = found.spans.into_iter().map(|(span, measures)| {
        let slowest = recoveries.slowest(&transfer, &span);
        (span, (measures, slowest))
    });
    let whole = TcpRecord {
        id: workload.id.clone(),
        kind: if matches!(workload.pattern, TcpPattern::Bulk { .. }) {
            "tcp-bulk"
        } else {
            "request-response"
        }
        .to_owned(),
        from: topology.node(*from).name.clone(),
        to: topology.node(*to).name.clone(),
        start_ns: workload.start,
        measures: found.whole,
        recoveries: recoveries.list(topology),
        slowest_recovery: recoveries.slowest(&transfer, &transfer),
    };
    Spanned { whole, spans: spans.collect() }
}
