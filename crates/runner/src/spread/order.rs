//! What each worker is told and given.

use std::collections::BTreeSet;
use std::env;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use wiretrial_base::Seed;
use wiretrial_expr::Secrets;
use wiretrial_record::Shard;

use super::Luggage;
use super::luggage::{Piece, free_of};
use crate::store::unreadable;
use crate::{Error, Unsaved};

/// Enough that workers end together, though they differ in speed or join late.
const SHARDS_A_THREAD: u64 = 8;
/// A run in real time is worth a shard of its own, since a shard under way is lost as a whole.
const SHARDS_IN_REAL_TIME: u64 = 1000;

pub struct Order {
    pub(crate) file: PathBuf,
    pub(crate) unsaved: Option<Unsaved>,
    pub(crate) luggage: Luggage,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) is_real_time: bool,
    /// Of each shard.
    pub(crate) jobs: u64,
}

/// An order that can be sent.
pub(super) struct Packed {
    /// Without the seed and the shard.
    words: Vec<String>,
    unsaved: Option<Unsaved>,
    files: Vec<Piece>,
    folders: BTreeSet<PathBuf>,
    is_real_time: bool,
    jobs: u64,
}

impl Order {
    /// Sends this file too, and gives the path by which a worker finds it.
    pub fn send(&mut self, path: &Path) -> Result<PathBuf, Error> {
        let path = from_here(path)?;
        self.luggage.add(&path);
        Ok(path)
    }

    /// `flags` are those of `run` that shape the result.
    pub(super) fn pack(self, mut flags: Vec<String>) -> Result<Packed, Error> {
        let Self { file, unsaved, luggage, secrets, is_real_time, jobs } = self;
        flags.extend([format!("--jobs={jobs}"), "--".to_owned(), file.display().to_string()]);
        flags.iter().try_for_each(|word| free_of(&secrets, word, &"the command's options"))?;
        unsaved.iter().try_for_each(|it| free_of(&secrets, &it.text, &file.display()))?;
        let (folders, files) = (luggage.folders.clone(), luggage.checked(&secrets)?);
        Ok(Packed { words: flags, unsaved, files, folders, is_real_time, jobs })
    }
}

impl Packed {
    /// Into how many shards `runs` are split for so many threads.
    pub(super) fn shards(&self, runs: u64, threads: u32) -> u32 {
        // A cluster that scales with its load has no worker yet.
        let threads = u64::from(threads.max(2));
        let least = if self.is_real_time { SHARDS_IN_REAL_TIME } else { 0 };
        let wanted = (threads * SHARDS_A_THREAD).max(least).min(runs.div_ceil(self.jobs));
        wanted.clamp(1, Shard::MOST.into()) as u32
    }

    pub(super) fn to_json(&self, seed: Option<Seed>, shards: &[Shard]) -> Value {
        let seed = seed.map(|seed| format!("--seed={}", seed.0));
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "words": Vec::from_iter(seed.iter().chain(&self.words)),
            "unsaved": self.unsaved,
            "files": self.files,
            "folders": self.folders,
            "shards": Vec::from_iter(shards.iter().map(Shard::to_string)),
        })
    }
}

/// `path` from the working folder, through no link but its last part. A worker has the files in the
/// same places around a working folder of its own.
pub fn from_here(path: &Path) -> Result<PathBuf, Error> {
    let cannot = |error| unreadable(path, error);
    let (folder, name) = match path.file_name().filter(|_| !path.is_dir()) {
        Some(name) => (path.parent().unwrap_or(path), Some(name)),
        None => (path, None),
    };
    let here = env::current_dir().and_then(|here| here.canonicalize()).map_err(cannot)?;
    let there = folder.join(".").canonicalize().map_err(cannot)?;
    let shared = here.components().zip(there.components()).take_while(|(a, b)| a == b).count();
    let up = here.components().skip(shared).map(|_| Component::ParentDir);
    let parts = up.chain(there.components().skip(shared)).chain(name.map(Component::Normal));
    Ok(Some(PathBuf::from_iter(parts)).filter(|it| *it != Path::new("")).unwrap_or(".".into()))
}
