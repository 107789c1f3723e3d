//! What an emulator was asked, in all and one request at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::Diagnostic;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EmulatorRecord {
    pub node: String,
    pub name: String,
    /// As in the file, such as `http`.
    pub protocol: String,
    /// The address that it listened on.
    pub local: String,
    pub counts: EmulatorCounts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EmulatorCounts {
    pub total: u64,
    /// No rule took them. A fallback's answers count here.
    pub unmatched: u64,
    /// They could not be answered, as when a reply could not be filled in.
    pub failed: u64,
    /// They came during an outage.
    pub down: u64,
    /// For each rule or route, in order.
    pub hits: Vec<u64>,
    /// Messages that a slow MQTT client did not get.
    #[serde(skip_serializing_if = "is_zero")]
    pub missed: u64,
    /// Connections over the limit.
    #[serde(skip_serializing_if = "is_zero")]
    pub refused: u64,
}

pub(super) fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// One request to an emulator and what became of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exchange {
    pub ts: u64,
    /// `IP:port`.
    pub from: String,
    /// In a few words, such as `GET /orders/7`.
    pub request: String,
    /// The rule or route that took it, from 1.
    pub rule: Option<usize>,
    /// In a few words, such as `200 OK · 17 B`; empty if nothing was sent.
    pub reply: String,
    /// Of an HTTP response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The fault that was played, as in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// It came during an outage.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub down: bool,
    /// How long the answer was held back.
    pub ms: u64,
    /// Why it could not be answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<Diagnostic>>,
}
