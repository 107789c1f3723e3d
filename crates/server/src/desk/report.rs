//! A kept result as a page.

use std::path::Path;

use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::Timeline;
use wiretrial_report::html::{self, Part};
use wiretrial_runner::{Error, Record, Store, Stored};

use super::wire::CompareArguments;
use crate::Workbench;

impl Workbench {
    /// `id` is the result's name in the history.
    pub(crate) fn report_page(&self, id: &str) -> Result<String, Error> {
        let page = match self.store.find(&self.kept(id)?)? {
            Stored::Folder(kept) => match &kept.record {
                Record::Run(run) => html::run(run),
                Record::Set(set) => html::set(set),
                Record::Sweep(sweep) => html::sweep(sweep),
            },
            Stored::Limit(limit, _) => html::limit(&limit),
            Stored::Shrink(record, _) => html::shrink(&record),
            Stored::Script(record, _) => html::overview(&[record.tree], &mut |path| {
                report_part(path, &self.store)?.html().ok()
            }),
            Stored::Report(report) => {
                let mut timeline = Timeline::default();
                html::experiment(&report.read(|step| timeline.push(&step))?, &timeline)
            }
        };
        page.map_err(not_rendered)
    }

    pub(crate) fn comparison_page(&self, a: String, b: String) -> Result<String, Error> {
        html::differences(&self.history_compare(CompareArguments { a, b })?).map_err(not_rendered)
    }
}

fn not_rendered(error: html::Error) -> Error {
    Error::Machine(Diagnostic::new("report.render", format!("cannot make the report: {error}")))
}

/// What the result at `path` adds to the report of a script or a command. `None` if it is gone, as
/// a script's temporary folder may be.
pub fn report_part(path: &str, store: &Store) -> Option<Part> {
    let path = Path::new(path);
    // The data folder may have been moved since, as a CI job's is.
    let in_history = || {
        let name =
            path.file_name().filter(|_| path.parent().is_some_and(|it| it.ends_with("runs")));
        store.find(&store.runs().join(name?)).ok()
    };
    Some(match store.find(path).ok().or_else(in_history)? {
        Stored::Folder(kept) => match &kept.record {
            Record::Run(run) => Part::of_run(run),
            Record::Set(set) => Part::of_set(set),
            Record::Sweep(sweep) => Part::of_sweep(sweep),
        },
        Stored::Script(..) | Stored::Limit(..) | Stored::Shrink(..) => return None,
        Stored::Report(report) => {
            let mut timeline = Timeline::default();
            Part::of_experiment(&report.read(|step| timeline.push(&step)).ok()?, &timeline)
        }
    })
}
