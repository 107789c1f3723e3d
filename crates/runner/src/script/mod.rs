//! Scripts and jobs. Their Python finds the sections and calls them; the engine decides on retries
//! and seeds, rolls results up and keeps them.

pub(crate) mod codes;
mod conversation;
mod coverage;
mod datafile;
mod document;
mod loading;
mod manifest;
mod output;
mod printing;
mod python;
mod seeds;
mod selection;
mod task;
mod turn;
mod wire;

use std::num::NonZeroU32;
use std::path::PathBuf;

use wiretrial_base::Time;
use wiretrial_record::ScriptRecord;

pub(crate) use self::coverage::Coverage;
pub use self::loading::Script;
pub use self::manifest::{Argument, ArgumentValue, Manifest};
pub use self::python::guard_script_if_asked;
pub(crate) use self::python::interpreter;
pub use self::selection::Selection;
use crate::Error;

/// What the caller chose for all scripts. It wins over what they choose themselves.
#[derive(Clone, Debug, Default)]
pub struct ScriptOptions {
    pub datafile: Option<PathBuf>,
    pub selection: Selection,
    pub max_failures: Option<NonZeroU32>,
    /// What passes only on a retry fails.
    pub fails_flaky: bool,
    /// For the runs that sections make.
    pub data_dir: Option<PathBuf>,
    pub backend: Option<String>,
    /// The first script is the process that started this one, and prints to this descriptor.
    pub attach: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScriptKind {
    Script,
    /// Its `main` runs scripts.
    Job,
}

/// What happens while a script runs.
pub enum ScriptEvent<'a> {
    /// By Python, C code or a child process, to either stream.
    Printed(&'a [u8]),
    /// The attempt of that label is followed by retry `number`, after the `wait`.
    Retrying { label: &'a str, number: usize, retries: u32, wait: Time },
}

/// A script or job that has run.
pub struct Scripted {
    pub record: ScriptRecord,
    /// Unless it could not be written.
    pub folder: Option<PathBuf>,
    /// What cut it short or spoilt it.
    pub troubles: Vec<Error>,
    /// That which stopped it, if its Python got one.
    pub signal: Option<u8>,
}
