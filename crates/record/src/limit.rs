//! The result of a search for the value at which checks stop holding: `limit.json`.

use serde::{Deserialize, Serialize};
use wiretrial_base::Diagnostic;
use wiretrial_stats::{CheckResult, Confidence, Outcome};

use crate::tree::{Kind, Node, Status};
use crate::{Provenance, RunSeed, ScenarioFacts};

/// Every value of the parameter is in `unit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimitRecord {
    /// [`Self::FORMAT`].
    pub format: String,
    pub version: u32,
    /// Without the varied param. The hash is that at the low end of the range.
    pub scenario: ScenarioFacts,
    /// A param's name, or a link's flag such as `--loss`.
    pub parameter: String,
    pub unit: LimitUnit,
    pub from: f64,
    pub to: f64,
    /// The step between the values that could be tried.
    pub precision: f64,
    pub shape: LimitShape,
    /// The value nearest to the limit that was shown to hold. Of several limits it is the lowest's.
    pub holds: Option<f64>,
    /// The same, shown to fail. It is below `holds` if the high end holds.
    pub fails: Option<f64>,
    /// The name of the check that fails at `fails`, or else what went wrong there.
    pub check: Option<String>,
    /// At all values together.
    pub runs: u64,
    pub passed: bool,
    pub outcome: Outcome,
    pub interrupted: bool,
    /// The runs on which a bound on every run is judged.
    pub repetitions: u64,
    pub max_repetitions: u64,
    /// Of each value's verdict, over all the times that its runs were looked at.
    pub confidence: Confidence,
    pub notes: Vec<String>,
    pub provenance: Provenance,
    pub seed: RunSeed,
    /// Ascending.
    pub points: Vec<LimitPoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LimitUnit {
    Seconds,
    BitsPerSecond,
    Bytes,
    Ratio,
    Number,
}

/// How the verdicts lie along the range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LimitShape {
    HoldsBelow,
    HoldsAbove,
    NotMonotonic,
    AlwaysHolds,
    AlwaysFails,
    /// No change was shown, but some value is undecided.
    Undecided,
}

/// One value that was tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LimitPoint {
    pub value: f64,
    /// As it is written in a file.
    pub text: String,
    /// It is failed only if that was shown, and not whenever an estimate misses its bound.
    pub outcome: Outcome,
    pub runs: u64,
    /// Those that missed no check by themselves.
    pub runs_passed: u64,
    pub checks: Vec<CheckResult>,
    /// What failed runs apart from their checks, each kind once.
    pub failures: Vec<Diagnostic>,
}

impl LimitRecord {
    pub const FORMAT: &str = "wiretrial-limit";
    pub const VERSION: u32 = 0;

    pub fn point_at(&self, value: Option<f64>) -> Option<&LimitPoint> {
        self.points.iter().find(|point| Some(point.value) == value)
    }

    /// The answer in one line, such as `holds up to 3.1%, fails from 3.4%`.
    pub fn answer(&self) -> String {
        let word = |point: &LimitPoint| match point.outcome {
            Outcome::Passed => "holds",
            Outcome::Undecided => "undecided",
            Outcome::Failed => "fails",
        };
        // Between verdicts that differ, the gap itself tells of the undecided values.
        let is_told = |it: &&LimitPoint| {
            self.shape == LimitShape::Undecided || it.outcome != Outcome::Undecided
        };
        let told: Vec<_> = self.points.iter().filter(is_told).collect();
        let stretches: Vec<_> = told.chunk_by(|one, other| one.outcome == other.outcome).collect();
        let phrases = stretches.iter().enumerate().map(|(at, stretch)| {
            let (word, from, to) =
                (word(stretch[0]), &stretch[0].text, &stretch[stretch.len() - 1].text);
            match (at == 0, at + 1 == stretches.len()) {
                (true, false) => format!("{word} up to {to}"),
                (false, true) => format!("{word} from {from}"),
                _ if from == to => format!("{word} at {from}"),
                _ => format!("{word} from {from} to {to}"),
            }
        });
        let phrases = phrases.collect::<Vec<_>>().join(", ");
        match self.shape {
            _ if self.points.is_empty() => "no value was judged".to_owned(),
            LimitShape::NotMonotonic => format!("not monotonic: {phrases}"),
            LimitShape::AlwaysHolds | LimitShape::AlwaysFails if !self.interrupted => {
                format!("never changes: {phrases}")
            }
            _ => phrases,
        }
    }
}

impl From<&LimitRecord> for Node {
    fn from(limit: &LimitRecord) -> Self {
        let result = match limit.passed {
            _ if limit.interrupted => Status::Aborted,
            true => Status::Passed,
            false => Status::Failed,
        };
        let answer = format!("{}: {}", limit.parameter, limit.answer());
        let figures = [("holds", limit.holds), ("fails", limit.fails)];
        let figures = figures.into_iter().filter_map(|(name, it)| Some((name, it?.to_string())));
        let facts = [("seed", limit.seed.value.to_string()), ("runs", limit.runs.to_string())];
        Self {
            reason: (!limit.passed).then(|| answer.clone()),
            output: vec![answer],
            properties: figures.chain(facts).map(|(name, it)| (name.to_owned(), it)).collect(),
            started_at: Some(limit.provenance.started_at.clone()),
            ..Self::new(&limit.scenario.name, Kind::Set, result)
        }
    }
}
