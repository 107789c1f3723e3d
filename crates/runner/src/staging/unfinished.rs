//! The hidden folder of a result that was never put in its place.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::{CONTENT, LOCK, PREFIX};
use crate::store::entries;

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

    pub(crate) fn path(&self) -> &Path {
        &self.path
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
}
