//! A set of runs on a terminal.

use wiretrial_record::SetRecord;
use wiretrial_stats::MetricSummary;

use super::screen::Screen;
use super::{Context, sparkline};
use crate::content::verdict::{self, Conclusion};
use crate::content::{self, checks};
use crate::number::{quantity, range};
use crate::{Table, Tone};

const WORKLOADS_SHOWN: usize = 3;
const RUNS_SHOWN: usize = 5;
const TIMES_SHOWN: usize = 8;
const PARTIAL_SHOWN: usize = 3;
const HISTOGRAM_WIDTH: usize = 12;

/// Headline intervals, failing seeds, notes, checks and the verdict.
pub fn set(set: &SetRecord, context: &Context) -> String {
    let mut screen = Screen::new(context.width);
    let (extent, seed) = (content::set::extent(set), verdict::seed(&set.seed));
    screen.title(&set.scenario, &format!("{extent}, seed {seed}"));
    screen.warn_if_invalid(&set.lab);

    let limit = content::set::parts_shown(set, WORKLOADS_SHOWN);
    screen.table("Metrics", "", &headlines(set, limit, screen.width));
    screen.rest(set.workloads.len(), limit, content::set::part_name(set));
    let times = content::set::cut_short(set, TIMES_SHOWN);
    screen.table("Times", content::set::CUT_SHORT_RULE, &times);
    let unexplained = set.partial.iter().filter(|it| times.is_empty() || it.cut_short_in == 0);
    let partial = content::set::partial(unexplained, PARTIAL_SHOWN);
    screen.table("Partial metrics", "no interval, since some runs lack them", &partial);
    if let Some(failing) = content::set::failing_count(set) {
        screen.table("Failing seeds", &failing, &content::set::failing_runs(set, RUNS_SHOWN));
        if set.is_of_experiment() {
            screen.sentence("", content::set::SEED_HINT, Tone::Faint);
        } else {
            screen.indented(&Tone::Faint.paint(&format!("{} --run N", context.replay)));
        }
    }
    if !set.carried.is_empty() {
        let remark = format!("in all runs, on {}", set.backend.name());
        super::run::show_carried(&mut screen, &set.carried, &remark);
    }
    screen.lab(&set.lab);
    screen.notes("Notes", &set.notes);
    conclude(screen, set, context)
}

/// The checks, what went wrong and how to repeat it, and the verdict.
pub fn set_verdict(set: &SetRecord, context: &Context) -> String {
    conclude(Screen::new(context.width), set, context)
}

fn conclude(mut screen: Screen, set: &SetRecord, context: &Context) -> String {
    screen.checks(verdict::if_valid(&set.expect, &set.lab));

    let mut problems = verdict::set_problems(set, &context.replay);
    // A replay makes one run, so a set that was merged or loaded has no such command.
    let repeat = context.repeat.as_ref().map(|_| context.repeat_with(set.seed.value));
    for problem in problems.iter_mut().filter(|problem| problem.command.is_none()) {
        problem.command = repeat.clone().map(|repeat| ("repeat this set".to_owned(), repeat));
    }
    screen.problems(&problems);
    let label = context.label(&set.scenario.name);
    screen.finish(context.folder.as_deref(), &label, &Conclusion::of_set(set))
}

/// Each estimate with its interval and, as far as `width` has room, how the runs are spread.
fn headlines(set: &SetRecord, limit: usize, width: usize) -> Table {
    let statistic = checks::statistic_name(set.confidence.statistic);
    let interval = content::set::interval_name(set);
    let headings = ["metric", statistic, &interval, "spread", "of all runs"];
    let rows: Vec<_> = (content::set::headlines(set, limit).into_iter())
        .map(|it| {
            let [estimate, interval] = content::set::estimate(set, it);
            [(&it.name).into(), Tone::Strong.cell(estimate), interval.into()]
                .into_iter()
                .chain(spread(it).map(|text| Tone::Faint.cell(text)))
                .collect::<Vec<_>>()
        })
        .collect();
    let table = |columns: usize| {
        let mut table = Table::new(&headings[..columns]).numeric([1]);
        rows.iter().for_each(|row| table.row(row.clone()));
        table
    };
    let any_varies = rows.iter().any(|row| !row[3].text.is_empty());
    let wider = [5, 4].into_iter().filter(|_| any_varies);
    wider.map(table).find(|table| table.fits(width)).unwrap_or_else(|| table(3))
}

fn spread(metric: &MetricSummary) -> [String; 2] {
    if metric.min == metric.max {
        return Default::default();
    }
    let bins = content::set::histogram(metric, HISTOGRAM_WIDTH);
    let runs: Vec<_> = bins.into_iter().map(|(_, runs)| runs).collect();
    let columns = sparkline::columns(&runs, HISTOGRAM_WIDTH).map(|bins| bins.first().copied());
    let bars = sparkline::bars(columns, runs.iter().copied().fold(0.0, f64::max));
    [bars, range(&quantity(metric.min, metric.unit), &quantity(metric.max, metric.unit))]
}
