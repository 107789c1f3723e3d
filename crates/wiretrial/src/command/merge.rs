//! `wiretrial merge`.

use std::path::PathBuf;

use clap::Args;
use wiretrial_base::Diagnostic;
use wiretrial_report::github;
use wiretrial_runner::{Store, check_writable, merge, write_atomically};

use super::Outcome;
use super::kept::{destination, print_kept};
use super::report::{Format, check_target, no_format, tree};
use crate::console::Console;
use crate::engine::Whereabouts;
use crate::exit::Exit;
use crate::interrupt::Interrupt;
use crate::progress::with_progress;

#[derive(Args)]
pub(crate) struct Merge {
    /// The folders of all shards, or folders that hold them
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,

    /// Keep the result here, not in the data folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write a report: a .html, .md, .xml or .json file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Write the metrics as CSV, with their intervals
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,

    /// With --json, a line for each progress event
    #[arg(long, hide = true)]
    events: bool,
}

impl Merge {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        let reports = self.reports()?;
        for (path, _) in &reports {
            check_target(path)?;
            check_writable(path)?;
        }
        let destination = destination(self.out.as_deref(), store);
        let interrupt = Interrupt::listen(console)?;
        let merged = with_progress("merge", console, self.events, |events| {
            merge(&self.shards, store, &destination, &interrupt.control, events)
        })?;
        let Some(kept) = merged else { return Ok(interrupt.or(Exit::Failed)) };

        if console.caller.is_some() {
            console.emit_json(&Whereabouts::of_kept(1, &kept, String::new()));
        } else if console.json {
            console.emit_json(&kept.record);
        } else {
            print_kept(&kept, None, None, console);
            if super::run::is_on_github() && !kept.record.passed() {
                let tree = tree(&kept.record);
                console.emit(&github::annotations(&tree.name, &tree));
            }
        }
        for (path, format) in reports {
            write_atomically(path, format.render(&kept.record)?.as_bytes())?;
        }
        Ok(Exit::of_verdict(kept.record.passed()))
    }

    fn reports(&self) -> Result<Vec<(&PathBuf, Format)>, Diagnostic> {
        let report = (self.report.iter())
            .map(|path| Ok((path, Format::of_file(path).ok_or_else(|| no_format(path))?)));
        let csv = self.csv.iter().map(|path| Ok((path, Format::Csv)));
        self.junit.iter().map(|path| Ok((path, Format::Junit))).chain(csv).chain(report).collect()
    }
}
