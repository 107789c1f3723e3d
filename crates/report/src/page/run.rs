//! The report of one run.

use wiretrial_record::{ReproducibilityClass, RunRecord};

use super::{Block, PROBLEMS_SHOWN, Page, REPLAY, ROWS, charts};
use crate::content::verdict::{self, Conclusion};
use crate::content::{self, network, programs, tcp, udp, worst};
use crate::number::{bytes, count, counted, time};
use crate::{Table, Tone, printable};

/// With more workloads than this, each has a row in place of a column.
const COLUMNS: usize = 6;
/// The most workloads, and the most queues, that get charts.
const CHARTED: usize = 8;

impl Page {
    pub(crate) fn of_run(run: &RunRecord) -> Self {
        let (duration, backend) = (content::length(run), run.backend.name());
        let subtitle = format!("One run of {duration} on {backend}, seed {}", run.seed.value);
        let mut page = Self::new(&run.scenario.name, subtitle, Conclusion::of_run(run));
        page.warn_if_invalid(&run.lab);
        let judged = verdict::if_valid(&run.expect, &run.lab);
        page.judgement(judged, &verdict::run_problems(run, REPLAY), &run.notes);

        page.experiments(run);
        for flow in udp::shown(run, CHARTED) {
            let about = about(udp::description(flow), run.workloads.len());
            page.section(&flow.id, [about, Block::Charts(charts::udp(run, flow))]);
        }
        for workload in tcp::shown(run, CHARTED) {
            let about = about(tcp::description(workload), run.tcp.len());
            let goodput = charts::goodput(run, workload).into_iter().collect();
            page.section(&workload.id, [about, Block::Charts(goodput)]);
        }
        page.section("Workloads", [Block::table(workloads(run), "workloads")]);
        page.section("TCP", [Block::table(tcp_workloads(run), "workloads")]);
        page.section("Programs", program_blocks(run));
        page.section("Doors", [Block::table(tcp::doors(run, ROWS), "doors")]);
        page.section("Losses", [Block::table(network::losses(run, ROWS), "losses")]);
        page.section("Recovery", [Block::table(network::recoveries(run, ROWS), "recoveries")]);
        // Beside an experiment's steps, those of the links need another name.
        let steps = if run.experiments.is_empty() { "Steps" } else { "Events on the links" };
        page.section(steps, [Block::table(network::steps(run, ROWS), "steps")]);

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
        page.facts(&facts, &run.lab, ("scenario", &run.scenario), &run.provenance);
        page
    }
}

fn about(mut description: String, workloads: usize) -> Block {
    if workloads > CHARTED {
        let all = counted(workloads as u64, "workload");
        description += &format!("; among the {CHARTED} worst of {all}");
    }
    Block::remark(&description)
}

fn workloads(run: &RunRecord) -> Table {
    if run.workloads.len() <= COLUMNS { udp::columns(&run.workloads) } else { udp::rows(run, ROWS) }
}

fn tcp_workloads(run: &RunRecord) -> Table {
    if run.tcp.len() <= COLUMNS { tcp::columns(&run.tcp) } else { tcp::rows(run, ROWS) }
}

fn program_blocks(run: &RunRecord) -> Vec<Block> {
    let mut blocks = vec![
        Block::table(programs::rows(run, ROWS), "programs"),
        Block::table(programs::readings(run, ROWS), "printed metrics"),
    ];
    for program in programs::with_last_words(run).take(PROBLEMS_SHOWN) {
        let lines: Vec<_> = program.stderr_tail.iter().map(|line| printable(line)).collect();
        blocks.push(Block::remark(&format!("The end of {}'s standard error:", program.id)));
        blocks.push(Block::Listing(lines.join("\n"), Tone::Plain));
    }
    blocks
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
