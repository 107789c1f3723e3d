//! A run's steps, written down as they happen: in memory while they are few, and then in a file
//! without a name, of which even a kill leaves nothing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use wiretrial_record::experiment::StepEvent;

const HELD_IN_MEMORY: usize = 1 << 20;

/// They are kept as a report has them: one a line, with commas between.
#[derive(Default)]
pub(crate) struct Steps {
    folder: PathBuf,
    earlier: Option<File>,
    latest: Vec<u8>,
    is_begun: bool,
    /// Why some were lost.
    failure: Option<io::Error>,
}

impl Steps {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..Self::default() }
    }

    pub(crate) fn push(&mut self, event: &StepEvent) {
        if self.failure.is_none() {
            self.failure = self.write(event).err();
        }
    }

    fn write(&mut self, event: &StepEvent) -> io::Result<()> {
        if self.latest.len() >= HELD_IN_MEMORY {
            let file = match &mut self.earlier {
                Some(file) => file,
                none => none.insert(tempfile::tempfile_in(&self.folder)?),
            };
            file.write_all(&self.latest)?;
            self.latest.clear();
        }
        let lead = if std::mem::replace(&mut self.is_begun, true) { ",\n    " } else { "    " };
        self.latest.extend_from_slice(lead.as_bytes());
        Ok(serde_json::to_writer(&mut self.latest, event)?)
    }

    /// Fails if any was lost.
    pub(super) fn copy_to(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(failure) = &self.failure {
            return Err(io::Error::new(failure.kind(), failure.to_string()));
        }
        if let Some(mut earlier) = self.rewound()? {
            io::copy(&mut earlier, out)?;
        }
        out.write_all(&self.latest)
    }

    /// The same without line breaks, and nothing if any was lost.
    pub(super) fn join_to(&self, out: &mut impl Write) -> io::Result<()> {
        if self.failure.is_some() {
            return Ok(());
        }
        if let Some(earlier) = self.rewound()? {
            join(BufReader::with_capacity(1 << 16, earlier), out)?;
        }
        join(&self.latest[..], out)
    }

    fn rewound(&self) -> io::Result<Option<&File>> {
        self.earlier.as_ref().map(|mut file| file.rewind().map(|()| file)).transpose()
    }
}

fn join(mut lines: impl BufRead, out: &mut impl Write) -> io::Result<()> {
    let mut line = Vec::new();
    while lines.read_until(b'\n', &mut line)? > 0 {
        out.write_all(line.trim_ascii())?;
        line.clear();
    }
    Ok(())
}
