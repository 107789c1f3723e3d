//! `--datafile`: values for a script and its containers, which Python applies.

use std::path::Path;

use serde_json::{Map, Value as Json};
use wiretrial_base::Diagnostic;
use wiretrial_format::tree::{Node, Value};

use super::codes;
use super::document::{Document, to_json};

const KEYS: [&str; 4] = ["parameters", "common_setup", "testcases", "common_cleanup"];

/// Has each of the four keys, with a map.
pub(super) fn read(path: Option<&Path>) -> Result<Map<String, Json>, Diagnostic> {
    let mut data: Map<_, _> = KEYS.iter().map(|&key| (key.into(), Map::new().into())).collect();
    let Some(path) = path else { return Ok(data) };
    let file = Document::read(path, |expected, found| codes::datafile_invalid(expected, found))?;
    file.check_keys(&file.root, &KEYS)?;
    for entry in file.map(Some(&file.root))? {
        let entries = file.map(Some(&entry.value))?.iter();
        data[&entry.key] = match entry.key.as_str() {
            "parameters" => entries.map(|it| (&it.key, to_json(&it.value))).collect(),
            "testcases" => entries
                .map(|it| Ok((&it.key, container(&file, &it.value)?)))
                .collect::<Result<_, Diagnostic>>()?,
            _ => container(&file, &entry.value)?,
        };
    }
    Ok(data)
}

fn container(file: &Document, node: &Node) -> Result<Json, Diagnostic> {
    let name =
        |node: &Node| node.text().map(Json::from).ok_or_else(|| file.expected("a name", node));
    let mut values = Map::new();
    for entry in file.map(Some(node))? {
        let value = match (entry.key.as_str(), &entry.value.value) {
            ("uid", _) => name(&entry.value)?,
            ("groups", Value::List(groups)) => groups.iter().map(name).collect::<Result<_, _>>()?,
            ("groups", _) => return Err(file.expected("a list of names", &entry.value)),
            ("parameters", _) => file
                .map(Some(&entry.value))?
                .iter()
                .map(|it| (&it.key, to_json(&it.value)))
                .collect(),
            _ => to_json(&entry.value),
        };
        values.insert(entry.key.clone(), value);
    }
    Ok(values.into())
}
