//! `wiretrial runs`.

use clap::Args;
use wiretrial_report::{Cell, Table, Tone, number};
use wiretrial_runner::{FolderEntry, Store};
use wiretrial_stats::Outcome;

use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
pub(crate) struct Runs {
    /// How many to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

impl Runs {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> super::Outcome {
        let history = store.history();
        let older = history.len().saturating_sub(self.limit);
        // One damaged result must not hide the others.
        let entries = history
            .take(self.limit)
            .filter_map(|entry| entry.inspect_err(|error| console.warn(error.diagnostics())).ok());
        if console.json {
            entries.for_each(|entry| console.emit_json(&entry));
            return Ok(Exit::Passed);
        }
        let mut table = Table::new(["result", "of", "verdict", "runs", "seed", "started (UTC)"])
            .numeric([3, 4]);
        entries.for_each(|entry| table.row(row(&entry.in_common_terms())));
        if table.is_empty() && older == 0 {
            console.show("No results are kept here yet.\n");
        } else {
            // A wrapped name could not be copied.
            console.show(&table.render(usize::MAX));
        }
        if older > 0 {
            console.show(&format!(
                "{}\n",
                Tone::Faint.paint(&format!(
                    "… and {} older; --limit shows more",
                    number::count(older as u64)
                ))
            ));
        }
        Ok(Exit::Passed)
    }
}

fn row(entry: &FolderEntry) -> [Cell; 6] {
    let verdict = match (entry.shard, entry.outcome) {
        _ if entry.interrupted => Tone::Doubtful.cell("interrupted"),
        (Some(shard), _) => Tone::Plain.cell(format!("shard {shard}")),
        (None, Outcome::Passed) => Tone::Good.cell("passed"),
        (None, Outcome::Undecided) => Tone::Doubtful.cell("undecided"),
        (None, Outcome::Failed) => Tone::Bad.cell("failed"),
    };
    let started = entry.started_at.split('.').next().unwrap_or_default().replace('T', " ");
    let name = entry.directory.file_name().unwrap_or_default().to_string_lossy();
    [
        name.into(),
        (&entry.name).into(),
        verdict,
        number::count(entry.runs).into(),
        entry.seed.map(|seed| seed.to_string()).unwrap_or_default().into(),
        started.into(),
    ]
}
