//! Every metric that a check can name: its unit, and where a result keeps it.

use std::ops::Range;

use wiretrial_base::Time;
use wiretrial_network::udp::{BriefSpread, Extent, Measures, SlowestRecovery, Spread};
use wiretrial_network::{Counters, Side};
use wiretrial_stats::{Metric, Nature, Unit};

use crate::experiment::EmulatorCounts;
use crate::{DoorRecord, Requests, TcpMeasures};

mod experiment;
mod load;
mod meaning;
mod program;

pub use experiment::{StepMeasures, emulator, experiment, relay, step};
pub use load::{LoadCounts, load};
pub use meaning::{better, grain};
pub use program::{checks_count_failures, printed, program};

/// Something that has metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Udp {
        echo: bool,
    },
    TcpBulk,
    RequestResponse,
    /// A `forward` or an `expose`.
    Door,
    /// Besides its own, a program has `<name>.last`, `.min` and `.max` for each metric it prints.
    Program,
    /// One direction of a link.
    Direction,
    /// An experiment as a whole. Its nodes' metrics follow their ids.
    Experiment,
    Step {
        is_timed: bool,
    },
    /// What a step with `load` has besides.
    Load,
    Emulator {
        rules: usize,
    },
    Relay,
}

/// The metrics of a subject, without its prefix, and their units.
pub fn names(subject: Subject) -> Vec<(String, Unit)> {
    let mut list = Lister::default();
    match subject {
        Subject::Udp { echo } => {
            udp(&Measures::default(), echo, SlowestRecovery::NoStep, &mut list.sink())
        }
        Subject::Direction => direction(&Counters::default(), &mut list.sink()),
        Subject::TcpBulk | Subject::RequestResponse => {
            let requests = (subject == Subject::RequestResponse).then(Requests::default);
            let measures = TcpMeasures { requests, ..TcpMeasures::default() };
            tcp(&measures, SlowestRecovery::NoStep, &mut list.sink())
        }
        Subject::Door => door(&DoorRecord::default(), &mut list.sink()),
        Subject::Program => program(&Default::default(), &[], &mut list.sink()),
        Subject::Experiment => experiment(false, Time::ZERO, &mut list.sink()),
        Subject::Step { is_timed } => step(None, is_timed, &mut list.sink()),
        Subject::Relay => relay(&Default::default(), &mut list.sink()),
        Subject::Load => load(None, &mut list.sink()),
        Subject::Emulator { rules } => {
            let counts = EmulatorCounts { hits: vec![0; rules], ..EmulatorCounts::default() };
            emulator(&counts, &mut list.sink())
        }
    }
    list.0
}

/// What a direction's metrics begin with, as a workload's begin with its id.
pub fn direction_prefix(link: &str, side: Side) -> String {
    format!("link.{link}.{side}")
}

/// The path under which a metric is kept when a check limits it to a span of time.
pub fn spanned_path(path: &str, span: &Range<Time>) -> String {
    format!("{path}[{}..{}]", span.start, span.end)
}

/// Takes each metric with the parts of its name, which are to be joined by dots.
pub type Sink<'a> = dyn FnMut(&[&str], Metric) + 'a;

/// Gives every metric of a UDP flow.
pub fn udp(measures: &Measures, echo: bool, recovery: SlowestRecovery, sink: &mut Sink) {
    const NO_ARRIVAL: &str = "no packet arrived";
    const NO_REORDERING: &str = "no packet was reordered";
    let Measures { sent, loss_runs, .. } = measures;

    let counts = [
        ("sent", *sent),
        ("received", measures.received),
        ("received_bytes", measures.received_bytes),
        ("lost", measures.lost),
        ("refused", measures.refused),
        ("duplicates", measures.duplicates),
        ("reordered", measures.reordered),
        ("corrupted", measures.corrupted),
    ];
    for (name, value) in counts {
        sink(&[name], count(value));
    }
    sink(&["loss_ratio"], loss_ratio(measures.lost, *sent));
    sink(
        &["throughput.mean"],
        magnitude(
            Unit::BitsPerSecond,
            measures.throughput.mean_bits_per_second.ok_or(NOTHING_SENT),
        ),
    );
    spread("delay", measures.delay, NO_ARRIVAL, sink);

    let jitter = measures
        .jitter
        .map(|jitter| [jitter.last_ns, jitter.mean_ns, jitter.max_ns].map(Time::as_secs_f64));
    group(
        "jitter",
        ["last", "mean", "max"],
        Unit::Seconds,
        jitter.ok_or("fewer than two packets arrived"),
        sink,
    );
    let runs = [loss_runs.runs as f64, loss_runs.longest as f64, loss_runs.mean];
    group(
        "loss_runs",
        ["runs", "longest", "mean"],
        Unit::Number,
        if *sent == 0 { Err(NOTHING_SENT) } else { Ok(runs) },
        sink,
    );

    const BRIEF: [&str; 5] = ["mean", "p50", "p95", "p99", "max"];
    let reordering = measures.reordering.ok_or(NO_REORDERING);
    let extent = |Extent { mean, p50, p95, p99, max }| {
        [mean, p50 as f64, p95 as f64, p99 as f64, max as f64]
    };
    let late_time = |BriefSpread { mean_ns, p50_ns, p95_ns, p99_ns, max_ns }| {
        [mean_ns, p50_ns, p95_ns, p99_ns, max_ns].map(Time::as_secs_f64)
    };
    group("reordering.extent", BRIEF, Unit::Number, reordering.map(|it| extent(it.extent)), sink);
    group(
        "reordering.late_time",
        BRIEF,
        Unit::Seconds,
        reordering.map(|it| late_time(it.late_time)),
        sink,
    );

    if echo {
        let received = measures.echo.map_or(0, |echo| echo.received);
        sink(&["echo.received"], count(received));
        sink(&["echo.lost"], count(sent - received));
        sink(&["echo.refused"], count(measures.echo.map_or(0, |echo| echo.refused)));
        sink(&["echo.loss_ratio"], loss_ratio(sent - received, *sent));
        spread(
            "round_trip",
            measures.echo.and_then(|echo| echo.round_trip),
            "no packet came back",
            sink,
        );
    }

    slowest_recovery(recovery, sink);
}

/// Gives every metric of a TCP workload; those of requests if it makes any.
pub fn tcp(measures: &TcpMeasures, recovery: SlowestRecovery, sink: &mut Sink) {
    const NO_SUCCESS: &str = "no connection succeeded";
    const NO_REQUEST: &str = "no request was made";

    let goodput = measures.goodput.mean_bits_per_second;
    sink(&["goodput.mean"], magnitude(Unit::BitsPerSecond, goodput.ok_or(NO_SUCCESS)));
    let completion = measures.completion_ns.map(Time::as_secs_f64);
    sink(&["completion"], magnitude(Unit::Seconds, completion.ok_or(NO_SUCCESS)));
    slowest_recovery(recovery, sink);
    let counts = [
        ("bytes_sent", measures.bytes_sent),
        ("bytes_received", measures.bytes_received),
        ("connections", measures.connections),
        ("failed_connections", measures.failed_connections),
        ("sent_segments", measures.sent_segments),
        ("retransmitted_segments", measures.retransmitted_segments),
    ];
    for (name, value) in counts {
        sink(&[name], count(value));
    }
    spread("rtt", measures.rtt, "no connection was open", sink);

    if let Some(requests) = measures.requests {
        sink(&["sent"], count(requests.sent));
        sink(&["answered"], count(requests.answered));
        sink(&["failed"], count(requests.failed));
        spread("latency", requests.latency, NO_REQUEST, sink);
        spread("round_trip", requests.round_trip, NO_REQUEST, sink);
    }
}

/// Gives every metric of a `forward` or an `expose`.
pub fn door(record: &DoorRecord, sink: &mut Sink) {
    sink(&["connections"], count(record.connections));
    sink(&["failed_connections"], count(record.failed_connections));
    sink(&["bytes_sent"], count(record.bytes_sent));
    sink(&["bytes_received"], count(record.bytes_received));
}

/// Gives every metric of one direction of a link.
pub fn direction(counters: &Counters, sink: &mut Sink) {
    for (name, value) in Counters::NAMES.iter().zip(counters.values()) {
        sink(&[name], count(value));
    }
}

const NOTHING_SENT: &str = "no packet was sent";

fn magnitude(unit: Unit, value: Result<f64, &'static str>) -> Metric {
    Metric { unit, nature: Nature::Magnitude, value }
}

fn count(value: u64) -> Metric {
    magnitude(Unit::Number, Ok(value as f64))
}

fn slowest_recovery(recovery: SlowestRecovery, sink: &mut Sink) {
    let recovery = match recovery {
        SlowestRecovery::NoStep => Err("its links did not change while it was sending"),
        SlowestRecovery::NotShown => {
            Err("after one of the changes to its links, it was not seen to recover")
        }
        SlowestRecovery::Took(time) => Ok(time.as_secs_f64()),
    };
    sink(&["recovery.max"], magnitude(Unit::Seconds, recovery));
}

fn loss_ratio(lost: u64, sent: u64) -> Metric {
    let value = if sent == 0 { Err(NOTHING_SENT) } else { Ok(lost as f64 / sent as f64) };
    Metric { unit: Unit::Ratio, nature: Nature::Proportion { hits: lost, trials: sent }, value }
}

fn spread(prefix: &str, spread: Option<Spread>, absence: &'static str, sink: &mut Sink) {
    let values = spread.map(|it| {
        [it.min_ns, it.mean_ns, it.p50_ns, it.p90_ns, it.p95_ns, it.p99_ns, it.p999_ns, it.max_ns]
            .map(Time::as_secs_f64)
    });
    group(
        prefix,
        ["min", "mean", "p50", "p90", "p95", "p99", "p999", "max"],
        Unit::Seconds,
        values.ok_or(absence),
        sink,
    );
}

/// Metrics that are present or absent together.
fn group<const N: usize>(
    prefix: &str,
    names: [&str; N],
    unit: Unit,
    values: Result<[f64; N], &'static str>,
    sink: &mut Sink,
) {
    for (index, name) in names.into_iter().enumerate() {
        sink(&[prefix, name], magnitude(unit, values.map(|values| values[index])));
    }
}

#[derive(Default)]
struct Lister(Vec<(String, Unit)>);

impl Lister {
    fn sink(&mut self) -> impl FnMut(&[&str], Metric) {
        |parts, metric| self.0.push((parts.join("."), metric.unit))
    }
}
