//! The formats that carry a name and a version, and the file that holds each.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use wiretrial_record::{
    LimitRecord, RunRecord, ScriptRecord, SetRecord, ShrinkRecord, SweepRecord,
};

use crate::store::{
    LIMIT_FILE, RUN_FILE, SCRIPT_FILE, SET_FILE, SHRINK_FILE, SWEEP_FILE, unreadable,
};
use crate::{Error, codes};

#[derive(Clone, Copy, Debug)]
pub struct StoredFormat {
    pub file: &'static str,
    pub name: &'static str,
    /// The one that is written, and the last that is read.
    pub version: u32,
}

/// One of these makes a folder a result. The commonest is looked for first.
pub(crate) const RECORDS: &[StoredFormat] = &[
    StoredFormat::new(RUN_FILE, RunRecord::FORMAT, RunRecord::VERSION),
    StoredFormat::new(SET_FILE, SetRecord::FORMAT, SetRecord::VERSION),
    StoredFormat::new(SWEEP_FILE, SweepRecord::FORMAT, SweepRecord::VERSION),
    StoredFormat::new(SCRIPT_FILE, ScriptRecord::FORMAT, ScriptRecord::VERSION),
    StoredFormat::new(LIMIT_FILE, LimitRecord::FORMAT, LimitRecord::VERSION),
    StoredFormat::new(SHRINK_FILE, ShrinkRecord::FORMAT, ShrinkRecord::VERSION),
];
pub(crate) const JOURNAL: StoredFormat = StoredFormat::new("runs.journal", "wiretrial-journal", 0);
pub(crate) const SHARD: StoredFormat = StoredFormat::new("shard.json", "wiretrial-shard", 0);
pub(crate) const SECRETS: StoredFormat = StoredFormat::new("secrets.json", "wiretrial-secrets", 0);

/// What every version of every format has.
#[derive(Deserialize)]
pub(crate) struct Stamp {
    format: String,
    version: u32,
}

impl StoredFormat {
    const fn new(file: &'static str, name: &'static str, version: u32) -> Self {
        Self { file, name, version }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        RECORDS.iter().copied().chain([JOURNAL, SHARD, SECRETS])
    }

    /// That of the record which is named as `path` is.
    pub(crate) fn of_record(path: &Path) -> Option<Self> {
        RECORDS.iter().copied().find(|format| path.ends_with(format.file))
    }

    /// Refuses another format, or a later version, in the file at `path`.
    pub(crate) fn admit(self, path: &Path, Stamp { format, version }: Stamp) -> Result<(), Error> {
        if format != self.name {
            Err(unreadable(path, format!("it is {format}, not {}", self.name)))
        } else if version > self.version {
            Err(codes::store_newer(path.display(), version, self.version).into())
        } else {
            Ok(())
        }
    }

    /// Ignores fields that it does not know. The stamp is read first, since the rest of a later
    /// version may have any shape.
    pub(crate) fn parse<T: DeserializeOwned>(self, path: &Path, json: &[u8]) -> Result<T, Error> {
        let damaged = |error| unreadable(path, error);
        let json = str::from_utf8(json).map_err(|error| unreadable(path, error))?;
        self.admit(path, serde_json::from_str(json).map_err(damaged)?)?;
        serde_json::from_str(json).map_err(damaged)
    }

    pub(crate) fn read<T: DeserializeOwned>(self, path: &Path) -> Result<T, Error> {
        self.parse(path, &std::fs::read(path).map_err(|error| unreadable(path, error))?)
    }
}
