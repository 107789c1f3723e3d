//! One run on a terminal.

use wiretrial_record::{DirectionRecord, DropCause, RunRecord};

use super::screen::Screen;
use super::{Context, experiment, workloads};
use crate::content::verdict::{self, Conclusion};
use crate::content::{self, lab, network, programs, tcp, udp};
use crate::number::{bytes, count, counted, percent};
use crate::{Table, Tone};

/// With more workloads of a protocol than this there is a table, and only the worst is plotted.
const PLOTTED: usize = 4;
const WORKLOADS_SHOWN: usize = 8;
const ROWS_SHOWN: usize = 5;
const STDERRS_SHOWN: usize = 2;
const STDERR_LINES: usize = 10;

/// Workloads with their plots, programs, doors, losses, recoveries, notes, checks and the verdict.
pub fn run(run: &RunRecord, context: &Context) -> String {
    let mut screen = Screen::new(context.width);
    let (length, backend) = (content::length(run), run.backend.name());
    let seed = verdict::seed(&run.seed);
    screen.title(&run.scenario, &format!("{length} on {backend}, seed {seed}"));
    screen.warn_if_invalid(&run.lab);

    experiment::hosted(&mut screen, run);
    let plotted = |workloads: usize| if workloads > PLOTTED { 1 } else { PLOTTED };
    if run.workloads.len() > PLOTTED {
        ranked(&mut screen, "Workloads", &udp::rows(run, WORKLOADS_SHOWN));
    }
    for flow in udp::shown(run, plotted(run.workloads.len())) {
        workloads::udp(&mut screen, run, flow);
    }
    if run.tcp.len() > PLOTTED {
        ranked(&mut screen, "TCP", &tcp::rows(run, WORKLOADS_SHOWN));
    }
    for workload in tcp::shown(run, plotted(run.tcp.len())) {
        workloads::tcp(&mut screen, run, workload);
    }
    ranked(&mut screen, "Programs", &programs::rows(run, WORKLOADS_SHOWN));
    screen.table("Printed metrics", "", &programs::readings(run, WORKLOADS_SHOWN));
    for program in programs::with_last_words(run).take(STDERRS_SHOWN) {
        screen.heading(&program.id, "the end of its standard error");
        let lines = &program.stderr_tail;
        screen.quote(&lines[lines.len().saturating_sub(STDERR_LINES)..]);
    }
    ranked(&mut screen, "Doors", &tcp::doors(run, ROWS_SHOWN));
    ranked(&mut screen, "Losses", &network::losses(run, ROWS_SHOWN));
    ranked(&mut screen, "Recovery", &network::recoveries(run, ROWS_SHOWN));
    screen.lab(&run.lab);
    screen.notes("Notes", &run.notes);
    conclude(screen, run, context)
}

/// The checks, what went wrong and how to repeat it, and the verdict.
pub fn run_verdict(run: &RunRecord, context: &Context) -> String {
    conclude(Screen::new(context.width), run, context)
}

fn conclude(mut screen: Screen, run: &RunRecord, context: &Context) -> String {
    screen.checks(verdict::if_valid(&run.expect, &run.lab));
    let repeat = context.repeat_with(run.seed.value);
    screen.problems(&verdict::run_problems(run, &repeat));
    let label = context.label(&run.scenario.name);
    screen.finish(context.folder.as_deref(), &label, &Conclusion::of_run(run))
}

/// What the links of a run carried and lost, in a few lines and without a verdict.
pub fn carried(run: &RunRecord, width: usize) -> String {
    let mut screen = Screen::new(width);
    show_carried(&mut screen, &run.directions, &format!("seed {}", verdict::seed(&run.seed)));
    let failing = || run.doors.iter().filter(|door| door.failed_connections > 0);
    // A forward's failure also breaks the connection of the expose that led to it.
    let forward_failed = failing().any(|door| door.kind == "forward");
    for door in failing().filter(|door| door.kind == "forward" || !forward_failed) {
        let failed = tcp::failures(door.failed_connections, door.connections, &door.first_error);
        screen.sentence("", &format!("to {}, {failed}", door.to), Tone::Doubtful);
    }
    lab::warning(&run.lab).iter().for_each(|warning| screen.sentence("", warning, Tone::Bad));
    screen.into_text()
}

pub(super) fn show_carried(screen: &mut Screen, directions: &[DirectionRecord], remark: &str) {
    screen.heading("The link carried", remark);
    let mut table = Table::new([""; 4]).numeric([1, 2]);
    for it in directions {
        let frames = it.counters;
        // What was still on its way at the end is no fault of the link.
        let lost = match frames.dropped.saturating_sub(frames.dropped_by(DropCause::Unsettled)) {
            0 => "none lost".to_owned(),
            lost => format!("{} lost ({})", count(lost), percent(lost as f64 / frames.sent as f64)),
        };
        let way = format!("{} → {}", it.from, it.to);
        table.row([way, counted(frames.delivered, "frame"), bytes(frames.delivered_bytes), lost]);
    }
    screen.indented(&table.render(screen.width));
}

fn ranked(screen: &mut Screen, name: &str, table: &Table) {
    screen.table(name, if table.footer.is_some() { "worst first" } else { "" }, table);
}
