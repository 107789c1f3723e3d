//! Which charts a report has.

use wiretrial_base::Time;
use wiretrial_record::udp::{BriefSpread, OverviewPoint};
use wiretrial_record::{QueueRecord, RunRecord, SetRecord, TcpRecord, UdpRecord};
use wiretrial_stats::{MetricSummary, Unit};

use crate::content::disturbances::Disturbances;
use crate::content::network::step_text;
use crate::content::{checks, or_absent, phase_end, plot_end, set, tcp};
use crate::number::{count, counted, percent, quantity, range, rate, time};
use crate::plot::{Axis, Chart, Ink, Span};

/// More marks than this would hide the data.
const MARKS: usize = 40;
/// More runs than this are counted in bins.
const DOTS: usize = 500;
const BINS: usize = 25;
/// A longer series is averaged down to this many points.
const POINTS: usize = 500;

pub(super) fn udp(run: &RunRecord, flow: &UdpRecord) -> Vec<Chart> {
    let (it, points) = (&flow.measures, &flow.overview.points);
    if it.sent == 0 || points.is_empty() {
        return Vec::new();
    }
    let bin = flow.overview.bin_ns.as_secs_f64();
    let disturbances = Disturbances::along(run, &flow.path, it.echo.is_some());
    let series = |value: &dyn Fn(&OverviewPoint) -> Option<f64>| -> Vec<Span> {
        let span = |(at, point)| Some((at as f64 * bin..(at + 1) as f64 * bin, value(point)?));
        points.iter().enumerate().filter_map(span).collect()
    };
    let over_time = |title, figure: String, unit, tallest: &[Span]| {
        let y = Axis::from_zero(tallest.iter().map(|(_, value)| *value), unit);
        let x = Axis::exact(0.0..plot_end(run, flow.overview.bin_ns).as_secs_f64(), Unit::Seconds);
        disturbed(Chart::new(title, &figure, x, y), &disturbances)
    };

    let bits = series(&|point| Some(point.bits_per_second));
    let mean = format!("mean {}", or_absent(it.throughput.mean_bits_per_second, rate));
    let throughput = over_time("Throughput", mean, Unit::BitsPerSecond, &bits);
    let lost = series(&|point| point.loss_ratio);
    let ratio = or_absent(it.loss_ratio, percent);
    let share = format!("{ratio}, {} of {}", count(it.lost), counted(it.sent, "packet"));
    let loss = over_time("Loss, by time sent", share, Unit::Ratio, &lost);
    let mut charts = vec![throughput.area(Ink::Throughput, &bits), loss.area(Ink::Loss, &lost)];

    if let Some(delay) = it.delay {
        let of = |pick: fn(BriefSpread) -> Time| series(&|it| Some(pick(it.delay?).as_secs_f64()));
        let (p50, p95, p99) = (of(|it| it.p50_ns), of(|it| it.p95_ns), of(|it| it.p99_ns));
        let figure = format!("p50 {}, p99 {}", time(delay.p50_ns), time(delay.p99_ns));
        let chart = over_time("Delay, by time sent", figure, Unit::Seconds, &p99);
        let lines = [(Ink::P99, "p99", p99), (Ink::P95, "p95", p95), (Ink::Delay, "p50", p50)];
        charts.push(lines.iter().fold(chart, |chart, (ink, name, it)| chart.line(*ink, name, it)));

        let curve = flow.overview.delay_distribution.iter();
        let curve: Vec<_> = curve.map(|(share, delay)| (delay.as_secs_f64(), *share)).collect();
        let x = Axis::around(curve.iter().map(|(delay, _)| *delay), Unit::Seconds);
        let y = Axis::from_zero([1.0], Unit::Ratio);
        let range = range(&time(delay.min_ns), &time(delay.max_ns));
        let chart = Chart::new("Delay distribution", &range, x, y);
        charts.push(chart.curve(Ink::Delay, "share of arrivals within this delay", &curve));
    }
    charts
}

pub(super) fn goodput(run: &RunRecord, workload: &TcpRecord) -> Option<Chart> {
    let goodput = &workload.measures.goodput;
    let end = plot_end(run, goodput.bin_ns);
    let bins = tcp::goodput_bins(workload, end);
    let merged = bins.len().div_ceil(POINTS).max(1);
    let edge = |bin: usize| bin.min(bins.len()) as f64 * goodput.bin_ns.as_secs_f64();
    let span =
        |(at, bins)| Some((edge(at * merged)..edge((at + 1) * merged), tcp::mean_level(bins)?));
    let bits: Vec<Span> = bins.chunks(merged).enumerate().filter_map(span).collect();
    if bits.is_empty() {
        return None;
    }
    let x = Axis::exact(0.0..end.as_secs_f64(), Unit::Seconds);
    let y = Axis::from_zero(bits.iter().map(|(_, bits)| *bits), Unit::BitsPerSecond);
    let mean = format!("mean {}", or_absent(goodput.mean_bits_per_second, rate));
    let chart = disturbed(Chart::new("Goodput", &mean, x, y), &Disturbances::met_by(run, workload));
    Some(chart.area(Ink::Throughput, &bits))
}

/// None where no sample found a frame waiting.
pub(super) fn backlog(run: &RunRecord, queue: &QueueRecord) -> Option<Chart> {
    let samples = queue.samples.iter();
    let curve: Vec<_> =
        samples.map(|it| (it.at_ns.as_secs_f64(), it.backlog_packets as f64)).collect();
    if curve.iter().all(|(_, frames)| *frames == 0.0) {
        return None;
    }
    let end = curve.last()?.0.max(phase_end(run).as_secs_f64());
    let x = Axis::exact(0.0..end, Unit::Seconds);
    let y = Axis::from_zero(curve.iter().map(|(_, frames)| *frames), Unit::Number);
    let title = format!("Backlog of {} {}", queue.link, queue.direction);
    let chart = Chart::new(&title, &queue.discipline, x, y);
    let chart = chart.curve(Ink::Throughput, "frames waiting, sampled", &curve);
    Some(disturbed(chart, &Disturbances::on(run, &queue.link, queue.direction)))
}

fn disturbed(mut chart: Chart, disturbances: &Disturbances) -> Chart {
    let outages = disturbances.outages.iter();
    let outages = outages.map(|it| it.start.as_secs_f64()..it.end.as_secs_f64());
    chart = chart.columns(Ink::Outage, "link out", outages);
    if disturbances.marks.len() <= MARKS {
        for step in &disturbances.marks {
            let tip = format!("{}, {}: {}", time(step.applied_ns), step.link, step_text(step));
            chart = chart.upright(Ink::Step, "change", step.applied_ns.as_secs_f64(), &tip);
        }
    }
    chart
}

/// For each metric a dot for each run, or their histogram, with the estimate and its interval.
pub(super) fn runs(set: &SetRecord, metrics: &[&MetricSummary]) -> Vec<Chart> {
    // What is the same in every run is not worth a chart, unless nothing else is.
    let any_varies = metrics.iter().any(|it| it.min < it.max);
    let chosen = metrics.iter().filter(|it| it.min < it.max || !any_varies);
    chosen.filter_map(|metric| spread(set, metric)).collect()
}

fn spread(set: &SetRecord, metric: &MetricSummary) -> Option<Chart> {
    let interval = metric.interval.as_ref()?;
    let (ends, centre) = (interval.low..interval.high, interval.estimate);
    let statistic = checks::statistic_name(interval.statistic);
    let interval_name = set::interval_name(set);
    let [estimate, _] = set::estimate(set, metric);
    let figure = format!("{statistic} {estimate}");
    let values = Axis::around([metric.min, metric.max, ends.start, ends.end], metric.unit);

    if metric.values.iter().len() <= DOTS {
        // The numbers of a shard's runs have gaps, as may those of an interrupted set.
        let last = set.runs.iter().map(|run| run.index + 1).max()?;
        let x = Axis::exact(0.5..last as f64 + 0.5, Unit::Number);
        let chart = Chart::new(&metric.name, &figure, x, values)
            .band(Ink::Interval, &interval_name, ends)
            .level(Ink::Estimate, statistic, centre);
        return Some(set.runs.iter().zip(metric.values.iter()).fold(
            chart,
            |chart, (run, value)| {
                let (ink, name) =
                    if run.passed { (Ink::Run, "run") } else { (Ink::Missed, "run that missed") };
                let shown = quantity(value, metric.unit);
                let tip = format!("run {}, seed {}: {shown}", run.index + 1, run.seed);
                chart.dot(ink, name, ((run.index + 1) as f64, value), &tip)
            },
        ));
    }
    let bars = set::histogram(metric, BINS);
    let y = Axis::from_zero(bars.iter().map(|(_, runs)| *runs), Unit::Number);
    let chart = Chart::new(&metric.name, &figure, values, y)
        .area(Ink::Run, &bars)
        .columns(Ink::Interval, &interval_name, [ends])
        .upright(Ink::Estimate, statistic, centre, &figure);
    Some(chart.keyed(Ink::Run, "number of runs"))
}
