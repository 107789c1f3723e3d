//! The append-only file of a set's finished runs.
//!
//! It is a series of blocks, each behind its length and checksum. The first is a [`Header`] in
//! JSON, and the others hold rows. Reading ends at the first block that is not whole, so a write
//! that was cut short costs only its own runs.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use wiretrial_stats::Metrics;

use super::Header;
use super::rows::{Block, Key, Rows};
use crate::Error;
use crate::formats::JOURNAL;
use crate::set::Sample;
use crate::store::unreadable;

/// The least time between two writes. A set that is over sooner never makes the file.
const PATIENCE: Duration = Duration::from_millis(100);

pub(crate) struct Journal {
    state: Arc<Mutex<State>>,
    /// Dropping it ends the thread that writes what quick runs leave behind a slow one.
    _alive: mpsc::Sender<()>,
}

struct State {
    path: PathBuf,
    header: Vec<u8>,
    file: Option<File>,
    waiting: Block,
    written_at: Instant,
    /// After a write that failed, nothing that follows could be read.
    failure: Option<Error>,
}

impl Journal {
    pub(super) fn new(folder: &Path, header: &Header) -> Self {
        let state = Arc::new(Mutex::new(State {
            path: folder.join(JOURNAL.file),
            header: serde_json::to_vec(header).expect("a header is plain data"),
            file: None,
            waiting: Block::default(),
            written_at: Instant::now(),
            failure: None,
        }));
        let (alive, ended) = mpsc::channel();
        let shared = state.clone();
        let write_leftovers = move || {
            while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                // The next run to finish meets the failure.
                lock(&shared).write_if_due().ok();
            }
        };
        // Without the thread, leftovers wait for the next run.
        thread::Builder::new().spawn(write_leftovers).ok();
        Self { state, _alive: alive }
    }

    pub(crate) fn record(&self, key: Key, sample: &Sample, metrics: &Metrics) -> Result<(), Error> {
        let mut state = lock(&self.state);
        state.waiting.push(key, sample, metrics);
        state.write_if_due()
    }

    /// Makes the file if need be, and writes all that is waiting.
    pub(super) fn flush(&self) -> Result<(), Error> {
        lock(&self.state).write()
    }

    /// Flushes it and puts it on the disk, before another copy of its runs is removed.
    pub(super) fn sync(&self) -> Result<(), Error> {
        let mut state = lock(&self.state);
        state.write()?;
        state.file.iter().try_for_each(File::sync_all).map_err(Error::writing(&state.path))
    }

    /// Removes it, since its runs are elsewhere too.
    pub(super) fn discard(self) {
        let mut state = lock(&self.state);
        state.waiting.clear();
        state.file.take().map(drop).map(|()| fs::remove_file(&state.path));
    }
}

impl Drop for Journal {
    /// Completes the file, if there is one. The thread is left nothing to write.
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        if state.file.is_some() {
            state.write().ok();
        }
        state.waiting.clear();
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn write_if_due(&mut self) -> Result<(), Error> {
        let is_due = !self.waiting.bytes().is_empty() && self.written_at.elapsed() >= PATIENCE;
        if is_due { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = self.append().map_err(Error::writing(&self.path)).err();
        }
        self.waiting.clear();
        self.written_at = Instant::now();
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn append(&mut self) -> io::Result<()> {
        let rows = Some(self.waiting.bytes()).filter(|rows| !rows.is_empty());
        if let Some(file) = &mut self.file {
            return rows.map_or(Ok(()), |rows| write_block(file, rows));
        }
        // A file without a whole run is not worth keeping, so it has no name to be kept by.
        let unnamed = self.path.with_extension("new");
        let mut file = File::create(&unnamed)?;
        let mut blocks = [&self.header[..]].into_iter().chain(rows);
        let written = blocks.try_for_each(|block| write_block(&mut file, block));
        let named = written.and_then(|()| fs::rename(&unnamed, &self.path));
        named.inspect_err(|_| drop(fs::remove_file(&unnamed)))?;
        self.file = Some(file);
        Ok(())
    }
}

fn write_block(file: &mut File, block: &[u8]) -> io::Result<()> {
    let length = u32::try_from(block.len()).map_err(io::Error::other)?;
    file.write_all([length, crc32fast::hash(block)].map(u32::to_le_bytes).as_flattened())?;
    file.write_all(block)
}

/// `None` at the end of what is whole. A machine that lost power may leave zeros there.
fn read_block(file: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut next = |length: u32| {
        let mut bytes = Vec::new();
        file.by_ref().take(length.into()).read_to_end(&mut bytes).map(|_| bytes)
    };
    let frame = next(8)?;
    let (&[length, checksum], _) = frame.as_chunks() else { return Ok(None) };
    let block = next(u32::from_le_bytes(length))?;
    let is_whole = !block.is_empty() && crc32fast::hash(&block) == u32::from_le_bytes(checksum);
    Ok(is_whole.then_some(block))
}

/// A journal that an earlier command left.
pub(crate) struct Journaled {
    pub folder: PathBuf,
    pub header: Header,
}

impl Journaled {
    pub(super) fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(JOURNAL.file);
        let block = File::open(&path).and_then(|mut file| read_block(&mut file));
        let block = block.map_err(|error| unreadable(&path, error))?;
        let block = block.ok_or_else(|| unreadable(&path, "it is no journal, or is damaged"))?;
        let header = Header::parse(&path, &block)?;
        Ok(Self { folder: folder.to_owned(), header })
    }

    /// Gives each run to `take`, in the order in which they finished, and counts them.
    pub(super) fn read(
        &self,
        mut take: impl FnMut(Key, Sample, &mut Metrics) -> Result<(), Error>,
    ) -> Result<u64, Error> {
        let mut seen = BTreeSet::new();
        let path = self.folder.join(JOURNAL.file);
        let cannot = |error| unreadable(&path, error);
        let mut file = BufReader::new(File::open(&path).map_err(cannot)?);
        read_block(&mut file).map_err(cannot)?;
        while let Some(block) = read_block(&mut file).map_err(cannot)? {
            let mut rows = Rows::new(&block);
            while !rows.is_empty() {
                let row = rows
                    .read()
                    .filter(|(key, sample)| self.header.admits(*key, sample) && seen.insert(*key));
                let (key, sample) = row.ok_or_else(|| unreadable(&path, "it is damaged"))?;
                take(key, sample, &mut rows.metrics)?;
            }
        }
        Ok(seen.len() as u64)
    }
}
