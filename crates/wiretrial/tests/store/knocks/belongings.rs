//! What a user has in a folder, in a form that is equal whenever the same work made it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::rig::Rig;

/// Times, the numbers of names that were taken, how much was resumed, and a token.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let times = r"\d{4}-?\d\d-?\d\d[T ][\d:.]+(Z|\+00:00)?(-\d\b)?|\b\d{13}\b(-\d+)*";
    Regex::new(&format!(r#"(?-u){times}|"(resumed|elapsed_ns)": ?[\d.]+|\A[0-9a-f]{{64}}\n\z"#))
        .unwrap()
});

/// A result's folder, or a single file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Belonging {
    pub name: String,
    /// By their paths within it. Journals, whose blocks follow the clock, are tried by resuming.
    pub files: BTreeMap<String, Vec<u8>>,
}

/// All that is not hidden, each with its true path.
pub(super) fn belongings(rig: &Rig) -> BTreeMap<String, Belonging> {
    let mut all = BTreeMap::<_, Belonging>::new();
    for (path, content) in rig.snapshot("") {
        let path = path.strip_prefix(rig.path("")).unwrap().to_str().unwrap();
        if path.contains(".wiretrial-") || path.ends_with(".journal") || path.ends_with(".lock") {
            continue;
        }
        let parts = Vec::from_iter(path.split('/'));
        let depth = match parts[..] {
            [".wiretrial", "runs", ..] => 3,
            ["out", ..] => 1,
            _ => parts.len(),
        };
        let (own, inner) = (parts[..depth].join("/"), parts[depth..].join("/"));
        let name = String::from_utf8(masked(own.as_bytes())).unwrap();
        let belonging = all.entry(own).or_insert(Belonging { name, files: BTreeMap::new() });
        belonging
            .files
            .insert(String::from_utf8(masked(inner.as_bytes())).unwrap(), masked(&content));
    }
    all
}

pub(super) fn as_set(all: BTreeMap<String, Belonging>) -> BTreeSet<Belonging> {
    all.into_values().collect()
}

fn masked(bytes: &[u8]) -> Vec<u8> {
    INCIDENTAL.replace_all(bytes, b"_").into_owned()
}

/// The hidden files and folders of unfinished work below `folder`.
pub(super) fn leftovers(folder: &Path) -> Vec<String> {
    let below = |path: std::path::PathBuf| match path.file_name().unwrap().to_str().unwrap() {
        name if name.starts_with(".wiretrial-") || name.starts_with(".tmp") => {
            vec![path.display().to_string()]
        }
        _ if path.is_dir() => leftovers(&path),
        _ => Vec::new(),
    };
    crate::rig::entries(folder).into_iter().flat_map(below).collect()
}

impl Belonging {
    pub(super) fn is_result(&self) -> bool {
        self.name.starts_with(".wiretrial/runs/") || self.name == "out" && self.record().is_some()
    }

    pub(super) fn record(&self) -> Option<&[u8]> {
        let is_record = |name: &str| {
            name == "run-_.json"
                || name != "shard.json"
                    && wiretrial_runner::StoredFormat::all().any(|format| format.file == name)
        };
        self.files.iter().find(|(name, _)| is_record(name)).map(|(_, content)| &content[..])
    }

    pub(super) fn says(&self, phrase: &str) -> bool {
        self.files.values().any(|content| String::from_utf8_lossy(content).contains(phrase))
    }

    pub(super) fn is_interrupted(&self) -> bool {
        let record = self.record().map(String::from_utf8_lossy);
        record.is_some_and(|it| it.contains(r#""interrupted":true"#))
    }
}
