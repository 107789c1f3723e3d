//! The history in order, for a process that is asked for it again and again.
//!
//! A result's name says when it began, so putting them in order opens none. The list is made again
//! only when the folder has changed, and on Linux not even for a new result. A result is read once,
//! when it is first asked for.

#[cfg(target_os = "linux")]
mod watch;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::store::{
    LIMIT_FILE, RUN_FILE, SCRIPT_FILE, SET_FILE, SHRINK_FILE, SWEEP_FILE, record_of,
};
use crate::{HistoryEntry, Store};

#[derive(Default)]
pub struct HistoryIndex(Mutex<Listing>);

#[derive(Default)]
struct Listing {
    /// When the folder was changed, if any later change is sure to give it another time.
    valid_for: Option<SystemTime>,
    results: Arc<Vec<Arc<Listed>>>,
    /// It began before the list was made.
    #[cfg(target_os = "linux")]
    watch: Option<watch::Watch>,
}

/// A name in the history's folder.
pub struct Listed {
    pub name: String,
    /// Unix milliseconds, though a folder's name tells only the second.
    pub started_ms: u64,
    path: PathBuf,
    content: OnceLock<Box<(RecordKind, PathBuf, HistoryEntry)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Report,
    Run,
    Set,
    Script,
    Limit,
}

impl HistoryIndex {
    pub fn newest_first(&self, store: &Store) -> Arc<Vec<Arc<Listed>>> {
        let mut listing = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = store.runs();
        #[cfg(target_os = "linux")]
        if listing.catch_up(&folder).is_some() {
            return Arc::clone(&listing.results);
        } else if let Some(watch) = watch::Watch::begin(&folder) {
            (listing.watch, listing.valid_for) = (Some(watch), None);
        }
        let changed = folder.metadata().and_then(|it| it.modified()).ok();
        if changed.is_none() || changed != listing.valid_for {
            listing.valid_for = changed.filter(|time| has_settled(*time));
            listing.results = list(&folder, &listing.results).into();
        }
        Arc::clone(&listing.results)
    }
}

#[cfg(target_os = "linux")]
impl Listing {
    /// Puts new results in their places. `None` if the folder has to be listed.
    fn catch_up(&mut self, folder: &Path) -> Option<()> {
        let watch = self.watch.take()?;
        for name in watch.added(folder)?.into_iter().filter(|name| is_shown(name)) {
            let new = Listed::new(folder, name)?;
            if let Err(place) =
                self.results.binary_search_by(|it| it.position().cmp(&new.position()))
            {
                Arc::make_mut(&mut self.results).insert(place, new);
            }
        }
        self.watch = Some(watch);
        Some(())
    }
}

fn is_shown(name: &str) -> bool {
    !name.starts_with('.')
}

/// A file system's clock goes in ticks, of up to two seconds where it has no fractions.
fn has_settled(changed: SystemTime) -> bool {
    let is_fine = changed.duration_since(UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() > 0);
    let tick = Duration::from_millis(if is_fine { 20 } else { 2000 });
    changed.elapsed().is_ok_and(|age| age > tick)
}

fn list(folder: &Path, earlier: &[Arc<Listed>]) -> Vec<Arc<Listed>> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut unknown: HashSet<_> = names.filter(|name| is_shown(name)).collect();
    let mut results: Vec<_> =
        earlier.iter().filter(|it| unknown.remove(&it.name)).cloned().collect();
    results.extend(unknown.into_iter().filter_map(|name| Listed::new(folder, name)));
    // This sort takes those that are in order already as one run.
    results.sort_by(|one, other| one.position().cmp(&other.position()));
    results
}

/// Of `run-1800000000250-4.json` or `call-20270104T101500Z-2`.
pub(crate) fn time_in(name: &str) -> Option<u64> {
    if let Some(rest) = name.strip_prefix("run-").filter(|_| name.ends_with(".json")) {
        return rest.split(['-', '.']).next()?.parse().ok();
    }
    let time = name.rsplit('-').take(2).find_map(|word| word.parse::<jiff::Timestamp>().ok())?;
    time.as_millisecond().try_into().ok()
}

fn written_ms(path: &Path) -> Option<u64> {
    let since = path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    since.as_millis().try_into().ok()
}

impl Listed {
    fn new(folder: &Path, name: String) -> Option<Arc<Self>> {
        let path = folder.join(&name);
        let started_ms = time_in(&name).or_else(|| written_ms(&record_of(path.clone())?))?;
        Some(Arc::new(Self { name, started_ms, path, content: OnceLock::new() }))
    }

    fn position(&self) -> impl Ord {
        Self::position_of(self.started_ms, &self.name)
    }

    /// Whether it comes after the result with this time and name, which need not exist any more.
    pub fn is_older_than(&self, started_ms: u64, name: &str) -> bool {
        Self::position_of(self.started_ms, &self.name) > Self::position_of(started_ms, name)
    }

    /// Names that begin at one time differ by a number, and 10 is later than 9.
    fn position_of(started_ms: u64, name: &str) -> Reverse<(u64, usize, &str)> {
        Reverse((started_ms, name.len(), name))
    }

    pub fn is_read(&self) -> bool {
        self.content.get().is_some()
    }

    /// Its kind, its record's file and what that says, unless it cannot be read.
    pub fn read(&self) -> Option<&(RecordKind, PathBuf, HistoryEntry)> {
        if !self.is_read() {
            let record = record_of(self.path.clone())?;
            let kind = match record.file_name()?.to_str()? {
                RUN_FILE | SHRINK_FILE => RecordKind::Run,
                SET_FILE | SWEEP_FILE => RecordKind::Set,
                SCRIPT_FILE => RecordKind::Script,
                LIMIT_FILE => RecordKind::Limit,
                _ => RecordKind::Report,
            };
            let entry = HistoryEntry::read(record.clone()).ok()?;
            self.content.get_or_init(|| Box::new((kind, record, entry)));
        }
        self.content.get().map(Box::as_ref)
    }
}
