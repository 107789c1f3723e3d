//! The values that params hold and expressions give.

use std::fmt;

use indexmap::IndexMap;
use wiretrial_base::{Diagnostic, Dimension, Quantity, quoted};

use super::ratio::Ratio;
use crate::tree::Scalar;

/// The params in force, by name. `None` is one whose fault has been reported.
pub(super) type Scope = IndexMap<String, Option<Param>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Quantity(Dimension),
    Number,
    Bool,
    Text,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantity(dimension) => dimension.fmt(f),
            Self::Number => f.write_str("a number"),
            Self::Bool => f.write_str("a bool"),
            Self::Text => f.write_str("text"),
        }
    }
}

/// A value as it is spelled.
#[derive(Clone, Debug)]
pub(super) struct Param {
    pub(super) text: String,
    pub(super) kind: Kind,
}

impl Param {
    pub(super) fn new(Scalar { text, quoted }: Scalar) -> Self {
        let kind = match Quantity::dimension_of(&text) {
            Some(dimension) => Kind::Quantity(dimension),
            None if quoted => Kind::Text,
            None if Ratio::is_decimal(&text) => Kind::Number,
            None if matches!(text.as_str(), "true" | "false") => Kind::Bool,
            None => Kind::Text,
        };
        Self { text, kind }
    }

    pub(super) fn into_scalar(self) -> Scalar {
        Scalar { text: self.text, quoted: !matches!(self.kind, Kind::Number | Kind::Bool) }
    }

    /// This value in place of a default of `kind` for the param `name`.
    pub(super) fn replacing(self, kind: Kind, name: &str) -> Result<Self, Diagnostic> {
        let (fault, help) = match kind {
            Kind::Quantity(dimension) => match Quantity::parse(&self.text, dimension) {
                Ok(_) => return Ok(Self { kind, ..self }),
                Err(error) => (error.message, error.help),
            },
            _ if kind == Kind::Text || kind == self.kind => return Ok(self),
            _ => (format!("{} is {}", quoted(&self.text), self.kind), None),
        };
        let message = format!("the param `{name}` takes {kind}, like its default, but {fault}");
        Err(Diagnostic { help, ..Diagnostic::new("param.kind", message) })
    }
}

pub(super) fn is_param_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}
