//! `wiretrial init`.

use std::path::PathBuf;

use clap::Args;
use wiretrial_base::Diagnostic;
use wiretrial_report::printable;
use wiretrial_runner::write_atomically;

use super::Outcome;
use super::reference::schema_text;
use crate::console::{Console, command_line};
use crate::exit::Exit;

const STARTER: &str = include_str!("starter.yaml");
/// The starter's first line names it.
const SCHEMA_FILE: &str = "wiretrial.schema.json";

#[derive(Args)]
pub(crate) struct Init {
    /// The file to write, or the folder to write scenario.yaml in
    #[arg(default_value = "scenario.yaml")]
    file: PathBuf,
}

impl Init {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let file = match self.file.extension().filter(|_| !self.file.is_dir()) {
            None => self.file.join("scenario.yaml"),
            Some(extension) if extension.eq_ignore_ascii_case("json") => {
                let problem = Diagnostic::new("init.json", "the starter is YAML, for its comments");
                return Err(problem
                    .with_help("end its name in .yaml; `wiretrial expand --json` makes JSON of it")
                    .into());
            }
            Some(_) => self.file.clone(),
        };
        let name = file.display().to_string();
        if file.symlink_metadata().is_ok() {
            let problem = Diagnostic::new("init.exists", format!("{name} already exists"));
            return Err(problem
                .with_help("name another file, as in `wiretrial init other.yaml`")
                .into());
        }
        let schema = file.with_file_name(SCHEMA_FILE);
        if schema.symlink_metadata().is_err() {
            write_atomically(&schema, schema_text().as_bytes())?;
        }
        write_atomically(&file, STARTER.as_bytes())?;
        let command = printable(&command_line(&["run", &name]));
        console.show(&format!(
            "Wrote {}. Editors complete its keys from {SCHEMA_FILE} beside it.\n\
             Run it with: {command}\n",
            printable(&name)
        ));
        Ok(Exit::Passed)
    }
}
