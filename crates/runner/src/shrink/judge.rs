//! Says whether a candidate fails as the original did, and counts the runs that this takes.

use std::collections::BTreeMap;

use wiretrial_base::Diagnostic;
use wiretrial_format::Scenario;
use wiretrial_record::Repeats;

use super::draft::Draft;
use super::symptom::Symptom;
use super::witness::{Seen, Setting};

pub(super) struct Judge<'a> {
    pub setting: Setting<'a>,
    pub symptom: Symptom,
    /// The failures of the original.
    pub known: Vec<Diagnostic>,
    /// How often a candidate must fail, of how many tries.
    pub quorum: Repeats,
    pub runs: u64,
    pub most_runs: u64,
    /// By the hash of the scenario.
    pub verdicts: BTreeMap<String, Option<Failing>>,
}

/// Of a candidate that fails.
#[derive(Clone, Copy)]
pub(super) struct Failing {
    pub value: Option<f64>,
    pub used_seed: bool,
}

impl Judge<'_> {
    pub(super) fn must_stop(&self) -> bool {
        self.runs >= self.most_runs || self.setting.control.is_stopped()
    }

    /// What is invalid, or cannot be run to its end, does not fail in the same way.
    pub(super) fn fails(&mut self, draft: &Draft) -> Option<Failing> {
        let scenario = draft.load().ok()?;
        if let Some(verdict) = self.verdicts.get(&scenario.plan().hash) {
            return *verdict;
        }
        let Repeats { failed: mut wanted, of: mut left } = self.quorum;
        let mut last = None;
        while (1..=left).contains(&wanted) {
            left -= 1;
            if let Some(seen) = self.run(&scenario, false).filter(|seen| self.is_shown(seen)) {
                (wanted, last) = (wanted - 1, Some(self.failing(&seen)));
            }
        }
        let verdict = last.filter(|_| wanted == 0);
        self.verdicts.insert(scenario.plan().hash.clone(), verdict);
        verdict
    }

    /// A run of `draft` that fails, if one of its tries does.
    pub(super) fn failing_run(&mut self, draft: &Draft) -> Option<Seen> {
        let scenario = draft.load().ok()?;
        (0..self.quorum.of).find_map(|_| self.run(&scenario, false).filter(|it| self.is_shown(it)))
    }

    pub(super) fn run(&mut self, scenario: &Scenario, keeps_entries: bool) -> Option<Seen> {
        if self.must_stop() {
            return None;
        }
        self.runs += 1;
        self.setting.run(scenario, keeps_entries).ok().flatten()
    }

    pub(super) fn is_shown(&self, seen: &Seen) -> bool {
        self.symptom.shows_in(seen, &self.known)
    }

    pub(super) fn failing(&self, seen: &Seen) -> Failing {
        Failing { value: self.symptom.value_in(seen), used_seed: seen.used_seed }
    }
}
