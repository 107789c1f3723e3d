//! Rows of cells, as people type them and spreadsheets save them.

use std::ops::Range;
use std::str::FromStr;

use wiretrial_base::{Diagnostic, QuantityError, did_you_mean, quoted};

use super::{Faults, commented_text};
use crate::files::File;

/// In bytes. Even an empty cell takes memory.
const LONGEST_LINE: usize = 64 << 10;

/// A problem with the cell at an index of its row.
pub(super) type CellFault = (usize, Diagnostic);

/// One line's cells, without the empty ones at its end.
pub(super) struct Row<'a> {
    record: &'a csv::StringRecord,
    width: usize,
}

/// The csv crate takes quotes off only where no space comes before them.
fn bare(cell: &str) -> &str {
    cell.trim_matches(|edge: char| edge == '"' || edge.is_whitespace())
}

impl<'a> Row<'a> {
    fn new(record: &'a csv::StringRecord) -> Self {
        let last = (0..record.len()).rfind(|&index| !bare(&record[index]).is_empty());
        Self { record, width: last.map_or(0, |last| last + 1) }
    }

    pub(super) fn cell(&self, index: usize) -> &'a str {
        self.record.get(index).map_or("", bare)
    }

    pub(super) fn expect_width(&self, width: usize) -> Result<(), CellFault> {
        if self.width == width {
            return Ok(());
        }
        let message = format!("this row has {} values, not {width}", self.width);
        let help = "give each column one value, and write decimals with a point";
        Err((width.min(self.width - 1), Diagnostic::new("data.row", message).with_help(help)))
    }

    pub(super) fn quantity<T: FromStr<Err = QuantityError>>(
        &self,
        index: usize,
    ) -> Result<T, CellFault> {
        self.cell(index).parse().map_err(|QuantityError { message, help }| {
            (index, Diagnostic { help, ..Diagnostic::new("data.value", message) })
        })
    }

    /// Reads the row as a header: the index of each of `names` that it has.
    pub(super) fn columns<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<[Option<usize>; N], CellFault> {
        let mut columns = [None; N];
        for index in 0..self.width {
            let cell = self.cell(index);
            let fault = match names.iter().position(|name| name.eq_ignore_ascii_case(cell)) {
                Some(known) if columns[known].replace(index).is_none() => continue,
                Some(_) => {
                    Diagnostic::new("data.header", format!("{} names two columns", quoted(cell)))
                }
                None => Diagnostic::new("data.header", format!("unknown column {}", quoted(cell)))
                    .with_help(did_you_mean(cell, names).unwrap_or_else(|| {
                        format!("the first row names the columns, from `{}`", names.join("`, `"))
                    })),
            };
            return Err((index, fault));
        }
        Ok(columns)
    }

    /// Where the cell at `index` is written, given the text up to the end of this row.
    fn bytes_of(&self, index: usize, so_far: &str) -> Range<usize> {
        let so_far = so_far.trim_end();
        let line_start = so_far.rfind(['\r', '\n']).map_or(0, |end| end + 1);
        (0..=index).fold(line_start..line_start, |previous, index| {
            let cell = self.cell(index);
            let found = so_far[previous.end..].find(cell).map(|at| previous.end + at);
            found.map_or(previous, |start| start..start + cell.len())
        })
    }
}

/// What parts the cells of the first line that is not a comment.
fn separator(text: &str) -> u8 {
    let first =
        text.split(['\r', '\n']).map(bare).find(|line| !line.is_empty() && !line.starts_with('#'));
    let first = first.unwrap_or_default().as_bytes();
    b";,\t ".iter().copied().find(|separator| first.contains(separator)).unwrap_or(b',')
}

fn check_line_lengths(name: &str, text: &str) -> Result<(), Vec<Diagnostic>> {
    let (mut faults, mut start) = (Faults::default(), 0);
    while let Some(reach) = text.as_bytes().get(start..=start + LONGEST_LINE) {
        let Some(last_break) = memchr::memrchr2(b'\r', b'\n', reach) else {
            let problem = Diagnostic::new("data.row", "this line is longer than 64 KiB");
            faults.add(start..start + 1, problem.with_help("a trace has one row a line"));
            break;
        };
        start += last_break + 1;
    }
    faults.finish(name, text)
}

/// Hands each row to `visit`, except blank ones and `#` comments. A fault in a header, or a row
/// too many, ends the reading.
pub(super) fn for_each_row(
    file: &File,
    mut visit: impl FnMut(&Row) -> Result<(), CellFault>,
) -> Result<(), Vec<Diagnostic>> {
    let text = commented_text(file)?;
    check_line_lengths(&file.shown_as, &text)?;
    let separator = separator(&text);
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let mut faults = Faults::default();
    // With valid text in memory and rows of any width, the reader has no way to fail.
    while !faults.are_enough() && reader.read_record(&mut record).unwrap_or(false) {
        if separator == b' ' {
            record = record.iter().filter(|cell| !cell.is_empty()).collect();
        }
        let row = Row::new(&record);
        if row.width == 0 || row.cell(0).starts_with('#') {
            continue;
        }
        if let Err((index, problem)) = visit(&row) {
            let is_final = matches!(problem.code.as_str(), "data.header" | "data.too-long");
            faults.add(row.bytes_of(index, &text[..reader.position().byte() as usize]), problem);
            if is_final {
                break;
            }
        }
    }
    faults.finish(&file.shown_as, &text)
}
