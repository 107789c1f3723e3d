//! What `run` and `validate` are given: files, and the values to read them with.

use std::path::{Path, PathBuf};

use clap::Args;
use wiretrial_runner::{Error, Matrix, Request};

use super::given::{Given, Scope};
use super::loading::Loading;
use super::values::param;
use crate::console::Console;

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
