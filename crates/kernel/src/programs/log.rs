//! Keeps the start of one output stream in a file, and counts the rest.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wiretrial_base::Diagnostic;
use wiretrial_expr::Secrets;

use super::problem;

const LONGEST_LOG: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Log {
    /// After a write has failed, its error stands in place of the file.
    file: Option<(PathBuf, io::Result<File>)>,
    secrets: Arc<Secrets>,
    /// The latest bytes, in which a secret may have begun.
    held: Vec<u8>,
    written: usize,
    pub(super) bytes: u64,
    dropped_line_ends: u64,
    drops_an_open_line: bool,
}

impl Log {
    /// Without a folder it only counts.
    pub(super) fn create(
        folder: Option<&Path>,
        name: &str,
        secrets: &Arc<Secrets>,
    ) -> Result<Self, Diagnostic> {
        let Some(path) = folder.map(|folder| folder.join(name)) else { return Ok(Self::default()) };
        let file = File::create(&path).map_err(|error| problem::cannot_write(&path, &error))?;
        Ok(Self { file: Some((path, Ok(file))), secrets: secrets.clone(), ..Self::default() })
    }

    pub(super) fn take(&mut self, chunk: &[u8]) {
        let room = LONGEST_LOG.saturating_sub(self.bytes) as usize;
        let (dropped, reach) = (&chunk[room.min(chunk.len())..], self.secrets.reach());
        // What lies just past the limit tells whether a secret begins before it.
        if self.bytes < LONGEST_LOG + reach as u64 {
            self.held.extend_from_slice(chunk);
            self.write(self.secrets.safe_cut(&self.held, self.held.len().saturating_sub(reach)));
        }
        self.bytes += chunk.len() as u64;
        self.dropped_line_ends += memchr::memchr_iter(b'\n', dropped).count() as u64;
        if let Some(last) = dropped.last() {
            self.drops_an_open_line = *last != b'\n';
        }
    }

    pub(super) fn finish(&mut self) {
        self.write(self.held.len());
    }

    /// Lets go of so many of the held bytes.
    fn write(&mut self, length: usize) {
        let mut bytes: Vec<_> = self.held.drain(..length).collect();
        self.secrets.mask_bytes(&mut bytes);
        bytes.truncate(LONGEST_LOG as usize - self.written);
        self.written += bytes.len();
        if let Some((_, state)) = &mut self.file
            && let Ok(file) = state
            && let Err(error) = file.write_all(&bytes)
        {
            *state = Err(error);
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
