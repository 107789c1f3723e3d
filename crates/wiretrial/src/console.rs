//! Results go to standard output and problems to standard error, in colour only on a terminal.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use wiretrial_base::Diagnostic;
use wiretrial_base::codes::machine_output;
pub(crate) use wiretrial_report::command_line;
use wiretrial_report::terminal;
use wiretrial_runner::{Error, Unsaved};

use crate::engine::{Caller, Explained};
use crate::exit::Exit;

/// The width of output that goes to a file or a pipe.
const PLAIN_WIDTH: usize = 100;

#[derive(Clone)]
pub(crate) struct Console {
    pub width: usize,
    /// Standard output takes one JSON value a line, problems too, and standard error nothing.
    pub json: bool,
    /// The program that gave this command to an engine. It reads JSON.
    pub caller: Option<Arc<Caller>>,
    lost_output: Arc<AtomicBool>,
}

/// An error as JSON.
#[derive(Serialize)]
#[serde(tag = "type", rename = "error")]
pub(crate) struct Failure<'a> {
    /// The first of `problems`.
    error: Option<&'a Diagnostic>,
    exit_code: u8,
    problems: &'a [Diagnostic],
}

impl<'a> Failure<'a> {
    fn new(exit: Exit, problems: &'a [Diagnostic]) -> Self {
        Self { error: problems.first(), exit_code: exit.code(), problems }
    }
}

impl<'a> From<&'a Error> for Failure<'a> {
    fn from(error: &'a Error) -> Self {
        Self::new(error.into(), error.diagnostics())
    }
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        let width = terminal_size::terminal_size_of(io::stdout())
            .map_or(PLAIN_WIDTH, |(width, _)| width.0.into());
        Self { width, json, caller: None, lost_output: Arc::default() }
    }

    pub(crate) fn for_caller(caller: Arc<Caller>) -> Self {
        Self { caller: Some(caller), ..Self::new(true) }
    }

    /// The scenario that an engine's caller has sent in place of a file.
    pub(crate) fn unsaved(&self) -> Option<Arc<Unsaved>> {
        self.caller.as_ref()?.unsaved.clone()
    }

    /// Text for people, which may have styles.
    pub(crate) fn show(&self, text: &str) {
        self.write(anstream::stdout().lock(), |out| out.write_all(text.as_bytes()));
    }

    /// Text for programs, byte for byte.
    pub(crate) fn emit(&self, text: &str) {
        self.write(io::stdout().lock(), |out| out.write_all(text.as_bytes()));
    }

    /// One value on one line.
    pub(crate) fn emit_json(&self, value: &impl Serialize) {
        self.emit_with(|out| {
            serde_json::to_writer(&mut *out, value)?;
            out.write_all(b"\n")
        });
    }

    /// Bytes for programs, which may be too many to hold.
    pub(crate) fn emit_with(
        &self,
        write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
    ) {
        self.write(BufWriter::with_capacity(1 << 16, io::stdout().lock()), write);
    }

    /// Text for people that is not the command's result.
    pub(crate) fn tell(&self, text: &str) {
        if !self.json {
            write_to_stderr(text);
        }
    }

    pub(crate) fn warn(&self, problems: &[Diagnostic]) {
        self.tell(&terminal::diagnostics(problems));
    }

    /// Shows the error, and gives its exit code.
    pub(crate) fn fail(&self, error: &Error) -> Exit {
        self.fail_with(error.into(), error.diagnostics())
    }

    /// Shows the problems that lead to `exit`.
    pub(crate) fn fail_with(&self, exit: Exit, problems: &[Diagnostic]) -> Exit {
        if self.caller.is_some() {
            self.emit_json(&Explained::new(exit, problems));
        } else if self.json {
            self.emit_json(&Failure::new(exit, problems));
        } else {
            self.warn(problems);
        }
        exit
    }

    pub(crate) fn lost_output(&self) -> bool {
        self.lost_output.load(Ordering::Relaxed)
    }

    /// A reader that has seen enough, such as `head`, is no fault.
    pub(crate) fn write<W: Write>(&self, mut out: W, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if let Err(error) = write(&mut out).and_then(|()| out.flush())
            && error.kind() != ErrorKind::BrokenPipe
            && !self.lost_output.swap(true, Ordering::Relaxed)
        {
            // Even with `--json`, since nowhere else is left.
            write_to_stderr(&terminal::diagnostics(&[machine_output(error)]));
        }
    }
}

/// Without its styles.
pub(crate) fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn write_to_stderr(text: &str) {
    let mut stream = anstream::stderr();
    // The stream itself would write the pieces between two styles one by one.
    let is_plain = stream.current_choice() == anstream::ColorChoice::Never;
    // With standard error gone there is nowhere left to say so.
    match is_plain.then(|| plain(text)) {
        Some(plain) => io::stderr().write_all(plain.as_bytes()).ok(),
        None => stream.write_all(text.as_bytes()).ok(),
    };
}
