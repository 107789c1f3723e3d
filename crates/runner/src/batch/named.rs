//! What the words of a command name: files, `job FILE` and `manifest FILE`.

use std::path::{Path, PathBuf};

use crate::ScriptKind;

#[derive(Clone, Copy)]
pub(super) enum Named<'a> {
    File(&'a Path),
    Job(&'a Path),
    Manifest(&'a Path),
}

/// A real file wins over the word of its name.
pub(super) fn named(words: &[PathBuf]) -> impl Iterator<Item = Named<'_>> {
    let mut words = words.iter();
    std::iter::from_fn(move || {
        let word = words.next()?;
        let mut after = |key| (word == Path::new(key) && !word.is_file()).then(|| words.next())?;
        Some(if let Some(path) = after("job") {
            Named::Job(path)
        } else if let Some(path) = after("manifest") {
            Named::Manifest(path)
        } else if word.extension().is_some_and(|it| it == "tem") {
            Named::Manifest(word)
        } else {
            Named::File(word)
        })
    })
}

pub fn manifests_among(words: &[PathBuf]) -> impl Iterator<Item = &Path> {
    named(words).filter_map(|it| if let Named::Manifest(path) = it { Some(path) } else { None })
}

/// `None` unless it is Python: named so, or importing at the start of a line, as YAML cannot.
pub(super) fn python_kind(path: &Path, bytes: &[u8]) -> Option<ScriptKind> {
    let text = String::from_utf8_lossy(bytes);
    let lines = || text.trim_start_matches('\u{feff}').lines();
    let imports = || lines().filter(|it| it.starts_with("import ") || it.starts_with("from "));
    let is_python = path.extension().is_some_and(|it| it == "py")
        || imports().any(|line| line.contains("import ") && !line.contains(':'));
    let has = |module| imports().any(|line| line.contains(module));
    let is_job =
        || has("easypy") && !has("aetest") && lines().any(|it| it.starts_with("def main("));
    is_python.then(|| if is_job() { ScriptKind::Job } else { ScriptKind::Script })
}
