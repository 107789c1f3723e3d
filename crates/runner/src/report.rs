//! An experiment's report on disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use wiretrial_record::experiment::{ExperimentRecord, StepEvent, read_report};

use crate::Error;
use crate::store::unreadable;

/// The line after which a report of ours has nothing but its steps.
pub(crate) const STEPS_LINE: &str = "  \"steps\": [\n";
/// How far that line is looked for.
const LONGEST_HEAD: u64 = 32 << 20;

/// A report of version 1 to 6, whoever wrote it.
#[derive(Clone, Debug)]
pub struct StoredReport {
    pub path: PathBuf,
}

impl StoredReport {
    /// That of its file.
    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Hands each step to `on_step` as it is read, and gives the rest.
    pub fn read(&self, on_step: impl FnMut(StepEvent)) -> Result<ExperimentRecord, Error> {
        read_report(self.open()?, on_step).map_err(|error| unreadable(&self.path, error))
    }

    /// All but the steps, which are not even read if they come last.
    pub fn record(&self) -> Result<ExperimentRecord, Error> {
        let head = head(self.open()?).ok().flatten();
        let record = head.and_then(|head| read_report(head.as_bytes(), drop).ok());
        // Only our reports have `nodes`. Another's may go on after its steps.
        record.filter(|record| !record.nodes.is_empty()).map_or_else(|| self.read(drop), Ok)
    }

    /// The file's bytes.
    pub fn open(&self) -> Result<BufReader<File>, Error> {
        let open = || {
            let mut file = BufReader::with_capacity(1 << 16, File::open(&self.path)?);
            let mark = "\u{feff}".as_bytes();
            if file.fill_buf()?.starts_with(mark) {
                file.consume(mark.len());
            }
            Ok(file)
        };
        open().map_err(|error: io::Error| unreadable(&self.path, error))
    }
}

/// Whether a file is named as the reports in the history are.
pub(crate) fn is_report_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("run-") && name.ends_with(".json")
}

/// The report up to its steps, closed as if it had none.
fn head(file: impl BufRead) -> io::Result<Option<String>> {
    let (mut file, mut head) = (file.take(LONGEST_HEAD), String::new());
    while file.read_line(&mut head)? > 0 {
        if head.strip_suffix(STEPS_LINE).is_some_and(|before| before.ends_with('\n')) {
            return Ok(Some(head + "]}"));
        }
    }
    Ok(None)
}
