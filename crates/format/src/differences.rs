//! Where two canonical documents differ.

use serde_json::Value as Json;

/// The paths of the innermost fields that differ, such as `topology.links[0].both.delay`.
pub(crate) fn differences(ours: &Json, theirs: &Json) -> Vec<String> {
    let mut paths = Vec::new();
    compare(Some(ours), Some(theirs), "", &mut paths);
    paths
}

fn compare(ours: Option<&Json>, theirs: Option<&Json>, path: &str, paths: &mut Vec<String>) {
    match (ours, theirs) {
        _ if ours == theirs => {}
        (Some(Json::Object(ours)), Some(Json::Object(theirs))) => {
            let dot = if path.is_empty() { "" } else { "." };
            for key in ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key))) {
                compare(ours.get(key), theirs.get(key), &format!("{path}{dot}{key}"), paths);
            }
        }
        (Some(Json::Array(ours)), Some(Json::Array(theirs))) => {
            for index in 0..ours.len().max(theirs.len()) {
                compare(ours.get(index), theirs.get(index), &format!("{path}[{index}]"), paths);
            }
        }
        _ => paths.push(path.to_owned()),
    }
}
