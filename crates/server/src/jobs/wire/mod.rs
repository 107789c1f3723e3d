//! The arguments, results and events of jobs.

mod events;
mod runs;
mod services;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use wiretrial_base::{Diagnostic, Seed};
use wiretrial_record::experiment::{
    EmulatorRecord, ImpairmentRecord, NodeRecord, RunOutcome, StepEvent,
};

pub use self::events::*;
pub use self::runs::*;
pub(crate) use self::services::*;

#[derive(Serialize, JsonSchema)]
pub(crate) struct AppInfo {
    pub version: &'static str,
    pub mode: &'static str,
    pub secrets_writable: bool,
    pub data_dir: String,
    /// The project whose files are served.
    pub folder: Option<String>,
    pub allow_programs: bool,
    pub os: &'static str,
    pub arch: &'static str,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Job {
    /// From 1, while this server runs.
    pub id: u64,
    pub kind: JobKind,
    /// The name of what it runs.
    pub label: String,
    pub params: JobParams,
    pub started_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    Experiment,
    /// One node of an experiment: Send now or Listen now.
    Node,
    Scenario,
    Emulator,
    /// A relay.
    Netsim,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct JobParams {
    pub seed: Option<Seed>,
    pub profile: Option<String>,
    /// Whether values were given for this run alone.
    pub overridden: bool,
    /// The file of the served folder that is run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The node that is tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    /// Where an emulator or a relay listens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JobEnded {
    pub job_id: u64,
    pub kind: JobKind,
    pub outcome: RunOutcome,
    /// The first failure. A scenario that only fails its checks has none.
    pub error: Option<Diagnostic>,
    pub seed: Option<Seed>,
    pub profile: Option<String>,
    pub overridden: bool,
    /// An experiment's report, or the folder of a scenario's result.
    pub report_path: Option<String>,
    /// What the history calls it.
    pub report_name: Option<String>,
    pub report_error: Option<Diagnostic>,
    /// What an experiment's emulators counted, even if it was stopped.
    pub emulators: Vec<EmulatorRecord>,
    /// The same of its relays.
    pub impairments: Vec<ImpairmentRecord>,
    /// Those of its nodes that waited for answers, with how long they took.
    pub timed_nodes: Vec<NodeRecord>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StopArguments {
    pub id: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct StateArguments {
    /// A job that is running, or one of the last 128 runs that ended.
    pub job_id: u64,
    /// The `seq` of the first step that is wanted.
    #[serde(default)]
    pub from: u64,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct JobState {
    pub job: Job,
    /// About a megabyte of them at most. While they fall short of `step_count`, ask for the rest.
    #[schemars(with = "Vec<StepEvent>")]
    pub steps: Vec<Box<RawValue>>,
    /// How many steps it has taken so far.
    pub step_count: u64,
    /// The last that a scenario has told.
    pub progress: Option<ScenarioProgress>,
    /// Null while it runs.
    pub ended: Option<JobEnded>,
}
