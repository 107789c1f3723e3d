//! All that one command ran, as one report: the tree, each attempt's output, and the pages of the
//! scenarios and experiments within it. Its size is bounded, and what did not pass comes first.

mod rows;

use std::collections::BTreeMap;

use wiretrial_record::tree::{Kind, Node, Status};

pub(crate) use self::rows::{Row, rows};
use crate::account::Account;
use crate::table::more;
use crate::{Tone, number, printable};

const FLAKY_NAMED: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// Of a larger tree, the parts that simply passed are left out first, and then such files.
    pub(crate) rows: usize,
    /// Stories and pages are added until they have taken this, of which what passed may have a
    /// quarter.
    pub(crate) bytes: usize,
}

/// Gives the page of the result that is kept at a path, if it can still be read.
pub type Pages<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

pub(crate) struct Overview<'a> {
    pub(crate) result: Status,
    pub(crate) totals: Totals,
    pub(crate) entries: Vec<Entry<'a>>,
    /// Sentences on what there was no room for.
    pub(crate) left_out: Vec<String>,
}

pub(crate) struct Entry<'a> {
    pub(crate) row: Row<'a>,
    /// Its reason, its problems and its output.
    pub(crate) story: String,
    pub(crate) page: Option<String>,
}

pub(crate) struct Totals {
    /// Of the last attempts at files and at the containers of scripts.
    pub(crate) counts: BTreeMap<Status, u64>,
    /// A line for each that passed only on a retry.
    pub(crate) flaky: Vec<String>,
}

impl<'a> Overview<'a> {
    pub(crate) fn new(trees: &'a [Node], room: Room, pages: Pages) -> Self {
        let mut shown = rows(trees, &|_| true);
        let all = shown.len();
        let is_news = |node: &Node| node.result > Status::Passed;
        let is_file = |node: &Node| {
            matches!(node.kind, Kind::Scenario | Kind::Set | Kind::Experiment | Kind::Script)
        };
        if shown.len() > room.rows {
            shown = rows(trees, &|node| is_news(node) || is_file(node));
        }
        if shown.len() > room.rows && trees.iter().any(is_news) {
            shown = rows(trees, &is_news);
        }
        shown.truncate(room.rows);
        let mut left_out = Vec::from_iter((all > shown.len()).then(|| {
            let rows = number::counted((all - shown.len()) as u64, "row");
            format!("The tree is too large to show whole: it has {rows} more.")
        }));

        let entry = |row| Entry { row, story: String::new(), page: None };
        let mut entries: Vec<_> = shown.into_iter().map(entry).collect();
        let mut untold = 0;
        let quarter = room.bytes / 4;
        for (passed, mut room) in [(false, room.bytes - quarter), (true, quarter)] {
            for entry in entries.iter_mut().filter(|it| it.row.node.result.is_success() == passed) {
                let (story, evidence) = (story(entry.row.node), entry.row.node.evidence());
                if room == 0 {
                    untold += u64::from(!story.is_empty() || evidence.is_some());
                    continue;
                }
                entry.page = evidence.and_then(&mut *pages);
                room =
                    room.saturating_sub(story.len() + entry.page.as_ref().map_or(0, String::len));
                entry.story = story;
            }
        }
        left_out.extend((untold > 0).then(|| {
            let rows = number::counted(untold, "row");
            format!("There was no room for the details of {rows}; `--junit` has no such limit.")
        }));
        Self { result: Status::of_all(trees), totals: Totals::new(trees), entries, left_out }
    }
}

impl Entry<'_> {
    /// Whether it went wrong by itself, and not through one of its parts.
    pub(crate) fn is_a_cause(&self) -> bool {
        let node = self.row.node;
        !node.result.is_success() && (!node.diagnostics.is_empty() || node.exceeds_its_children())
    }
}

fn story(node: &Node) -> String {
    let Account { details, .. } = Account::of(node);
    let evidence = node.evidence().map(|path| format!("Result in {}", printable(path)));
    let output = Account::output(node).filter(|output| !details.ends_with(output));
    let data = node.properties.iter().filter(|_| node.kind.is_section());
    let data = Vec::from_iter(data.map(|(name, value)| printable(&format!("{name}: {value}"))));
    let parts = [Some(details), output, Some(data.join("\n")), evidence].into_iter().flatten();
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n")
}

impl Totals {
    pub(crate) fn new(trees: &[Node]) -> Self {
        let mut counts = BTreeMap::new();
        trees.iter().for_each(|tree| count(tree, &mut counts));
        let all: Vec<_> = trees.iter().flat_map(Node::flaky).collect();
        let line = |(path, retries): &(Vec<String>, usize)| {
            printable(&format!("{} passed on retry {retries}", path.join(" > ")))
        };
        let mut flaky: Vec<_> = all.iter().take(FLAKY_NAMED).map(line).collect();
        flaky.extend((all.len() > FLAKY_NAMED).then(|| more(all.len() - FLAKY_NAMED, "test")));
        Self { counts, flaky }
    }

    /// Such as `3 in all: 2 PASSED, 1 FAILED`.
    pub(crate) fn in_words(&self) -> String {
        let each = self.counts.iter().map(|(result, &n)| format!("{} {result}", number::count(n)));
        let all = number::count(self.counts.values().sum());
        format!("{all} in all: {}", Vec::from_iter(each).join(", "))
    }
}

/// A script counts itself only where none of its containers shows how it ended.
fn count(node: &Node, counts: &mut BTreeMap<Status, u64>) {
    let is_group = matches!(node.kind, Kind::Job | Kind::Script);
    if is_group {
        node.children.iter().for_each(|child| count(child, counts));
    }
    if !is_group || node.children.is_empty() || node.exceeds_its_children() {
        *counts.entry(node.result).or_default() += 1;
    }
}

impl From<Status> for Tone {
    fn from(result: Status) -> Self {
        match result {
            Status::Skipped => Self::Faint,
            Status::Passed => Self::Good,
            Status::Passx | Status::Blocked => Self::Doubtful,
            Status::Failed | Status::Errored | Status::Aborted => Self::Bad,
        }
    }
}
