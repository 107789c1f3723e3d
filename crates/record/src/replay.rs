//! How a repeated run compares with the original.

use serde::{Deserialize, Serialize};
use wiretrial_base::Seed;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayRecord {
    /// [`Self::FORMAT`].
    pub format: String,
    pub version: u32,
    /// The two folders.
    pub original: String,
    pub replay: String,
    pub seed: Seed,
    pub comparison: ReplayComparison,
}

impl ReplayRecord {
    pub const FORMAT: &str = "wiretrial-replay";
    pub const VERSION: u32 = 0;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayComparison {
    pub verdict: ReplayVerdict,
    pub other_machine: bool,
    /// Why it is not `reproduced`, as sentences.
    pub reasons: Vec<String>,
    pub provenance: Vec<ProvenanceDifference>,
    /// Empty for a set's run that kept no folder, of which only the digest is known.
    pub workloads: Vec<LossDifference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplayVerdict {
    Reproduced,
    Differs,
    /// Different, but one of the runs did not promise to repeat.
    NotPromised,
    /// One of the runs was interrupted.
    NotComparable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProvenanceDifference {
    pub path: String,
    pub recorded: String,
    pub other: String,
}

/// The sequence numbers that only one of two runs lost, as far as both results list them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LossDifference {
    pub id: String,
    pub lost_original: u64,
    pub lost_replay: u64,
    /// At most twenty each.
    pub only_original: Vec<u64>,
    pub only_replay: Vec<u64>,
    pub count_only_original: u64,
    pub count_only_replay: u64,
}
