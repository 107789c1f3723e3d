//! The result tree of each entry, with its earlier attempts.

use std::path::Path;

use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::{Kind, Node, Status};
use wiretrial_runner::{Entry, Turn};

use crate::command::report;

/// Past so many files that passed, and so many that did not, one keeps only its root.
const KEPT_WHOLE: usize = 1000;

pub(super) struct Trees {
    pub(super) all: Vec<Node>,
    /// JUnit needs every leaf.
    keeps_all_whole: bool,
    /// The attempts so far at the entry that is under way.
    earlier: Option<Node>,
    passed: usize,
}

impl Trees {
    pub(super) fn new(keeps_all_whole: bool) -> Self {
        Self { all: Vec::new(), keeps_all_whole, earlier: None, passed: 0 }
    }

    pub(super) fn add_attempt(&mut self, attempt: Node) {
        self.earlier = Some(self.join(attempt));
    }

    /// Makes `attempt` the last of those that were added since the previous entry.
    pub(super) fn join(&mut self, mut attempt: Node) -> Node {
        let Some(earlier) = self.earlier.take() else { return attempt };
        if attempt.kind == Kind::File {
            attempt.name.clone_from(&earlier.name);
        }
        attempt.after(earlier)
    }

    pub(super) fn add(&mut self, mut tree: Node) {
        let passed = tree.result.is_success();
        let like_it = if passed { self.passed } else { self.all.len() - self.passed };
        let is_script = matches!(tree.kind, Kind::Script | Kind::Job);
        if like_it >= KEPT_WHOLE && !self.keeps_all_whole && !is_script {
            cut_to_root(&mut tree);
        }
        self.passed += usize::from(passed);
        self.all.push(tree);
    }
}

fn cut_to_root(tree: &mut Node) {
    tree.attempts.iter_mut().for_each(cut_to_root);
    tree.children = Vec::new();
    tree.properties.retain(|(name, _)| Node::EVIDENCE.contains(&name.as_str()));
    tree.properties.shrink_to_fit();
}

/// Of one attempt. With `names_folder`, a scenario's says where its result is kept.
pub(super) fn of_turn(entry: &Entry, turn: &Turn, timeline: &Timeline, names_folder: bool) -> Node {
    let file = entry.file.display().to_string();
    let property = |name: &str, path: &Path| (name.to_owned(), path.display().to_string());
    let mut tree = match turn {
        Turn::Refused(error) => Node::errored(file, error.diagnostics().to_vec()),
        Turn::NotStarted(reason) => Node::skipped(file, reason),
        Turn::CalledOff(reason) => Node { result: Status::Aborted, ..Node::skipped(file, reason) },
        Turn::Kept(kept) => {
            let mut tree = report::tree(&kept.record);
            tree.properties.extend(names_folder.then(|| property("folder", &kept.folder)));
            tree
        }
        Turn::Scripted(ran) => {
            let mut tree = ran.record.tree.clone();
            tree.properties.push(property("file", &entry.file));
            tree
        }
        Turn::Ended(ended) => {
            let mut tree = Node::of_experiment(&ended.record, timeline);
            tree.properties.extend(ended.report_path().map(|path| property("report", path)));
            tree
        }
    };
    let values = entry.matrix.iter().map(|(name, value)| (format!("param.{name}"), value.clone()));
    tree.properties.extend(values);
    tree.variant = entry.variant();
    tree
}
