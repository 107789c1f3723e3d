//! The kinds of value that only experiments have.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value as Json, json};
use wiretrial_base::did_you_mean;
use wiretrial_expr::{Mode, Op};

use crate::experiment::codes;
use crate::experiment::fields::shown;
use crate::experiment::plan::Port;
use crate::findings::{Findings, one_of};
use crate::schema::KeySchemas;
use crate::section::{
    Choice, Entries, Field, Filled, KeyOutline, Keys, Outline, Ranged, Written, choice,
    read_unquoted, scalar_text, words, wrong_type,
};
use crate::source::Span;
use crate::tree::{Node, Value};

/// Text that may hold `{{templates}}`.
pub(crate) trait Templated {
    const FILLED: Filled;

    fn text(&self) -> &str;
}

macro_rules! templated {
    ($($name:ident: $filled:ident,)+) => {$(
        #[derive(Clone, Debug, Default, PartialEq)]
        pub(crate) struct $name(String);

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl Templated for $name {
            const FILLED: Filled = Filled::$filled;

            fn text(&self) -> &str {
                &self.0
            }
        }

        impl Written for $name {
            fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
                read_text(node, findings).map(Self::from)
            }

            fn write(&self) -> Json {
                self.0.write()
            }

            fn schema(generator: &mut SchemaGenerator) -> Schema {
                String::schema(generator)
            }

            fn outline() -> Outline {
                Outline::Text { templated: Some(Self::FILLED) }
            }
        }
    )+};
}

templated! {
    StepText: Step,
    ParamText: Params,
    StartText: Start,
    ReplyText: Reply,
}

/// A payload is often JSON, or the word `null`, and then needs quotes to be text.
fn read_text<'a>(node: &'a Node, findings: &mut Findings) -> Option<&'a str> {
    if node.text().is_none() && node.value != Value::Invalid {
        let message = format!("expected text, found {}", node.value.describe());
        findings.add(Some(node.span), "value.type", message).help(
            "put it in quotes, also if it is JSON, `null` or empty: '{\"id\": 7}', \"null\", \"\"",
        );
    }
    node.text()
}

macro_rules! number {
    ($type:ty, $outline:ident, $schema_type:literal, $read:expr) => {
        impl Written for $type {
            fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
                $read(node, findings)
            }

            fn write(&self) -> Json {
                (*self).into()
            }

            fn schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": $schema_type })
            }

            fn outline() -> Outline {
                Outline::$outline
            }
        }

        impl Ranged for $type {
            type Limit = Self;
            const KEYWORDS: Option<[&str; 2]> = u64::KEYWORDS;

            fn measure(&self) -> Self {
                *self
            }
        }
    };
}

number!(f64, Number, "number", read_finite);
number!(i64, Integer, "integer", read_signed);

fn read_finite(node: &Node, findings: &mut Findings) -> Option<f64> {
    const EXPECTED: &str = "a number without a unit";
    // JavaScript writes this number as `0`, so there it is in quotes.
    if node.text() == Some("-0.0") {
        return Some(-0.0);
    }
    let number: f64 = read_unquoted(node, EXPECTED, findings)?;
    if number.is_finite() { Some(number) } else { wrong_type(node, EXPECTED, findings) }
}

/// Quotes are allowed, since they are the only way for JavaScript to keep all 64 bits.
fn read_signed(node: &Node, findings: &mut Findings) -> Option<i64> {
    let number = node.text().and_then(|text| text.parse().ok());
    number.or_else(|| wrong_type(node, "a whole number that fits in 64 bits", findings))
}

impl Ranged for Option<u64> {
    type Limit = u64;
    const KEYWORDS: Option<[&str; 2]> = u64::KEYWORDS;

    fn measure(&self) -> u64 {
        self.unwrap_or_default()
    }
}

/// A whole number from `LOW` to `HIGH`, as an item of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounded<const LOW: u16, const HIGH: u16>(pub(crate) u16);

impl<const LOW: u16, const HIGH: u16> Written for Bounded<LOW, HIGH> {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let number = u16::try_from(u64::read(node, findings)?).ok();
        number
            .filter(|number| (LOW..=HIGH).contains(number))
            .map(Self)
            .or_else(|| wrong_type(node, &format!("a whole number from {LOW} to {HIGH}"), findings))
    }

    fn write(&self) -> Json {
        self.0.into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": LOW, "maximum": HIGH })
    }

    fn outline() -> Outline {
        Outline::Integer
    }
}

/// A list of `[name, value]`, which may also be written as a map.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Headers<Name, Value>(pub(crate) Vec<(Field<Name>, Field<Value>)>);

impl<N: Written + for<'a> From<&'a str>, V: Written> Written for Headers<N, V> {
    const MAY_BE_BLANK: bool = true;

    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let rows = match &node.value {
            Value::Map(entries) => {
                let rows = entries.iter().map(|entry| {
                    let name = Field::at(entry.key.as_str().into(), Some(entry.key_span));
                    (name, Field::read(&entry.value, findings))
                });
                rows.collect()
            }
            Value::List(rows) => rows.iter().filter_map(|row| read_pair(row, findings)).collect(),
            _ => return wrong_type(node, "a map, or a list of `[name, value]`", findings),
        };
        Some(Self(rows))
    }

    fn write(&self) -> Json {
        self.0
            .iter()
            .map(|(name, value)| json!([name.given().write(), value.given().write()]))
            .collect()
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        let text = String::schema(generator);
        let pair = json!({ "type": "array", "items": text, "minItems": 2, "maxItems": 2 });
        json_schema!({ "anyOf": [
            { "type": "array", "items": pair },
            { "type": "object", "additionalProperties": text },
        ] })
    }

    fn outline() -> Outline {
        Outline::Pairs { name: N::outline().into(), value: V::outline().into() }
    }
}

fn read_pair<N: Written, V: Written>(
    row: &Node,
    findings: &mut Findings,
) -> Option<(Field<N>, Field<V>)> {
    match &row.value {
        Value::List(pair) if pair.len() == 2 => {
            Some((Field::read(&pair[0], findings), Field::read(&pair[1], findings)))
        }
        _ => wrong_type(row, "a pair `[name, value]`", findings),
    }
}

impl<N: 'static, V: 'static> Ranged for Headers<N, V> {
    type Limit = usize;
    const VERB: &str = "have";
    const NOUN: &str = " headers";

    fn measure(&self) -> usize {
        self.0.len()
    }
}

/// What a kind of map has that needs no keys of its own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NoKeys;

impl Keys for NoKeys {
    const NAME: &str = "NoKeys";
    const DOC: &str = "";

    fn has_key(_: &str) -> bool {
        false
    }

    fn read_keys(_: &Entries, _: &mut Findings) -> Self {
        Self
    }

    fn check_keys(&mut self, _: Option<Span>, _: &mut Findings) {}

    fn write_keys(&self, _: &mut Map<String, Json>) {}

    fn is_empty(&self) -> bool {
        true
    }

    fn describe_keys(_: &mut KeySchemas, _: &mut SchemaGenerator) {}

    fn outlines() -> Vec<KeyOutline> {
        Vec::new()
    }
}

impl Choice for Port {
    const ALL: &[Self] = {
        use Port::*;
        &[Next, Yes, No, Branch1, Branch2, Matched, Timeout, Body, Done, Limit]
    };

    fn word(self) -> &'static str {
        match self {
            Self::Next => "next",
            Self::Yes => "yes",
            Self::No => "no",
            Self::Branch1 => "branch1",
            Self::Branch2 => "branch2",
            Self::Matched => "matched",
            Self::Timeout => "timeout",
            Self::Body => "body",
            Self::Done => "done",
            Self::Limit => "limit",
        }
    }
}

impl Port {
    /// Whether the output may have no edge.
    pub(crate) fn is_optional(self) -> bool {
        matches!(self, Self::Timeout | Self::Limit)
    }

    fn words() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|port| port.word())
    }
}

/// As any other word, but for the code of one that is unknown.
impl Written for Port {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let text = scalar_text(node, "the name of an output", findings)?;
        let port = Self::ALL.iter().copied().find(|port| port.word() == text);
        if port.is_none() {
            let help = did_you_mean(text, Self::words())
                .unwrap_or_else(|| format!("expected {}", one_of(Self::words())));
            findings.push(Some(node.span), codes::doc_port_invalid(shown(text)).with_help(help));
        }
        port
    }

    fn write(&self) -> Json {
        self.word().into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": Self::words().collect::<Vec<_>>() })
    }

    fn outline() -> Outline {
        Outline::Choice { words: Self::words().collect() }
    }
}

words!(Op {
    Eq = "eq",
    Ne = "ne",
    Lt = "lt",
    Le = "le",
    Gt = "gt",
    Ge = "ge",
    Contains = "contains",
    Matches = "matches",
    Empty = "empty",
    NotEmpty = "not_empty",
});

words!(Mode { Any = "any", Contains = "contains", Regex = "regex", Hex = "hex", });

choice! {
    /// The type of an OSC argument.
    pub enum OscType {
        Int = "int",
        Float = "float",
        Long = "long",
        Double = "double",
        Str = "str",
        Bool = "bool",
        Blob = "blob",
        Nil = "nil",
    }
}
