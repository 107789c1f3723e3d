//! What a file declares: its params, its templates and, if it is included, its content.

use std::rc::Rc;

use indexmap::IndexMap;
use wiretrial_base::{Diagnostic, did_you_mean, quoted};

use super::param::is_param_name;
use crate::source::{Problems, Span};
use crate::trail::Trail;
use crate::tree::{Entry, Node, Value};

/// A template, or the root of an included file.
pub(super) struct Template {
    pub(super) params: Vec<Entry>,
    pub(super) content: Node,
}

/// The templates of one file, which only that file can use.
pub(super) struct Module {
    /// The [`File::name`](crate::files::File::name) that its includes are relative to.
    pub(super) file_name: String,
    /// `None` is a template whose fault has been reported.
    pub(super) templates: IndexMap<String, Option<Rc<Template>>>,
}

impl Module {
    pub(super) fn new(file_name: &str, templates: Option<Node>, problems: &mut Problems) -> Self {
        let trail = Trail::Key(&Trail::Root, "templates");
        let entries = templates.and_then(|node| into_entries(node, trail, problems));
        let templates = entries.into_iter().flatten().map(|Entry { key, value, .. }| {
            let trail = Trail::Key(&trail, &key);
            let template = Template::new(value, &["params", "content"], trail, problems);
            (key, template.map(Rc::new))
        });
        Self { file_name: file_name.to_owned(), templates: templates.collect() }
    }
}

impl Template {
    /// `keys` are those that `node` may be written with.
    pub(super) fn new(
        node: Node,
        keys: &[&str],
        trail: Trail,
        problems: &mut Problems,
    ) -> Option<Self> {
        let span = node.span;
        let mut entries = into_entries(node, trail, problems)?;
        let params = take(&mut entries, "params");
        let params = declarations(params, Trail::Key(&trail, "params"), problems);
        let content = take(&mut entries, "content");
        for entry in &entries {
            let path = Trail::Key(&trail, &entry.key).to_string();
            problems.add(entry.key_span, path, unknown_key(&entry.key, keys));
        }
        if content.is_none() && entries.is_empty() {
            let problem = Diagnostic::new("key.missing", "`content` is missing")
                .with_help("write under `content` what a use stands for");
            problems.add(span, trail.to_string(), problem);
        }
        Some(Self { params, content: content.filter(|_| entries.is_empty())? })
    }
}

pub(super) fn unknown_key(key: &str, known: &[&str]) -> Diagnostic {
    let help = did_you_mean(key, known.iter().copied())
        .unwrap_or_else(|| format!("the keys here are `{}`", known.join("`, `")));
    Diagnostic::new("key.unknown", format!("unknown key {}", quoted(key))).with_help(help)
}

/// Removes `key` and gives its value.
pub(super) fn take(entries: &mut Vec<Entry>, key: &str) -> Option<Node> {
    let index = entries.iter().position(|entry| entry.key == key)?;
    Some(entries.remove(index).value)
}

/// The entries of a `params` section, whose names are checked here.
pub(super) fn declarations(
    node: Option<Node>,
    trail: Trail,
    problems: &mut Problems,
) -> Vec<Entry> {
    let mut entries = node.and_then(|node| into_entries(node, trail, problems)).unwrap_or_default();
    for entry in entries.iter_mut().filter(|entry| !is_param_name(&entry.key)) {
        let problem =
            Diagnostic::new("param.name", format!("{} cannot name a param", quoted(&entry.key)))
                .with_help("use up to 64 of `a-z`, `0-9` and `_`, beginning with a letter");
        problems.add(entry.key_span, trail.to_string(), problem);
        entry.value.value = Value::Invalid;
    }
    entries
}

/// The entries of a map, of which an empty value has none.
fn into_entries(node: Node, trail: Trail, problems: &mut Problems) -> Option<Vec<Entry>> {
    match node.value {
        Value::Map(entries) => Some(entries),
        Value::Null => Some(Vec::new()),
        other => {
            report_type("a map", &other, node.span, trail, problems);
            None
        }
    }
}

pub(super) fn report_type(
    expected: &str,
    found: &Value,
    span: Span,
    trail: Trail,
    problems: &mut Problems,
) {
    if *found != Value::Invalid {
        let message = format!("expected {expected}, found {}", found.describe());
        problems.add(span, trail.to_string(), Diagnostic::new("value.type", message));
    }
}
