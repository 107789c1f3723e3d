//! A run's steps, from which each client reads at its own pace. They are in memory while they are
//! few, and then in a file without a name.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::SpooledTempFile;
use tokio::sync::watch;
use wiretrial_runner::Error;

use crate::workbench::locked;

const HELD_IN_MEMORY: usize = 256 << 10;
const PAGE_BYTES: u64 = 1 << 20;
/// A batch is marked only this far from the last mark, which keeps the marks of a long run few.
const MARK_BYTES: u64 = 16 << 10;

pub(super) struct StepLog {
    folder: PathBuf,
    written: Mutex<Written>,
    /// Whether no more will come. It is also touched by each batch.
    is_closed: watch::Sender<bool>,
}

struct Written {
    /// A line of JSON for each step. The first error takes its place.
    file: Result<SpooledTempFile, Error>,
    marks: Vec<Mark>,
    end: Mark,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    steps: u64,
    bytes: u64,
}

impl StepLog {
    pub(super) fn new(folder: &Path) -> Self {
        let file = Ok(tempfile::spooled_tempfile_in(HELD_IN_MEMORY, folder));
        let written = Written { file, marks: vec![Mark::default()], end: Mark::default() };
        Self { folder: folder.to_owned(), written: written.into(), is_closed: Default::default() }
    }

    pub(super) fn count(&self) -> u64 {
        locked(&self.written).end.steps
    }

    pub(super) fn append(&self, lines: &[u8], steps: u64) {
        let Written { file, marks, end } = &mut *locked(&self.written);
        let write = |file: &mut SpooledTempFile| {
            file.seek(SeekFrom::Start(end.bytes)).and_then(|_| file.write_all(lines))
        };
        if let Ok(Err(error)) = file.as_mut().map(write) {
            *file = Err(Error::writing(&self.folder)(error));
        }
        *end = Mark { steps: end.steps + steps, bytes: end.bytes + lines.len() as u64 };
        if marks.last().is_some_and(|last| end.bytes - last.bytes >= MARK_BYTES) {
            marks.push(*end);
        }
        self.is_closed.send_modify(|_| {});
    }

    pub(super) fn close(&self) {
        self.is_closed.send_replace(true);
    }

    /// Whether there is a step at `position`, once that is known.
    pub(super) async fn reaches(&self, position: u64) -> bool {
        let mut changes = self.is_closed.subscribe();
        loop {
            let is_closed = *changes.borrow_and_update();
            let is_there = self.count() > position;
            if is_there || is_closed {
                return is_there;
            }
            changes.changed().await.ok();
        }
    }

    /// The lines of the step at `from` and of about a page after it.
    pub(super) fn read(&self, from: u64) -> Result<String, Error> {
        let (first, mut lines) = self.page_around(from)?;
        let earlier = lines.split_inclusive('\n').take((from - first).try_into().unwrap_or(!0));
        lines.drain(..earlier.map(str::len).sum::<usize>());
        Ok(lines)
    }

    fn page_around(&self, step: u64) -> Result<(u64, String), Error> {
        let Written { file, marks, end } = &mut *locked(&self.written);
        let start = marks[marks.partition_point(|mark| mark.steps <= step) - 1];
        let beyond = marks.partition_point(|mark| mark.bytes < start.bytes + PAGE_BYTES);
        let length = marks.get(beyond).unwrap_or(end).bytes - start.bytes;
        let read = |file: &mut SpooledTempFile| {
            file.seek(SeekFrom::Start(start.bytes))?;
            io::read_to_string(file.take(length))
        };
        let lines = read(file.as_mut().map_err(|error| error.clone())?);
        Ok((start.steps, lines.map_err(Error::writing(&self.folder))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_from_any_step_join_up_while_more_are_written() {
        let folder = tempfile::tempdir().unwrap();
        let log = StepLog::new(folder.path());
        let line = |n: u64| format!("{n:0>99}\n");
        for batch in 0..4000 {
            log.append(String::from_iter((batch * 7..batch * 7 + 7).map(line)).as_bytes(), 7);
            if batch % 500 == 0 {
                assert!(log.read(3).unwrap().starts_with(&line(3)));
            }
        }
        for from in [0, 1, 167, 168, 27_999, 28_000, u64::MAX] {
            let mut read = String::new();
            while let page = log.read(from + read.len() as u64 / 100).unwrap()
                && !page.is_empty()
            {
                assert!(page.len() < 1_100_000);
                read += &page;
            }
            assert!(read == String::from_iter((from..28_000).map(line)), "from {from}");
        }
    }
}
