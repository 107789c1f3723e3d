//! A peer's bytes on standard output.

use std::io::{self, IsTerminal, Stdout, Write};

use anstream::StripStream;

use crate::console::Console;

/// Passes them on as they are. Only a terminal is spared their control characters, and has their
/// last line ended.
pub(super) struct PeerOutput {
    console: Console,
    terminal: Option<StripStream<Stdout>>,
    is_in_line: bool,
}

impl PeerOutput {
    pub(super) fn new(console: &Console) -> Self {
        let terminal = io::stdout().is_terminal().then(|| StripStream::new(io::stdout()));
        Self { console: console.clone(), terminal, is_in_line: false }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        match &mut self.terminal {
            Some(terminal) => {
                self.is_in_line = bytes.last().map_or(self.is_in_line, |&last| last != b'\n');
                self.console.write(terminal, |out| out.write_all(bytes));
            }
            None => self.console.write(io::stdout().lock(), |out| out.write_all(bytes)),
        }
    }
}

impl Drop for PeerOutput {
    fn drop(&mut self) {
        if self.is_in_line {
            self.console.emit("\n");
        }
    }
}
