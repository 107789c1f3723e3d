//! A report as one HTML file, with no script and no reference to anything outside it.

pub use askama::Error;
use askama::Template;
use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::{ExperimentRecord, Timeline};
use wiretrial_record::tree::Node;
use wiretrial_record::{
    LimitRecord, RunRecord, SetComparison, SetRecord, ShrinkRecord, SweepRecord,
};

use crate::overview::{Overview, Room};
use crate::page::{Block, Page};
use crate::text::spans;
use crate::{Pages, Plot, Tone};

pub fn run(run: &RunRecord) -> Result<String, Error> {
    Document { page: Page::of_run(run) }.render()
}

pub fn set(set: &SetRecord) -> Result<String, Error> {
    Document { page: Page::of_set(set) }.render()
}

pub fn sweep(sweep: &SweepRecord) -> Result<String, Error> {
    Document { page: Page::of_sweep(sweep) }.render()
}

/// One plot of a sweep, and its figures. The outer error says what is wrong with `plot`.
pub fn plot(sweep: &SweepRecord, plot: &Plot) -> Result<Result<String, Error>, Diagnostic> {
    Ok(Document { page: Page::of_plot(sweep, plot)? }.render())
}

pub fn limit(limit: &LimitRecord) -> Result<String, Error> {
    Document { page: Page::of_limit(limit) }.render()
}

pub fn experiment(record: &ExperimentRecord, timeline: &Timeline) -> Result<String, Error> {
    Document { page: Page::of_experiment(record, timeline) }.render()
}

pub fn shrink(shrink: &ShrinkRecord) -> Result<String, Error> {
    Document { page: Page::of_shrink(shrink) }.render()
}

pub fn differences(comparison: &SetComparison) -> Result<String, Error> {
    const ROWS: usize = 1000;
    Document { page: Page::of_differences(comparison, ROWS) }.render()
}

/// All that a command ran. `pages` gives each [`Part`] as HTML.
pub fn overview(trees: &[Node], pages: Pages) -> Result<String, Error> {
    const ROOM: Room = Room { rows: 5000, bytes: 16 << 20 };
    const OPENED: usize = 5;
    let all = Overview::new(trees, ROOM, pages);
    let causes = all.entries.iter().enumerate().filter(|(_, entry)| entry.is_a_cause());
    let opened = causes.map(|(at, _)| at).take(OPENED).collect();
    Whole { all, opened }.render()
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Whole<'a> {
    all: Overview<'a>,
    /// The entries that are unfolded at first.
    opened: Vec<usize>,
}

/// The page of one result, to stand inside an overview.
#[derive(Template)]
#[template(path = "part.html")]
pub struct Part {
    pub(crate) page: Page,
}

impl Part {
    pub fn of_run(run: &RunRecord) -> Self {
        Self { page: Page::of_run(run) }
    }

    pub fn of_set(set: &SetRecord) -> Self {
        Self { page: Page::of_set(set) }
    }

    pub fn of_sweep(sweep: &SweepRecord) -> Self {
        Self { page: Page::of_sweep(sweep) }
    }

    pub fn of_experiment(record: &ExperimentRecord, timeline: &Timeline) -> Self {
        Self { page: Page::of_experiment(record, timeline) }
    }

    pub fn html(&self) -> Result<String, Error> {
        self.render()
    }
}

#[derive(Template)]
#[template(path = "page.html")]
struct Document {
    page: Page,
}

impl Tone {
    pub(crate) fn class(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
