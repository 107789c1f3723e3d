//! A report as GitHub-flavoured Markdown: all that the HTML has but its charts.

use wiretrial_record::experiment::{ExperimentRecord, Timeline};
use wiretrial_record::tree::Node;
use wiretrial_record::{
    LimitRecord, RunRecord, SetComparison, SetRecord, ShrinkRecord, SweepRecord,
};

use crate::html::Part;
use crate::overview::{Entry, Overview, Room};
use crate::page::{Block, Page};
use crate::terminal::tree_line;
use crate::text::spans;
use crate::{Cell, Pages, Table};

pub fn run(run: &RunRecord) -> String {
    document(&Page::of_run(run))
}

pub fn set(set: &SetRecord) -> String {
    document(&Page::of_set(set))
}

pub fn sweep(sweep: &SweepRecord) -> String {
    document(&Page::of_sweep(sweep))
}

pub fn limit(limit: &LimitRecord) -> String {
    document(&Page::of_limit(limit))
}

pub fn experiment(record: &ExperimentRecord, timeline: &Timeline) -> String {
    document(&Page::of_experiment(record, timeline))
}

pub fn shrink(shrink: &ShrinkRecord) -> String {
    document(&Page::of_shrink(shrink))
}

/// Short enough for a comment on a pull request, however much was compared.
pub fn differences(comparison: &SetComparison) -> String {
    /// GitHub takes a comment of up to 65,536 characters.
    const ROOM: usize = 60_000;
    let text = |rows| {
        let page = Page::of_differences(comparison, rows);
        format!("### {}\n\n{}\n", escaped(&page.title), body(&page, "####"))
    };
    [200, 50, 10].into_iter().map(text).find(|it| it.len() <= ROOM).unwrap_or_else(|| text(1))
}

/// All that a command ran. `pages` gives each [`Part`] as Markdown.
pub fn overview(trees: &[Node], pages: Pages) -> String {
    /// GitHub takes a summary of up to 1 MiB.
    const LONGEST: usize = 1 << 20;
    let mut text = |(rows, bytes)| whole(Overview::new(trees, Room { rows, bytes }, pages));
    let rooms = [(5000, 512 << 10), (1000, 128 << 10)];
    let fitting = rooms.into_iter().map(&mut text).find(|it| it.len() <= LONGEST);
    fitting.unwrap_or_else(|| text((100, 0)))
}

fn whole(Overview { result, totals, entries, left_out }: Overview) -> String {
    let mut parts = vec!["# Results".to_owned(), format!("**{result}**: {}", totals.in_words())];
    if !totals.flaky.is_empty() {
        let items = totals.flaky.iter().map(|line| format!("- {}", sentence(line)));
        parts.extend(["## Flaky".to_owned(), Vec::from_iter(items).join("\n")]);
    }
    parts.push("## Task Result Details".to_owned());
    parts.extend(left_out.iter().map(|note| sentence(note)));
    let lines = entries.iter().map(|entry| tree_line(&entry.row, |result| result.to_string()));
    parts.push(fenced(String::from_iter(lines).trim_end()));
    for Entry { row, story, page } in entries {
        if page.is_some() || (!row.node.result.is_success() && !story.is_empty()) {
            parts.push(format!("## {}: {}", escaped(&row.label), row.node.result));
            parts.push(fenced(&story));
            parts.extend(page);
        }
    }
    parts.join("\n\n") + "\n"
}

impl Part {
    pub fn markdown(&self) -> String {
        body(&self.page, "###")
    }
}

fn document(page: &Page) -> String {
    format!("# {}\n\n{}\n", escaped(&page.title), body(page, "##"))
}

fn body(page: &Page, heading: &str) -> String {
    let mut parts = vec![
        format!("**{}**: {}", page.conclusion.word, phrase(&page.conclusion.detail)),
        format!("{}.", escaped(&page.subtitle)),
    ];
    for section in &page.sections {
        let is_aside = |it: &Block| it.is_picture() || matches!(it, Block::Remark(_));
        if !section.blocks.iter().all(is_aside) {
            parts.push(format!("{heading} {}", escaped(&section.title)));
            parts.extend(section.blocks.iter().filter_map(block));
        }
    }
    parts.join("\n\n")
}

fn fenced(text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Remark(text) => sentence(text),
        Block::Notes(notes) => {
            notes.iter().map(|note| format!("- {}", sentence(note))).collect::<Vec<_>>().join("\n")
        }
        Block::Table(rows, None) => table(rows),
        Block::Table(rows, Some(summary)) => {
            format!("<details><summary>{summary}</summary>\n\n{}\n\n</details>", table(rows))
        }
        Block::Listing(text, _) => fenced(text),
        Block::Charts(_)
        | Block::Estimates(_)
        | Block::Maps(_)
        | Block::Forest(_)
        | Block::Waterfall(_) => {
            return None;
        }
    })
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let columns = || table.columns.iter();
    let rule = |numeric| if numeric { "--:" } else { "---" }.to_owned();
    let mut lines = vec![
        line(columns().map(|column| cell(&column.heading)).collect()),
        line(columns().map(|column| rule(column.numeric)).collect()),
    ];
    lines.extend(table.rows.iter().map(|row| line(row.iter().map(cell).collect())));
    lines.extend(table.footer.iter().map(|footer| format!("\n{footer}")));
    lines.join("\n")
}

fn cell(cell: &Cell) -> String {
    match cell.detail.as_str() {
        "" => escaped(&cell.text),
        detail => format!("{} ({})", escaped(&cell.text), escaped(detail)),
    }
}

/// Text in which what stands between backticks is code.
fn phrase(text: &str) -> String {
    let span = |(text, is_code)| if is_code { format!("`{text}`") } else { escaped(text) };
    spans(text).into_iter().map(span).collect()
}

/// A phrase for the start of a line, where a few more characters have a meaning.
fn sentence(text: &str) -> String {
    let mut line = phrase(text.trim());
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let markers: &[char] = if digits == 0 { &['-', '+', '>', '='] } else { &['.', ')'] };
    if line[digits..].starts_with(markers) {
        line.insert(digits, '\\');
    }
    line
}

/// Escapes what could be markup or a link, and no more, since people also read the source.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        match character {
            '<' if !after.starts_with(' ') && !after.starts_with("= ") => safe += "&lt;",
            '&' => safe += "&amp;",
            '_' if before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric) =>
            {
                safe.push('_');
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => {
                safe.extend(['\\', character])
            }
            ':' if after.starts_with("//") => safe += "\\:",
            '.' if before.ends_with("www") => safe += "\\.",
            _ => safe.push(character),
        }
    }
    safe
}
