//! Of the commands that read and write files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// An experiment in the form of its file. In an answer it has the current version, its defaults and
/// its `edges`, but nodes may lack `x` and `y`. A number that JavaScript would change, such as an
/// OSC `long` beyond 2^53, is in quotes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct ExperimentJson(
    #[schemars(with = "serde_json::Map<String, Json>")] pub(crate) Json,
);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DocumentArguments {
    pub(crate) document: ExperimentJson,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ParseArguments {
    /// JSON or YAML, of any version and up to 4 MiB.
    pub(crate) text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenDocument {
    /// A file as `folder_list` names it. Without it, the working experiment.
    pub(crate) path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct OpenedDocument {
    pub(crate) document: ExperimentJson,
    /// What the next save must give. Null if no working experiment is stored yet, and `document` is
    /// the template `http-check`.
    pub(crate) revision: Option<String>,
    /// The file's whole path on the server, to show to people.
    pub(crate) kept_at: String,
    /// Whether it is YAML with comments, which saving a change would drop.
    pub(crate) drops_comments: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SaveDocument {
    /// In the served folder, ending in `.json`, `.yaml` or `.yml`, which decides how it is written.
    /// Without it, the working experiment.
    pub(crate) path: Option<String>,
    /// It may be unfinished or have wrong values, as long as its nodes have ids and known types.
    pub(crate) document: ExperimentJson,
    /// That of the copy which was edited; none for a new file. If the file's is another, the save is
    /// refused with `file.changed`, or `file.exists` for a new one. Their `params.revision` is the
    /// file's, or empty if it is gone: giving that writes over it.
    pub(crate) revision: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Saved {
    /// What the next save must give.
    pub(crate) revision: String,
    /// The file's whole path on the server, to show to people.
    pub(crate) kept_at: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct FolderListing {
    /// The served folder's whole path on the server.
    pub(crate) folder: String,
    /// By path. Hidden files and folders, and links, are left out.
    pub(crate) files: Vec<FolderFile>,
    /// Whether the folder has too many files to list them all.
    pub(crate) truncated: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct FolderFile {
    /// From the served folder, with `/`.
    pub(crate) path: String,
    pub(crate) kind: FolderFileKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FolderFileKind {
    Experiment,
    Scenario,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenScenario {
    /// A file as `folder_list` names it.
    pub(crate) path: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct OpenedScenario {
    pub(crate) text: String,
    /// What the next save must give.
    pub(crate) revision: String,
    /// The file's whole path on the server, to show to people.
    pub(crate) kept_at: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SaveScenario {
    /// In the served folder, ending in `.yaml`, `.yml` or `.json`.
    pub(crate) path: String,
    /// It is saved whatever its problems.
    pub(crate) text: String,
    /// As for `document_save`.
    pub(crate) revision: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TemplateEntry {
    /// Such as `http-check`.
    pub(crate) name: &'static str,
    /// Such as "HTTP check".
    pub(crate) title: String,
    pub(crate) description: &'static str,
    /// Whether it passes with nothing else running.
    pub(crate) self_contained: bool,
    pub(crate) document: ExperimentJson,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretNames {
    pub(crate) names: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretName {
    pub(crate) name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretValue {
    pub(crate) name: String,
    /// Up to 16 KiB. No answer ever holds it.
    pub(crate) value: String,
}
