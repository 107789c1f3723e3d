//! JUnit XML, from result trees alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use quick_junit::SerializeError;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use wiretrial_record::tree::{Kind, Node, Status};

use crate::account::Account;
use crate::printable;

/// A suite for each tree, with a case for each leaf and each section of a script. Another branch
/// has a case when something went wrong that none of its children shows, so the XML fails exactly
/// when a tree does.
pub fn render(trees: &[Node]) -> Result<String, SerializeError> {
    let mut report = Report::new("wiretrial");
    report.set_time(trees.iter().map(elapsed).sum());
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for tree in trees {
        files.entry(lasting_name(tree)).or_default().insert(file(tree));
    }
    report.add_test_suites(trees.iter().map(|tree| {
        let name = lasting_name(tree);
        suite(tree, file(tree).filter(|_| files[name].len() > 1).unwrap_or(name))
    }));
    report.to_string()
}

fn suite(tree: &Node, name: &str) -> TestSuite {
    let variant = tree.variant.iter().map(|variant| format!(" {variant}"));
    let mut suite = TestSuite::new(printable(&(name.to_owned() + &String::from_iter(variant))));
    suite.timestamp = tree.started_at.as_ref().and_then(|text| text.parse().ok());
    suite.set_time(elapsed(tree)).add_properties(properties(tree));
    if let Some(text) = Account::output(tree).filter(|_| !tree.children.is_empty()) {
        suite.set_system_out(text);
    }
    add_cases(&mut suite, None, name, tree, Vec::new());
    suite
}

/// A script's lacks `Task-2: `, which tells only its place on the command line.
fn lasting_name(tree: &Node) -> &str {
    let parts = tree.name.split_once(": ").filter(|_| tree.kind == Kind::Script);
    parts.map_or(&tree.name, |(_, name)| name)
}

/// It tells apart two scripts or experiments of one name.
fn file(tree: &Node) -> Option<&str> {
    tree.properties.iter().find(|(name, _)| name == "file").map(|(_, file)| file.as_str())
}

/// `earlier` holds what `node` was in the earlier attempts at its ancestors.
fn add_cases<'a>(
    suite: &mut TestSuite,
    parent: Option<&str>,
    name: &str,
    node: &'a Node,
    mut earlier: Vec<&'a Node>,
) {
    earlier.extend(&node.attempts);
    let is_leaf = node.children.is_empty() || node.kind.is_section();
    let is_own_failure = |it: &&Node| fails_itself(it) || (is_leaf && !it.result.is_success());
    let own_failures: Vec<_> = earlier.iter().copied().filter(is_own_failure).collect();
    if is_leaf || fails_itself(node) || !own_failures.is_empty() {
        suite.add_test_case(case(parent, name, node, &own_failures));
    }
    if is_leaf {
        return;
    }

    let mut histories = BTreeMap::<_, Vec<_>>::new();
    for (key, child) in earlier.iter().flat_map(|attempt| keyed_children(attempt)) {
        histories.entry(key).or_default().extend(child.each_attempt().map(|(_, it)| it));
    }
    let class = match parent {
        Some(parent) => format!("{parent}.{name}"),
        None => name.to_owned(),
    };
    for (key, child) in keyed_children(node) {
        add_cases(
            suite,
            Some(&class),
            &child.name,
            child,
            histories.remove(&key).unwrap_or_default(),
        );
    }
}

/// By name and, since a loop may repeat one, by how often that has come.
fn keyed_children(node: &Node) -> impl Iterator<Item = ((&str, usize), &Node)> {
    let mut seen = BTreeMap::new();
    node.children.iter().map(move |child| {
        let count = seen.entry(&child.name).and_modify(|count| *count += 1).or_insert(1);
        ((child.name.as_str(), *count), child)
    })
}

fn fails_itself(node: &Node) -> bool {
    !node.result.is_success()
        && (node.kind.is_section() || !node.diagnostics.is_empty() || node.exceeds_its_children())
}

fn case(parent: Option<&str>, name: &str, node: &Node, earlier_failures: &[&Node]) -> TestCase {
    let Account { message, ty, details } = account(node);
    let mut status = match node.result {
        Status::Skipped => TestCaseStatus::skipped(),
        result if fails_itself(node) => TestCaseStatus::non_success(non_success(result)),
        _ => TestCaseStatus::success(),
    };
    status.set_type(ty).add_reruns(earlier_failures.iter().map(|attempt| rerun(attempt)));
    if let Some(message) = &message {
        status.set_message(message).set_description(details);
    }
    let mut case = TestCase::new(printable(name), status);
    case.set_classname(printable(parent.unwrap_or(name))).set_time(elapsed(node));
    if parent.is_some() {
        case.add_properties(properties(node));
    }
    let remark = message.filter(|_| matches!(node.result, Status::Passed | Status::Passx));
    if let Some(text) = output(node).or(remark) {
        case.set_system_out(text);
    }
    case
}

fn account(node: &Node) -> Account {
    if node.kind.is_section() { Account::with_parts(node) } else { Account::of(node) }
}

/// What it printed. A failure's own text holds that too, but for a section's.
fn output(node: &Node) -> Option<String> {
    if node.kind.is_section() {
        return Some(all_output(node).join("\n")).filter(|text| !text.is_empty());
    }
    Account::output(node).filter(|_| node.result.is_success())
}

fn all_output(node: &Node) -> Vec<String> {
    Account::output(node).into_iter().chain(node.children.iter().flat_map(all_output)).collect()
}

fn rerun(attempt: &Node) -> TestRerun {
    let Account { message, ty, details } = account(attempt);
    let mut rerun = TestRerun::new(non_success(attempt.result));
    rerun.set_type(ty).set_time(elapsed(attempt));
    if let Some(message) = message {
        rerun.set_message(message).set_stack_trace(details);
    }
    if let Some(text) = output(attempt) {
        rerun.set_system_out(text);
    }
    rerun
}

fn non_success(result: Status) -> NonSuccessKind {
    if result == Status::Errored { NonSuccessKind::Error } else { NonSuccessKind::Failure }
}

fn elapsed(node: &Node) -> Duration {
    Duration::from(node.elapsed_ns)
}

fn properties(node: &Node) -> impl Iterator<Item = (String, String)> {
    node.properties.iter().map(|(name, value)| (printable(name), printable(value)))
}
