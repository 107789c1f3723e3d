//! The report of one run.

use wiretrial_record::{ReproducibilityClass, RunRecord};

use super::{Block, Page, REPLAY, ROWS, charts};
use crate::Table;
use crate::content::verdict::{self, Conclusion};
use crate::content::{network, udp, worst};
use crate::number::{bytes, count, counted, time};

/// With more workloads than this, each has a row in place of a column.
const COLUMNS: usize = 6;
/// The most workloads, and the most queues, that get charts.
const CHARTED: usize = 8;

impl Page {
    pub(crate) fn of_run(run: &RunRecord) -> Self {
        let (duration, backend) = (time(run.timing.duration_ns), run.backend.name());
        let subtitle = format!("One run of {duration} on {backend}, seed {}", run.seed.value);
        let mut page = Self::new(&run.scenario, subtitle, Conclusion::of_run(run));
        page.judgement(&run.expect, &verdict::run_problems(run, REPLAY), &run.notes);

        for flow in udp::shown(run, CHARTED) {
            let mut about = udp::description(flow);
            if run.workloads.len() > CHARTED {
                let all = counted(run.workloads.len() as u64, "workload");
                about += &format!("; among the {CHARTED} worst of {all}");
            }
            let blocks = [Block::remark(&about), Block::Charts(charts::udp(run, flow))];
            page.section(&flow.id, blocks);
        }
        page.section("Workloads", [Block::table(workloads(run), "workloads")]);
        page.section("Losses", [Block::table(network::losses(run, ROWS), "losses")]);
        page.section("Recovery", [Block::table(udp::recoveries(run, ROWS), "recoveries")]);
        page.section("Steps", [Block::table(network::steps(run, ROWS), "steps")]);

        let used = run.queues.iter().filter(|queue| queue.last.packets > 0);
        let queues = worst(used, CHARTED, |queue| queue.last.drops);
        let backlogs = queues.into_iter().filter_map(|queue| charts::backlog(run, queue));
        let table = Block::table(network::queues(run, ROWS), "queues");
        let when = Block::remark("Counted to the end of the duration, before settling.");
        page.section("Queues", [when, Block::Charts(backlogs.collect()), table]);
        page.section(
            "Frames by link",
            [Block::table(network::directions(run, ROWS), "directions")],
        );
        page.section("Captures", [Block::table(captures(run), "captures")]);

        let facts = [
            ("seed", verdict::seed(&run.seed)),
            ("repeats", repeatability(run)),
            ("duration", format!("{duration}, and {} to settle", time(run.timing.settle_ns))),
        ];
        page.facts(&facts, &run.scenario, &run.provenance);
        page
    }
}

fn workloads(run: &RunRecord) -> Table {
    if run.workloads.len() <= COLUMNS { udp::columns(&run.workloads) } else { udp::rows(run, ROWS) }
}

fn captures(run: &RunRecord) -> Table {
    let mut table = Table::new(["file", "link", "at", "packets", "size"]).numeric([3, 4]);
    for it in run.captures.iter().take(ROWS) {
        table.row([&it.file, &it.link, &it.node, &count(it.packets), &bytes(it.bytes)]);
    }
    table.out_of(run.captures.len(), "capture")
}

fn repeatability(run: &RunRecord) -> String {
    let class = match run.reproducibility.class {
        ReproducibilityClass::Exact if run.seed.used => "exactly, from its seed",
        ReproducibilityClass::Exact => "exactly, whatever the seed",
        ReproducibilityClass::Statistical => "statistically",
    };
    let reasons = run.reproducibility.because.iter().chain(&run.seed.not_reproducible_because);
    reasons.fold(class.to_owned(), |text, reason| format!("{text}; {reason}"))
}
