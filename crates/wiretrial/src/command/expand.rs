//! `wiretrial expand`.

use std::path::PathBuf;

use clap::Args;
use wiretrial_base::Seed;

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;
use crate::flags::loading::Loading;

#[derive(Args)]
pub(crate) struct Expand {
    /// A scenario, in YAML or JSON
    file: PathBuf,

    #[command(flatten)]
    loading: Loading,

    /// Also write out repeated events, and what link models do with this seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Expand {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let mut scenario = self.loading.load(&self.file, console)?;
        if let Some(seed) = self.seed {
            scenario = scenario.with_events_written_out(Seed(seed))?;
        }
        console.emit(&if console.json {
            scenario.canonical_json() + "\n"
        } else {
            scenario.to_yaml()
        });
        Ok(Exit::Passed)
    }
}
