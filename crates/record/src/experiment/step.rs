//! One thing that happened at one node.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use wiretrial_base::{Diagnostic, Time};

use super::LoadRecord;
use super::message::{Message, Params};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepEvent {
    pub job_id: u64,
    pub ts: u64,
    /// From the start of the run, on its own clock.
    pub at_ns: Time,
    pub node_id: Arc<str>,
    pub state: StepState,
    /// In English. Empty for `running` and `failed`.
    pub detail: String,
    pub message_key: Option<Cow<'static, str>>,
    #[schemars(with = "Option<Map<String, Json>>")]
    pub message_params: Params,
    /// The variables that the step wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vars: Option<Map<String, Json>>,
    /// With `failed` and `retry`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<Diagnostic>>,
    /// The `seq` of the captured frame that a wait matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    /// With the last event of a load, passed or failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<Box<LoadRecord>>,
    /// In a report of version 6, how many events were left out just before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<u64>,
}

impl StepEvent {
    pub fn new(
        job_id: u64,
        ts: u64,
        at_ns: Time,
        node_id: Arc<str>,
        state: StepState,
        message: Message,
    ) -> Self {
        Self {
            job_id,
            ts,
            at_ns,
            node_id,
            state,
            detail: message.detail,
            message_key: message.key.map(Cow::Borrowed),
            message_params: message.params,
            vars: None,
            error: None,
            frame: None,
            load: None,
            omitted: None,
        }
    }

    /// What happened and why, in pieces that make one line. None is empty.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let error = self.error.as_deref().map_or("", |error| &error.message);
        let between = if self.detail.is_empty() || error.is_empty() { "" } else { ": " };
        [&self.detail, between, error].into_iter().filter(|piece| !piece.is_empty())
    }

    /// Of a `retry`, how long until the next attempt.
    pub(super) fn pause(&self) -> Time {
        let ms = self.message_params.0.iter().find(|(name, _)| name == "ms");
        Time::from_millis(ms.and_then(|(_, ms)| ms.as_u64()).unwrap_or(0))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StepState {
    #[default]
    Running,
    Passed,
    Failed,
    /// An attempt failed, and another follows.
    Retry,
    Repeating,
    Load,
}

impl StepState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Retry => "retry",
            Self::Repeating => "repeating",
            Self::Load => "load",
        }
    }
}
