//! Gathers a run's findings under their metric paths.

use std::ops::Range;

use wiretrial_base::{Time, hash_name, mix};
use wiretrial_network::DirectionId;
use wiretrial_record::catalogue;
use wiretrial_record::experiment::RunOutcome;
use wiretrial_stats::{Aspect, Metric, Metrics, Unit};

use crate::backend::{Ran, Spanned};
use crate::trial::Bench;

/// Of those that have one.
pub(crate) fn values_of(metrics: &Metrics) -> impl Iterator<Item = (String, f64)> {
    metrics.iter().filter_map(|(path, metric)| Some((path.clone(), metric.value.ok()?)))
}

/// Unless it has programs, every run of a plan has the same paths in the same order, so `metrics`
/// that were filled before only get new values. That halves the cost of a short run in a set.
pub(crate) fn collect(bench: &Bench, ran: &Ran, metrics: &mut Metrics) {
    let Ran { findings, tcp, hosted, live, .. } = ran;
    if !live.programs.is_empty() {
        metrics.clear();
    }
    let mut filler = Filler { metrics, position: 0 };
    for (spec, flow) in bench.plan.flows.iter().zip(&findings.flows) {
        let whole = [(None, &flow.measures, flow.slowest_recovery)];
        for (span, measures, recovery) in whole.into_iter().chain(
            flow.spans.iter().map(|(span, measures, recovery)| (Some(span), measures, *recovery)),
        ) {
            catalogue::udp(measures, spec.echo, recovery, &mut filler.of(&spec.id, span));
        }
    }
    for tcp in tcp {
        let whole = [(None, &tcp.whole.measures, tcp.whole.slowest_recovery)];
        let spans =
            tcp.spans.iter().map(|(span, (measures, recovery))| (Some(span), measures, *recovery));
        for (span, measures, recovery) in whole.into_iter().chain(spans) {
            catalogue::tcp(measures, recovery, &mut filler.of(&tcp.whole.id, span));
        }
    }
    let checks = &bench.plan.expect.checks;
    for (workload, experiment) in bench.plan.experiments.iter().zip(&hosted.found.experiments) {
        // A run that may fail must count against the checks, however well its steps went till then.
        let is_excused = workload.may_fail && experiment.finished.outcome != RunOutcome::Passed;
        let has_share = |parts: &[&str]| {
            let path = format!("{}.{}", workload.id, parts.join("."));
            checks.iter().any(|it| it.metric == path && matches!(it.aspect, Aspect::Share { .. }))
        };
        let mut sink = filler.of(&workload.id, None);
        experiment.finished.measure(&mut |parts, mut metric| {
            if is_excused
                && parts != ["passed"]
                && (metric.unit == Unit::Seconds || has_share(parts))
            {
                metric.value = Err(Metric::CUT_SHORT);
            }
            sink(parts, metric);
        });
    }
    for emulator in &hosted.found.emulators {
        catalogue::emulator(&emulator.counts, &mut filler.of(&emulator.node, None));
    }
    for Spanned { whole, spans } in &live.programs {
        catalogue::program(whole, checks, &mut filler.of(&whole.id, None));
        for (span, readings) in spans {
            catalogue::printed(whole, readings, checks, &mut filler.of(&whole.id, Some(span)));
        }
    }
    for door in &live.doors {
        catalogue::door(door, &mut filler.of(&door.id, None));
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
    /// Takes the metrics of one workload.
    fn of(&mut self, id: &str, span: Option<&Range<Time>>) -> impl FnMut(&[&str], Metric) {
        move |parts, metric| self.put(|| id.to_owned(), parts, span, metric)
    }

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
        self.position = self.metrics.len().min(self.position + 1);
    }
}

/// A hash of each workload's main figures, lost packets and step events. It leaves out the list of
/// metrics, so that a version with more of them still gives the same digest.
pub(crate) fn digest(Ran { findings, tcp, hosted, live, .. }: &Ran) -> String {
    let add = |digest: u64, value: u64| mix(digest ^ value).wrapping_add(1);
    let tcp = tcp.iter().map(|tcp| &tcp.whole.measures).flat_map(|measures| {
        let counts =
            [measures.bytes_received, measures.sent_segments, measures.retransmitted_segments];
        let latency = measures.requests.as_ref().and_then(|requests| requests.latency);
        let means = [measures.rtt, latency].into_iter().flatten().map(|spread| spread.mean_ns.0);
        counts.into_iter().chain([measures.window_ns.0]).chain(means)
    });
    let programs = live.programs.iter().map(|program| program.whole.ended_ns.unwrap_or(0) as u64);
    let doors = live.doors.iter().flat_map(|door| [door.bytes_sent, door.bytes_received]);
    let steps = hosted.found.experiments.iter().flat_map(|it| [it.start.0, it.finished.digest]);
    let emulators = hosted.found.emulators.iter().flat_map(|it| {
        [it.counts.total, it.counts.down].into_iter().chain(it.counts.hits.iter().copied())
    });
    let mut digest = tcp.chain(programs).chain(doors).chain(steps).chain(emulators).fold(0, add);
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
        digest = values.fold(digest, add);
    }
    format!("{digest:016x}")
}
