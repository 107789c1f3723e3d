//! A report as one HTML file, with no script and no reference to anything outside it.

pub use askama::Error;
use askama::Template;
use wiretrial_record::experiment::{ExperimentRecord, Timeline};
use wiretrial_record::{RunRecord, SetRecord};

use crate::Tone;
use crate::page::{Block, Page};
use crate::text::spans;

pub fn run(run: &RunRecord) -> Result<String, Error> {
    Document { page: Page::of_run(run) }.render()
}

pub fn set(set: &SetRecord) -> Result<String, Error> {
    Document { page: Page::of_set(set) }.render()
}

pub fn experiment(record: &ExperimentRecord, timeline: &Timeline) -> Result<String, Error> {
    Document { page: Page::of_experiment(record, timeline) }.render()
}

#[derive(Template)]
#[template(path = "page.html")]
struct Document {
    page: Page,
}

impl Tone {
    fn class(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
