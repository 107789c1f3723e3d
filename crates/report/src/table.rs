//! A small table, which every kind of report can show.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use crate::number;
use crate::text::{printable, push_printable, wrapped};

const GAP: &str = "  ";
/// Wrapping a column to less than this would make it harder to read than a long line.
const NARROWEST_WRAPPED: usize = 14;

/// What a piece of text means to the reader, and so its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Doubtful,
    Bad,
}

impl Tone {
    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Doubtful => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }

    /// `text`, made printable, between this tone's terminal codes.
    pub fn paint(self, text: &str) -> String {
        let mut painted = String::new();
        self.paint_onto(text, &mut painted);
        painted
    }

    pub(crate) fn paint_onto(self, text: &str, out: &mut String) {
        if !text.is_empty() {
            // Writing to a string cannot fail.
            write!(out, "{}", self.style()).ok();
            push_printable(text, out);
            write!(out, "{:#}", self.style()).ok();
        }
    }

    pub fn cell(self, text: impl AsRef<str>) -> Cell {
        Cell { text: printable(text.as_ref()), tone: self, detail: String::new() }
    }
}

/// Printable text in a tone. Any string converts to a plain one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub(crate) text: String,
    pub(crate) tone: Tone,
    /// A second, fainter line, for Markdown and HTML.
    pub(crate) detail: String,
}

impl Cell {
    pub(crate) fn with_detail(self, detail: &str) -> Self {
        Self { detail: printable(detail), ..self }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Tone::Plain.cell(text)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub(crate) heading: Cell,
    /// Aligned to the right, and never wrapped.
    pub(crate) numeric: bool,
}

/// Rows under headings.
///
/// ```
/// let mut table = wiretrial_report::Table::new(["", ""]).numeric([1]);
/// table.row(["lan", "1 ms"]);
/// table.row(["satellite", "300 ms"]);
/// assert_eq!(table.render(80), "lan          1 ms\nsatellite  300 ms\n");
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// Says what was left out.
    pub(crate) footer: Option<String>,
}

impl Table {
    /// If every heading is empty, a terminal shows no line for them.
    pub fn new(headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let column = |heading| Column { heading: Tone::Faint.cell(heading), numeric: false };
        Self { columns: headings.into_iter().map(column).collect(), rows: Vec::new(), footer: None }
    }

    /// Aligns these columns, counted from 0, to the right.
    pub fn numeric(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        for at in columns {
            if let Some(column) = self.columns.get_mut(at) {
                column.numeric = true;
            }
        }
        self
    }

    /// Adds a row, filled or cut to the number of columns.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        let mut row: Vec<_> = cells.into_iter().map(Into::into).collect();
        row.resize_with(self.columns.len(), Cell::default);
        self.rows.push(row);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Notes that the rows are only some of `total`, if they are.
    pub(crate) fn out_of(self, total: usize, noun: &str) -> Self {
        let rest = total.saturating_sub(self.rows.len());
        Self { footer: (rest > 0).then(|| more(rest, noun)), ..self }
    }

    pub(crate) fn has_headings(&self) -> bool {
        self.columns.iter().any(|column| !column.heading.text.is_empty())
    }

    /// Aligned lines for a terminal, with text wrapped to fit `width` where it can be.
    pub fn render(&self, width: usize) -> String {
        let widths = self.widths(width);
        let headings: Vec<_> = self.columns.iter().map(|column| column.heading.clone()).collect();
        let rows = self.has_headings().then_some(&headings).into_iter().chain(&self.rows);
        let mut text: String = rows.map(|row| self.render_row(row, &widths)).collect();
        if let Some(footer) = &self.footer {
            text += &format!("{}\n", Tone::Faint.paint(footer));
        }
        text
    }

    /// Whether it can be shown in `width` without wrapping.
    pub(crate) fn fits(&self, width: usize) -> bool {
        line_width(&self.natural_widths()) <= width
    }

    fn natural_widths(&self) -> Vec<usize> {
        let widest = |(at, column): (usize, &Column)| {
            let cells = self.rows.iter().map(|row| &row[at]).chain([&column.heading]);
            cells.map(|cell| display_width(&cell.text)).max().unwrap_or(0)
        };
        self.columns.iter().enumerate().map(widest).collect()
    }

    pub(crate) fn widths(&self, available: usize) -> Vec<usize> {
        let mut widths = self.natural_widths();
        for _ in available..line_width(&widths) {
            let texts = widths.iter_mut().zip(&self.columns).filter(|(_, column)| !column.numeric);
            match texts.map(|(width, _)| width).max() {
                Some(widest) if *widest > NARROWEST_WRAPPED => *widest -= 1,
                _ => break,
            }
        }
        widths
    }

    pub(crate) fn render_row(&self, row: &[Cell], widths: &[usize]) -> String {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, &width)| wrapped(&cell.text, width)).collect();
        let mut text = String::new();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let pieces = cells.iter().enumerate().map(|(at, lines)| {
                let piece = lines.get(line).map_or("", String::as_str);
                let padding = " ".repeat(widths[at].saturating_sub(display_width(piece)));
                let piece = row[at].tone.paint(piece);
                if self.columns[at].numeric { padding + &piece } else { piece + &padding }
            });
            text += pieces.collect::<Vec<_>>().join(GAP).trim_end();
            text.push('\n');
        }
        text
    }
}

fn line_width(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + GAP.len() * widths.len().saturating_sub(1)
}

/// `… and 3 more runs`.
pub(crate) fn more(rest: usize, noun: &str) -> String {
    format!("… and {}", number::counted(rest as u64, &format!("more {noun}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_measured_as_a_terminal_shows_them() {
        let mut table = Table::new(["", ""]);
        table.row(["東京", "a"]);
        table.row(["x\x1b", "b"]);
        assert_eq!(table.render(80), "東京  a\nx␛    b\n");
    }

    #[test]
    fn the_widest_text_wraps_to_fit() {
        let mut table = Table::new(["", "", ""]).numeric([2]);
        table.row(["4g", "a phone with a good signal", "40 ms"]);
        assert_eq!(table.render(28), "4g  a phone with a     40 ms\n    good signal\n");
    }
}
