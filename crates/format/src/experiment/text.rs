//! From a file to its tree.

use std::path::Path;
use std::sync::Arc;

use wiretrial_base::Diagnostic;

use super::codes;
use super::reading::in_own_code;
use crate::budget::Budget;
use crate::files::{DOCUMENT_LIMIT, File, Files};
use crate::source::{Problems, Sources};
use crate::tree::Node;
use crate::{json, yaml};

fn too_large() -> Diagnostic {
    codes::file_too_large(format!("{} MiB", DOCUMENT_LIMIT.0 >> 20))
}

pub(super) fn check_size(bytes: usize) -> Result<(), Diagnostic> {
    if bytes as u64 <= DOCUMENT_LIMIT.0 { Ok(()) } else { Err(too_large()) }
}

pub(super) fn open(
    path: &Path,
    allow_outside_files: bool,
) -> Result<(Files, Arc<File>), Vec<Diagnostic>> {
    Files::open_up_to(path, allow_outside_files, DOCUMENT_LIMIT).map_err(|problem| {
        vec![if problem.code == "file.too-large" { too_large() } else { problem }]
    })
}

pub(super) fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

pub(super) fn is_json(name: &str, text: &str) -> bool {
    match Path::new(name).extension().and_then(|it| it.to_str()) {
        Some("json") => true,
        Some("yaml" | "yml") => false,
        _ => looks_like_json(text),
    }
}

/// JSON is read as JSON, which is stricter about slips and several times as fast as YAML.
pub(super) fn parse(file: &File) -> Result<(Node, Arc<Sources>), Vec<Diagnostic>> {
    let (mut sources, mut problems) = (Sources::default(), Problems::default());
    let root = check_size(file.bytes.len()).and_then(|()| {
        let text = file.text()?;
        if is_json(&file.name, &text) {
            let id = sources.add(&file.shown_as, text.into_owned());
            json::parse(id, &sources, &mut problems)
        } else {
            yaml::parse(file, &mut sources, &mut problems, &mut Budget::default())
        }
    });
    let found = match root {
        Ok(root) if problems.is_empty() => return Ok((root, Arc::new(sources))),
        Ok(_) => problems.resolve(&sources),
        Err(problem) => vec![problem],
    };
    Err(found.into_iter().map(|problem| name_bare_template(in_own_code(problem))).collect())
}

/// To YAML, `{{x}}` without quotes is a map inside a map.
fn name_bare_template(problem: Diagnostic) -> Diagnostic {
    let line = problem.location.as_ref().map_or("", |location| &location.excerpt);
    let is_bare = line.split(['"', '\'']).step_by(2).any(|unquoted| unquoted.contains("{{"));
    if !(is_bare && matches!(problem.code.as_str(), "yaml.key" | "yaml.syntax")) {
        return problem;
    }
    Diagnostic {
        message: "YAML takes `{{` without quotes for the start of a map".into(),
        ..problem
    }
    .with_help("put the whole value in quotes: \"{{api}}/orders\"")
}
