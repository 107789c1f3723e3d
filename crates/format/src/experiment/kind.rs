//! Telling the kinds of file apart.

use std::cell::Cell;
use std::fmt;

use granit_parser::{Event, Parser};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::text::looks_like_json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Scenario,
    Experiment,
    /// One emulator, a list of them, or a library.
    Emulators,
}

/// What `text` is meant to be, by its first top-level key that only one kind has. Reading stops
/// there, so the file may be broken further on.
///
/// Without such a key, JSON is taken for an experiment and anything else for a scenario: loading
/// it as that names what is wrong.
pub fn kind_of(text: &str) -> FileKind {
    let text = text.trim_start_matches('\u{feff}');
    let likely = if looks_like_json(text) { FileKind::Experiment } else { FileKind::Scenario };
    declared_kind(text).unwrap_or(likely)
}

/// As [`kind_of`], but nothing without such a key.
pub fn declared_kind(text: &str) -> Option<FileKind> {
    if !looks_like_json(text) {
        return kind_of_yaml(text);
    }
    // The YAML parser reads a whole map in braces before it gives the first key.
    let kind = Cell::new(None);
    let _stopped_early = serde_json::Deserializer::from_str(text).deserialize_map(JsonKeys(&kind));
    kind.get().or_else(|| kind_of_yaml(text))
}

fn kind_with_key(key: &str) -> Option<FileKind> {
    match key {
        "duration" | "topology" | "workloads" | "timeline" | "expect" => Some(FileKind::Scenario),
        "nodes" | "edges" | "profiles" | "cookies" => Some(FileKind::Experiment),
        "protocol" | "bind" | "emulators" => Some(FileKind::Emulators),
        _ => None,
    }
}

struct JsonKeys<'a>(&'a Cell<Option<FileKind>>);

impl<'de> Visitor<'de> for JsonKeys<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.0.set(kind_with_key(&key));
            if self.0.get().is_some() {
                break;
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

fn kind_of_yaml(text: &str) -> Option<FileKind> {
    let mut parser = Parser::new_from_str(text);
    let (mut depth, mut is_key) = (0_usize, true);
    loop {
        match parser.next_event()?.ok()?.0 {
            Event::SequenceStart { .. } if depth == 0 => return Some(FileKind::Emulators),
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                depth += 1;
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => depth = depth.checked_sub(1)?,
            Event::Scalar { value, .. } if depth == 1 && is_key => {
                if let Some(kind) = kind_with_key(&value) {
                    return Some(kind);
                }
            }
            Event::Scalar { .. } | Event::Alias { .. } => {}
            _ => continue,
        }
        is_key ^= depth == 1;
    }
}
