//! A problem, with everything needed to show it after the file is gone.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A place in a user's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// The line's text; of a very long line, the part around the mark.
    pub excerpt: String,
    /// The bytes of `excerpt` to underline.
    pub mark: Range<usize>,
}

/// One problem with a file, a call or a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    /// Stable, such as `key.unknown`.
    pub code: String,
    #[serde(default)]
    pub message: String,
    /// The field, such as `workloads[1].stop`.
    pub path: Option<String>,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The last lines that the program at fault wrote to its standard error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quoted: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// The uses of templates and included files that led here, innermost first.
    #[serde(default)]
    pub chain: Vec<Location>,
    /// The values in `message`, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
    /// The id of the experiment's node that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<FieldName>,
    /// What the system or a library said, in its own words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// A field of an experiment's node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FieldName {
    pub key: String,
    /// The row of a list, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
}

/// What a problem is blamed on, kept in a plan for problems that show only in a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub node: Option<String>,
    pub field: Option<FieldName>,
    pub location: Option<Location>,
}

impl Place {
    /// Fills in what `problem` does not know yet, so the innermost place wins.
    pub fn blame(&self, mut problem: Diagnostic) -> Diagnostic {
        problem.node = problem.node.or_else(|| self.node.clone());
        problem.field = problem.field.or_else(|| self.field.clone());
        problem.location = problem.location.or_else(|| self.location.clone());
        problem
    }
}

impl Diagnostic {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            path: None,
            location: None,
            quoted: Vec::new(),
            help: None,
            chain: Vec::new(),
            params: BTreeMap::new(),
            node: None,
            field: None,
            detail: None,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn with_detail(self, detail: impl fmt::Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { file, line, column, .. }) = &self.location {
            write!(f, "{file}:{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
