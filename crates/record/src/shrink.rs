//! The smallest scenario that fails as a run did: `shrink.json`.

use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed};
use wiretrial_network::Side;
use wiretrial_stats::Unit;

use crate::Provenance;
use crate::tree::{Kind, Node, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShrinkRecord {
    /// [`Self::FORMAT`].
    pub format: String,
    pub version: u32,
    /// Of the smaller scenario.
    pub name: String,
    /// Where the failing run is kept.
    pub original: String,
    /// Which run of a set that is, from 1.
    pub run: Option<u64>,
    /// The failing run's.
    pub seed: Seed,
    /// Such as `fails when frames 1 and 2 of radio/forward are lost`.
    pub cause: String,
    /// The check that still fails. Without one, the run fails with `failure`.
    pub check: Option<MissedCheck>,
    pub failure: Option<Diagnostic>,
    pub lost: Vec<DropList>,
    /// Each `drop` list, event and impairment that is left, in words.
    pub needs: Vec<String>,
    /// Chance is left, so the scenario has the seed.
    pub seeded: bool,
    pub before: Extent,
    pub after: Extent,
    /// All that were made.
    pub runs: u64,
    /// The search came to its end: no one thing more can be removed.
    pub minimal: bool,
    pub interrupted: bool,
    /// How often the answer failed when it was run afresh, in real time.
    pub repeats: Option<Repeats>,
    /// For each smaller scenario that was found, the runs so far and its [`Extent::total`].
    pub steps: Vec<[u64; 2]>,
    /// Things that a reader might miss or misread, as sentences.
    pub notes: Vec<String>,
    pub provenance: Provenance,
    /// Where the scenario was written.
    pub file: Option<String>,
    /// The scenario, as YAML.
    pub text: String,
}

impl ShrinkRecord {
    pub const FORMAT: &str = "wiretrial-shrink";
    pub const VERSION: u32 = 0;
    /// Holds [`Self::text`], in the result's folder.
    pub const SCENARIO_FILE: &str = "shrunk.yaml";
}

/// The scenario, which fails.
impl From<&ShrinkRecord> for Node {
    fn from(shrink: &ShrinkRecord) -> Self {
        Self {
            reason: Some(shrink.cause.clone()),
            output: shrink.text.lines().map(str::to_owned).collect(),
            started_at: Some(shrink.provenance.started_at.clone()),
            ..Self::new(&shrink.name, Kind::Scenario, Status::Failed)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissedCheck {
    pub name: String,
    pub metric: String,
    pub unit: Unit,
    pub bound: String,
    pub threshold: f64,
    /// Absent if the failure is that the metric has no value.
    pub original: Option<f64>,
    pub value: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DropList {
    pub link: String,
    pub direction: Side,
    pub frames: Vec<u64>,
}

/// How much there is to a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// By a `drop` list or, in the original, by chance.
    pub lost_frames: u64,
    pub events: u64,
    /// Each direction's count apart.
    pub impairments: u64,
    pub workloads: u64,
    pub links: u64,
    pub checks: u64,
}

impl Extent {
    pub fn named(&self) -> [(&'static str, u64); 6] {
        [
            ("lost frames", self.lost_frames),
            ("events", self.events),
            ("impairments", self.impairments),
            ("workloads", self.workloads),
            ("links", self.links),
            ("checks", self.checks),
        ]
    }

    pub fn total(&self) -> u64 {
        self.named().iter().map(|(_, count)| count).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeats {
    pub failed: u64,
    pub of: u64,
}
