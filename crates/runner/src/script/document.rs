//! A YAML file that goes with a script, read as plain data.

use std::path::Path;

use serde_json::{Number, Value as Json};
use wiretrial_base::{Diagnostic, did_you_mean, quoted};
use wiretrial_format::budget::Budget;
use wiretrial_format::files::Files;
use wiretrial_format::source::{Problems, Sources, Span};
use wiretrial_format::tree::{Entry, Node, Value};
use wiretrial_format::yaml;

/// Makes the problem of finding one thing in place of another.
type Mistake = fn(&str, String) -> Diagnostic;

pub(super) struct Document {
    pub root: Node,
    sources: Sources,
    mistake: Mistake,
}

impl Document {
    pub(super) fn read(path: &Path, mistake: Mistake) -> Result<Self, Diagnostic> {
        let (mut sources, mut problems) = (Sources::default(), Problems::default());
        let (_, file) = Files::open(path, false)?;
        let root = yaml::parse(&file, &mut sources, &mut problems, &mut Budget::default())?;
        match problems.resolve(&sources).into_iter().next() {
            Some(problem) => Err(problem),
            None => Ok(Self { root, sources, mistake }),
        }
    }

    pub(super) fn place(&self, span: Span, problem: Diagnostic) -> Diagnostic {
        self.sources.place(span, problem)
    }

    pub(super) fn expected(&self, what: &str, node: &Node) -> Diagnostic {
        self.place(node.span, (self.mistake)(what, node.value.describe()))
    }

    /// Nothing counts as an empty map.
    pub(super) fn map<'a>(&self, node: Option<&'a Node>) -> Result<&'a [Entry], Diagnostic> {
        match node {
            Some(Node { value: Value::Map(entries), .. }) => Ok(entries),
            None | Some(Node { value: Value::Null, .. }) => Ok(&[]),
            Some(node) => Err(self.expected("a map", node)),
        }
    }

    /// Refuses all but a map of those keys.
    pub(super) fn check_keys(&self, node: &Node, keys: &[&str]) -> Result<(), Diagnostic> {
        let is_unknown = |entry: &&Entry| !keys.contains(&entry.key.as_str());
        let Some(entry) = self.map(Some(node))?.iter().find(is_unknown) else { return Ok(()) };
        let mut problem = (self.mistake)("a known key", quoted(&entry.key));
        problem.help = did_you_mean(&entry.key, keys.iter().copied()).or(problem.help);
        Err(self.place(entry.key_span, problem))
    }
}

pub(super) fn to_json(node: &Node) -> Json {
    match &node.value {
        Value::Null | Value::Invalid => Json::Null,
        Value::Scalar(scalar) if scalar.quoted => scalar.text.as_str().into(),
        Value::Scalar(scalar) => {
            let number = scalar.text.parse().ok().filter(|it: &Number| it.is_f64());
            // `0.50` is a number in a file, where text can be quoted. Too long an integer is not.
            let fraction = number.filter(|_| scalar.text.contains('.'));
            fraction.map_or_else(|| typed(&scalar.text), Json::Number)
        }
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|it| (&it.key, to_json(&it.value))).collect(),
    }
}

/// A truth value, a number if it would be written just so, or else text, as `007` and `1.10` are.
pub(super) fn typed(text: &str) -> Json {
    match text {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => (text.parse().ok())
            .filter(|number: &Number| number.to_string() == text)
            .map_or_else(|| text.into(), Json::Number),
    }
}
