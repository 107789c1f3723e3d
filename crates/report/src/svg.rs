//! A report's first time axis, or a sweep's plot, as a picture of its own, with no script and no
//! outside reference.

use askama::{Error, Template};
use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::{ExperimentRecord, Timeline};
use wiretrial_record::{RunRecord, SweepRecord};

use crate::content::sweep;
use crate::page::{Block, Page, sweep_plots};
use crate::plot::{Picture, Sheet};
use crate::{Plot, printable};

/// `None` if the run has no experiment.
pub fn run(run: &RunRecord) -> Result<Option<String>, Error> {
    picture(&Page::of_run(run))
}

/// `None` if it reached no node.
pub fn experiment(record: &ExperimentRecord, timeline: &Timeline) -> Result<Option<String>, Error> {
    picture(&Page::of_experiment(record, timeline))
}

/// The outer error says what is wrong with `plot`.
pub fn plot(sweep: &SweepRecord, plot: &Plot) -> Result<Result<String, Error>, Diagnostic> {
    let (measure, grid) = plot.resolve(sweep)?;
    let title = printable(&sweep.scenario.name);
    let chosen = plot.axes.only.iter().map(|(name, value)| format!(", {name}={value}"));
    let extent = printable(&(sweep::extent(sweep) + &String::from_iter(chosen)));
    let drawn = match grid.is_map {
        true => {
            Sheet::of_maps(&title, &extent, &sweep_plots::maps(sweep, &grid, &measure)).render()
        }
        false => {
            Sheet::of_plots(&title, &extent, &sweep_plots::curves(sweep, &grid, &measure)).render()
        }
    };
    Ok(drawn.map(|svg| svg + "\n"))
}

fn picture(Page { title, subtitle, sections, .. }: &Page) -> Result<Option<String>, Error> {
    let chart = sections.iter().flat_map(|it| &it.blocks).find_map(|block| match block {
        Block::Waterfall(chart) => Some(chart),
        _ => None,
    });
    chart.map(|chart| Ok(Picture { title, subtitle, chart }.render()? + "\n")).transpose()
}
