//! What the engine's caller gets in place of a record, which it reads from disk if it wants it.

use std::path::{self, Path, PathBuf};

use serde::Serialize;
use wiretrial_runner::{Ended, Kept, Record};

#[derive(Serialize)]
#[serde(tag = "type", rename = "kept")]
pub(crate) struct Whereabouts {
    /// Which file and combination, from 1. Each attempt at it has a line.
    entry: u64,
    kind: Kind,
    /// The folder, or an experiment's report, which a stopped run lacks.
    path: Option<PathBuf>,
    /// Of a folder, whose record may be long.
    passed: Option<bool>,
    /// The command that makes it again, given its seed; empty if there is none.
    repeat: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Run,
    Set,
    Sweep,
    Experiment,
    Limit,
}

impl Whereabouts {
    pub(crate) fn of_kept(entry: u64, kept: &Kept, repeat: String) -> Self {
        let kind = match kept.record {
            Record::Run(_) => Kind::Run,
            Record::Set(_) => Kind::Set,
            Record::Sweep(_) => Kind::Sweep,
        };
        let passed = Some(kept.record.passed());
        Self { entry, kind, path: absolute(&kept.folder), passed, repeat }
    }

    pub(crate) fn of_limit(folder: &Path, passed: bool) -> Self {
        let (path, passed) = (absolute(folder), Some(passed));
        Self { entry: 1, kind: Kind::Limit, path, passed, repeat: String::new() }
    }

    pub(crate) fn of_ended(entry: u64, ended: &Ended, repeat: String) -> Self {
        let path = ended.report_path().and_then(absolute);
        Self { entry, kind: Kind::Experiment, path, passed: None, repeat }
    }
}

/// JSON cannot hold a name that is not Unicode, so below such a folder a path stays relative.
fn absolute(path: &Path) -> Option<PathBuf> {
    let absolute = path::absolute(path).ok().filter(|path| path.to_str().is_some());
    Some(absolute.unwrap_or_else(|| path.to_owned()))
}
