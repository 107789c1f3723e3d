//! Tells the words after `--retry` that are settings from the files that follow them.

use std::ffi::OsStr;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use wiretrial_base::Diagnostic;

use super::RetrySettings;
use super::reading::{Written, resembles_key};
use crate::files::{File, Files};
use crate::source::Span;
use crate::tree::{Entry, Node, Scalar, Value};

/// A scenario or an experiment has one of these at least.
const KEYS_OF_RUNS: [&str; 5] = ["topology", "workloads", "nodes", "edges", "emulators"];
const KEYS_OF_HEADS: [&str; 2] = ["version", "name"];

impl RetrySettings {
    /// The settings with which `words` begin, of which the later win, and the remaining words.
    pub fn from_words<W: AsRef<OsStr>>(mut words: &[W]) -> Result<(Self, &[W]), Diagnostic> {
        let mut settings = Self::default();
        while let [word, rest @ ..] = words
            && let Some(written) = in_word(word.as_ref())?
        {
            settings.apply(&written)?;
            words = rest;
        }
        Ok((settings, words))
    }
}

fn in_word(word: &OsStr) -> Result<Option<Written>, Diagnostic> {
    let path = Path::new(word);
    let is_any = |all: &[&str]| all.iter().any(|it| path.extension().is_some_and(|own| own == *it));
    if is_any(&["py", "tem"]) && path.is_file() {
        return Ok(None);
    }
    if let Some(text) = word.to_str().filter(|_| !path.is_file())
        && let Some(written) = decoded(text).as_deref().and_then(in_text).or_else(|| in_text(text))
    {
        return written.map(Some);
    }
    // A document that cannot be read may have been settings, so nothing runs without it.
    match in_file(path) {
        Err(_) if !is_any(&["yaml", "yml", "json"]) => Ok(None),
        found => found,
    }
}

fn in_file(path: &Path) -> Result<Option<Written>, Diagnostic> {
    let written = Written::parse(&Files::open(path, false)?.1)?;
    let Value::Map(entries) = &written.root.value else { return Ok(None) };
    let has_any = |keys: &[&str]| keys.iter().any(|key| written.root.get(key).is_some());
    let is_settings = !has_any(&KEYS_OF_RUNS)
        && (!has_any(&KEYS_OF_HEADS) || entries.iter().any(|entry| resembles_key(&entry.key)));
    Ok(is_settings.then_some(written))
}

/// `base64` breaks its output into lines, and the padding is often lost on the way.
fn decoded(word: &str) -> Option<String> {
    let digits: String = word.split_ascii_whitespace().collect();
    String::from_utf8(STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()?).ok()
}

/// JSON, or `key=value` with spaces between.
fn in_text(text: &str) -> Option<Result<Written, Diagnostic>> {
    if text.trim_start().starts_with(['{', '[']) {
        return Some(Written::parse(&File::new("--retry", text)));
    }
    let is_key = |key: &str| key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    text.trim_start().split_once('=').filter(|(key, _)| is_key(key))?;
    let span = Span::default();
    let entry = |pair: &str| {
        let (key, text) = pair.split_once('=').unwrap_or((pair, ""));
        let value = Value::Scalar(Scalar { text: text.to_owned(), quoted: false });
        Entry { key: key.to_owned(), key_span: span, value: Node { value, span } }
    };
    let value = Value::Map(text.split_whitespace().map(entry).collect());
    Some(Ok(Written { root: Node { value, span }, sources: None }))
}
