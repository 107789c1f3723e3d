//! A message on the wire, as the Inspector keeps it.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Frame {
    /// Rising, and never used twice.
    pub seq: u64,
    pub ts: u64,
    pub proto: Protocol,
    pub dir: Direction,
    /// What captured it, such as `experiment` or `emulator`.
    pub source: Cow<'static, str>,
    pub job_id: u64,
    pub local: String,
    pub remote: String,
    /// Its size on the wire.
    pub bytes: u64,
    /// How many of those were kept.
    pub kept: u64,
    pub summary: String,
    /// A decoded view.
    pub detail: Option<String>,
    /// A dump of the first KiB.
    pub hex: Option<String>,
    /// What became of it, and how many like it were not captured.
    pub verdict: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publish: Option<Publish>,
    /// In an export, the bytes that were kept, in Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Osc,
    #[default]
    Udp,
    Tcp,
    Http,
    Mqtt,
    Ws,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    Tx,
    Rx,
}

/// An MQTT publish, with all that is needed to send it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Publish {
    pub broker: String,
    pub topic: String,
    pub qos: u8,
    pub retain: bool,
    /// Absent if the payload is not UTF-8.
    pub text: Option<String>,
}
