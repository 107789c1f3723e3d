//! The problems found in a document, before they are given their lines and field paths.

use std::collections::BTreeMap;

use wiretrial_base::{Diagnostic, did_you_mean};

use crate::source::{Problems, Span};
use crate::tree::{Node, Value};

/// How many alternatives a help line lists.
const LISTED: usize = 24;

/// In bytes. Comparing two words takes the product of their lengths.
const LONGEST_SLIP: usize = 128;

#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    found: Vec<(Option<Span>, Diagnostic)>,
    /// How many were only counted, once there were [`Problems::KEPT`].
    unkept: usize,
}

/// A problem that still lacks its help line.
#[must_use = "every problem gets a help line"]
pub(crate) struct Finding<'a> {
    diagnostic: &'a mut Diagnostic,
    /// False once problems are only counted.
    will_be_shown: bool,
}

impl Finding<'_> {
    pub(crate) fn help(self, help: impl Into<String>) {
        self.diagnostic.help = Some(help.into());
    }

    /// Names the word in `known` that `typed` is a slip for, or else lists them.
    pub(crate) fn suggest<'a>(self, typed: &str, known: impl Iterator<Item = &'a str> + Clone) {
        let hint = self.will_be_shown.then(|| did_you_mean(typed, known.clone())).flatten();
        self.help(hint.unwrap_or_else(|| match known.clone().next() {
            Some(_) => format!("expected {}", one_of(known)),
            None => "there is none to choose from".to_owned(),
        }));
    }
}

impl Findings {
    pub(crate) fn add(
        &mut self,
        span: Option<Span>,
        code: &str,
        message: impl Into<String>,
    ) -> Finding<'_> {
        let will_be_shown = self.has_room();
        self.push(span, Diagnostic::new(code, message));
        let index = self.found.len() - 1;
        Finding { diagnostic: &mut self.found[index].1, will_be_shown }
    }

    pub(crate) fn push(&mut self, span: Option<Span>, diagnostic: Diagnostic) {
        if self.found.len() == Problems::KEPT {
            self.found.pop();
            self.unkept += 1;
        }
        self.found.push((span, diagnostic));
    }

    pub(crate) fn len(&self) -> usize {
        self.found.len() + self.unkept
    }

    /// Whether another problem would be shown, and not only counted.
    pub(crate) fn has_room(&self) -> bool {
        self.found.len() < Problems::SHOWN
    }

    /// Names the word in `known` that `typed` is a slip for, while that is worth finding.
    pub(crate) fn hint<'a>(
        &self,
        typed: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        (self.has_room() && typed.len() <= LONGEST_SLIP).then(|| did_you_mean(typed, known))?
    }

    /// Those that are kept, which may be fewer than [`Self::len`].
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.found.iter().map(|(_, diagnostic)| diagnostic)
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Diagnostic) -> bool) {
        self.found.retain(|(_, diagnostic)| keep(diagnostic));
    }

    /// Hands the findings over, each with the path of its place in `root`.
    pub(crate) fn report(self, root: &Node, problems: &mut Problems) {
        let mut paths: BTreeMap<Span, Option<String>> =
            self.found.iter().filter_map(|(span, _)| Some(((*span)?, None))).collect();
        if !paths.is_empty() {
            find_paths(root, &mut String::new(), &mut paths);
        }
        for (span, diagnostic) in self.found {
            let path = span.and_then(|span| paths[&span].clone());
            problems.add(span.unwrap_or(root.span), path.unwrap_or_default(), diagnostic);
        }
        problems.count(self.unkept);
    }

    /// The findings of a document that is in no file.
    pub(crate) fn into_unplaced(self) -> Vec<Diagnostic> {
        self.found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
    }
}

fn find_paths(node: &Node, path: &mut String, wanted: &mut BTreeMap<Span, Option<String>>) {
    let mut note = |span, path: &str| {
        if let Some(found) = wanted.get_mut(&span) {
            found.get_or_insert_with(|| path.to_owned());
        }
    };
    note(node.span, path);
    let length = path.len();
    match &node.value {
        Value::List(items) => {
            for (index, item) in items.iter().enumerate() {
                path.push_str(&format!("[{index}]"));
                find_paths(item, path, wanted);
                path.truncate(length);
            }
        }
        Value::Map(entries) => {
            for entry in entries {
                path.push_str(if length == 0 { "" } else { "." });
                path.push_str(&entry.key);
                find_paths(&Node { value: Value::Null, span: entry.key_span }, path, wanted);
                find_paths(&entry.value, path, wanted);
                path.truncate(length);
            }
        }
        Value::Null | Value::Scalar(_) | Value::Invalid => {}
    }
}

/// "`a`, `b` or `c`", cut short where there are many.
pub(crate) fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let mut words: Vec<_> =
        words.into_iter().take(LISTED + 1).map(|word| format!("`{word}`")).collect();
    if words.len() > LISTED {
        words[LISTED] = "another".to_owned();
    }
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} or {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}
