//! Results appear whole or not at all, and never replace one another: each is built in a hidden
//! folder or file and then renamed into place.

mod file;
mod unfinished;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wiretrial_base::codes::store_occupied;
use wiretrial_record::Provenance;

pub(crate) use self::file::{StagedFile, write_json};
pub use self::file::{check_writable, write_atomically, write_durably};
pub(crate) use self::unfinished::Unfinished;
use crate::parts::{JOURNAL_FILE, SHARD_FILE};
use crate::store::{
    LIMIT_FILE, RUN_FILE, SCENARIO_FILE, SCRIPT_FILE, SET_FILE, SWEEP_FILE, entries, folder_of,
};
use crate::{Error, Store};

const PREFIX: &str = ".wiretrial-partial-";
const LOCK: &str = "lock";
const CONTENT: &str = "content";

/// Where a result is to be kept.
#[derive(Clone, Debug)]
pub enum Destination {
    /// In the history, under a name made from the scenario's and the time.
    History(Store),
    /// In exactly this folder.
    Folder(PathBuf),
}

impl Destination {
    /// Refuses a folder in which a result's files might meet others of the same name.
    pub fn check(&self) -> Result<(), Error> {
        let Self::Folder(folder) = self else { return Ok(()) };
        let is_taken = |name: &str| {
            [
                RUN_FILE,
                SET_FILE,
                SWEEP_FILE,
                SCRIPT_FILE,
                LIMIT_FILE,
                SCENARIO_FILE,
                JOURNAL_FILE,
                SHARD_FILE,
            ]
            .contains(&name)
                || ["series-", "packets-", "capture-", "run-", "point-"]
                    .iter()
                    .any(|prefix| name.starts_with(prefix))
        };
        let names =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let obstacle = match names
            .filter_map(|name| name.into_string().ok())
            .filter(|name| is_taken(name))
            .min()
        {
            Some(name) => format!("already holds {name}"),
            None if folder.exists() && !folder.is_dir() => "is not a folder".to_owned(),
            None => return Ok(()),
        };
        Err(store_occupied(folder.display(), obstacle).into())
    }

    /// Makes the folder in which a result is built, and clears it of abandoned ones.
    fn workplace(&self) -> Result<PathBuf, Error> {
        self.check()?;
        self.unchecked_workplace()
    }

    fn unchecked_workplace(&self) -> Result<PathBuf, Error> {
        // It must be on the destination's file system, and an existing folder may be a mount.
        let folder = match self {
            Self::History(store) => store.create()?.to_owned(),
            Self::Folder(folder) if folder.is_dir() => folder.clone(),
            Self::Folder(folder) => folder_of(folder),
        };
        fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        remove_abandoned(&folder);
        Ok(folder)
    }
}

/// A result that is being written. Dropping it removes all of it, unless it has a journal.
pub(crate) struct Staging {
    destination: Destination,
    /// Held so that others can tell this folder from one whose process was killed.
    _lock: File,
    folder: TempDir,
}

impl Staging {
    pub(crate) fn begin(destination: &Destination) -> Result<Self, Error> {
        destination.check()?;
        Self::begin_unchecked(destination)
    }

    /// For a result that replaces the one at `destination`.
    pub(crate) fn begin_unchecked(destination: &Destination) -> Result<Self, Error> {
        let parent = &destination.unchecked_workplace()?;
        let begin = || {
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
            let lock = File::create(folder.path().join(LOCK))?;
            // Where locks do not work, nobody can take the folder for abandoned either.
            lock.lock().ok();
            fs::create_dir(folder.path().join(CONTENT))?;
            Ok(Self { destination: destination.clone(), _lock: lock, folder })
        };
        begin().map_err(Error::writing(parent))
    }

    /// Where the result's files go.
    pub(crate) fn path(&self) -> PathBuf {
        self.folder.path().join(CONTENT)
    }

    /// Puts the result in its place. `name` and its time name it in the history.
    pub(crate) fn commit(self, name: &str, provenance: &Provenance) -> Result<PathBuf, Error> {
        self.destination.check()?;
        match &self.destination {
            Destination::History(store) => {
                let label = format!("{}-{}", portable_name(name), compact_time(provenance));
                // A rename fails on a folder that holds anything, so a taken name stays safe.
                take_free_name(&store.runs(), &label, "", |folder| fs::rename(self.path(), folder))
            }
            Destination::Folder(folder) => {
                let moved = if folder.is_dir() {
                    move_entries(&self.path(), folder)
                } else {
                    fs::rename(self.path(), folder)
                };
                moved.map_err(Error::writing(folder)).map(|()| folder.clone())
            }
        }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.folder.disable_cleanup(self.path().join(JOURNAL_FILE).exists());
    }
}

/// Whether this is one of the files and folders of which a set or a sweep is made.
pub(crate) fn is_of_a_result(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let number = name
        .strip_prefix("run-")
        .or(name.strip_prefix("point-"))
        .map(|rest| rest.trim_end_matches(".json"));
    [SET_FILE, SWEEP_FILE, SCENARIO_FILE, SHARD_FILE].contains(&&*name)
        || number.is_some_and(|it| it.parse::<u64>().is_ok())
}

/// As much of `name` as every file system takes.
pub(crate) fn portable_name(name: &str) -> String {
    const LONGEST: usize = 120;
    let words = name.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if name.is_empty() { "unnamed" } else { &name[..name.floor_char_boundary(LONGEST)] }.to_owned()
}

/// `20270104T101500Z`, which every file system takes.
fn compact_time(provenance: &Provenance) -> String {
    let seconds = provenance.started_at.chars().take_while(|&c| c != '.');
    seconds.filter(char::is_ascii_alphanumeric).chain(['Z']).collect()
}

/// Tries `stem`, `stem-2` and so on in `folder`, until `take` succeeds or fails on a free name.
fn take_free_name(
    folder: &Path,
    stem: &str,
    extension: &str,
    mut take: impl FnMut(&Path) -> io::Result<()>,
) -> Result<PathBuf, Error> {
    let (mut path, mut number) = (folder.join(format!("{stem}{extension}")), 1);
    loop {
        match take(&path) {
            Err(_) if path.symlink_metadata().is_ok() => number += 1,
            outcome => return outcome.map_err(Error::writing(&path)).map(|()| path.clone()),
        }
        path.set_file_name(format!("{stem}-{number}{extension}"));
    }
}

/// The record goes last, since it is what makes a folder a result.
fn move_entries(from: &Path, to: &Path) -> io::Result<()> {
    let mut names =
        fs::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort_by_key(|name| {
        (
            [RUN_FILE, SET_FILE, SWEEP_FILE].iter().any(|it| name == it),
            name != SCENARIO_FILE,
            name.clone(),
        )
    });
    // Of two runs that were sent to one folder, only the first can claim it.
    let claim = names.iter().find(|name| from.join(name).is_file());
    claim.map(|first| File::create_new(to.join(first))).transpose()?;
    names.iter().try_for_each(|name| fs::rename(from.join(name), to.join(name)))
}

/// Removes what killed processes left, unless it can be resumed. A folder gets its `CONTENT`, and a file its length, only
/// once its lock is held.
fn remove_abandoned(parent: &Path) {
    let is_free = |lock: &Path| File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok());
    for path in entries(parent).filter(|path| Unfinished::is_at(path)) {
        let has_journal = || path.join(CONTENT).join(JOURNAL_FILE).exists();
        if path.join(CONTENT).is_dir() && is_free(&path.join(LOCK)) && !has_journal() {
            fs::remove_dir_all(path).ok();
        } else if path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) && is_free(&path) {
            fs::remove_file(path).ok();
        }
    }
}
