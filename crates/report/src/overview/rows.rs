//! Trees as rows, one for each attempt.

use wiretrial_record::tree::{Kind, Node, Status};

use crate::printable;

pub(crate) struct Row<'a> {
    /// The branches that lead to it, in ASCII.
    pub(crate) lead: String,
    /// Printable.
    pub(crate) label: String,
    pub(crate) node: &'a Node,
}

/// The nodes that `is_shown` takes, each with all its attempts. A job's tasks stand in its place,
/// unless it has something of its own to tell.
pub(crate) fn rows<'a>(trees: &'a [Node], is_shown: &dyn Fn(&Node) -> bool) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for (tree, place) in trees.iter().zip(1..) {
        let is_job = tree.kind == Kind::Job && !tree.children.is_empty();
        let has_own_row = !is_job || tree.exceeds_its_children();
        let tasks = if has_own_row { std::slice::from_ref(tree) } else { &tree.children };
        // A script has its task in its name, since a job may choose that.
        let task = match tree.kind {
            Kind::Script | Kind::Job => String::new(),
            _ => format!("Task-{place}: "),
        };
        for (number, node) in tasks.iter().filter(|it| is_shown(it)).flat_map(Node::each_attempt) {
            let mut row = Row::new(String::new(), node, number);
            row.label.insert_str(0, &task);
            rows.push(row);
            add_children(node, "", is_shown, &mut rows);
        }
    }
    rows
}

fn add_children<'a>(
    parent: &'a Node,
    indent: &str,
    is_shown: &dyn Fn(&Node) -> bool,
    rows: &mut Vec<Row<'a>>,
) {
    // A set may have a thousand runs that passed.
    let is_news = |it: &&Node| it.kind != Kind::Run || it.result != Status::Passed;
    let children = parent.children.iter().filter(is_news).filter(|child| is_shown(child));
    let mut attempts = children.flat_map(Node::each_attempt).peekable();
    while let Some((number, node)) = attempts.next() {
        let (branch, below) =
            if attempts.peek().is_some() { ("|-- ", "|   ") } else { ("`-- ", "    ") };
        rows.push(Row::new(format!("{indent}{branch}"), node, number));
        if !node.children.is_empty() {
            add_children(node, &format!("{indent}{below}"), is_shown, rows);
        }
    }
}

impl<'a> Row<'a> {
    fn new(lead: String, node: &'a Node, attempt: usize) -> Self {
        Self { lead, label: printable(&node.label(attempt)), node }
    }
}
