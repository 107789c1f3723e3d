//! A flow's metrics, worked out from its packet export in the plainest way.

use std::collections::BTreeMap;

use crate::rig::Fate;

/// Each value with how far a result may be from it.
#[derive(Default)]
pub(crate) struct Expected(pub BTreeMap<String, (f64, f64)>);

impl Expected {
    fn count(&mut self, name: &str, count: usize) {
        self.0.insert(name.to_owned(), (count as f64, 0.0));
    }

    /// Percentiles may be 0.1% off, and a mean is rounded down to a whole number.
    fn spread(&mut self, prefix: &str, names: &[&str], mut values: Vec<u64>, unit: f64) {
        values.sort_unstable();
        let n = values.len();
        for &name in names.iter().filter(|_| n > 0) {
            let rank = |thousandths: usize| values[(thousandths * n).div_ceil(1000) - 1] as f64;
            let (value, tolerance) = match name {
                "min" => (values[0] as f64, 1e-3),
                "max" => (values[n - 1] as f64, 1e-3),
                "mean" => (
                    values.iter().sum::<u64>() as f64 / n as f64,
                    if unit < 1.0 { 1.0 } else { 1e-9 },
                ),
                _ => {
                    let value = rank(format!("{:0<3}", &name[1..]).parse().unwrap());
                    (value, value / 1000.0)
                }
            };
            self.0.insert(format!("{prefix}.{name}"), (value * unit, tolerance * unit));
        }
    }
}

/// First, intact arrivals, in the order they came. `None` if two came in the same nanosecond, when
/// the export cannot tell that order.
fn in_order_of_arrival(received: &[&Fate]) -> Option<Vec<Fate>> {
    let mut arrivals: Vec<Fate> = received.iter().map(|fate| **fate).collect();
    arrivals.sort_by_key(|fate| fate.receive_ns);
    arrivals.is_sorted_by(|one, next| one.receive_ns < next.receive_ns).then_some(arrivals)
}

pub(crate) fn is_received(fate: &Fate) -> bool {
    !(fate.lost || fate.duplicate || fate.corrupted)
}

/// `window_ns` is how long the flow could send.
pub(crate) fn metrics(fates: &[Fate], payload: usize, window_ns: u64) -> Expected {
    let mut expected = Expected::default();
    let received: Vec<_> = fates.iter().filter(|fate| is_received(fate)).collect();
    let lost: Vec<_> = fates.iter().filter(|fate| fate.lost).map(|fate| fate.sequence).collect();
    let sent = received.len() + lost.len();
    expected.count("sent", sent);
    expected.count("received", received.len());
    expected.count("received_bytes", received.len() * payload);
    expected.count("lost", lost.len());
    expected.count("duplicates", fates.iter().filter(|fate| fate.duplicate).count());
    expected.count("corrupted", fates.iter().filter(|fate| fate.corrupted).count());
    expected.0.insert("loss_ratio".into(), (lost.len() as f64 / sent as f64, 0.0));

    let runs: Vec<_> = lost.chunk_by(|one, next| one + 1 == *next).map(<[_]>::len).collect();
    expected.count("loss_runs.runs", runs.len());
    expected.count("loss_runs.longest", runs.iter().copied().max().unwrap_or(0));
    expected.0.insert("loss_runs.mean".into(), (lost.len() as f64 / runs.len().max(1) as f64, 0.0));

    let all = ["min", "mean", "p50", "p90", "p95", "p99", "p999", "max"];
    expected.spread("delay", &all, received.iter().map(|fate| fate.delay_ns).collect(), 1e-9);

    let times = received.iter().map(|fate| fate.receive_ns);
    let arriving = times.clone().max().unwrap_or(0) - times.min().unwrap_or(0);
    let throughput = (received.len() * payload) as f64 * 8e9 / window_ns.max(arriving) as f64;
    expected.0.insert("throughput.mean".into(), (throughput, 1e-6));

    if let Some(arrivals) = in_order_of_arrival(&received) {
        jitter(&arrivals, &mut expected);
        reordering(&arrivals, &mut expected);
    }
    expected
}

/// RFC 3550, section 6.4.1. Results are whole nanoseconds.
fn jitter(arrivals: &[Fate], expected: &mut Expected) {
    let mut estimates = Vec::new();
    let mut estimate = 0.0;
    for pair in arrivals.windows(2) {
        estimate += (pair[0].delay_ns.abs_diff(pair[1].delay_ns) as f64 - estimate) / 16.0;
        estimates.push(estimate);
    }
    let Some(max) = estimates.iter().copied().reduce(f64::max) else { return };
    let mean = estimates.iter().sum::<f64>() / estimates.len() as f64;
    for (name, value) in [("last", estimate), ("mean", mean), ("max", max)] {
        expected.0.insert(format!("jitter.{name}"), (value * 1e-9, 1.01e-9));
    }
}

/// RFC 4737, sections 4.2 and 4.3.
fn reordering(arrivals: &[Fate], expected: &mut Expected) {
    let (mut extents, mut late_times) = (Vec::new(), Vec::new());
    for (position, fate) in arrivals.iter().enumerate() {
        if let Some(higher) = arrivals[..position].iter().position(|it| it.sequence > fate.sequence)
        {
            extents.push((position - higher) as u64);
            late_times.push(fate.receive_ns - arrivals[higher].receive_ns);
        }
    }
    let brief = ["mean", "p50", "p95", "p99", "max"];
    expected.count("reordered", extents.len());
    expected.spread("reordering.extent", &brief, extents, 1.0);
    expected.spread("reordering.late_time", &brief, late_times, 1e-9);
}
