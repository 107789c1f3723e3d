//! JUnit XML, from result trees alone.

use std::collections::BTreeMap;
use std::time::Duration;

pub use quick_junit::SerializeError;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use wiretrial_record::tree::{Kind, Node, Status};
use wiretrial_stats::Outcome;

use crate::content::checks;
use crate::printable;
use crate::problem::Problem;

/// A suite for each tree, with a case for each leaf. A branch has a case too when something went
/// wrong that none of its children shows, so the XML fails exactly when a tree does.
pub fn render(trees: &[Node]) -> Result<String, SerializeError> {
    let mut report = Report::new("wiretrial");
    report.set_time(trees.iter().map(elapsed).sum());
    report.add_test_suites(trees.iter().map(suite));
    report.to_string()
}

fn suite(tree: &Node) -> TestSuite {
    let name = tree.variant.iter().fold(tree.name.clone(), |name, variant| name + " " + variant);
    let mut suite = TestSuite::new(printable(&name));
    suite.timestamp = tree.started_at.as_ref().and_then(|text| text.parse().ok());
    suite.set_time(elapsed(tree)).add_properties(properties(tree));
    add_cases(&mut suite, None, tree, Vec::new());
    suite
}

/// `earlier` holds what `node` was in the earlier attempts at its ancestors.
fn add_cases<'a>(
    suite: &mut TestSuite,
    parent: Option<&str>,
    node: &'a Node,
    mut earlier: Vec<&'a Node>,
) {
    earlier.extend(&node.attempts);
    let own_failures: Vec<_> = earlier.iter().copied().filter(|it| fails_itself(it)).collect();
    if node.children.is_empty() || fails_itself(node) || !own_failures.is_empty() {
        suite.add_test_case(case(parent, node, &own_failures));
    }

    let mut histories = BTreeMap::<_, Vec<_>>::new();
    for child in earlier.iter().flat_map(|attempt| &attempt.children) {
        histories.entry(&child.name).or_default().extend(child.attempts.iter().chain([child]));
    }
    let class = parent.map_or(node.name.clone(), |parent| format!("{parent}.{}", node.name));
    for child in &node.children {
        add_cases(suite, Some(&class), child, histories.remove(&child.name).unwrap_or_default());
    }
}

fn fails_itself(node: &Node) -> bool {
    !node.result.is_success()
        && (!node.diagnostics.is_empty() || node.children.iter().all(|it| it.result < node.result))
}

fn case(parent: Option<&str>, node: &Node, earlier_failures: &[&Node]) -> TestCase {
    let Account { message, ty, details } = Account::of(node);
    let mut status = match node.result {
        Status::Skipped => TestCaseStatus::skipped(),
        result if fails_itself(node) => TestCaseStatus::non_success(non_success(result)),
        _ => TestCaseStatus::success(),
    };
    status.set_type(ty).add_reruns(earlier_failures.iter().map(|attempt| rerun(attempt)));
    if let Some(message) = &message {
        status.set_message(message).set_description(details);
    }
    let mut case = TestCase::new(printable(&node.name), status);
    case.set_classname(printable(parent.unwrap_or(&node.name))).set_time(elapsed(node));
    if parent.is_some() {
        case.add_properties(properties(node));
    }
    let remark = message.filter(|_| matches!(node.result, Status::Passed | Status::Passx));
    if let Some(text) = output(node).filter(|_| node.result.is_success()).or(remark) {
        case.set_system_out(text);
    }
    case
}

fn output(node: &Node) -> Option<String> {
    let lines: Vec<_> = node.output.iter().map(|line| printable(line)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn rerun(attempt: &Node) -> TestRerun {
    let Account { message, ty, details } = Account::of(attempt);
    let mut rerun = TestRerun::new(non_success(attempt.result));
    rerun.set_type(ty).set_time(elapsed(attempt));
    if let Some(message) = message {
        rerun.set_message(message).set_stack_trace(details);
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

/// What a node has to tell.
struct Account {
    message: Option<String>,
    ty: String,
    details: String,
}

impl Account {
    fn of(node: &Node) -> Self {
        let mut ty = node.result.to_string();
        let mut problems: Vec<_> = node.diagnostics.iter().map(Problem::from).collect();
        let mut message = node.reason.clone().or(node.diagnostics.first().map(ToString::to_string));
        if let Kind::Check(check) = &node.kind
            && node.result != Status::Skipped
        {
            let (finding, margin) = (checks::finding(check), checks::margin(check));
            message = Some(format!("{finding} (bound {}: {margin})", check.bound));
            problems.extend((!check.passed).then(|| checks::problem(check)));
            if check.outcome == Outcome::Undecided {
                ty = "UNDECIDED".to_owned();
                message = message.map(|message| format!("undecided: {message}"));
            }
        }
        if let (Kind::Experiment | Kind::Step, [first, ..]) = (&node.kind, &node.diagnostics[..]) {
            ty = printable(&first.code);
        }
        let message = message.as_deref().map(printable);
        let details = match problems.as_slice() {
            [] => message.clone().unwrap_or_default(),
            problems => {
                let parts = problems.iter().map(Problem::plain).chain(output(node));
                parts.collect::<Vec<_>>().join("\n\n")
            }
        };
        Self { message, ty, details }
    }
}
