//! The data folder, and the results in it.

use std::cmp::Reverse;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use wiretrial_base::Seed;
use wiretrial_base::codes::{store_not_found, store_not_scenario, store_unreadable};
use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::Node;
use wiretrial_record::{
    LimitRecord, RunRecord, ScriptRecord, SetHead, SetRecord, ShrinkRecord, SweepRecord,
};
use wiretrial_stats::Verdict;

use crate::formats::{RECORDS, StoredFormat};
use crate::index::time_in;
use crate::report::is_report_name;
use crate::staging::create_whole;
use crate::{Error, HistoryEntry, StoredReport, codes};

pub(crate) const RUN_FILE: &str = "result.json";
pub(crate) const SET_FILE: &str = "runset.json";
pub(crate) const SWEEP_FILE: &str = "sweep.json";
pub(crate) const SCRIPT_FILE: &str = "script.json";
pub(crate) const LIMIT_FILE: &str = "limit.json";
pub(crate) const SHRINK_FILE: &str = "shrink.json";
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
    Sweep(Box<SweepRecord>),
}

/// A result and its folder.
#[derive(Clone, Debug)]
pub struct Kept {
    pub folder: PathBuf,
    pub record: Record,
    /// What cut the job short or spoilt it, though it left this result.
    pub trouble: Option<Error>,
}

/// Whatever a user may name as a result.
#[derive(Clone, Debug)]
pub enum Stored {
    Folder(Box<Kept>),
    /// One run of an experiment.
    Report(StoredReport),
    /// A script's or a job's, and its folder.
    Script(Box<ScriptRecord>, PathBuf),
    /// A search for a limit, and its folder.
    Limit(Box<LimitRecord>, PathBuf),
    /// A shrunk scenario, and its folder.
    Shrink(Box<ShrinkRecord>, PathBuf),
}

impl Stored {
    /// `path` is a record, a report, or a folder with one.
    pub(crate) fn at(path: &Path) -> Result<Self, Error> {
        let path = result_at(path).ok_or_else(|| unreadable(path, "there is no result"))?;
        Ok(if path.ends_with(SCRIPT_FILE) {
            Self::Script(read_record(&path)?, folder_of(&path))
        } else if path.ends_with(LIMIT_FILE) {
            Self::Limit(read_record(&path)?, folder_of(&path))
        } else if path.ends_with(SHRINK_FILE) {
            Self::Shrink(read_record(&path)?, folder_of(&path))
        } else if is_record(&path) {
            Self::Folder(Box::new(Kept::read(&path)?))
        } else {
            Self::Report(StoredReport { path })
        })
    }

    /// The tree says where the result is kept.
    pub(crate) fn tree_and_seed(self) -> Result<(Node, Option<Seed>), Error> {
        let (mut tree, seed, (key, path)) = match self {
            Self::Folder(kept) => {
                let (tree, seed) = match &kept.record {
                    Record::Run(run) => (Node::from(&**run), &run.seed),
                    Record::Set(set) => (Node::from(&**set), &set.seed),
                    Record::Sweep(sweep) => (Node::from(&**sweep), &sweep.seed),
                };
                (tree, Some(seed.value), ("folder", kept.folder))
            }
            Self::Report(report) => {
                let mut timeline = Timeline::default();
                let record = report.read(|step| timeline.push(&step))?;
                (
                    Node::of_experiment(&record, &timeline),
                    Some(record.seed),
                    ("report", report.path),
                )
            }
            Self::Limit(limit, folder) => {
                (Node::from(&*limit), Some(limit.seed.value), ("folder", folder))
            }
            Self::Shrink(record, folder) => (Node::from(&*record), None, ("folder", folder)),
            Self::Script(record, folder) => (record.tree, None, ("folder", folder)),
        };
        tree.properties.push((key.to_owned(), path.display().to_string()));
        Ok((tree, seed))
    }
}

impl Store {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of the history.
    pub fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    /// Makes the folder if need be. A new one ignores itself in git; one that was there may be
    /// the user's own.
    pub fn create(&self) -> Result<&Path, Error> {
        if !self.runs().is_dir() {
            create_whole(&self.root, |new| fs::write(new.join(".gitignore"), "*\n"))
                .and_then(|()| fs::create_dir_all(self.runs()))
                .map_err(Error::writing(&self.root))?;
        }
        Ok(&self.root)
    }

    /// Opens the result that a user names: its folder, its record or report, its name in the
    /// history, or `last`.
    pub fn find(&self, name: &Path) -> Result<Stored, Error> {
        self.find_where(name, |_| true)
    }

    /// The same for a scenario's result, where `last` with `of_sets` is the last set.
    pub fn open(&self, name: &Path, of_sets: bool) -> Result<Kept, Error> {
        let may_be_last = |path: &Path| path.ends_with(SET_FILE) || !of_sets && is_record(path);
        let is_replayable =
            |kept: &Kept| !matches!(&kept.record, Record::Set(set) if set.is_of_experiment());
        match self.find_where(name, may_be_last)? {
            Stored::Folder(kept) if is_replayable(&kept) => Ok(*kept),
            Stored::Script(..) => {
                Err(crate::script::codes::script_not_replayed(name.display()).into())
            }
            _ => Err(store_not_scenario(name.display()).into()),
        }
    }

    fn find_where(
        &self,
        name: &Path,
        may_be_last: impl Fn(&Path) -> bool,
    ) -> Result<Stored, Error> {
        let in_history = self.runs().join(name);
        let mut found = [name, &in_history, &in_history.with_added_extension("json")]
            .into_iter()
            .find_map(result_at);
        if found.is_none() && name == Path::new("last") {
            found = self.last(may_be_last);
        }
        match found {
            Some(path) => Stored::at(&path),
            None if is_report_name(name) && name.components().count() == 1 => {
                Err(codes::runs_not_found(name.display()).into())
            }
            None => Err(store_not_found(name.display()).into()),
        }
    }

    /// The kept results, newest first. Each is read when it is asked for.
    pub fn history(&self) -> impl ExactSizeIterator<Item = Result<HistoryEntry, Error>> + use<> {
        self.records(|_| true).map(HistoryEntry::read)
    }

    /// The result that began last, or the script that made it.
    fn last(&self, may_be_last: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let newest = self.records(&may_be_last).next()?;
        let script = self.records(|path| path.ends_with(SCRIPT_FILE) && may_be_last(path)).next();
        script.filter(|script| script_ended_ms(script) > started_ms(&newest)).or(Some(newest))
    }

    /// By when they began, which a copy keeps. A name tells the second, so records are read only to
    /// order one second's results, when those are reached, and for a name without a time.
    fn records<F: Fn(&Path) -> bool>(
        &self,
        is_wanted: F,
    ) -> impl ExactSizeIterator<Item = PathBuf> + use<F> {
        let dated = entries(&self.runs()).filter_map(|entry| {
            let name = entry.file_name()?.to_string_lossy().into_owned();
            let record = record_of(entry).filter(|record| is_wanted(record))?;
            let second = time_in(&name).or_else(|| started_ms(&record)).unwrap_or(0) / 1000;
            Some((second, name, record))
        });
        let mut dated = Vec::from_iter(dated);
        dated.sort_unstable_by_key(|(second, ..)| Reverse(*second));
        let mut ordered = 0;
        (0..dated.len()).map(move |at| {
            if at == ordered {
                ordered = dated.partition_point(|(second, ..)| *second >= dated[at].0);
                // Names that begin at one time differ by a number, and 10 is later than 9.
                dated[at..ordered].sort_by_cached_key(|(_, name, record)| {
                    Reverse((started_ms(record), name.len(), name.clone()))
                });
            }
            std::mem::take(&mut dated[at].2)
        })
    }
}

fn started_ms(record: &Path) -> Option<u64> {
    let entry = HistoryEntry::read(record.to_owned()).ok()?.in_common_terms();
    entry.started_at.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}

fn script_ended_ms(record: &Path) -> Option<u64> {
    let script: ScriptRecord = read_record(record).ok()?;
    Some(started_ms(record)?.saturating_add(script.tree.elapsed_ns.as_millis()))
}

/// Nothing if the folder cannot be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The file at `path`, or the record or the only report in that folder.
fn result_at(path: &Path) -> Option<PathBuf> {
    if path.is_file() {
        return Some(path.to_owned());
    }
    record_in(path).or_else(|| {
        let mut reports = entries(path).filter(|path| is_report_name(path));
        reports.next().filter(|_| reports.next().is_none())
    })
}

/// The file that tells of an entry of the history.
pub(crate) fn record_of(entry: PathBuf) -> Option<PathBuf> {
    if is_report_name(&entry) && entry.is_file() { Some(entry) } else { record_in(&entry) }
}

fn is_record(path: &Path) -> bool {
    [RUN_FILE, SET_FILE, SWEEP_FILE].iter().any(|name| path.ends_with(name))
}

fn record_in(folder: &Path) -> Option<PathBuf> {
    RECORDS.iter().map(|record| folder.join(record.file)).find(|path| path.is_file())
}

impl Kept {
    /// The scenario as it was run, which needs no other file.
    pub(crate) fn scenario_file(&self) -> PathBuf {
        self.folder.join(SCENARIO_FILE)
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let record = if path.ends_with(SET_FILE) {
            Record::Set(read_record(path)?)
        } else if path.ends_with(SWEEP_FILE) {
            Record::Sweep(read_record(path)?)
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
            Self::Sweep(_) => None,
        }
    }

    /// Of a set or a sweep.
    pub fn head(&self) -> Option<&SetHead> {
        match self {
            Self::Run(_) => None,
            Self::Set(set) => Some(set),
            Self::Sweep(sweep) => Some(sweep),
        }
    }

    /// It has done all that was asked of it, though it has no verdict.
    pub fn is_finished_shard(&self) -> bool {
        self.head().and_then(SetHead::finished_shard).is_some()
    }

    pub fn passed(&self) -> bool {
        match self {
            Self::Run(run) => run.passed,
            Self::Set(set) => set.passed,
            Self::Sweep(sweep) => sweep.passed,
        }
    }
}

/// `.` for a bare name.
pub(crate) fn folder_of(file: &Path) -> PathBuf {
    file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")).to_owned()
}

pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Error {
    store_unreadable(path.display(), cause).into()
}

/// `path` has the name of a record.
pub(crate) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    StoredFormat::of_record(path).ok_or_else(|| unreadable(path, "it is no record"))?.read(path)
}
