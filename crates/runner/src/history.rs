//! One line for each kept result.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wiretrial_base::Seed;
use wiretrial_record::experiment::{RunOutcome, Summary};
use wiretrial_record::{
    Backend, LimitRecord, Provenance, RunSeed, ScenarioFacts, Shard, ShrinkRecord, Timing,
};
use wiretrial_stats::Outcome;

use crate::report::is_report_name;
use crate::store::{LIMIT_FILE, SCRIPT_FILE, SHRINK_FILE, folder_of, read_record};
use crate::{Error, StoredReport};

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum HistoryEntry {
    Folder(FolderEntry),
    /// One run of an experiment.
    Report {
        #[serde(flatten)]
        summary: Summary,
        started_at: String,
        #[serde(skip)]
        backend: Backend,
        path: PathBuf,
    },
}

/// A scenario's run, any set, or a script.
#[derive(Clone, Debug, Serialize)]
pub struct FolderEntry {
    pub directory: PathBuf,
    pub name: String,
    pub started_at: String,
    pub backend: Backend,
    /// A script has none.
    pub seed: Option<Seed>,
    pub runs: u64,
    pub outcome: Outcome,
    pub interrupted: bool,
    /// A shard has only its own `runs`, and no verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

impl HistoryEntry {
    pub(crate) fn read(path: PathBuf) -> Result<Self, Error> {
        if path.ends_with(SCRIPT_FILE) {
            return FolderEntry::of_script(&path).map(Self::Folder);
        } else if path.ends_with(LIMIT_FILE) {
            return FolderEntry::of_limit(&path).map(Self::Folder);
        } else if path.ends_with(SHRINK_FILE) {
            return FolderEntry::of_shrink(&path).map(Self::Folder);
        } else if !is_report_name(&path) {
            return FolderEntry::read(&path).map(Self::Folder);
        }
        let report = StoredReport { path };
        let record = report.record()?;
        let started_at = record.started_at().unwrap_or_default();
        let backend = record.link.as_ref().map_or(Backend::Host, |link| link.backend);
        Ok(Self::Report {
            summary: record.summary(report.name()),
            started_at,
            backend,
            path: report.path,
        })
    }

    /// Of the experiment, scenario or script.
    pub fn name(&self) -> &str {
        match self {
            Self::Folder(entry) => &entry.name,
            Self::Report { summary, .. } => &summary.experiment,
        }
    }

    /// Its outcome, and whether it was interrupted.
    pub fn ending(&self) -> (Outcome, bool) {
        match self {
            Self::Folder(entry) => (entry.outcome, entry.interrupted),
            Self::Report { summary: Summary { outcome, .. }, .. } => {
                (verdict(*outcome == RunOutcome::Passed), *outcome == RunOutcome::Stopped)
            }
        }
    }

    /// The entry in the terms that all results share, in which a report stands for a folder.
    pub fn in_common_terms(self) -> FolderEntry {
        let (outcome, interrupted) = self.ending();
        let (summary, started_at, backend, path) = match self {
            Self::Folder(entry) => return entry,
            Self::Report { summary, started_at, backend, path } => {
                (summary, started_at, backend, path)
            }
        };
        FolderEntry {
            directory: path,
            name: summary.experiment,
            started_at,
            backend,
            seed: Some(summary.seed),
            runs: 1,
            outcome,
            interrupted,
            shard: None,
        }
    }
}

impl FolderEntry {
    fn of_limit(path: &Path) -> Result<Self, Error> {
        let limit: LimitRecord = read_record(path)?;
        Ok(Self {
            directory: folder_of(path),
            name: format!("{}, limit of {}", limit.scenario.name, limit.parameter),
            started_at: limit.provenance.started_at,
            backend: limit.provenance.backend,
            seed: Some(limit.seed.value),
            runs: limit.runs,
            outcome: limit.outcome,
            interrupted: limit.interrupted,
            shard: None,
        })
    }

    fn of_script(path: &Path) -> Result<Self, Error> {
        /// All but the tree.
        #[derive(Deserialize)]
        struct Head {
            name: String,
            provenance: Provenance,
            passed: bool,
            interrupted: bool,
        }
        let Head { name, provenance, passed, interrupted } = read_record(path)?;
        Ok(Self {
            directory: folder_of(path),
            name,
            started_at: provenance.started_at,
            backend: provenance.backend,
            seed: None,
            runs: 1,
            outcome: verdict(passed),
            interrupted,
            shard: None,
        })
    }

    fn of_shrink(path: &Path) -> Result<Self, Error> {
        let ShrinkRecord { name, provenance, seed, runs, interrupted, .. } = read_record(path)?;
        Ok(Self {
            directory: folder_of(path),
            name,
            started_at: provenance.started_at,
            backend: provenance.backend,
            seed: Some(seed),
            runs,
            outcome: Outcome::Failed,
            interrupted,
            shard: None,
        })
    }

    fn read(path: &Path) -> Result<Self, Error> {
        /// The few fields that are needed, of the record of a run, a set or a sweep.
        #[derive(Deserialize)]
        struct Head {
            scenario: ScenarioFacts,
            provenance: Provenance,
            seed: RunSeed,
            passed: bool,
            outcome: Option<Outcome>,
            repetitions: Option<u64>,
            interrupted: Option<bool>,
            shard: Option<Shard>,
            timing: Option<Timing>,
            points: Option<Vec<PointHead>>,
        }
        #[derive(Deserialize)]
        struct PointHead {
            repetitions: u64,
        }
        let head: Head = read_record(path)?;
        Ok(Self {
            directory: folder_of(path),
            name: head.scenario.name,
            started_at: head.provenance.started_at,
            backend: head.provenance.backend,
            seed: Some(head.seed.value),
            shard: head.shard,
            runs: head.shard.unwrap_or(Shard::WHOLE).share_of(match head.points {
                Some(points) => points.iter().fold(0, |sum, it| it.repetitions.saturating_add(sum)),
                None => head.repetitions.unwrap_or(1),
            }),
            outcome: head.outcome.unwrap_or(verdict(head.passed)),
            interrupted: head
                .interrupted
                .unwrap_or(head.timing.is_some_and(|timing| timing.interrupted_ns.is_some())),
        })
    }
}

fn verdict(passed: bool) -> Outcome {
    if passed { Outcome::Passed } else { Outcome::Failed }
}
