//! A sweep on a terminal.

use wiretrial_record::SweepRecord;

use super::Context;
use super::screen::Screen;
use crate::content::sweep::grid::{Arrangement, Grid};
use crate::content::sweep::measure::Measure;
use crate::content::{sweep, verdict};
use crate::text::command_line;
use crate::{Table, Tone};

/// A sweep of up to this many points has a row for each.
const POINTS_LISTED: usize = 40;
const POINTS_OF_MORE: usize = 10;
const MEASURES_SHOWN: usize = 6;
const CHECKS_SHOWN: usize = 12;

/// The points with their metrics, the checks and the verdict.
pub fn sweep(sweep: &SweepRecord, context: &Context) -> String {
    let mut screen = Screen::new(context.width);
    let (extent, seed) = (sweep::extent(sweep), verdict::seed(&sweep.seed));
    screen.title(&sweep.scenario, &format!("{extent}, seed {seed}"));

    let is_long = sweep.points.len() > POINTS_LISTED;
    if is_long {
        results_map(&mut screen, sweep);
    }
    let points = sweep::shown(sweep, if is_long { POINTS_OF_MORE } else { POINTS_LISTED });
    let measures = Measure::main(sweep);
    let mut rest = &measures[..measures.len().min(MEASURES_SHOWN)];
    let which = if is_long && !sweep.passed { "; the worst points" } else { "" };
    screen.heading("Points", &format!("{}{which}", sweep::figure(sweep)));
    // What is too wide for one table goes into a further one, if the points are few.
    for tables in 1.. {
        let table = |columns: usize| sweep::table(sweep, &points, &rest[..columns]);
        let columns = (2..=rest.len()).rfind(|it| table(*it).fits(screen.width));
        let columns = columns.unwrap_or(rest.len().min(1));
        match tables {
            1 => screen.indented(&table(columns).render(screen.width)),
            _ => screen.subtable(&table(columns)),
        }
        rest = &rest[columns..];
        if rest.is_empty() || (tables + 1) * points.len() > POINTS_LISTED {
            break;
        }
    }
    screen.rest(sweep.points.len(), points.len(), "point");
    screen.rest(measures.len(), measures.len().min(MEASURES_SHOWN) - rest.len(), "metric");
    if let Some(folder) = &context.folder {
        let command = command_line(&["report", folder, "--out", "sweep.html"]);
        screen.indented(&Tone::Faint.paint(&format!("plots: {command}")));
    }
    screen.notes("Notes", &sweep::notes(sweep));
    conclude(screen, sweep, context)
}

/// The checks, what went wrong and how to repeat it, and the verdict.
pub fn sweep_verdict(sweep: &SweepRecord, context: &Context) -> String {
    conclude(Screen::new(context.width), sweep, context)
}

fn conclude(mut screen: Screen, sweep: &SweepRecord, context: &Context) -> String {
    screen.table("Checks", "", &sweep::check_table(sweep, CHECKS_SHOWN));
    screen.problems(&sweep::problems(sweep, context.repeat.as_deref()));
    let label = context.label(&sweep.scenario.name);
    screen.finish(context.folder.as_deref(), &label, &sweep::conclusion(sweep))
}

/// Where a sweep of two axes fails: a sign for each point, if they fit.
fn results_map(screen: &mut Screen, sweep: &SweepRecord) {
    let grid = Grid::new(sweep, &Arrangement::default()).ok();
    let Some(Grid { x, rows, points, .. }) = grid.filter(|it| {
        it.is_map && it.facets.name.is_empty() && it.rows.values.len() <= POINTS_LISTED
    }) else {
        return;
    };
    let mut table = Table::new(vec![""; x.values.len() + 1]).numeric([0]);
    for (row, value) in rows.values.iter().enumerate().rev() {
        let signs = (0..x.values.len()).map(|at| {
            let look = points.get(&[0, row, at]).map(|point| sweep::look(point));
            look.map_or(" ".into(), |(sign, _, tone)| tone.cell(sign))
        });
        table.row([Tone::Plain.cell(value)].into_iter().chain(signs));
    }
    if !sweep.passed && table.fits(screen.width) {
        let (first, last) = (x.values[0], x.values[x.values.len() - 1]);
        let remark = format!("{} upwards; {} across, from {first} to {last}", rows.name, x.name);
        screen.table("Results", &remark, &table);
    }
}
