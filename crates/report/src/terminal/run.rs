//! One run on a terminal.

use anstyle::AnsiColor;
use wiretrial_base::Time;
use wiretrial_record::udp::OverviewPoint;
use wiretrial_record::{RunRecord, UdpRecord};

use super::screen::Screen;
use super::{Context, sparkline};
use crate::content::network::{self, Disturbances};
use crate::content::udp;
use crate::content::verdict::{self, Conclusion};
use crate::number::{count, percent, rate, time};
use crate::{Table, Tone};

/// With more workloads than this there is a table, and only the worst is plotted.
const PLOTTED: usize = 4;
const WORKLOADS_SHOWN: usize = 8;
const ROWS_SHOWN: usize = 5;
/// The columns for a plot's name, and for the figures after it.
const NAME_WIDTH: usize = 12;
const FIGURES_WIDTH: usize = 42;

/// Workloads with their plots, losses, recoveries, notes, checks and the verdict.
pub fn run(run: &RunRecord, context: &Context) -> String {
    let mut screen = Screen::new(context.width);
    let (duration, backend) = (time(run.timing.duration_ns), run.backend.name());
    let seed = verdict::seed(&run.seed);
    screen.title(&run.scenario, &format!("{duration} on {backend}, seed {seed}"));

    let is_crowded = run.workloads.len() > PLOTTED;
    if is_crowded {
        ranked(&mut screen, "Workloads", &udp::rows(run, WORKLOADS_SHOWN));
    }
    for flow in udp::shown(run, if is_crowded { 1 } else { PLOTTED }) {
        workload(&mut screen, run, flow);
    }
    ranked(&mut screen, "Losses", &network::losses(run, ROWS_SHOWN));
    ranked(&mut screen, "Recovery", &udp::recoveries(run, ROWS_SHOWN));
    screen.notes("Notes", &run.notes);
    screen.checks(&run.expect);
    let repeat = context.repeat_with(run.seed.value);
    screen.problems(&verdict::run_problems(run, &repeat));
    screen.finish(context.folder.as_deref(), &run.scenario.name, &Conclusion::of_run(run))
}

fn ranked(screen: &mut Screen, name: &str, table: &Table) {
    screen.table(name, if table.footer.is_some() { "worst first" } else { "" }, table);
}

fn workload(screen: &mut Screen, run: &RunRecord, flow: &UdpRecord) {
    screen.heading(&flow.id, &udp::description(flow));
    let it = &flow.measures;
    let Some(loss_ratio) = it.loss_ratio else {
        return screen.sentence("", "no packet was sent", Tone::Doubtful);
    };
    let points = &flow.overview.points;
    let width = screen.width.saturating_sub(NAME_WIDTH + FIGURES_WIDTH).clamp(16, 60);
    let mut plot = |name: &str, colour: AnsiColor, height: Height, figures: String| {
        let top = height.top(points);
        let bars = sparkline::bars(sparkline::columns(points, width).map(height.0), top);
        let style = colour.on_default();
        screen.indented(&format!("{name:NAME_WIDTH$}{style}{bars}{style:#}  {figures}"));
    };

    let mean = rate(it.throughput.mean_bits_per_second.unwrap_or(0.0));
    let figures = format!("{mean}, peak {}", rate(THROUGHPUT.top(points)));
    plot("throughput", AnsiColor::Cyan, THROUGHPUT, figures);
    let figures = it.delay.map_or("no packet arrived".to_owned(), |it| {
        format!("p50 {}, p99 {}, max {}", time(it.p50_ns), time(it.p99_ns), time(it.max_ns))
    });
    plot("delay", AnsiColor::Blue, DELAY, figures);
    let figures = match (it.lost, count(it.sent)) {
        (0, sent) => format!("none of {sent}"),
        (lost, sent) => {
            let peak = percent(LOSS.top(points));
            format!("{} ({} of {sent}), peak {peak}", percent(loss_ratio), count(lost))
        }
    };
    plot("loss", AnsiColor::Magenta, LOSS, figures);

    let end = run.timing.duration_ns;
    let disturbances = Disturbances::along(run, &flow.path, it.echo.is_some());
    let axis = format!("{:>1$} {2}", "0", NAME_WIDTH - 1, axis(&disturbances, end, width));
    screen.indented(&Tone::Faint.paint(&axis));

    if let Some(echo) = it.echo {
        let trip = echo.round_trip.map_or("nothing came back".to_owned(), |it| {
            format!("p50 {}, p99 {}", time(it.p50_ns), time(it.p99_ns))
        });
        let lost = percent(echo.loss_ratio.unwrap_or(0.0));
        screen.indented(&format!("{:NAME_WIDTH$}{trip}, {lost} lost", "round trip"));
    }
    let oddities =
        [(it.reordered, "reordered"), (it.duplicates, "duplicated"), (it.corrupted, "corrupted")];
    let oddities = oddities.iter().filter(|(packets, _)| *packets > 0);
    let oddities: Vec<_> =
        oddities.map(|(packets, how)| format!("{} {how}", count(*packets))).collect();
    if !oddities.is_empty() {
        screen.indented(&format!("{:NAME_WIDTH$}{}", "arrivals", oddities.join(", ")));
    }
}

/// How high the bar over some points is.
#[derive(Clone, Copy)]
struct Height(fn(&[OverviewPoint]) -> Option<f64>);

impl Height {
    /// The highest that a single point reaches.
    fn top(self, points: &[OverviewPoint]) -> f64 {
        points.chunks(1).filter_map(self.0).fold(0.0, f64::max)
    }
}

const THROUGHPUT: Height = Height(|points| {
    let total = points.iter().map(|it| it.bits_per_second).reduce(|sum, more| sum + more);
    total.map(|total| total / points.len() as f64)
});
/// Delay and loss show their worst point: a mean would hide a short spike.
const DELAY: Height = Height(|points| {
    points.iter().filter_map(|it| Some(it.delay?.max_ns.as_secs_f64())).reduce(f64::max)
});
const LOSS: Height = Height(|points| points.iter().filter_map(|it| it.loss_ratio).reduce(f64::max));

/// The time axis with its steps and outages, its end, and a key to what is on it.
fn axis(disturbances: &Disturbances, end: Time, width: usize) -> String {
    let column =
        |at: Time| ((at.as_secs_f64() / end.as_secs_f64() * width as f64) as usize).min(width - 1);
    let mut line = vec!['─'; width];
    for step in disturbances.marks.iter().filter(|step| step.applied_ns < end) {
        line[column(step.applied_ns)] = '┴';
    }
    for outage in disturbances.outages.iter().filter(|outage| outage.start < end) {
        line[column(outage.start)..=column(outage.end.max(outage.start))].fill('╳');
    }
    let key =
        [('┴', "change"), ('╳', "link out")].into_iter().filter(|(sign, _)| line.contains(sign));
    let key: String = key.map(|(sign, meaning)| format!("   {sign} {meaning}")).collect();
    format!("{}  {}{key}", String::from_iter(&line), time(end))
}
