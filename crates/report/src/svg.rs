//! A report's first time axis as a picture of its own, with no script and no outside reference.

use askama::{Error, Template};
use wiretrial_record::RunRecord;
use wiretrial_record::experiment::{ExperimentRecord, Timeline};

use crate::page::{Block, Page};
use crate::plot::Picture;

/// `None` if the run has no experiment.
pub fn run(run: &RunRecord) -> Result<Option<String>, Error> {
    picture(&Page::of_run(run))
}

/// `None` if it reached no node.
pub fn experiment(record: &ExperimentRecord, timeline: &Timeline) -> Result<Option<String>, Error> {
    picture(&Page::of_experiment(record, timeline))
}

fn picture(Page { title, subtitle, sections, .. }: &Page) -> Result<Option<String>, Error> {
    let chart = sections.iter().flat_map(|it| &it.blocks).find_map(|block| match block {
        Block::Waterfall(chart) => Some(chart),
        _ => None,
    });
    chart.map(|chart| Ok(Picture { title, subtitle, chart }.render()? + "\n")).transpose()
}
