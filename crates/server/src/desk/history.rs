//! Lists and comparisons of kept results.

use std::path::PathBuf;

use wiretrial_base::quoted;
use wiretrial_record::SetComparison;
use wiretrial_record::experiment::{Comparison, Summary};
use wiretrial_runner::{Error, HistoryEntry, Listed, Question, RecordKind, StoredReport};
use wiretrial_stats::Outcome;

use super::codes;
use super::folder::is_plain;
use super::wire::{
    CompareArguments, HistoryPage, HistoryQuery, HistoryRow, ResultKind, ResultOutcome,
    RunsArguments,
};
use crate::Workbench;

const USUAL_LIMIT: usize = 50;
const LARGEST_LIMIT: usize = 500;
/// How many results a search reads and passes over before it answers with what it has.
const MOST_READ_IN_VAIN: usize = 150;

impl Workbench {
    pub(crate) fn experiment_runs(&self, asked: RunsArguments) -> Result<Vec<Summary>, Error> {
        let results = self.history.newest_first(&self.store);
        let summaries = results.iter().filter_map(|listed| match &listed.read()?.2 {
            HistoryEntry::Report { summary, .. } => Some(summary),
            HistoryEntry::Folder(_) => None,
        });
        let named =
            summaries.filter(|it| asked.name.as_ref().is_none_or(|name| *name == it.experiment));
        Ok(named.take(limit(asked.limit)).cloned().collect())
    }

    pub(crate) fn experiment_compare(&self, asked: CompareArguments) -> Result<Comparison, Error> {
        let [a, b] = [&asked.a, &asked.b].map(|name| {
            if !(name.starts_with("run-") && name.ends_with(".json")) {
                return Err(codes::runs_name_invalid(quoted(name)).into());
            }
            StoredReport { path: self.kept(name)? }.record()
        });
        Ok(Comparison::of([(&asked.a, &a?), (&asked.b, &b?)]))
    }

    pub(crate) fn history_compare(&self, asked: CompareArguments) -> Result<SetComparison, Error> {
        let (a, b) = (self.kept(&asked.a)?, self.kept(&asked.b)?);
        self.store.compare_sets([&a, &b], &Question::default())
    }

    pub(crate) fn history_page(&self, asked: HistoryQuery) -> Result<HistoryPage, Error> {
        let results = self.history.newest_first(&self.store);
        let mut at = match &asked.after {
            Some(cursor) => {
                let parts =
                    cursor.split_once('/').and_then(|(ms, name)| Some((ms.parse().ok()?, name)));
                let (ms, name) = parts.ok_or_else(|| codes::runs_name_invalid(quoted(cursor)))?;
                results.partition_point(|listed| !listed.is_older_than(ms, name))
            }
            None => 0,
        };
        let text = asked.text.as_deref().unwrap_or_default().trim().to_lowercase();
        let is_wanted = |(kind, _, entry): &&(RecordKind, PathBuf, HistoryEntry)| {
            asked.kind.is_none_or(|it| it == ResultKind::from(*kind))
                && asked.outcome.is_none_or(|it| it == outcome_of(entry))
                && (text.is_empty() || entry.name().to_lowercase().contains(&text))
        };
        let (mut entries, mut read_in_vain) = (Vec::new(), 0);
        while let Some(listed) = results.get(at)
            && entries.len() < limit(asked.limit).max(1)
            && read_in_vain < MOST_READ_IN_VAIN
        {
            let was_read = listed.is_read();
            match listed.read().filter(is_wanted) {
                Some(content) => entries.push(row(listed, content)),
                None => read_in_vain += usize::from(!was_read),
            }
            at += 1;
        }
        // A folder's name, which gave the order, tells only the second.
        entries.sort_by(|one, other| other.started_at.cmp(&one.started_at));
        let last = (at < results.len()).then(|| &results[at - 1]);
        let next = last.map(|last| format!("{}/{}", last.started_ms, last.name));
        Ok(HistoryPage { entries, next, total: results.len() })
    }

    /// The file or folder that the history calls `name`.
    pub(super) fn kept(&self, name: &str) -> Result<PathBuf, Error> {
        if !is_plain(name) {
            return Err(codes::runs_name_invalid(quoted(name)).into());
        }
        let path = self.store.runs().join(name);
        match path.symlink_metadata() {
            // Neither a link, which may lead outside, nor a pipe, which would never open.
            Ok(found) if found.is_file() || found.is_dir() => Ok(path),
            _ => Err(wiretrial_runner::codes::runs_not_found(quoted(name)).into()),
        }
    }
}

fn limit(asked: Option<usize>) -> usize {
    asked.unwrap_or(USUAL_LIMIT).min(LARGEST_LIMIT)
}

fn row(listed: &Listed, (kind, record, entry): &(RecordKind, PathBuf, HistoryEntry)) -> HistoryRow {
    let common = entry.clone().in_common_terms();
    HistoryRow {
        id: listed.name.clone(),
        kind: (*kind).into(),
        name: common.name,
        started_at: common.started_at,
        outcome: outcome_of(entry),
        backend: common.backend,
        seed: common.seed.map(|seed| seed.to_string()),
        runs: common.runs,
        path: record.display().to_string(),
    }
}

fn outcome_of(entry: &HistoryEntry) -> ResultOutcome {
    match entry.ending() {
        (_, true) => ResultOutcome::Interrupted,
        (Outcome::Passed, _) => ResultOutcome::Passed,
        (Outcome::Failed, _) => ResultOutcome::Failed,
        (Outcome::Undecided, _) => ResultOutcome::Undecided,
    }
}

impl From<RecordKind> for ResultKind {
    fn from(kind: RecordKind) -> Self {
        match kind {
            RecordKind::Report => Self::Experiment,
            RecordKind::Run => Self::Scenario,
            RecordKind::Set => Self::Set,
            RecordKind::Limit => Self::Limit,
            RecordKind::Script => Self::Script,
        }
    }
}
