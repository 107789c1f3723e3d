//! The JSON Schema of a scenario as people write it, for editors.
//!
//! It knows keys, types and ranges, and lets an expression or a use stand for any value. Rules that
//! tie one key to another are left to loading.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value as Json, json};

use crate::document::Document;
use crate::section::{Keys, Written};

/// The JSON Schema (draft 2020-12) of scenario files.
pub fn json_schema() -> Json {
    SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<Document>().to_value()
}

impl JsonSchema for Document {
    fn schema_name() -> Cow<'static, str> {
        "Scenario".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        placeholder(generator);
        let mut schema = of_keys::<Self>(generator);
        // Both are gone, or changed, by the time that a document is read.
        let params = json!({
            "description": "Values that expressions can use, by name, each with its default. \
                One left empty must be given by the caller.",
            "type": ["object", "null"],
            "additionalProperties": { "type": ["string", "number", "boolean", "null"] },
        });
        let templates = json!({
            "description": "Pieces that `use` puts in place, by name.",
            "type": ["object", "null"],
            "additionalProperties": {
                "type": "object",
                "properties": { "params": params, "content": true },
                "required": ["content"],
                "additionalProperties": false,
            },
        });
        if let Some(Json::Object(properties)) = schema.get_mut("properties") {
            properties.insert("params".to_owned(), params);
            properties.insert("templates".to_owned(), templates);
        }
        schema
    }
}

/// The schemas of one section's keys.
#[derive(Default)]
pub(crate) struct KeySchemas {
    pub(crate) kind_key: &'static str,
    properties: Map<String, Json>,
    required: Vec<&'static str>,
    /// For each kind, the keys that only some kinds have, and whether each is required.
    by_kind: BTreeMap<&'static str, Vec<(&'static str, bool)>>,
}

impl KeySchemas {
    pub(crate) fn add(
        &mut self,
        key: &'static str,
        schema: Schema,
        required: bool,
        kinds: &[&'static str],
    ) {
        self.properties.insert(key.to_owned(), schema.to_value());
        if required && kinds.is_empty() {
            self.required.push(key);
        }
        for kind in kinds {
            self.by_kind.entry(kind).or_default().push((key, required));
        }
    }

    fn rules_of_kinds(&self) -> Vec<Json> {
        let rule = |(kind, own): (&&str, &Vec<(&str, bool)>)| {
            let required: Vec<_> = own.iter().filter(|key| key.1).map(|key| key.0).collect();
            let all = self.by_kind.values().flatten();
            let others = all.filter(|key| own.iter().all(|own| own.0 != key.0));
            let refused: Map<_, _> = others.map(|key| (key.0.to_owned(), false.into())).collect();
            let key = self.kind_key;
            json!({
                "if": { "properties": { key: { "const": kind } }, "required": [key] },
                "then": { "required": required, "properties": refused },
            })
        };
        self.by_kind.iter().map(rule).collect()
    }

    /// A map with these keys and no others.
    pub(crate) fn into_schema(self, doc: &str) -> Schema {
        let mut schema = json_schema!({
            "description": prose(doc),
            "type": "object",
            "properties": self.properties,
            "required": self.required,
            "additionalProperties": false,
        });
        if !self.by_kind.is_empty() {
            schema.insert("allOf".to_owned(), self.rules_of_kinds().into());
        }
        schema
    }
}

pub(crate) fn of_keys<S: Keys>(generator: &mut SchemaGenerator) -> Schema {
    let mut keys = KeySchemas::default();
    S::describe_keys(&mut keys, generator);
    keys.into_schema(S::DOC)
}

/// A reference to the definition `name`, which `build` makes the first time it is asked for.
pub(crate) fn define(
    name: &str,
    generator: &mut SchemaGenerator,
    build: impl FnOnce(&mut SchemaGenerator) -> Schema,
) -> Schema {
    if !generator.definitions().contains_key(name) {
        let schema = build(generator).to_value();
        generator.definitions_mut().insert(name.to_owned(), schema);
    }
    Schema::new_ref(format!("#{}/{name}", generator.settings().definitions_path))
}

const PLACEHOLDER: &str = "Placeholder";

/// What expands to a value in a scenario.
fn placeholder(generator: &mut SchemaGenerator) -> Schema {
    define(PLACEHOLDER, generator, |generator| {
        let scalar = String::schema(generator);
        let with = json!({ "type": ["object", "null"], "additionalProperties": scalar });
        let usage = |key: &str, description: &str| {
            let target = json!({ "description": description, "type": "string" });
            json!({
                "type": "object",
                "properties": { key: target, "with": with },
                "required": [key],
                "additionalProperties": false,
            })
        };
        json_schema!({
            "anyOf": [
                { "description": "Holds an {expression}.", "type": "string", "pattern": r"\{.+\}" },
                usage("use", "The template whose content goes here."),
                usage("include", "The file whose content goes here."),
            ],
        })
    })
}

/// `value`; or a placeholder, in a format that has defined them; or nothing, if the key may be left
/// `blank`.
pub(crate) fn or_placeholder(
    value: Schema,
    blank: bool,
    generator: &mut SchemaGenerator,
) -> Schema {
    let has_placeholders = generator.definitions().contains_key(PLACEHOLDER);
    if !has_placeholders && !blank {
        return value;
    }
    let placeholder = has_placeholders.then(|| placeholder(generator));
    let nothing = blank.then(|| json_schema!({ "type": "null" }));
    let forms: Vec<_> = [Some(value), placeholder, nothing].into_iter().flatten().collect();
    json_schema!({ "anyOf": forms })
}

/// A doc comment as one line.
pub(crate) fn prose(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}
