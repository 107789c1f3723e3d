//! The command line: its commands, and the options that all of them take.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use wiretrial_base::Diagnostic;
use wiretrial_report::printable;

use crate::command::compare::Compare;
use crate::command::doctor::Doctor;
use crate::command::emulate::Emulate;
use crate::command::exec::Exec;
use crate::command::expand::Expand;
use crate::command::init::Init;
use crate::command::limit::Limit;
use crate::command::link::Link;
use crate::command::merge::Merge;
use crate::command::reference::{Capabilities, Profiles, Schema};
use crate::command::relay::Relay;
use crate::command::replay::Replay;
use crate::command::report::Report;
use crate::command::run::Run;
use crate::command::runs::Runs;
use crate::command::secret::Secret;
use crate::command::send::Send;
use crate::command::serve::Serve;
use crate::command::show::Show;
use crate::command::shrink::Shrink;
use crate::command::templates::Templates;
use crate::command::validate::Validate;
use crate::console::{Console, command_line};
use crate::engine::Query;
use crate::exit::Exit;

/// The data folder, inside a project's.
pub(crate) const PROJECT_DATA: &str = ".wiretrial";

/// Puts networked software on trial: describe a network, its traffic and what must hold, and get
/// a verdict that can be repeated.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "New here? `wiretrial init` writes a scenario to start from."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Where results are kept [default: .wiretrial]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "WIRETRIAL_DATA_DIR",
        hide_env_values = true,
        help_heading = "Everywhere"
    )]
    pub data_dir: Option<PathBuf>,

    /// Print one JSON value a line, problems too, and nothing to standard error
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub json: bool,
}

impl Arguments {
    /// Ends the process on `--help`, `--version` or a wrong call.
    pub(crate) fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
                && Path::new(word).is_file()
            {
                let tip = format!("to run it: {}", printable(&command_line(&["run", word])));
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            let mut options = std::env::args_os().take_while(|word| word != "--");
            if error.use_stderr() && options.any(|word| word == "--json") {
                Console::new(true).fail(&refusal(&error).into());
                std::process::exit(Exit::Invalid.code().into());
            }
            error.exit()
        })
    }

    /// The same, with the options of a manifest that `words`, from which it was read, do not have.
    pub(crate) fn with_manifest(self, mut words: Vec<OsString>) -> Result<Self, Diagnostic> {
        let is_manifest =
            |word: &OsString| word == "manifest" || word.as_encoded_bytes().ends_with(b".tem");
        let (Command::Run(run), true) = (&self.command, words.iter().any(is_manifest)) else {
            return Ok(self);
        };
        let mut all = Self::command();
        all.build();
        let typed = all.try_get_matches_from_mut(&words).map_err(|error| refusal(&error))?;
        let (Some(command), Some(typed)) =
            (all.find_subcommand("run"), typed.subcommand_matches("run"))
        else {
            return Ok(self);
        };
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end..end, run.added_words(command, typed)?);
        Self::try_parse_from(words)
            .map_err(|error| refusal(&error).with_help("mend it in the manifest's `arguments`"))
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.json || matches!(&self.command, Command::Run(run) if run.implies_json())
    }

    /// Refuses `--json` where it would change nothing.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        use Command::{Completions, Exec, Init};
        if self.json && matches!(self.command, Exec(_) | Init(_) | Completions { .. }) {
            let problem = Diagnostic::new("option.unused", "this command has no JSON to print");
            return Err(problem.with_help("leave out `--json`"));
        }
        Ok(())
    }
}

/// What is wrong with a call, without the usage that follows it.
pub(crate) fn refusal(error: &clap::Error) -> Diagnostic {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().map(str::trim);
    let paragraph = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    Diagnostic::new("option.invalid", paragraph.join(" "))
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run scenarios, experiments and scripts, judge them and keep the results
    Run(Box<Run>),
    /// Serve the editor and the HTTP API until Ctrl-C
    Serve(Serve),
    /// Run one command behind a bad link, without a scenario
    Exec(Exec),
    /// Open a local port with a bad link behind it
    Link(Link),
    /// Delay or break what passes through a port, on any system
    Relay(Relay),
    /// Send one message, without a file
    #[command(subcommand)]
    Send(Send),
    /// Serve emulators until Ctrl-C
    Emulate(Emulate),
    /// Judge the shards of a set or a sweep as one
    Merge(Merge),
    /// Find the value of a param at which a file's checks stop holding
    Limit(Box<Limit>),
    /// Make a kept run again, and say whether it went alike
    Replay(Replay),
    /// Find the smallest scenario that fails as a kept run did
    Shrink(Shrink),
    /// Write a kept result as Markdown, HTML, SVG or JUnit XML
    Report(Report),
    /// List the kept results, newest first
    Runs(Runs),
    /// Say what changed between two sets or sweeps, or between the loads of two runs
    Compare(Compare),
    /// Store, list or remove the secrets that experiments use
    Secret(Secret),
    /// Write a commented scenario to start from, and its JSON Schema
    Init(Init),
    /// Check scenarios and experiments without running them
    Validate(Validate),
    /// Print a scenario with its params, templates, shortcuts and files written out
    Expand(Expand),
    /// Print a scenario's nodes, links, routes and paths
    Show(Show),
    /// Print the JSON Schema of scenarios or of experiments, or the OpenAPI document
    Schema(Schema),
    /// List the bundled experiments, or print one
    Templates(Templates),
    /// List the types of an experiment's nodes
    Nodes,
    /// List the link profiles, or print one
    Profiles(Profiles),
    /// List the features, and which backend runs each
    Capabilities(Capabilities),
    /// Check that this machine can run real programs, and say how to fix it if not
    Doctor(Doctor),
    /// Serve the Python library
    #[command(hide = true)]
    Engine {
        #[command(subcommand)]
        query: Option<Query>,
    },
    /// Print the version
    Version,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
