//! Results go to standard output and problems to standard error, in colour only on a terminal.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use wiretrial_base::Diagnostic;
pub(crate) use wiretrial_report::command_line;
use wiretrial_report::terminal;
use wiretrial_runner::Error;

use crate::exit::Exit;

/// The width of output that goes to a file or a pipe.
const PLAIN_WIDTH: usize = 100;

pub(crate) struct Console {
    pub width: usize,
    lost_output: AtomicBool,
}

impl Console {
    pub(crate) fn new() -> Self {
        let width = terminal_size::terminal_size_of(io::stdout())
            .map_or(PLAIN_WIDTH, |(width, _)| width.0.into());
        Self { width, lost_output: AtomicBool::new(false) }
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
        self.write(io::BufWriter::new(io::stdout().lock()), |out| {
            serde_json::to_writer(&mut *out, value)?;
            out.write_all(b"\n")
        });
    }

    /// Text for people that is not the command's result.
    pub(crate) fn tell(&self, text: &str) {
        // With standard error gone there is nowhere left to say so.
        anstream::stderr().write_all(text.as_bytes()).ok();
    }

    pub(crate) fn warn(&self, problems: &[Diagnostic]) {
        self.tell(&terminal::diagnostics(problems));
    }

    /// Shows the error, and gives its exit code.
    pub(crate) fn fail(&self, error: &Error) -> Exit {
        self.warn(error.diagnostics());
        error.into()
    }

    pub(crate) fn lost_output(&self) -> bool {
        self.lost_output.load(Ordering::Relaxed)
    }

    /// A reader that has seen enough, such as `head`, is no fault.
    fn write<W: Write>(&self, mut out: W, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if let Err(error) = write(&mut out).and_then(|()| out.flush())
            && error.kind() != ErrorKind::BrokenPipe
            && !self.lost_output.swap(true, Ordering::Relaxed)
        {
            self.warn(&[Diagnostic::new(
                "machine.output",
                format!("cannot write to standard output: {error}"),
            )]);
        }
    }
}
