//! The hidden files and folders of work that is not in its place yet.
//!
//! Each is locked by the process that makes it, so one whose lock is free was left by a kill.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tempfile::{Builder, NamedTempFile, TempDir};

use crate::formats::JOURNAL;
use crate::store::entries;

const PREFIX: &str = ".wiretrial-partial-";
const LOCK: &str = "lock";
/// The part of a hidden folder that becomes the result.
pub(super) const CONTENT: &str = "content";
/// A command that puts many things into one folder must not list it for each.
const CLEARING_INTERVAL: Duration = Duration::from_secs(1);

/// Unless it `is_private`, it has the permissions of any other file.
pub(super) fn hidden_file(folder: &Path, is_private: bool) -> io::Result<NamedTempFile> {
    remove_abandoned(folder);
    let create = |path: &Path| {
        let mut options = File::options();
        // On Windows a user's own folders are private already.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if is_private { 0o600 } else { 0o666 },
        );
        #[cfg(not(unix))]
        let _ = is_private;
        options.read(true).write(true).create_new(true).open(path)
    };
    loop {
        let file = Builder::new().prefix(PREFIX).make_in(folder, create)?;
        // Where locks do not work, nobody can take it for abandoned either.
        file.as_file().lock().ok();
        // Until it was locked, another process could clear it away.
        if file.path().try_exists()? {
            return Ok(file);
        }
    }
}

/// With its lock, and an empty [`CONTENT`].
pub(super) fn hidden_folder(parent: &Path) -> io::Result<(TempDir, File)> {
    remove_abandoned(parent);
    loop {
        let folder = Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        let locked = File::create(folder.path().join(LOCK)).and_then(|lock| {
            lock.lock().ok();
            fs::create_dir(folder.path().join(CONTENT)).map(|()| lock)
        });
        match locked {
            // Until it was locked, another process could clear it away.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            locked => return locked.map(|lock| (folder, lock)),
        }
    }
}

/// Removes what killed processes left, unless it can be resumed.
pub(super) fn remove_abandoned(parent: &Path) {
    if was_just_cleared(parent) {
        return;
    }
    for path in entries(parent).filter(|path| Unfinished::is_at(path)) {
        let is_folder = path.symlink_metadata().is_ok_and(|it| it.is_dir());
        // A folder gets its lock before all else. So one without a lock is either empty, and may be
        // new, or its removal was cut short.
        if is_folder && fs::remove_dir(&path).is_ok() {
            continue;
        }
        let lock = if is_folder { path.join(LOCK) } else { path.clone() };
        let held = lock.is_file().then(|| File::open(&lock).ok()).flatten();
        let is_free = held.as_ref().map_or_else(|| !lock.exists(), |it| it.try_lock().is_ok());
        if is_free && !path.join(CONTENT).join(JOURNAL.file).exists() {
            remove(&path).ok();
        }
    }
}

fn was_just_cleared(folder: &Path) -> bool {
    static CLEARED: Mutex<BTreeMap<PathBuf, Instant>> = Mutex::new(BTreeMap::new());
    let mut cleared = CLEARED.lock().unwrap_or_else(PoisonError::into_inner);
    cleared.retain(|_, at| at.elapsed() < CLEARING_INTERVAL);
    cleared.contains_key(folder) || cleared.insert(folder.to_owned(), Instant::now()).is_some()
}

/// A file, or a folder with all that it holds. It may be gone already.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// The hidden folder of another process.
pub(crate) struct Unfinished {
    path: PathBuf,
    _lock: Option<File>,
}

impl Unfinished {
    pub(crate) fn is_at(path: &Path) -> bool {
        path.file_name().unwrap_or_default().to_string_lossy().starts_with(PREFIX)
    }

    pub(crate) fn all_in(folder: &Path) -> impl Iterator<Item = Self> + use<> {
        entries(folder).filter(|path| Self::is_at(path)).map(|path| Self { path, _lock: None })
    }

    pub(crate) fn content(&self) -> PathBuf {
        self.path.join(CONTENT)
    }

    /// `None` if its process is still at work, or another has claimed it.
    pub(crate) fn claim(self) -> Option<Self> {
        let lock = File::options().write(true).open(self.path.join(LOCK)).ok();
        let is_held = |lock: &File| matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
        (!lock.as_ref().is_some_and(is_held)).then_some(Self { _lock: lock, ..self })
    }

    /// The journal goes first, so that nothing half-removed is resumed.
    pub(crate) fn remove(self) -> io::Result<()> {
        remove(&self.content().join(JOURNAL.file)).and_then(|()| remove(&self.path))
    }
}
