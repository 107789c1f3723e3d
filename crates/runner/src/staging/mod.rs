//! Results appear whole or not at all, and never replace one another: each is built in a hidden
//! folder or file and then renamed into place.

mod arrival;
mod file;
mod unfinished;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use wiretrial_base::codes::store_occupied;
use wiretrial_record::Provenance;

pub(crate) use self::file::{StagedFile, write_json, write_staged, write_text};
pub use self::file::{check_writable, write_atomically, write_new, write_privately};
pub(crate) use self::unfinished::Unfinished;
use self::unfinished::{CONTENT, hidden_folder, remove, remove_abandoned};
use crate::formats::{JOURNAL, RECORDS, SHARD};
use crate::store::{SCENARIO_FILE, SET_FILE, SWEEP_FILE, entries, folder_of};
use crate::{Error, Store};

/// A result that took so long is put on the disk before it appears. For quicker ones, of which a
/// matrix makes thousands, that would take longer than to make them again.
const WORTH_SYNCING: Duration = Duration::from_secs(1);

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
        self.recover()?;
        let is_taken = |name: &str| {
            main_files().any(|file| file == name)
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

    /// Deals with what a kill has left in a user's folder, or beside it if that was new.
    pub(crate) fn recover(&self) -> Result<(), Error> {
        let Self::Folder(folder) = self else { return Ok(()) };
        remove_abandoned(folder);
        remove_abandoned(&folder_of(folder));
        arrival::finish_move(folder).map_err(Error::writing(folder))
    }

    /// Makes the folder in which a result is built.
    fn workplace(&self) -> Result<PathBuf, Error> {
        // It must be on the destination's file system, and an existing folder may be a mount.
        let folder = match self {
            Self::History(store) => store.create()?.to_owned(),
            Self::Folder(folder) if folder.is_dir() => folder.clone(),
            Self::Folder(folder) => folder_of(folder),
        };
        fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        Ok(folder)
    }
}

/// A result that is being written. Dropping it removes all of it, unless it has a journal.
pub(crate) struct Staging {
    destination: Destination,
    /// Held so that others can tell this folder from one whose process was killed.
    _lock: File,
    folder: TempDir,
    began: Instant,
}

impl Staging {
    pub(crate) fn begin(destination: &Destination) -> Result<Self, Error> {
        destination.check()?;
        Self::begin_unchecked(destination)
    }

    /// For a result that replaces the one at `destination`.
    pub(crate) fn begin_unchecked(destination: &Destination) -> Result<Self, Error> {
        let parent = &destination.workplace()?;
        let (folder, lock) = hidden_folder(parent).map_err(Error::writing(parent))?;
        Ok(Self { destination: destination.clone(), _lock: lock, folder, began: Instant::now() })
    }

    /// Where the result's files go.
    pub(crate) fn path(&self) -> PathBuf {
        self.folder.path().join(CONTENT)
    }

    /// Puts the result in its place. `name` and its time name it in the history.
    pub(crate) fn commit(self, name: &str, provenance: &Provenance) -> Result<PathBuf, Error> {
        self.commit_over(None, name, provenance)
    }

    /// The same for a set that takes the place of the `earlier` one, whose runs its journal has.
    pub(crate) fn commit_over(
        self,
        earlier: Option<&Path>,
        name: &str,
        provenance: &Provenance,
    ) -> Result<PathBuf, Error> {
        let content = &self.path();
        let syncs = earlier.is_some() || self.began.elapsed() >= WORTH_SYNCING;
        for path in main_files().map(|file| content.join(file)).filter(|it| syncs && it.exists()) {
            // Windows syncs only a file that is open for writing.
            let synced = File::options().write(true).open(&path).and_then(|it| it.sync_all());
            synced.map_err(Error::writing(&path))?;
        }
        let folder = match &self.destination {
            Destination::History(store) => {
                let label = format!("{}-{}", portable_name(name), compact_time(provenance));
                // A rename fails on a folder that holds anything, so a taken name stays safe.
                let folder =
                    take_free_name(&store.runs(), &label, "", |it| fs::rename(content, it))?;
                // It leaves the history in one step, and goes with the hidden folder. If it cannot,
                // the history merely has both.
                earlier.map(|earlier| fs::rename(earlier, self.folder.path().join("replaced")));
                folder
            }
            Destination::Folder(folder) => {
                earlier.map_or(Ok(()), remove_set).map_err(Error::writing(folder))?;
                self.destination.check()?;
                let moved = if folder.is_dir() {
                    arrival::move_into(content, folder)
                } else {
                    fs::rename(content, folder)
                };
                moved.map_err(Error::writing(folder)).map(|()| folder.clone())?
            }
        };
        if syncs {
            sync(&folder).and_then(|()| sync(&folder_of(&folder))).ok();
        }
        Ok(folder)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.folder.disable_cleanup(self.path().join(JOURNAL.file).exists());
    }
}

/// Makes `folder` with what `fill` puts there, unless it exists or another process is quicker.
pub(crate) fn create_whole(
    folder: &Path,
    fill: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let parent = folder_of(folder);
    if folder.exists() {
        // A kill may have come just after it was made.
        remove_abandoned(&parent);
        return Ok(());
    }
    fs::create_dir_all(&parent)?;
    let (hidden, _lock) = hidden_folder(&parent)?;
    let content = hidden.path().join(CONTENT);
    fill(&content)?;
    fs::rename(content, folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
}

/// Those by which a result is opened, replayed, resumed and merged.
fn main_files() -> impl Iterator<Item = &'static str> {
    RECORDS.iter().map(|record| record.file).chain([SCENARIO_FILE, SHARD.file, JOURNAL.file])
}

/// Takes a set or a sweep out of a user's folder, which keeps what is not ours. Without its record
/// it is no result any more, and while it has its journal, `--resume` removes the rest.
fn remove_set(folder: &Path) -> io::Result<()> {
    let is_numbered = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let rest = name.strip_prefix("run-").or(name.strip_prefix("point-"));
        rest.is_some_and(|rest| rest.trim_end_matches(".json").parse::<u64>().is_ok())
    };
    let main = [SET_FILE, SWEEP_FILE, SHARD.file, SCENARIO_FILE].map(|file| folder.join(file));
    let numbered = entries(folder).filter(is_numbered);
    main.into_iter()
        .chain(numbered)
        .chain([folder.join(JOURNAL.file)])
        .try_for_each(|it| remove(&it))
}

/// Puts the names in `folder` on the disk.
fn sync(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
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
