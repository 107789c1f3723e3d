//! Results appear whole or not at all, and never replace one another: each is built in a hidden
//! folder and then renamed into place.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::TempDir;
use wiretrial_base::Diagnostic;
use wiretrial_record::Provenance;

use crate::store::{RUN_FILE, SCENARIO_FILE, SET_FILE};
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
            [RUN_FILE, SET_FILE, SCENARIO_FILE].contains(&name)
                || ["series-", "packets-", "capture-", "run-"]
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
        let problem = Diagnostic::new("store.occupied", format!("{} {obstacle}", folder.display()));
        Err(problem
            .with_help("a result never replaces anything: name a new folder, or remove this one")
            .into())
    }
}

/// A result that is being written. Dropping it removes all of it.
pub(crate) struct Staging {
    destination: Destination,
    /// Held so that others can tell this folder from one whose process was killed.
    _lock: File,
    folder: TempDir,
}

impl Staging {
    pub(crate) fn begin(destination: &Destination) -> Result<Self, Error> {
        destination.check()?;
        // It must be on the destination's file system, and an existing folder may be a mount.
        let parent = match destination {
            Destination::History(store) => store.create()?,
            Destination::Folder(folder) if folder.is_dir() => folder,
            Destination::Folder(folder) => parent_of(folder),
        };
        let begin = || {
            fs::create_dir_all(parent)?;
            remove_abandoned(parent);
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
                let label = format!("{name}-{}", compact_time(provenance));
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
    names.sort_by_key(|name| (name == RUN_FILE || name == SET_FILE, name != SCENARIO_FILE));
    // Of two runs that were sent to one folder, only the first can claim it.
    File::create_new(to.join(SCENARIO_FILE))?;
    names.iter().try_for_each(|name| fs::rename(from.join(name), to.join(name)))
}

/// Removes what killed processes left. `CONTENT` is made only once the lock is held.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let folder = entry.path();
        let is_staging = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && folder.join(CONTENT).is_dir();
        if is_staging && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            fs::remove_dir_all(folder).ok();
        }
    }
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// Writes a file inside a staged result.
pub(crate) fn write_json(path: &Path, value: &impl Serialize, pretty: bool) -> Result<(), Error> {
    let write = || {
        let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
        if pretty {
            serde_json::to_writer_pretty(&mut file, value)
        } else {
            serde_json::to_writer(&mut file, value)
        }?;
        file.write_all(b"\n")?;
        file.flush()
    };
    write().map_err(Error::writing(path))
}

/// Makes or replaces a file, so that it is never seen half-written. What is not a plain file,
/// such as `/dev/stdout` or a link, is written through instead.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<(), Error> {
    let write = || {
        if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
            return fs::write(path, content);
        }
        fs::create_dir_all(parent_of(path))?;
        let mut file = tempfile::Builder::new()
            .prefix(PREFIX)
            .make_in(parent_of(path), |path| File::create_new(path))?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(Error::writing(path))
}
