//! Of the commands that judge a document, or tell what it may hold.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::{Filled, KeyOutline, NodeType};
use wiretrial_network::Role;

use super::ExperimentJson;
use crate::jobs::wire::ParamValues;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct JudgeDocument {
    pub(crate) document: ExperimentJson,
    pub(crate) overrides: Option<ParamValues>,
    /// The document's file in the served folder, from which its `ca` files are found.
    pub(crate) path: Option<String>,
}

/// The first reason why a profile would not run.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ProfileProblem {
    pub(crate) profile: String,
    pub(crate) error: Diagnostic,
}

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct DocumentCheck {
    /// All that keeps it from running with its active profile, missing secrets too. Each has its
    /// `node` and `field` if it is about one, and a `path` such as `nodes[3].request.url`.
    pub(crate) problems: Vec<Diagnostic>,
    /// The ids of the nodes to which no edges lead from Start.
    pub(crate) unreachable: Vec<String>,
    /// The outputs that need an edge and have none.
    pub(crate) unwired: Vec<UnwiredOutput>,
    /// Of the other profiles. Empty while the document itself has a problem.
    pub(crate) profile_issues: Vec<ProfileProblem>,
    /// The secrets that it names, and whether each is set.
    pub(crate) secrets: IndexMap<String, bool>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct UnwiredOutput {
    pub(crate) node: String,
    pub(crate) port: &'static str,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ResolveArguments {
    /// Only the node itself, the parameters and the profiles need be right.
    pub(crate) document: ExperimentJson,
    pub(crate) node_id: String,
    /// The variables that are known so far.
    #[serde(default)]
    pub(crate) vars: Map<String, Json>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ResolvedNode {
    /// With its templates filled in, and secrets as `••••`. A field that cannot be filled in stays
    /// as it is written.
    pub(crate) node: Map<String, Json>,
    /// The names that have no value yet, such as `token` or `secret.KEY`.
    pub(crate) missing: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SuggestArguments {
    pub(crate) document: ExperimentJson,
    pub(crate) node_id: String,
    /// The field's `templated` in the catalogue. By default `step`.
    pub(crate) filled: Option<Filled>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Suggestion {
    /// What goes between the braces, such as `api`, `secret.KEY` or `random_int(1, 100)`; of a
    /// filter, what goes after the `|`.
    pub(crate) text: String,
    pub(crate) kind: SuggestionKind,
    /// A parameter's value, the node that sets a variable, or what it gives.
    pub(crate) detail: String,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SuggestionKind {
    Parameter,
    Variable,
    Secret,
    Builtin,
    Generator,
    Filter,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Catalogue {
    /// Of the format.
    pub(crate) version: u64,
    /// Group by group.
    pub(crate) nodes: Vec<NodeType>,
    /// The keys that a node has besides those of its type: `id`, `x`, `y`, `retry`, `repeat`, `load`.
    pub(crate) settings: Vec<KeyOutline>,
    pub(crate) relay_presets: RelayPresets,
    /// The time limit of a document that has none.
    pub(crate) default_timeout_ms: u64,
}

/// Values for a relay's `profile`, by its protocol.
#[derive(Serialize, JsonSchema)]
pub(crate) struct RelayPresets {
    pub(crate) udp: Vec<Map<String, Json>>,
    pub(crate) tcp: Vec<Map<String, Json>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CurveArguments {
    /// A node's `load.profile`.
    pub(crate) profile: Map<String, Json>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct RateCurve {
    /// Straight lines join them. A jump is two points at one time.
    pub(crate) points: Vec<RatePoint>,
    pub(crate) duration_ms: u64,
    /// In requests a second.
    pub(crate) peak: f64,
    /// How many requests are planned; with random gaps, how many are to be expected.
    pub(crate) requests: u64,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct RatePoint {
    pub(crate) at_ms: u64,
    /// In requests a second.
    pub(crate) rate: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CheckScenario {
    /// Its file in the served folder, which need not exist yet.
    pub(crate) path: String,
    pub(crate) text: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ScenarioCheck {
    /// In file order. One whose `file` is the `path` that was given has its `line` and `column` in
    /// the text; one in an included file has that place last in its `chain`.
    pub(crate) problems: Vec<Diagnostic>,
    /// Null if the scenario does not load.
    pub(crate) topology: Option<TopologyPicture>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TopologyPicture {
    pub(crate) name: String,
    /// Such as `10s`.
    pub(crate) duration: String,
    pub(crate) nodes: Vec<TopologyNode>,
    pub(crate) links: Vec<TopologyLink>,
    /// The workloads that send from one node to another.
    pub(crate) flows: Vec<TopologyFlow>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TopologyNode {
    pub(crate) id: String,
    /// `host` or `router`.
    #[schemars(with = "String")]
    pub(crate) role: Role,
    /// The emulators, experiments and programs on it, such as `emulator api`.
    pub(crate) hosted: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TopologyLink {
    pub(crate) id: String,
    pub(crate) from: String,
    pub(crate) to: String,
    /// What it does from `from` to `to` at the start, such as `10mbit · 20ms · 1% loss`. Empty if
    /// it is clean.
    pub(crate) forward: String,
    pub(crate) reverse: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TopologyFlow {
    pub(crate) id: String,
    /// Those on its way, from the sender to the receiver.
    pub(crate) nodes: Vec<String>,
    pub(crate) links: Vec<String>,
}
