//! `wiretrial secret`. No value comes from an argument or goes to the screen.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use clap::{Args, Subcommand};
use serde_json::json;
use wiretrial_base::Diagnostic;
use wiretrial_base::codes::machine_input;
use wiretrial_report::printable;
use wiretrial_runner::{Error, UserSecrets, check_secret_name};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
#[command(after_help = "An experiment uses one as {{secret.NAME}}. The variable \
    WIRETRIAL_SECRET_NAME and a file NAME in the secrets folder both win over a stored one.")]
pub(crate) struct Secret {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Store a secret, typed unseen or piped in
    Set {
        /// Its name
        name: String,
        /// Taken only so that a value given by mistake is not repeated in the error.
        #[arg(hide = true, allow_hyphen_values = true)]
        stray: Vec<OsString>,
    },
    /// Name the stored secrets
    List,
    /// Remove a stored secret
    Delete {
        /// Its name
        name: String,
    },
}

impl Secret {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let secrets = UserSecrets::locate()?;
        let file = printable(&secrets.path().display().to_string());
        let tell = |name: &str, stored: bool, text: String| match console.json {
            true => console.emit_json(&json!({ "name": name, "stored": stored })),
            false => console.show(&(text + "\n")),
        };
        match &self.action {
            Action::Set { stray, .. } if !stray.is_empty() => return Err(not_an_argument().into()),
            Action::Set { name, .. } => {
                set(&secrets, name)?;
                tell(name, true, format!("Stored {name} in {file}"));
            }
            Action::List => {
                let names = secrets.names()?;
                names.iter().for_each(|name| tell(name, true, printable(name)));
                if names.is_empty() {
                    console.tell("No secrets are stored.\n");
                }
            }
            Action::Delete { name } => {
                secrets.delete(name)?;
                tell(name, false, format!("Removed {name} from {file}"));
            }
        }
        Ok(Exit::Passed)
    }
}

fn set(secrets: &UserSecrets, name: &str) -> Result<(), Error> {
    if !io::stdin().is_terminal() {
        return secrets.set(name, io::stdin());
    }
    check_secret_name(name)?;
    let value = rpassword::prompt_password(format!("Value of {name}: "))
        .map_err(|error| Error::Machine(machine_input(error)))?;
    secrets.set(name, value.as_bytes())
}

fn not_an_argument() -> Diagnostic {
    Diagnostic::new("option.secret", "a secret's value cannot be an argument, where others see it")
        .with_help("give only the name, and type the value when asked or pipe it in")
}
