//! Keeps the start of one output stream in a file, and counts the rest.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wiretrial_base::Diagnostic;

use super::problem;

const LONGEST_LOG: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Log {
    /// After a write has failed, its error stands in place of the file.
    file: Option<(PathBuf, io::Result<File>)>,
    pub(super) bytes: u64,
    dropped_line_ends: u64,
    drops_an_open_line: bool,
}

impl Log {
    /// Without a folder it only counts.
    pub(super) fn create(folder: Option<&Path>, name: &str) -> Result<Self, Diagnostic> {
        let Some(path) = folder.map(|folder| folder.join(name)) else { return Ok(Self::default()) };
        let file = File::create(&path).map_err(|error| problem::cannot_write(&path, &error))?;
        Ok(Self { file: Some((path, Ok(file))), ..Self::default() })
    }

    pub(super) fn take(&mut self, chunk: &[u8]) {
        let room = LONGEST_LOG.saturating_sub(self.bytes) as usize;
        let (kept, dropped) = chunk.split_at(room.min(chunk.len()));
        self.bytes += chunk.len() as u64;
        if let Some((_, state)) = &mut self.file
            && let Ok(file) = state
            && let Err(error) = file.write_all(kept)
        {
            *state = Err(error);
        }
        self.dropped_line_ends += memchr::memchr_iter(b'\n', dropped).count() as u64;
        if let Some(last) = dropped.last() {
            self.drops_an_open_line = *last != b'\n';
        }
    }

    /// The lines that the file lacks, in whole or in part.
    pub(super) fn lines_dropped(&self) -> u64 {
        self.dropped_line_ends + u64::from(self.drops_an_open_line)
    }

    /// The file's name, if there is one and all went into it.
    pub(super) fn file_name(&self) -> Result<Option<String>, Diagnostic> {
        match &self.file {
            Some((path, Err(error))) => Err(problem::cannot_write(path, error)),
            Some((path, Ok(_))) => Ok(path.file_name().map(|name| name.to_string_lossy().into())),
            None => Ok(None),
        }
    }
}
