//! The values that are written as one word or number.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;
use wiretrial_base::{BitRate, Probability, QuantityError, Size, Time, quoted};

use super::{Outline, Ranged, Written, wrong_type};
use crate::findings::{Findings, one_of};
use crate::schema;
use crate::tree::{Node, Scalar, Value};

/// The text of a scalar; anything else is reported as not what was `expected`.
pub(crate) fn scalar_text<'a>(
    node: &'a Node,
    expected: &str,
    findings: &mut Findings,
) -> Option<&'a str> {
    node.text().or_else(|| wrong_type(node, expected, findings))
}

/// Reads a scalar that quotes would turn into text.
pub(crate) fn read_unquoted<T: FromStr>(
    node: &Node,
    expected: &str,
    findings: &mut Findings,
) -> Option<T> {
    let Some(value) = node.text().and_then(|text| text.parse().ok()) else {
        return wrong_type(node, expected, findings);
    };
    if let Value::Scalar(Scalar { text, quoted: true }) = &node.value {
        let message = format!("expected {expected}, found text in quotes");
        findings.add(Some(node.span), "value.type", message).help(format!("write {text} bare"));
        return None;
    }
    Some(value)
}

impl Written for bool {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        read_unquoted(node, "`true` or `false`", findings)
    }

    fn write(&self) -> Json {
        (*self).into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "boolean" })
    }

    fn outline() -> Outline {
        Outline::Boolean
    }
}

impl Written for u64 {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        read_unquoted(node, "a whole number from 0 to 2^64 − 1, without a unit", findings)
    }

    fn write(&self) -> Json {
        (*self).into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": 0 })
    }

    fn outline() -> Outline {
        Outline::Integer
    }
}

impl Ranged for u64 {
    type Limit = Self;
    const KEYWORDS: Option<[&str; 2]> = Some(["minimum", "maximum"]);

    fn measure(&self) -> Self {
        *self
    }
}

/// Any scalar, exactly as typed: `007` and `1.10` stay what they are.
impl Written for String {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        scalar_text(node, "text", findings).map(str::to_owned)
    }

    fn write(&self) -> Json {
        self.as_str().into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

impl Ranged for String {
    type Limit = usize;
    const VERB: &str = "have";
    const NOUN: &str = " characters";

    fn measure(&self) -> usize {
        self.chars().count()
    }
}

/// A value, or `null` to remove one.
impl<T: Written> Written for Option<T> {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        if node.value == Value::Null { Some(None) } else { T::read(node, findings).map(Some) }
    }

    fn check(&mut self, span: Option<crate::source::Span>, findings: &mut Findings) {
        if let Some(value) = self {
            value.check(span, findings);
        }
    }

    fn write(&self) -> Json {
        self.as_ref().map_or(Json::Null, T::write)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [T::schema(generator), { "type": "null" }] })
    }

    fn outline() -> Outline {
        T::outline()
    }
}

macro_rules! quantity {
    ($type:ty, $name:literal, $expected:literal, $units:literal) => {
        impl Written for $type {
            fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
                let parsed = scalar_text(node, $expected, findings)?.parse();
                let refuse = |QuantityError { message, help }| {
                    let help = help.unwrap_or_else(|| concat!("write ", $expected).to_owned());
                    findings.add(Some(node.span), "value.quantity", message).help(help);
                };
                parsed.map_err(refuse).ok()
            }

            fn write(&self) -> Json {
                self.to_string().into()
            }

            fn schema(generator: &mut SchemaGenerator) -> Schema {
                schema::define($name, generator, |_| {
                    json_schema!({
                        "description": concat!("Write ", $expected, ". Units: ", $units, "."),
                        "anyOf": [{ "type": "string", "pattern": r"^\s*[0-9.]" }, { "const": 0 }],
                    })
                })
            }
        }

        impl Ranged for $type {
            type Limit = Self;

            fn measure(&self) -> Self {
                *self
            }
        }
    };
}

quantity!(Time, "Duration", "a duration such as `20ms`", "ns, us, ms, s, m, h");
quantity!(BitRate, "Rate", "a rate such as `10mbit`", "bit, kbit, mbit, gbit, tbit");
quantity!(Size, "Size", "a size such as `1200b`", "b (bytes), kb, mb, gb, kib, mib, gib");
quantity!(Probability, "Percentage", "a percentage such as `0.5%`", "%");

/// What a scenario, node, link, workload or state is called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

impl Name {
    const LONGEST: usize = 32;
    pub(crate) const RULE: &str = "a name has 1 to 32 letters, digits, `-` and `_`; \
        it starts with a letter and does not end in `-`";

    pub fn new(text: &str) -> Option<Self> {
        let valid = text.len() <= Self::LONGEST
            && text.starts_with(|first: char| first.is_ascii_alphabetic())
            && !text.ends_with('-')
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        valid.then(|| Self(text.to_owned()))
    }

    pub(crate) fn unchecked(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Written for Name {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let text = scalar_text(node, "a name", findings)?;
        let name = Self::new(text);
        if name.is_none() {
            let message = format!("{} is not a valid name", quoted(text));
            findings.add(Some(node.span), "name.invalid", message).help(Self::RULE);
        }
        name
    }

    fn write(&self) -> Json {
        self.0.write()
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        let pattern = "^[A-Za-z]([A-Za-z0-9_-]{0,30}[A-Za-z0-9_])?$";
        schema::define(
            "Name",
            generator,
            |_| json_schema!({ "type": "string", "pattern": pattern }),
        )
    }
}

/// An enum whose values are written as words.
pub(crate) trait Choice: Copy + 'static {
    const ALL: &[Self];
    /// Words that get a reason instead of a spelling hint.
    const REFUSED: &[(&str, &str)] = &[];

    fn word(self) -> &'static str;
}

pub(crate) fn read_word<T: Choice>(node: &Node, findings: &mut Findings) -> Option<T> {
    let words = T::ALL.iter().map(|choice| choice.word());
    let Some(text) = node.text() else { return wrong_type(node, &one_of(words), findings) };
    let choice = T::ALL.iter().copied().find(|choice| choice.word() == text);
    if let Some((_, reason)) = T::REFUSED.iter().find(|(word, _)| *word == text) {
        let message = format!("`{text}` is not supported");
        findings.add(Some(node.span), "value.unsupported", message).help(*reason);
    } else if choice.is_none() {
        let message = format!("unknown value {}", quoted(text));
        findings.add(Some(node.span), "value.unknown", message).suggest(text, words);
    }
    choice
}
