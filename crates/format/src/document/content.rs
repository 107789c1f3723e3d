//! An experiment or an emulator inside a scenario.

use std::sync::Arc;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;

use crate::experiment::plan::{EmulatorPlan, ExperimentPlan};
use crate::experiment::{EmulatorFile, Experiment};
use crate::findings::Findings;
use crate::section::{Written, wrong_type};
use crate::tree::{Node, Value};

/// A document in the format of experiments, which has keys and rules of its own.
#[derive(Clone, Debug)]
pub struct Content {
    pub(crate) state: ContentState,
    /// The canonical form, once it is planned.
    pub(crate) json: Json,
}

#[derive(Clone, Debug)]
pub(crate) enum ContentState {
    Unread(Node),
    Experiment(Arc<Experiment>, Arc<ExperimentPlan>),
    Emulator(Arc<EmulatorFile>, Arc<EmulatorPlan>),
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}

impl Written for Content {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let Value::Map(_) = node.value else {
            return wrong_type(node, "the document as a map, or its path under `file`", findings);
        };
        Some(Self { state: ContentState::Unread(node.clone()), json: Json::Null })
    }

    fn write(&self) -> Json {
        self.json.clone()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object" })
    }
}
