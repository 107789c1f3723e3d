//! The data folder, and the results in it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed};
use wiretrial_record::{Backend, Provenance, RunRecord, RunSeed, ScenarioFacts, SetRecord};
use wiretrial_stats::{Outcome, Verdict};

use crate::{Error, write_atomically};

pub(crate) const RUN_FILE: &str = "result.json";
pub(crate) const SET_FILE: &str = "runset.json";
pub(crate) const SCENARIO_FILE: &str = "scenario.json";

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Record {
    Run(Box<RunRecord>),
    Set(Box<SetRecord>),
}

/// A result and its folder.
#[derive(Clone, Debug)]
pub struct Kept {
    pub folder: PathBuf,
    pub record: Record,
    /// What cut the job short or spoilt it, though it left this result.
    pub trouble: Option<Error>,
}

/// One line of the history.
#[derive(Clone, Debug, Serialize)]
pub struct HistoryEntry {
    pub directory: PathBuf,
    pub name: String,
    pub started_at: String,
    pub backend: Backend,
    pub seed: Seed,
    pub runs: u64,
    pub outcome: Outcome,
    pub interrupted: bool,
}

impl Store {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub(crate) fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    /// Makes the folder if need be. A new one ignores itself in git; one that was there may be
    /// the user's own.
    pub(crate) fn create(&self) -> Result<&Path, Error> {
        if !self.root.exists() {
            write_atomically(&self.root.join(".gitignore"), b"*\n")?;
        }
        fs::create_dir_all(self.runs()).map_err(Error::writing(&self.root))?;
        Ok(&self.root)
    }

    /// Opens the result that a user names: its folder, its record, its name in the history, or
    /// `last`, which with `of_sets` is the last set.
    pub fn open(&self, name: &Path, of_sets: bool) -> Result<Kept, Error> {
        let is_record = name.is_file() && (name.ends_with(RUN_FILE) || name.ends_with(SET_FILE));
        let folder = if is_record {
            name.with_file_name(".").components().collect()
        } else {
            name.to_owned()
        };
        let mut record = record_in(&folder).or_else(|| record_in(&self.runs().join(name)));
        if record.is_none() && name == Path::new("last") {
            record = self.records().into_iter().find(|path| !of_sets || path.ends_with(SET_FILE));
        }
        let missing = || {
            let problem = Diagnostic::new(
                "store.not_found",
                format!("there is no result at {}", name.display()),
            );
            problem.with_help(format!("name a folder that holds {RUN_FILE} or {SET_FILE}; `wiretrial runs` lists the kept ones"))
        };
        Kept::read(&record.ok_or_else(missing)?)
    }

    /// The kept results, newest first. Each is read when it is asked for.
    pub fn history(&self) -> impl ExactSizeIterator<Item = Result<HistoryEntry, Error>> + use<> {
        self.records().into_iter().map(|path| HistoryEntry::read(&path))
    }

    fn records(&self) -> Vec<PathBuf> {
        let folders = fs::read_dir(self.runs()).into_iter().flatten().flatten();
        let mut records: Vec<_> = folders.filter_map(|folder| record_in(&folder.path())).collect();
        records.sort_by_cached_key(|path| {
            std::cmp::Reverse((path.metadata().and_then(|file| file.modified()).ok(), path.clone()))
        });
        records
    }
}

fn record_in(folder: &Path) -> Option<PathBuf> {
    [SET_FILE, RUN_FILE].into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

impl Kept {
    /// The scenario as it was run, which needs no other file.
    pub(crate) fn scenario_file(&self) -> PathBuf {
        self.folder.join(SCENARIO_FILE)
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let record = if path.ends_with(SET_FILE) {
            Record::Set(read_record(path)?)
        } else {
            Record::Run(read_record(path)?)
        };
        Ok(Self { folder: folder_of(path), record, trouble: None })
    }
}

impl Record {
    pub(crate) fn verdict(&self) -> Option<&Verdict> {
        match self {
            Self::Run(run) => run.expect.as_ref(),
            Self::Set(set) => set.expect.as_ref(),
        }
    }

    pub fn passed(&self) -> bool {
        match self {
            Self::Run(run) => run.passed,
            Self::Set(set) => set.passed,
        }
    }
}

impl HistoryEntry {
    fn read(path: &Path) -> Result<Self, Error> {
        /// The few fields that are needed, of a run's record or a set's.
        #[derive(Deserialize)]
        struct Head {
            scenario: ScenarioFacts,
            provenance: Provenance,
            seed: RunSeed,
            passed: bool,
            outcome: Option<Outcome>,
            repetitions: Option<u64>,
            interrupted: Option<bool>,
            timing: Option<wiretrial_record::Timing>,
        }
        let head: Head = read_record(path)?;
        Ok(Self {
            directory: folder_of(path),
            name: head.scenario.name,
            started_at: head.provenance.started_at,
            backend: head.provenance.backend,
            seed: head.seed.value,
            runs: head.repetitions.unwrap_or(1),
            outcome: head.outcome.unwrap_or(if head.passed {
                Outcome::Passed
            } else {
                Outcome::Failed
            }),
            interrupted: head
                .interrupted
                .unwrap_or(head.timing.is_some_and(|timing| timing.interrupted_ns.is_some())),
        })
    }
}

fn folder_of(record: &Path) -> PathBuf {
    record.parent().unwrap_or(record).to_owned()
}

/// Refuses other formats and versions, and ignores fields that it does not know.
fn read_record<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Stamp {
        format: String,
        version: u32,
    }
    let unreadable = |cause: &dyn std::fmt::Display| {
        Diagnostic::new("store.unreadable", format!("cannot read {}: {cause}", path.display()))
    };
    let text = fs::read_to_string(path).map_err(|error| unreadable(&error))?;
    let stamp: Stamp = serde_json::from_str(&text).map_err(|error| unreadable(&error))?;
    let (format, version) = if path.ends_with(SET_FILE) {
        (SetRecord::FORMAT, SetRecord::VERSION)
    } else {
        (RunRecord::FORMAT, RunRecord::VERSION)
    };
    if (stamp.format.as_str(), stamp.version) != (format, version) {
        let cause = format!(
            "it is {} version {}, and this wiretrial reads {format} version {version}",
            stamp.format, stamp.version
        );
        return Err(unreadable(&cause).into());
    }
    Ok(serde_json::from_str(&text).map_err(|error| unreadable(&error))?)
}
