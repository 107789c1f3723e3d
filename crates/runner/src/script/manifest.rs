//! A manifest: the options with which to run the job beside it.

use std::path::Path;

use wiretrial_base::{Diagnostic, did_you_mean, quoted};
use wiretrial_format::tree::{Entry, Node, Value};

use super::codes;
use super::document::{Document, to_json};

pub struct Manifest {
    /// Those of the profile have replaced the others of their names.
    pub arguments: Vec<Argument>,
}

/// A long option without its dashes.
pub struct Argument {
    pub name: String,
    pub value: ArgumentValue,
}

pub enum ArgumentValue {
    /// `true` or nothing gives the bare option, and `false` leaves it out.
    Switch(bool),
    /// A map is `name=value` words for `param` and `matrix`, and otherwise one word of JSON.
    Words(Vec<String>),
}

impl Manifest {
    /// `options` are the names that `arguments` may have.
    pub fn read(path: &Path, profile: Option<&str>, options: &[&str]) -> Result<Self, Diagnostic> {
        let file =
            Document::read(path, |expected, found| codes::manifest_invalid(expected, found))?;
        let root = &file.root;
        file.check_keys(root, &["version", "type", "arguments", "profiles"])?;
        for (key, value) in [("version", "1"), ("type", "easypy")] {
            match root.get(key) {
                Some(node) if node.text() == Some(value) => {}
                node => {
                    return Err(file.expected(&format!("`{key}: {value}`"), node.unwrap_or(root)));
                }
            }
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let read = |node| {
            let each = file.map(node)?.iter().map(|it| argument(&file, it, folder, options));
            each.collect::<Result<Vec<_>, _>>()
        };
        let mut arguments = read(root.get("arguments"))?;
        let profiles = file.map(root.get("profiles"))?;
        for Entry { key, value, .. } in profiles {
            file.check_keys(value, &["arguments"])?;
            let own = read(value.get("arguments"))?;
            if Some(key.as_str()) == profile {
                arguments.retain(|it| own.iter().all(|other| other.name != it.name));
                arguments.extend(own);
            }
        }
        let names = profiles.iter().map(|it| it.key.as_str());
        if let Some(name) = profile.filter(|&name| names.clone().all(|it| it != name)) {
            let mut problem =
                codes::manifest_invalid("one of the manifest's profiles", quoted(name));
            problem.help = did_you_mean(name, names).or(problem.help);
            return Err(problem);
        }
        Ok(Self { arguments })
    }
}

fn argument(
    file: &Document,
    entry: &Entry,
    folder: &Path,
    options: &[&str],
) -> Result<Argument, Diagnostic> {
    let name = entry.key.replace('_', "-");
    if !options.contains(&name.as_str()) {
        let mut problem = codes::manifest_argument(quoted(&entry.key));
        problem.help = did_you_mean(&name, options.iter().copied()).or(problem.help);
        return Err(file.place(entry.key_span, problem));
    }
    // A file that is read is looked for beside the manifest, wherever that is run from.
    let reads_file = ["datafile", "retry", "matrix-file"].contains(&name.as_str());
    let word = |node: &Node| match node.text() {
        Some(text) if reads_file && folder.join(text).is_file() => {
            Ok(folder.join(text).display().to_string())
        }
        Some(text) => Ok(text.to_owned()),
        None => Err(file.expected("a word", node)),
    };
    let json = to_json(&entry.value);
    let words = match &entry.value.value {
        _ if json.is_null() || json.is_boolean() => {
            return Ok(Argument { name, value: ArgumentValue::Switch(json != false) });
        }
        Value::List(items) => items.iter().map(word).collect(),
        Value::Map(entries) if name == "param" || name == "matrix" => {
            entries.iter().map(|it| Ok(format!("{}={}", it.key, word(&it.value)?))).collect()
        }
        Value::Map(_) => Ok(vec![json.to_string()]),
        _ => word(&entry.value).map(|word| vec![word]),
    };
    Ok(Argument { name, value: ArgumentValue::Words(words?) })
}
