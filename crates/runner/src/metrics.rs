//! Gathers a run's findings under their metric paths.

use std::ops::Range;

use wiretrial_base::{Time, hash_name, mix};
use wiretrial_network::{DirectionId, Findings};
use wiretrial_record::catalogue;
use wiretrial_stats::{Metric, Metrics};

use crate::trial::Bench;

/// Every run of a plan has the same paths in the same order, so `metrics` that were filled before
/// only get new values. That halves the cost of a short run in a set.
pub(crate) fn collect(bench: &Bench, findings: &Findings, metrics: &mut Metrics) {
    let mut filler = Filler { metrics, position: 0 };
    for (spec, flow) in bench.plan.flows.iter().zip(&findings.flows) {
        let whole = [(None, &flow.measures, flow.slowest_recovery)];
        for (span, measures, recovery) in whole.into_iter().chain(
            flow.spans.iter().map(|(span, measures, recovery)| (Some(span), measures, *recovery)),
        ) {
            catalogue::udp(measures, spec.echo, recovery, &mut |parts, metric| {
                filler.put(|| spec.id.clone(), parts, span, metric)
            });
        }
    }
    let prefix = |id: DirectionId| {
        catalogue::direction_prefix(&bench.plan.topology.link(id.link()).name, id.side())
    };
    let whole = bench.directions.iter().map(|id| (*id, None, &findings.counters[id.index()]));
    let spans = bench
        .direction_spans
        .iter()
        .zip(&findings.span_counters)
        .map(|((id, span), counters)| (*id, Some(span), counters));
    for (id, span, counters) in whole.chain(spans) {
        catalogue::direction(counters, &mut |parts, metric| {
            filler.put(|| prefix(id), parts, span, metric)
        });
    }
}

struct Filler<'a> {
    metrics: &'a mut Metrics,
    position: usize,
}

impl Filler<'_> {
    fn put(
        &mut self,
        prefix: impl FnOnce() -> String,
        parts: &[&str],
        span: Option<&Range<Time>>,
        metric: Metric,
    ) {
        if let Some((_, slot)) = self.metrics.get_index_mut(self.position) {
            *slot = metric;
        } else {
            let path = parts.iter().fold(prefix(), |path, part| path + "." + part);
            self.metrics.insert(
                span.map(|span| catalogue::spanned_path(&path, span)).unwrap_or(path),
                metric,
            );
        }
        self.position += 1;
    }
}

/// A hash of each flow's main figures and of which packets it lost. It leaves out the list of
/// metrics, so that a version with more of them still gives the same digest.
pub(crate) fn digest(findings: &Findings) -> String {
    let mut digest = 0;
    for measures in findings.flows.iter().map(|flow| &flow.measures) {
        let counts = [
            measures.sent,
            measures.received_bytes,
            measures.duplicates,
            measures.reordered,
            hash_name(&measures.loss_runs.digest),
        ];
        let spreads =
            [measures.delay, measures.echo.and_then(|echo| echo.round_trip)].into_iter().flatten();
        let times = spreads
            .flat_map(|spread| [spread.min_ns, spread.mean_ns, spread.max_ns])
            .chain(measures.jitter.map(|jitter| jitter.mean_ns));
        let values = counts
            .into_iter()
            .chain(measures.echo.map(|echo| echo.lost))
            .chain(times.map(|time| time.0));
        digest = values.fold(digest, |digest, value| mix(digest ^ value).wrapping_add(1));
    }
    format!("{digest:016x}")
}
