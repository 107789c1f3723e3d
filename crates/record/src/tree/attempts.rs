//! The attempts at a node: how they are joined, labelled and found again.

use std::collections::BTreeMap;

use super::{Node, Status};

const TOO_FLAKY: &str = "passed only on a retry, which `--flaky fail` does not accept";

impl Node {
    /// Makes this the attempt that followed `earlier`. A pass after anything worse is PASSX.
    pub fn after(mut self, mut earlier: Self) -> Self {
        self.attempts = std::mem::take(&mut earlier.attempts);
        self.attempts.push(earlier);
        if self.result == Status::Passed
            && self.attempts.iter().any(|attempt| attempt.result > Status::Passed)
        {
            self.result = Status::Passx;
        }
        self
    }

    /// Each attempt with its number, from 0. The node itself is the last.
    pub fn each_attempt(&self) -> impl Iterator<Item = (usize, &Self)> {
        self.attempts.iter().chain([self]).enumerate()
    }

    /// What attempt `number` is called, such as `ping [room=B2] [Retry 1]`.
    pub fn label(&self, number: usize) -> String {
        let retry = (number > 0).then(|| format!("[Retry {number}]"));
        self.variant.iter().chain(&retry).fold(self.name.clone(), |label, it| label + " " + it)
    }

    /// Whether it passed, but only on a retry.
    pub fn is_flaky(&self) -> bool {
        let passed = self.result == Status::Passx || self.reason.as_deref() == Some(TOO_FLAKY);
        passed && self.attempts.iter().any(|it| !it.result.is_success())
    }

    /// Fails whatever passed only on a retry, be that its own or an ancestor's.
    pub fn fail_flaky(&mut self) {
        self.fail_if_it_failed_before(&[]);
    }

    /// `earlier` holds what it was in the earlier attempts at its ancestors.
    fn fail_if_it_failed_before(&mut self, earlier: &[&Self]) {
        let attempts = earlier.iter().copied().chain(&self.attempts);
        let failures = Vec::from_iter(attempts.filter(|it| !it.result.is_success()));
        if matches!(self.result, Status::Passed | Status::Passx) && !failures.is_empty() {
            (self.result, self.reason) = (Status::Failed, Some(TOO_FLAKY.to_owned()));
        }
        if self.kind.is_section() {
            return;
        }
        let mut histories = BTreeMap::<_, Vec<_>>::new();
        for child in failures.iter().flat_map(|attempt| &attempt.children) {
            histories.entry(&child.name).or_default().push(child);
        }
        for child in &mut self.children {
            child.fail_if_it_failed_before(histories.get(&child.name).map_or(&[], Vec::as_slice));
            self.result = self.result.max(child.result);
        }
    }

    /// The path of labels to each flaky node in the last attempts, and the retries that it took.
    pub fn flaky(&self) -> Vec<(Vec<String>, usize)> {
        let mut found = Vec::from_iter(self.is_flaky().then(|| (Vec::new(), self.attempts.len())));
        found.extend(self.children.iter().flat_map(Self::flaky));
        found.iter_mut().for_each(|(path, _)| path.insert(0, self.label(0)));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;
    use crate::tree::Kind;

    fn node(result: Status) -> Node {
        Node::new("n", Kind::Test, result)
    }

    #[test]
    fn only_the_last_attempt_rolls_up_and_none_is_lost() {
        let last = node(Passed).after(node(Failed).after(node(Errored)));
        let earlier: Vec<_> = last.attempts.iter().map(|attempt| attempt.result).collect();
        assert_eq!(earlier, [Errored, Failed]);
        assert_eq!(node(Passed).with_children([last]).result, Passx);
        assert_eq!(node(Passed).after(node(Skipped)).result, Passed);
        assert_eq!(node(Failed).after(node(Errored)).result, Failed);
    }

    #[test]
    fn only_a_pass_after_a_failure_is_flaky() {
        let children =
            [node(Passx), node(Passed).after(node(Failed)), node(Skipped).after(node(Failed))];
        let tree = Node::new("Case", Kind::Testcase, Passed).with_children(children);
        assert_eq!(tree.flaky(), [(vec!["Case".to_owned(), "n".to_owned()], 1)]);
    }
}
