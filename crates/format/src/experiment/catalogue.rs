//! What the declarations of the keys say, for editors and for the reference.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::document::{Action, Document, NodeKeys, Role};
use crate::schema;
use crate::section::{Choice, KeyOutline, Keys, Variants, fresh_keys};

/// One type of node.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NodeType {
    #[serde(rename = "type")]
    pub type_name: &'static str,
    pub label: &'static str,
    /// `actions`, `waits`, `emulation`, `faults`, `data`, `checks` or `flow`.
    pub group: &'static str,
    pub description: String,
    pub outputs: Vec<&'static str>,
    /// Those of `outputs` that need no edge.
    pub optional_outputs: Vec<&'static str>,
    /// Those of `retry`, `repeat` and `load` that it takes.
    pub settings: Vec<&'static str>,
    /// The keys of its own. [`node_settings`] has those of every node.
    pub fields: Vec<KeyOutline>,
    /// A new node of this type, without id or position.
    pub fresh: Json,
}

/// Every type of node, group by group.
pub fn node_catalogue() -> Vec<NodeType> {
    let types = Action::KINDS.iter().map(|kind| {
        let (about, outline) = (&kind.about, kind.outline());
        let mut fresh = Map::from_iter([(Action::TAG.to_owned(), kind.word.into())]);
        fresh.extend(fresh_keys(&outline.fields));
        let optional = about.outputs.iter().filter(|port| port.is_optional());
        let settings = [
            ("retry", about.role.takes_retry()),
            ("repeat", about.role.takes_repeat()),
            ("load", about.role == Role::Request),
        ];
        NodeType {
            type_name: kind.word,
            label: about.label,
            group: about.group,
            description: outline.description,
            outputs: about.outputs.iter().map(|port| port.word()).collect(),
            optional_outputs: optional.map(|port| port.word()).collect(),
            settings: settings.iter().filter(|it| it.1).map(|it| it.0).collect(),
            fields: outline.fields,
            fresh: fresh.into(),
        }
    });
    types.collect()
}

/// The keys that a node has besides its `type` and that type's own.
pub fn node_settings() -> Vec<KeyOutline> {
    NodeKeys::outlines()
}

/// The JSON Schema (draft 2020-12) of experiment files. It knows keys, types and ranges; rules that
/// tie one key to another are left to planning.
pub fn json_schema() -> Json {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let mut root = Map::new();
    root.insert("$schema".to_owned(), generator.settings().meta_schema.as_deref().into());
    root.insert("title".to_owned(), "Experiment".into());
    root.append(schema::of_keys::<Document>(&mut generator).ensure_object());
    root.insert("$defs".to_owned(), generator.take_definitions(false).into());
    root.into()
}
