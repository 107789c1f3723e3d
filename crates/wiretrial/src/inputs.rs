//! What `run` and `validate` are given: files, and the values to read them with.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::Value as Json;
use wiretrial_report::printable;
use wiretrial_runner::{Entry, Error, Matrix, Request};

use crate::arguments::{Loading, param};
use crate::console::{Console, Failure};
use crate::given::{Given, Scope};

#[derive(Args)]
pub(crate) struct Inputs {
    /// Scenarios and experiments in YAML or JSON, names of bundled templates, Python scripts,
    /// `job FILE.py` or `manifest FILE.tem`
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    loading: Loading,

    /// Take each of these values of a param in turn; may be repeated, for every combination
    #[arg(short, long, value_name = "NAME=V1,V2", value_parser = param)]
    matrix: Vec<(String, String)>,

    /// The same from a file: lists of values by name, or a list of combinations
    #[arg(long, value_name = "FILE")]
    matrix_file: Option<PathBuf>,

    /// The profile of every experiment, or of a manifest; "" is the defaults [default: the file's own]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,

    /// A folder with a file for each secret [default: /run/secrets/wiretrial]
    #[arg(long, value_name = "DIR")]
    secrets_dir: Option<PathBuf>,
}

impl Inputs {
    pub(crate) fn request(&self, console: &Console) -> Result<Request, Error> {
        Ok(Request {
            files: self.files.clone(),
            unsaved: console.unsaved(),
            loading: self.loading.options(),
            matrix: Matrix::new(&self.matrix, self.matrix_file.as_deref())?,
            profile: self.profile.clone(),
            secrets_folder: self.secrets_dir.clone(),
            ..Request::default()
        })
    }

    /// The values of params as flags. `send` gives the path by which others find a file.
    pub(crate) fn values(
        &self,
        send: impl FnOnce(&Path) -> Result<PathBuf, Error>,
    ) -> Result<Vec<String>, Error> {
        let params = self.loading.options().params;
        let params = params.iter().map(|(name, value)| format!("--param={name}={value}"));
        let lists = self.matrix.iter().map(|(name, values)| format!("--matrix={name}={values}"));
        let file = self.matrix_file.as_deref().map(send).transpose()?;
        let file = file.map(|path| format!("--matrix-file={}", path.display()));
        Ok(params.chain(lists).chain(file).collect())
    }

    /// Without the values of params, which each entry knows.
    pub(crate) fn given(&self) -> impl Iterator<Item = Given> {
        let flags = [
            Given::switch("--allow-outside-files", self.loading.allow_outside_files, Scope::Any),
            Given::valued("--profile", self.profile.as_ref(), Scope::Experiments),
            self.secrets_flag(),
        ];
        flags.into_iter().flatten()
    }

    pub(crate) fn secrets_flag(&self) -> Option<Given> {
        let folder = self.secrets_dir.as_ref().map(|folder| folder.display());
        Given::valued("--secrets-dir", folder, Scope::Experiments)
    }
}

/// The keys by which a line of JSON tells which entry it is about.
#[derive(Serialize)]
pub(crate) struct About {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<Json>,
}

impl From<&Entry> for About {
    fn from(entry: &Entry) -> Self {
        let matrix = (!entry.matrix.is_empty()).then(|| entry.matrix.iter().cloned().collect());
        Self { file: entry.file.display().to_string(), matrix }
    }
}

/// Shows why entries were refused.
#[derive(Default)]
pub(crate) struct Refusals {
    latest: Option<Error>,
}

impl Refusals {
    pub(crate) fn show(&mut self, entry: &Entry, error: &Error, console: &Console) {
        #[derive(Serialize)]
        struct Refusal<'a> {
            #[serde(flatten)]
            failure: Failure<'a>,
            #[serde(flatten)]
            about: About,
            #[serde(skip_serializing_if = "Option::is_none")]
            experiment: Option<&'a str>,
            valid: bool,
        }
        if console.caller.is_some() {
            console.fail(error);
            return;
        }
        if console.json {
            return console.emit_json(&Refusal {
                failure: error.into(),
                about: entry.into(),
                experiment: entry.experiment.as_ref().map(|experiment| experiment.name()),
                valid: !matches!(error, Error::Invalid(_)),
            });
        }
        // All the combinations of a matrix may share one mistake.
        let latest = self.latest.replace(error.clone());
        if latest.is_none_or(|latest| latest.diagnostics() != error.diagnostics()) {
            if !entry.matrix.is_empty() {
                console.tell(&format!("{}\n", printable(&entry.to_string())));
            }
            console.warn(error.diagnostics());
        }
    }
}
