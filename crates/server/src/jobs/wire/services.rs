//! Of the Inspector, and of emulators and relays outside an experiment.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use wiretrial_base::Seed;
use wiretrial_record::experiment::{EmulatorCounts, Exchange};

use super::ParamValues;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EnableCapture {
    pub enabled: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SnapshotArguments {
    pub limit: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PayloadArguments {
    pub seq: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "FramePayload")]
pub(crate) struct Payload {
    pub seq: u64,
    /// The frame's size on the wire, and how much of that was kept.
    pub bytes: u64,
    pub kept: u64,
    /// In rows of 16 bytes, with their offset and their ASCII.
    pub dump: String,
    /// Pairs of digits with spaces between, as a node takes them.
    pub hex: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExportCapture {
    pub format: CaptureFormat,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CaptureFormat {
    Jsonl,
    Txt,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct LoadedLibrary {
    pub path: String,
    /// `{version: 1, emulators: [{id, note, emulator}]}`.
    #[schemars(with = "Map<String, Json>")]
    pub library: Json,
    /// Whether there is no file yet, so that `library` is a new one.
    pub seeded: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SaveLibrary {
    /// It is refused with `file.changed` if the file is not as this server last read or wrote it.
    pub library: Map<String, Json>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CheckEmulator {
    /// As in an `emulator` node.
    pub emulator: Map<String, Json>,
    pub params: Option<ParamValues>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StartEmulator {
    /// As in an `emulator` node.
    pub emulator: Map<String, Json>,
    pub params: Option<ParamValues>,
    pub seed: Option<Seed>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct HoldEmulator {
    pub job_id: u64,
    pub down: bool,
    /// What an HTTP emulator does with a request meanwhile.
    pub fault: Option<OutageFault>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OutageFault {
    Unavailable,
    Reset,
    Timeout,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ExchangesArguments {
    pub job_id: u64,
    /// Only those with a higher `seq`.
    pub after: Option<u64>,
    /// Only the newest so many. The last 500 are kept.
    pub limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct EmulatorActivity {
    pub job_id: u64,
    pub counts: EmulatorCounts,
    /// Oldest first.
    pub exchanges: Vec<NumberedExchange>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct NumberedExchange {
    /// From 1.
    pub seq: u64,
    #[serde(flatten)]
    pub exchange: Exchange,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StartRelay {
    pub config: RelayConfig,
}

/// The keys of an `impairment` node, and a seed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RelayConfig {
    /// The `IP:port` that senders are pointed at.
    pub listen: String,
    /// The `host:port` that their traffic goes on to.
    pub target: String,
    #[serde(default)]
    pub profile: Map<String, Json>,
    /// `udp`, which is the default, or `tcp`.
    pub protocol: Option<String>,
    pub seed: Option<Seed>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ChangeRelay {
    pub job_id: u64,
    pub profile: Map<String, Json>,
}
