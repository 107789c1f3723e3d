//! `wiretrial shrink`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use wiretrial_report::number::counted;
use wiretrial_report::terminal::{self, Context};
use wiretrial_runner::Store;

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;
use crate::interrupt::Interrupt;
use crate::progress::with_status;

#[derive(Args)]
pub(crate) struct Shrink {
    /// A failing run's folder or a set's, its name in the history, or `last`
    #[arg(default_value = "last")]
    result: PathBuf,

    /// Which run of a set, counted from 1 [default: the first that failed]
    #[arg(long, value_name = "N")]
    run: Option<u64>,

    /// Write the scenario here, as well as in the result's folder
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace that file if it exists
    #[arg(long, requires = "out")]
    force: bool,

    /// On `kernel`, how often each smaller scenario is tried
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u64).range(1..=100))]
    tries: u64,

    /// End the search after this many runs, with the smallest scenario so far
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u64).range(1..))]
    max_runs: u64,

    /// A folder with a file for each secret [default: /run/secrets/wiretrial]
    #[arg(long, value_name = "DIR")]
    secrets_dir: Option<PathBuf>,
}

impl Shrink {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        let shrink = wiretrial_runner::Shrink {
            result: self.result.clone(),
            run: self.run,
            out: self.out.clone(),
            force: self.force,
            tries: self.tries,
            most_runs: self.max_runs,
            secrets_folder: self.secrets_dir.clone(),
        };
        let interrupt = Interrupt::listen(console)?;
        let (record, folder) = with_status("shrink", console, |status| {
            shrink.run(store, &interrupt.control, &|runs, size| {
                status(format!("{}, {} left", counted(runs, "run"), counted(size, "thing")));
            })
        })?;
        let folder = folder.display().to_string();
        if console.json {
            let mut line = serde_json::json!(record);
            line["directory"] = folder.into();
            console.emit_json(&line);
        } else {
            let (width, folder, replay) = (console.width, Some(folder), String::new());
            let context = Context { variant: None, width, folder, repeat: None, replay };
            console.show(&terminal::shrink(&record, &context));
        }
        Ok(interrupt.or(Exit::Passed))
    }
}
