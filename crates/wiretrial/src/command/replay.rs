//! `wiretrial replay`.

use std::path::PathBuf;

use clap::Args;
use wiretrial_base::Diagnostic;
use wiretrial_record::ReplayVerdict;
use wiretrial_report::terminal;
use wiretrial_runner::{Store, replay};

use super::Outcome;
use super::kept::{destination, print_kept};
use crate::console::Console;
use crate::exit::Exit;
use crate::flags::loading::Loading;
use crate::interrupt::Interrupt;
use crate::progress::with_progress;

#[derive(Args)]
pub(crate) struct Replay {
    /// A result's folder, its name in the history, or `last`
    #[arg(default_value = "last")]
    result: PathBuf,

    /// Which run of a set, counted from 1
    #[arg(long, value_name = "N")]
    run: Option<u64>,

    /// Refuse to replay unless this file is the scenario that was run
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,

    #[command(flatten)]
    loading: Loading,

    /// A folder with a file for each secret [default: /run/secrets/wiretrial]
    #[arg(long, value_name = "DIR")]
    secrets_dir: Option<PathBuf>,

    /// Keep the new result here, not in the data folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// With --json, a line for each progress event
    #[arg(long, hide = true)]
    events: bool,
}

impl Replay {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        if self.scenario.is_none() && self.loading.is_given() {
            let problem = Diagnostic::new(
                "option.replay",
                "a replay uses the params that were stored with the run",
            );
            return Err(problem
                .with_help("`--param` and `--allow-outside-files` say how to read `--scenario`")
                .into());
        }
        let kept = store.open(&self.result, self.run.is_some())?;
        let expected =
            self.scenario.as_deref().map(|file| self.loading.load(file, console)).transpose()?;
        let destination = destination(self.out.as_deref(), store);
        let interrupt = Interrupt::listen(console)?;
        let replayed = with_progress("replay", console, self.events, |events| {
            let (secrets, control) = (self.secrets_dir.clone(), &interrupt.control);
            replay(&kept, self.run, expected.as_ref(), secrets, &destination, control, events)
        })?;
        if console.json {
            console.emit_json(&replayed.comparison);
        } else {
            print_kept(&replayed.run, None, None, console);
            console.show(&format!("\n{}", terminal::replay(&replayed.comparison)));
        }
        replayed.run.trouble.map_or(Ok(()), Err)?;
        Ok(interrupt
            .or(Exit::of_verdict(replayed.comparison.comparison.verdict != ReplayVerdict::Differs)))
    }
}
