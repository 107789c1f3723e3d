//! Takes what a script prints to the audience and to its attempt's record, without secrets.

use wiretrial_base::Time;
use wiretrial_expr::{MaskedStream, Secrets};

use super::ScriptEvent;
use super::output::Output;

pub(super) struct Printing<'a> {
    secrets: &'a Secrets,
    stream: MaskedStream<'a>,
    kept: Output,
    tell: &'a mut dyn FnMut(ScriptEvent),
    is_in_line: bool,
}

impl<'a> Printing<'a> {
    pub(super) fn new(secrets: &'a Secrets, tell: &'a mut dyn FnMut(ScriptEvent)) -> Self {
        let stream = MaskedStream::new(secrets);
        Self { secrets, stream, kept: Output::default(), tell, is_in_line: false }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let masked = self.stream.push(bytes);
        self.pass_on(&masked);
    }

    /// All since the last time.
    pub(super) fn take_lines(&mut self) -> Vec<String> {
        let masked = self.stream.flush();
        self.pass_on(&masked);
        self.kept.take_lines()
    }

    pub(super) fn announce_retry(&mut self, label: &str, number: usize, retries: u32, wait: Time) {
        self.end_line();
        let label = &self.secrets.mask(label);
        (self.tell)(ScriptEvent::Retrying { label, number, retries, wait });
    }

    /// Lets our own words begin a line.
    pub(super) fn end_line(&mut self) {
        if std::mem::take(&mut self.is_in_line) {
            (self.tell)(ScriptEvent::Printed(b"\n"));
        }
    }

    fn pass_on(&mut self, masked: &[u8]) {
        if let Some(&last) = masked.last() {
            self.is_in_line = last != b'\n';
            self.kept.push(masked);
            (self.tell)(ScriptEvent::Printed(masked));
        }
    }
}
