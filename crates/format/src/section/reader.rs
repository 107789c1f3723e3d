//! Matching the entries of a map with the keys of a section.

use wiretrial_base::{closest, quoted};

use super::{Field, Written};
use crate::findings::{Findings, one_of};
use crate::source::Span;
use crate::tree::{Entry, Node, Value};

/// The entries of a map whose unknown keys have been reported.
pub(crate) struct Entries<'a> {
    entries: &'a [Entry],
    /// The keys that unknown ones were probably meant to be. They do not count as missing.
    misspelt: Vec<(&'static str, Span)>,
    pub(super) has_strays: bool,
}

impl<'a> Entries<'a> {
    pub(super) fn sort_out(
        entries: &'a [Entry],
        known: &[&'static str],
        refused: &[(&str, &str)],
        findings: &mut Findings,
    ) -> Self {
        let (mut misspelt, problems) = (Vec::new(), findings.len());
        for Entry { key, key_span, .. } in entries {
            if known.contains(&key.as_str()) {
                continue;
            }
            if let Some((_, reason)) = refused.iter().find(|(word, _)| word == key) {
                let message = format!("`{key}` is not supported here");
                findings.add(Some(*key_span), "key.unsupported", message).help(*reason);
                continue;
            }
            // `delay:5ms` in a flow map is one key without a value.
            let unspaced = key.split_once(':').map(|(start, _)| start);
            let meant = closest(unspaced.unwrap_or(key), known.iter().copied());
            let help = match meant {
                Some(meant) if unspaced.is_some() => format!("put a space after `{meant}:`"),
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("expected {}", one_of(known.iter().copied())),
            };
            let message = format!("unknown key {}", quoted(key));
            findings.add(Some(*key_span), "key.unknown", message).help(help);
            misspelt.extend(meant.map(|meant| (meant, *key_span)));
        }
        Self { entries, misspelt, has_strays: findings.len() > problems }
    }

    pub(crate) fn read<T: Written>(&self, key: &str, findings: &mut Findings) -> Field<T> {
        match self.entries.iter().find(|entry| entry.key == key) {
            Some(entry) if T::MAY_BE_BLANK && entry.value.value == Value::Null => Field::default(),
            Some(entry) => Field::read_entry(entry, findings),
            None => match self.misspelt.iter().find(|(meant, _)| *meant == key) {
                Some((_, span)) => Field::refused(Some(*span)),
                None => Field::default(),
            },
        }
    }
}

/// Reports that `node` is not what was `expected`, such as "a list".
pub(crate) fn wrong_type<T>(node: &Node, expected: &str, findings: &mut Findings) -> Option<T> {
    if node.value != Value::Invalid {
        let message = format!("expected {expected}, found {}", node.value.describe());
        findings.add(Some(node.span), "value.type", message).help(format!("write {expected}"));
    }
    None
}
