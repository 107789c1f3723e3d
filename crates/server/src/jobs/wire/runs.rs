//! Of the commands that run experiments, single nodes and scenarios.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Number, Value as Json};
use wiretrial_base::{Diagnostic, Seed};
use wiretrial_expr::Params;

/// Values for parameters, by name.
#[derive(Default, Deserialize, JsonSchema)]
pub struct ParamValues(IndexMap<String, ParamValue>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a parameter's value must be text, a number or a boolean")]
enum ParamValue {
    Text(String),
    Number(Number),
    Boolean(bool),
}

impl From<ParamValues> for Params {
    fn from(values: ParamValues) -> Self {
        let text = |value| match value {
            ParamValue::Text(text) => text,
            ParamValue::Number(number) => number.to_string(),
            ParamValue::Boolean(boolean) => boolean.to_string(),
        };
        values.0.into_iter().map(|(name, value)| (name, text(value))).collect()
    }
}

/// Exactly one of `document`, `text` and `template` is needed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    /// An experiment, of any version.
    #[schemars(with = "Option<Map<String, Json>>")]
    pub document: Option<Box<RawValue>>,
    /// The text of an experiment's file, in JSON or YAML. Problems then point to its lines.
    pub text: Option<String>,
    /// The name of a bundled template.
    pub template: Option<String>,
    /// What messages and the report call it.
    pub file: Option<String>,
    /// `false` leaves the steps out of the result.
    pub steps: Option<bool>,
    pub overrides: Option<ParamValues>,
    /// In place of the document's active profile. Empty text means the defaults.
    pub profile: Option<String>,
    pub seed: Option<Seed>,
    /// The time limit in seconds. Without it the document's, else 300.
    pub timeout: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StartExperiment {
    #[schemars(with = "Map<String, Json>")]
    pub document: Json,
    /// Its file in the served folder, from where the files that it names are found.
    pub path: Option<String>,
    pub overrides: Option<ParamValues>,
    /// In place of the document's active profile. Empty text means the defaults.
    pub profile: Option<String>,
    pub seed: Option<Seed>,
    /// The time limit in seconds. Without it the document's, else 300.
    pub timeout: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SendNode {
    /// Its other nodes may be unfinished.
    #[schemars(with = "Map<String, Json>")]
    pub document: Json,
    /// Its file in the served folder, from where the files that it names are found.
    pub path: Option<String>,
    pub node_id: String,
    /// The variables that are known. If one that the node needs is absent, nothing is sent and the
    /// error is `name.missing`; if it is masked, `name.masked`.
    #[serde(default)]
    pub vars: Map<String, Json>,
}

/// A step that fails is an error instead, except for an HTTP request, whose `response` says why.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct SentNode {
    /// What happened, in one line.
    pub detail: String,
    /// Of an HTTP request.
    pub response: Option<HttpResponse>,
    /// What a wait received, and what the Extract nodes right after a request take from it.
    pub vars: Map<String, Json>,
    /// Why some of those Extract nodes took nothing.
    pub problems: Vec<Diagnostic>,
    /// The `seq` of its captured frame.
    pub frame: Option<u64>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct HttpResponse {
    /// Whether the status is 2xx.
    pub ok: bool,
    /// 0 if no response came.
    pub status: u16,
    pub status_text: &'static str,
    pub latency_ms: f64,
    /// Names in lower case, and values.
    pub headers: Vec<[String; 2]>,
    pub body: String,
    /// The size of the whole body.
    pub body_bytes: u64,
    /// Whether `body` is only its start.
    pub truncated: bool,
    /// Why no response came, and the code of that.
    pub error: Option<String>,
    pub cause: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StartScenario {
    /// A file of the served folder.
    pub path: String,
    /// In place of what the file holds.
    pub text: Option<String>,
    pub params: Option<ParamValues>,
    pub seed: Option<Seed>,
}
