//! `wiretrial compare`.

use std::path::PathBuf;

use clap::Args;
use wiretrial_report::terminal;
use wiretrial_runner::Store;

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
#[command(after_help = "Example:\n  wiretrial compare baseline.json last")]
pub(crate) struct Compare {
    /// The run before: an experiment's report, its name in the history, or `last`
    a: PathBuf,

    /// The run after
    b: PathBuf,
}

impl Compare {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        let comparison = store.compare([&self.a, &self.b])?;
        if console.json {
            console.emit_json(&comparison);
        } else {
            console.show(&terminal::comparison(&comparison, console.width));
        }
        Ok(Exit::Passed)
    }
}
