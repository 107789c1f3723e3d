//! A YAML or JSON document before it has a meaning: every scalar keeps its text and its place.

use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Nothing, or an unquoted `~` or `null`.
    Null,
    Scalar(Scalar),
    List(Vec<Node>),
    /// In the order written, each key once.
    Map(Vec<Entry>),
    /// Stands where a problem has already been reported. Later stages skip it in silence.
    Invalid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub text: String,
    /// Written in quotes or as a block, and so text whatever it looks like.
    pub quoted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// The text, if this is a scalar.
    pub fn text(&self) -> Option<&str> {
        let Value::Scalar(scalar) = &self.value else { return None };
        Some(&scalar.text)
    }
}

impl Value {
    /// What was found, to end a sentence such as "expected a list, found …".
    pub fn describe(&self) -> String {
        match self {
            Self::Null => "nothing".to_owned(),
            Self::Scalar(scalar) => wiretrial_base::quoted(&scalar.text),
            Self::List(_) => "a list".to_owned(),
            Self::Map(_) => "a map".to_owned(),
            Self::Invalid => "an invalid value".to_owned(),
        }
    }
}
