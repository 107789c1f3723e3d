//! Why each part of a script did not pass, which its tree does not say.

use wiretrial_record::tree::{Kind, Node, Status};

use crate::content::checks;
use crate::{Tone, printable};

pub fn failures(tree: &Node) -> String {
    let mut text = String::new();
    tell(tree, "", &mut text);
    text
}

fn tell(node: &Node, place: &str, text: &mut String) {
    for (number, attempt) in node.each_attempt() {
        let place = format!("{place}{}", printable(&attempt.label(number)));
        attempt.children.iter().for_each(|child| tell(child, &format!("{place} › "), text));
        let lines = account(attempt);
        if attempt.result > Status::Blocked && !lines.is_empty() {
            let result = Tone::from(attempt.result).paint(&attempt.result.to_string());
            *text += &format!("{result} {place}\n");
            text.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
        }
    }
}

fn account(node: &Node) -> Vec<String> {
    // A step, or the end of a traceback, may say it already.
    let is_new = |reason: &&String| {
        node.children.iter().all(|child| child.reason.as_ref() != Some(reason))
            && node.diagnostics.iter().all(|it| !it.quoted.join("\n").ends_with(*reason))
    };
    let reason = node.reason.iter().filter(is_new);
    let mut lines = Vec::from_iter(reason.flat_map(|it| it.lines()).map(str::to_owned));
    if let Kind::Check(check) = &node.kind {
        lines.push(format!("{} (bound {})", checks::finding(check), check.bound));
    }
    for problem in &node.diagnostics {
        if node.reason.is_none() {
            lines.push(problem.to_string());
        }
        lines.extend(problem.quoted.iter().cloned());
    }
    lines.extend(node.evidence().map(|path| format!("kept in {path}")));
    lines
}
