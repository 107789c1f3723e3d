//! A node of the result tree in words.

use wiretrial_record::tree::{Kind, Node, Status};
use wiretrial_stats::Outcome;

use crate::content::checks;
use crate::printable;
use crate::problem::Problem;

/// What a node has to tell.
pub(crate) struct Account {
    pub(crate) message: Option<String>,
    pub(crate) ty: String,
    pub(crate) details: String,
}

impl Account {
    pub(crate) fn of(node: &Node) -> Self {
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
                let parts = problems.iter().map(Problem::plain).chain(Self::output(node));
                parts.collect::<Vec<_>>().join("\n\n")
            }
        };
        Self { message, ty, details }
    }

    pub(crate) fn output(node: &Node) -> Option<String> {
        let lines: Vec<_> = node.output.iter().map(|line| printable(line)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// With that of each part that did not pass, for a node that is shown without its parts.
    pub(crate) fn with_parts(node: &Node) -> Self {
        let mut whole = Self::of(node);
        for child in node.children.iter().filter(|child| !child.result.is_success()) {
            let (part, label) = (Self::with_parts(child), printable(&child.name));
            let message = part.message.map_or(label.clone(), |it| format!("{label}: {it}"));
            whole.message.get_or_insert(message);
            let told = format!("{}\n\n{label} {}\n{}", whole.details, child.result, part.details);
            whole.details = told.trim().to_owned();
        }
        whole
    }
}
