//! What a declaration says of its keys, as data from which a form or a reference can be made.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value as Json};

/// The shape of a value.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outline {
    /// Literal, unless it is `templated`.
    Text {
        templated: Option<Filled>,
    },
    Integer,
    Number,
    Boolean,
    Choice {
        words: Vec<&'static str>,
    },
    List {
        items: Box<Outline>,
    },
    /// A map whose keys the user chooses.
    Table {
        values: Box<Outline>,
    },
    /// A list of `[name, value]`.
    Pairs {
        name: Box<Outline>,
        value: Box<Outline>,
    },
    Map {
        fields: Vec<KeyOutline>,
    },
    /// A map with `fields`, and the further ones of the kind that its key `tag` names.
    Tagged {
        tag: &'static str,
        fields: Vec<KeyOutline>,
        kinds: Vec<KindOutline>,
    },
}

/// What the `{{templates}}` of a text may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Filled {
    /// Everything: it is filled in when its step executes.
    Step,
    /// Parameters.
    Params,
    /// Parameters and secrets: it is filled in when the run starts.
    Start,
    /// `request`, parameters, built-ins and generators: it is an emulator's reply.
    Reply,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct KeyOutline {
    pub key: &'static str,
    pub description: String,
    #[serde(flatten)]
    pub value: Outline,
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Json>,
    /// What an editor begins with, where that is not the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fresh: Option<Json>,
    /// Of a number, its value; of a text, its characters; of a list, its items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<Number>,
    /// The values of the map's first key with which this key goes; empty for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_for: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct KindOutline {
    pub word: &'static str,
    pub description: String,
    pub fields: Vec<KeyOutline>,
}

impl Outline {
    /// Limits the templates inside that a step would fill in to parameters.
    pub(super) fn limit_to_params(&mut self) {
        match self {
            Self::Text { templated: Some(filled @ Filled::Step) } => *filled = Filled::Params,
            Self::List { items } => items.limit_to_params(),
            Self::Map { fields } => fields.iter_mut().for_each(|it| it.value.limit_to_params()),
            Self::Tagged { kinds, .. } => {
                let fields = kinds.iter_mut().flat_map(|kind| &mut kind.fields);
                fields.for_each(|it| it.value.limit_to_params());
            }
            _ => {}
        }
    }
}

/// The keys of a new map: those that are required or have a default.
pub(crate) fn fresh_keys(fields: &[KeyOutline]) -> Map<String, Json> {
    let entry = |field: &KeyOutline| {
        let is_there = field.only_for.is_empty() && (field.required || field.default.is_some());
        let value = field.fresh.as_ref().or(field.default.as_ref()).filter(|_| is_there)?;
        Some((field.key.to_owned(), value.clone()))
    };
    fields.iter().filter_map(entry).collect()
}
