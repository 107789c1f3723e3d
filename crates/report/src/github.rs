//! Workflow commands by which GitHub Actions shows failures beside the lines at fault.

use wiretrial_base::Diagnostic;
use wiretrial_record::tree::{Kind, Node, Status};

use crate::content::checks;
use crate::printable;

/// GitHub shows no more errors of one step.
const SHOWN: usize = 10;

/// An `::error` line for each problem and failed check in `tree`. `title` says what was run.
pub fn annotations(title: &str, tree: &Node) -> String {
    let mut problems = Vec::new();
    collect(tree, &mut problems);
    problems.iter().take(SHOWN).map(|problem| annotation(title, problem)).collect()
}

fn collect(node: &Node, problems: &mut Vec<Diagnostic>) {
    problems.extend_from_slice(&node.diagnostics);
    if let (Kind::Check(check), Status::Failed) = (&node.kind, node.result) {
        problems.push(checks::problem(check).diagnostic);
    }
    node.children.iter().for_each(|child| collect(child, problems));
}

fn annotation(title: &str, problem: &Diagnostic) -> String {
    let place = problem.location.iter();
    let place =
        place.map(|it| format!("file={},line={},col={},", value(&it.file), it.line, it.column));
    let node = problem.node.iter().map(|node| format!("{node}: "));
    let message = format!("{}{} [{}]", String::from_iter(node), problem.message, problem.code);
    format!("::error {}title={}::{}\n", String::from_iter(place), value(title), data(&message))
}

fn data(text: &str) -> String {
    text.split('\n').map(|line| printable(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

fn value(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
