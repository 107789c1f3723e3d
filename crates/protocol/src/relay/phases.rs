//! A relay's counts, in all and for each of its latest profiles.

use std::collections::VecDeque;

use wiretrial_base::Time;
use wiretrial_record::experiment::{Phase, RelayCounts};

const MOST_CLOSED: usize = 1000;

/// How many phases came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PhaseId(u64);

pub(super) struct Phases {
    opened: Time,
    total: RelayCounts,
    /// The last is the current one.
    kept: VecDeque<Phase>,
    discarded: u64,
}

impl Phases {
    pub(super) fn new(now: Time, profile: String) -> Self {
        let kept = [Phase { profile, ..Phase::default() }].into();
        Self { opened: now, total: RelayCounts::default(), kept, discarded: 0 }
    }

    pub(super) fn current(&self) -> PhaseId {
        PhaseId(self.discarded + self.kept.len() as u64 - 1)
    }

    pub(super) fn begin(&mut self, now: Time, profile: String) {
        let from_ms = (now - self.opened).as_millis();
        self.kept.back_mut().into_iter().for_each(|last| last.to_ms = from_ms);
        if self.kept.len() > MOST_CLOSED {
            self.kept.pop_front();
            self.discarded += 1;
        }
        self.kept.push_back(Phase { profile, from_ms, ..Phase::default() });
    }

    pub(super) fn count(&mut self, PhaseId(phase): PhaseId, add: impl Fn(&mut RelayCounts)) {
        add(&mut self.total);
        if let Some(index) = phase.checked_sub(self.discarded) {
            add(&mut self.kept[index as usize].counts);
        }
    }

    pub(super) fn total(&self) -> RelayCounts {
        self.total
    }

    pub(super) fn discarded(&self) -> u64 {
        self.discarded
    }

    /// Those that are kept, of which the current one ends `now`.
    pub(super) fn until(&self, now: Time) -> Vec<Phase> {
        let mut phases = Vec::from(self.kept.clone());
        let to_ms = (now - self.opened).as_millis();
        phases.last_mut().into_iter().for_each(|last| last.to_ms = to_ms);
        phases
    }
}
