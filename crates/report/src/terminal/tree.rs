//! The tree of all that a command ran, and its counts by result.

use textwrap::core::display_width;
use wiretrial_record::tree::{Node, Status};

use crate::overview::{Row, Totals, rows};
use crate::{Tone, number};

/// Results end in this column, unless a label is too long for that.
const WIDTH: usize = 80;

pub fn tree(trees: &[Node]) -> String {
    let mut text = banner("Task Result Details");
    for row in rows(trees, &|_| true) {
        text += &tree_line(&row, |result| Tone::from(result).paint(&result.to_string()));
    }
    let Totals { counts, flaky } = Totals::new(trees);
    if !flaky.is_empty() {
        text += &banner("Flaky");
        text.extend(flaky.iter().map(|line| format!("{line}\n")));
    }
    text += &banner("Summary");
    let count = |name: String, count| {
        let count = number::count(count);
        format!("{name}{}{count}\n", gap(name.len() + count.len()))
    };
    for result in Status::ALL {
        text += &count(format!("Number of {result}"), counts.get(&result).copied().unwrap_or(0));
    }
    text + &count("Total Number".to_owned(), counts.values().sum())
}

pub(crate) fn tree_line(row: &Row, shown: impl Fn(Status) -> String) -> String {
    let Row { lead, label, node } = row;
    let gap = gap(lead.len() + display_width(label) + node.result.to_string().len());
    format!("{lead}{label}{gap}{}\n", shown(node.result))
}

fn gap(taken: usize) -> String {
    " ".repeat(WIDTH.saturating_sub(taken).max(1))
}

fn banner(title: &str) -> String {
    let rule = format!("+{}+", "-".repeat(WIDTH - 2));
    format!("{rule}\n|{title:^inside$}|\n{rule}\n", inside = WIDTH - 2)
}
