//! Readers of the files that a scenario refers to: link traces, jitter samples and packets.
//!
//! A problem on a line of the file is located there. One with the file as a whole has no location,
//! and belongs where the scenario names the file.

mod capture;
mod column;
mod jitter;
mod leb128;
mod link;
mod packets;
mod sheet;

use std::borrow::Cow;
use std::ops::Range;

use wiretrial_base::Diagnostic;

pub use self::capture::{Protocol, Select, read_capture};
pub use self::column::{decode_column, encode_column};
pub use self::jitter::JitterTable;
pub use self::link::{LinkRows, read_link_csv, read_mahimahi};
pub use self::link::{decode_opportunities, encode_opportunities};
pub use self::packets::{PacketTrace, read_packet_csv};
use crate::files::File;
use crate::source::Source;

/// What a spreadsheet saves in place of a value. At the start of a line it looks like a comment.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// The text of a file in which `#` begins a comment line.
fn commented_text(file: &File) -> Result<Cow<'_, str>, Vec<Diagnostic>> {
    let text = file.text().map_err(|problem| vec![problem])?;
    let error_at = |(at, _): (usize, &str)| {
        let error = SPREADSHEET_ERRORS.iter().find(|error| text[at..].starts_with(**error))?;
        let before = text[..at].trim_end_matches([' ', '\t', '"']);
        (before.is_empty() || before.ends_with(['\r', '\n'])).then_some((at, error))
    };
    let mut faults = Faults::default();
    for (at, error) in text.match_indices('#').filter_map(error_at).take(Faults::ENOUGH) {
        let problem = Diagnostic::new("data.value", format!("`{error}` is a spreadsheet's error"));
        faults.add(at..at + error.len(), problem.with_help("mend the cell, or delete its row"));
    }
    faults.finish(&file.shown_as, &text).map(|()| text)
}

/// The problems on the lines of one data file.
#[derive(Default)]
struct Faults(Vec<(Range<usize>, Diagnostic)>);

impl Faults {
    /// A generated file repeats its mistake on every line, so reading ends after this many.
    const ENOUGH: usize = 10;

    fn add(&mut self, bytes: Range<usize>, problem: Diagnostic) {
        self.0.push((bytes, problem));
    }

    fn are_enough(&self) -> bool {
        self.0.len() >= Self::ENOUGH
    }

    fn finish(self, name: &str, text: &str) -> Result<(), Vec<Diagnostic>> {
        if self.0.is_empty() {
            return Ok(());
        }
        let source = Source::new(name, text.to_owned());
        let located = self.0.into_iter().map(|(at, problem)| problem.at(Some(source.locate(at))));
        Err(located.collect())
    }
}

/// Content embedded in a scenario that cannot have been written by us.
pub(crate) fn damaged(expected: &str) -> Diagnostic {
    Diagnostic::new(
        "data.embedded",
        format!("the embedded content is damaged: expected {expected}"),
    )
    .with_help("remove it, so that the file is read again")
}

/// Each problem as its code, and its line and column if it has them.
#[cfg(test)]
fn brief<T: std::fmt::Debug>(result: Result<T, Vec<Diagnostic>>) -> String {
    let describe = |problem: Diagnostic| match problem.location {
        Some(at) => format!("{} {}:{}", problem.code, at.line, at.column),
        None => problem.code,
    };
    Vec::from_iter(result.unwrap_err().into_iter().map(describe)).join(", ")
}
