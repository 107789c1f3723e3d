//! The table of a matrix without repetitions.

use std::path::Path;

use wiretrial_record::experiment::RunOutcome;
use wiretrial_report::csv::{self, Single};
use wiretrial_runner::{Entry, Error, Record, Turn, axes_of, write_atomically};

use crate::command::report::not_rendered;

pub(super) struct Singles<'a> {
    files: Vec<&'a Path>,
    runs: Vec<Single>,
}

impl<'a> Singles<'a> {
    pub(super) fn new(files: Vec<&'a Path>) -> Self {
        Self { files, runs: Vec::new() }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &'a Path> {
        self.files.iter().copied()
    }

    /// Only a run that came to its end has rows.
    pub(super) fn add(&mut self, entry: &Entry, turn: &Turn) {
        let (seed, metrics) = match turn {
            _ if self.files.is_empty() => return,
            Turn::Kept(kept) if kept.trouble.is_none() => match &kept.record {
                Record::Run(run) if run.timing.interrupted_ns.is_none() => {
                    (run.seed.value, &run.metrics)
                }
                _ => return,
            },
            Turn::Ended(it) if it.record.outcome != RunOutcome::Stopped && it.fault().is_none() => {
                (it.record.seed, &it.record.metrics)
            }
            _ => return,
        };
        let params = entry.matrix.iter().cloned().collect();
        self.runs.push(Single { params, seed, passed: turn.passed(), metrics: metrics.clone() });
    }

    pub(super) fn write(&self) -> Result<(), Error> {
        if self.runs.is_empty() {
            return Ok(());
        }
        let axes = axes_of(self.runs.iter().map(|run| &run.params));
        let table = csv::singles(&axes, &self.runs).map_err(not_rendered)?;
        self.files().try_for_each(|path| write_atomically(path, table.as_bytes()))
    }
}
