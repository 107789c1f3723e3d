//! The flags of scripts, and the options that a manifest adds to a command line.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgAction, ArgMatches, Args, Command};
use wiretrial_base::{Diagnostic, quoted};
use wiretrial_runner::{Argument, ArgumentValue, Manifest, ScriptOptions, Selection, Store};

use crate::flags::given::{Given, Scope};

#[derive(Args)]
pub(super) struct ScriptFlags {
    /// A YAML file of parameters and attributes for the script and its containers
    #[arg(long, value_name = "FILE")]
    datafile: Option<PathBuf>,

    /// Run only these containers, or what an expression such as "And('^Bgp', Not('soak'))" takes
    #[arg(long, value_name = "NAME", num_args = 1..)]
    uids: Vec<String>,

    /// Run only the Testcases of these groups, or of such an expression
    #[arg(long, value_name = "NAME", num_args = 1..)]
    groups: Vec<String>,

    /// Block a script's later Testcases once this many have failed
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroU32>,

    /// The first script is the calling Python, which prints to this descriptor
    #[arg(long, hide = true, value_name = "FD")]
    attach: Option<i32>,
}

impl ScriptFlags {
    pub(super) fn options(
        &self,
        store: &Store,
        backend: Option<String>,
        fails_flaky: bool,
    ) -> Result<ScriptOptions, Diagnostic> {
        // It would be taken for a name, and never run.
        let is_file = |word: &&String| word.contains('.') && Path::new(word).is_file();
        if let Some(file) = self.uids.iter().chain(&self.groups).find(is_file) {
            let message = format!("{} is a file, and stands among the names", quoted(file));
            return Err(Diagnostic::new("option.invalid", message)
                .with_help("name the files before `--uids` and `--groups`"));
        }
        Ok(ScriptOptions {
            datafile: self.datafile.clone(),
            selection: Selection::new(&self.uids, &self.groups)?,
            max_failures: self.max_failures,
            fails_flaky,
            // A script may change its working folder.
            data_dir: std::path::absolute(store.root()).ok(),
            backend,
            attach: self.attach,
        })
    }

    pub(super) fn given(&self) -> impl Iterator<Item = Given> {
        let flags = [
            ("--datafile", self.datafile.is_some()),
            ("--uids", !self.uids.is_empty()),
            ("--groups", !self.groups.is_empty()),
            ("--max-failures", self.max_failures.is_some()),
        ];
        flags.into_iter().filter_map(|(name, is_on)| Given::switch(name, is_on, Scope::Scripts))
    }
}

/// The manifest's options as words, but for those that `typed` has already.
pub(super) fn manifest_words(
    path: &Path,
    run: &Command,
    typed: &ArgMatches,
) -> Result<Vec<OsString>, Diagnostic> {
    let options = run.get_arguments().filter(|it| !it.is_hide_set());
    let options = options.filter_map(|option| Some((option.get_long()?, option)));
    let options = Vec::from_iter(options.filter(|(name, _)| !["help", "profile"].contains(name)));
    let names = Vec::from_iter(options.iter().map(|(name, _)| *name));
    let profile = typed.get_one::<String>("profile").filter(|name| !name.is_empty());
    let mut words = Vec::new();
    for Argument { name, value } in Manifest::read(path, profile.map(|it| &**it), &names)?.arguments
    {
        let Some((_, option)) = options.iter().find(|(long, _)| *long == name) else { continue };
        let id = option.get_id().as_str();
        let is_typed = typed.value_source(id) == Some(ValueSource::CommandLine);
        match value {
            ArgumentValue::Words(values) if name == "param" => {
                let own =
                    Vec::from_iter(typed.get_many::<(String, String)>(id).into_iter().flatten());
                let is_open =
                    |it: &&String| own.iter().all(|own| it.split('=').next() != Some(&own.0));
                words.extend(values.iter().filter(is_open).map(|it| format!("--param={it}")));
            }
            _ if is_typed => {}
            ArgumentValue::Switch(is_on) => words.extend(is_on.then(|| format!("--{name}"))),
            ArgumentValue::Words(values) if matches!(option.get_action(), ArgAction::Append) => {
                words.extend(values.iter().map(|value| format!("--{name}={value}")));
            }
            ArgumentValue::Words(values) => words.push(format!("--{name}={}", values.join(","))),
        }
    }
    Ok(words.into_iter().map(OsString::from).collect())
}
