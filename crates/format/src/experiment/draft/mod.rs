//! An experiment as an editor holds it, in which any value may be wrong for a while.

mod alone;
mod check;
mod preview;
mod wiring;

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value as Json;
use wiretrial_base::Diagnostic;

pub use self::alone::LoneNode;
pub use self::preview::Preview;
use super::{Experiment, NodeType, Outline, VERSION, node_catalogue, text};
use crate::files::{File, Files};
use crate::text_writer::to_yaml;
use crate::tree::{Node, Value};

/// The largest whole number that JavaScript holds exactly.
const LARGEST_SAFE: u64 = (1 << 53) - 1;

static CATALOGUE: LazyLock<Vec<NodeType>> = LazyLock::new(node_catalogue);

/// Its nodes have ids of their own and known types, and it has no unknown key.
#[derive(Clone, Debug)]
pub struct Draft {
    /// Migrated and with its defaults if it loads, else as it was written.
    json: Json,
    loaded: Result<Experiment, Vec<Diagnostic>>,
    files: Files,
}

impl Draft {
    /// The files that it names are found through `files`.
    pub fn from_file(file: &File, files: Files) -> Result<Self, Vec<Diagnostic>> {
        let (root, sources) = text::parse(file)?;
        let as_written = json_of(&root);
        let loaded = Experiment::from_tree(root, sources, files.clone());
        let json = match &loaded {
            Ok(experiment) => experiment.to_json(),
            Err(problems) if can_be_mended(&as_written, problems) => as_written,
            Err(problems) => return Err(problems.clone()),
        };
        Ok(Self { json, loaded, files })
    }

    pub fn from_json(json: &Json, files: Files) -> Result<Self, Vec<Diagnostic>> {
        Self::from_file(&file_of(json), files)
    }

    /// The experiment, if the draft's structure is sound.
    pub fn experiment(&self) -> Result<&Experiment, Vec<Diagnostic>> {
        self.loaded.as_ref().map_err(Clone::clone)
    }

    /// As the content of the file `name`, unless that would be too large to open again.
    pub fn to_text(&self, name: &str) -> Result<String, Diagnostic> {
        let text = match text::is_json(name, "{") {
            true => format!("{:#}\n", self.json),
            false => to_yaml(&self.json),
        };
        text::check_size(text.len()).map(|()| text)
    }

    /// With quotes around the numbers that JavaScript would not give back as they are.
    pub fn into_portable_json(mut self) -> Json {
        let nodes = self.json["nodes"].as_array_mut().into_iter().flatten();
        for argument in nodes.filter_map(|node| node.get_mut("args")?.as_array_mut()).flatten() {
            let Some(value) = argument.get_mut("value") else { continue };
            let is_large = value.as_i64().is_some_and(|it| it.unsigned_abs() > LARGEST_SAFE);
            if is_large || value.as_f64().is_some_and(|it| it == 0.0 && it.is_sign_negative()) {
                *value = value.to_string().into();
            }
        }
        self.json
    }

    fn nodes(&self) -> &[Json] {
        items(&self.json["nodes"])
    }

    fn load(&self, json: &Json) -> Result<Experiment, Vec<Diagnostic>> {
        Experiment::from_file(&file_of(json), self.files.clone())
    }
}

fn file_of(json: &Json) -> File {
    File::new("experiment.json", format!("{json:#}"))
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn id_of(node: &Json) -> &str {
    node["id"].as_str().unwrap_or_default()
}

fn type_of(node: &Json) -> Option<&'static NodeType> {
    CATALOGUE.iter().find(|it| node["type"] == it.type_name)
}

/// Whether a canvas can draw it, and forms can show all that is wrong.
fn can_be_mended(json: &Json, problems: &[Diagnostic]) -> bool {
    let all = |key: &str, holds: &dyn Fn(&Json) -> bool| {
        json[key].as_array().is_some_and(|items| items.iter().all(holds))
    };
    let has_form = |node: &Json| {
        let Some(kind) = type_of(node).filter(|_| !id_of(node).is_empty()) else { return false };
        let is_map = |it: &Outline| matches!(it, Outline::Map { .. } | Outline::Tagged { .. });
        let mut maps = kind.fields.iter().filter(|it| it.required && is_map(&it.value));
        maps.all(|it| node[it.key].is_object())
    };
    let ids: HashSet<_> = items(&json["nodes"]).iter().map(id_of).collect();
    let are_named = |key| json.get(key).is_none() || all(key, &|it| it["name"].is_string());
    json["version"] == VERSION
        && json["name"].is_string()
        && ["params", "profiles"].into_iter().all(are_named)
        && all("nodes", &has_form)
        && ids.len() == items(&json["nodes"]).len()
        && all("edges", &|edge| edge["from"].is_string() && edge["to"].is_string())
        && problems.iter().all(|problem| problem.code != "key.unknown")
}

fn json_of(node: &Node) -> Json {
    match &node.value {
        Value::Null | Value::Invalid => Json::Null,
        Value::Scalar(scalar) => (!scalar.quoted)
            .then(|| serde_json::from_str(&scalar.text).ok())
            .flatten()
            .unwrap_or_else(|| scalar.text.as_str().into()),
        Value::List(items) => items.iter().map(json_of).collect(),
        Value::Map(entries) => entries.iter().map(|it| (&it.key, json_of(&it.value))).collect(),
    }
}
