//! One generated workload on a terminal.

use anstyle::AnsiColor;
use wiretrial_record::udp::{OverviewPoint, Spread};
use wiretrial_record::{RunRecord, TcpRecord, UdpRecord};

use super::screen::Screen;
use super::timeline::{Height, top};
use crate::Tone;
use crate::content::disturbances::Disturbances;
use crate::content::{plot_end, tcp, udp};
use crate::number::{bytes, count, counted, percent, rate, time};

const THROUGHPUT: Height<OverviewPoint> = |points| {
    let total = points.iter().map(|it| it.bits_per_second).reduce(|sum, more| sum + more);
    total.map(|total| total / points.len() as f64)
};
/// Delay and loss show their worst point: a mean would hide a short spike.
const DELAY: Height<OverviewPoint> =
    |points| points.iter().filter_map(|it| Some(it.delay?.max_ns.as_secs_f64())).reduce(f64::max);
const LOSS: Height<OverviewPoint> =
    |points| points.iter().filter_map(|it| it.loss_ratio).reduce(f64::max);

pub(super) fn udp(screen: &mut Screen, run: &RunRecord, flow: &UdpRecord) {
    screen.heading(&flow.id, &udp::description(flow));
    let it = &flow.measures;
    let Some(loss_ratio) = it.loss_ratio else {
        return screen.sentence("", "no packet was sent", Tone::Doubtful);
    };
    let (points, end) = (&flow.overview.points, plot_end(run, flow.overview.bin_ns));
    let in_phase = end.0.div_ceil(flow.overview.bin_ns.0.max(1)) as usize;
    let points = &points[..in_phase.min(points.len())];

    let mean = rate(it.throughput.mean_bits_per_second.unwrap_or(0.0));
    let figures = format!("{mean}, peak {}", rate(top(points, THROUGHPUT)));
    screen.plot("throughput", AnsiColor::Cyan, (points, THROUGHPUT), &figures);
    let figures = it.delay.map_or("no packet arrived".to_owned(), percentiles);
    screen.plot("delay", AnsiColor::Blue, (points, DELAY), &figures);
    let figures = match (it.lost, count(it.sent)) {
        (0, sent) => format!("none of {sent}"),
        (lost, sent) => {
            let peak = percent(top(points, LOSS));
            format!("{} ({} of {sent}), peak {peak}", percent(loss_ratio), count(lost))
        }
    };
    screen.plot("loss", AnsiColor::Magenta, (points, LOSS), &figures);
    screen.axis(&Disturbances::along(run, &flow.path, it.echo.is_some()), end);

    if let Some(echo) = it.echo {
        let trip = echo.round_trip.map_or("nothing came back".to_owned(), |it| {
            format!("p50 {}, p99 {}", time(it.p50_ns), time(it.p99_ns))
        });
        let lost = percent(echo.loss_ratio.unwrap_or(0.0));
        screen.figures("round trip", &format!("{trip}, {lost} lost"));
    }
    let oddities =
        [(it.reordered, "reordered"), (it.duplicates, "duplicated"), (it.corrupted, "corrupted")];
    let oddities = oddities.iter().filter(|(packets, _)| *packets > 0);
    let oddities: Vec<_> =
        oddities.map(|(packets, how)| format!("{} {how}", count(*packets))).collect();
    if !oddities.is_empty() {
        screen.figures("arrivals", &oddities.join(", "));
    }
}

pub(super) fn tcp(screen: &mut Screen, run: &RunRecord, workload: &TcpRecord) {
    screen.heading(&workload.id, &tcp::description(workload));
    let it = &workload.measures;
    let end = plot_end(run, it.goodput.bin_ns);
    let bins = tcp::goodput_bins(workload, end);
    if !bins.is_empty() {
        let peak = top(&bins, tcp::mean_level);
        let figures = match it.goodput.mean_bits_per_second {
            // A transfer that is shorter than a bin fills none.
            Some(mean) if peak < mean => rate(mean),
            Some(mean) => format!("{}, peak {}", rate(mean), rate(peak)),
            None => "no connection succeeded".to_owned(),
        };
        screen.plot("goodput", AnsiColor::Cyan, (&bins, tcp::mean_level), &figures);
        screen.axis(&Disturbances::met_by(run, workload), end);
    }
    match it.requests {
        Some(requests) => {
            let (answered, sent) = (count(requests.answered), count(requests.sent));
            let failed = count(requests.failed);
            screen.figures("requests", &format!("{answered} of {sent} answered, {failed} failed"));
            requests.latency.into_iter().for_each(|it| screen.figures("latency", &percentiles(it)));
        }
        None => {
            let took = it.completion_ns.map_or(String::new(), |took| format!(" in {}", time(took)));
            let cut = if it.stopped { ", stopped before the end" } else { "" };
            screen.figures("received", &format!("{}{took}{cut}", bytes(it.bytes_received)));
        }
    }
    it.rtt.into_iter().for_each(|rtt| screen.figures("rtt", &percentiles(rtt)));
    if let Some(share) = tcp::resent_share(it) {
        let figures = match (it.retransmitted_segments, counted(it.sent_segments, "segment")) {
            (0, sent) => format!("none of {sent}"),
            (resent, sent) => format!("{} ({} of {sent})", percent(share), count(resent)),
        };
        screen.figures("resent", &figures);
    }
    if it.failed_connections > 0 {
        let failed = tcp::failures(it.failed_connections, it.connections, &it.first_error);
        screen.sentence("", &failed, Tone::Doubtful);
    }
}

fn percentiles(it: Spread) -> String {
    format!("p50 {}, p99 {}, max {}", time(it.p50_ns), time(it.p99_ns), time(it.max_ns))
}
