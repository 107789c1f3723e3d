//! Matching the entries of a map with the keys of a section.

use wiretrial_base::{closest, quoted};

use super::{Field, KeyOutline, Outline, Written};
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
        has_key: impl Fn(&str) -> bool,
        outlines: impl Fn() -> Vec<KeyOutline>,
        refused: &[(&str, &str)],
        findings: &mut Findings,
    ) -> Self {
        let (mut misspelt, problems) = (Vec::new(), findings.len());
        for Entry { key, key_span, .. } in entries {
            if has_key(key) {
                continue;
            }
            if let Some((_, reason)) = refused.iter().find(|(word, _)| word == key) {
                let message = format!("`{key}` is not supported here");
                findings.add(Some(*key_span), "key.unsupported", message).help(*reason);
                continue;
            }
            // Past the problems that are shown, a hint is not worth its time.
            let outlines = if findings.has_room() { outlines() } else { Vec::new() };
            let known = outlines.iter().map(|outline| outline.key);
            // `delay:5ms` in a flow map is one key without a value.
            let unspaced = key.split_once(':').map(|(start, _)| start);
            let meant = closest(unspaced.unwrap_or(key), known.clone())
                .or_else(|| known.clone().find(|known| known.strip_suffix("_ms") == Some(key)));
            let help = match meant {
                Some(meant) if unspaced.is_some() => format!("put a space after `{meant}:`"),
                Some(meant) => format!("did you mean `{meant}`?"),
                None => match outlines.iter().find(|outer| holds(outer, key)) {
                    Some(outer) => format!("it belongs inside `{}`", outer.key),
                    None => format!("expected {}", one_of(known)),
                },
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

fn holds(outer: &KeyOutline, key: &str) -> bool {
    matches!(&outer.value, Outline::Map { fields } if fields.iter().any(|inner| inner.key == key))
}

/// Reports that `node` is not what was `expected`, such as "a list".
pub(crate) fn wrong_type<T>(node: &Node, expected: &str, findings: &mut Findings) -> Option<T> {
    if node.value != Value::Invalid {
        let message = format!("expected {expected}, found {}", node.value.describe());
        findings.add(Some(node.span), "value.type", message).help(format!("write {expected}"));
    }
    None
}
