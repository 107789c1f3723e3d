//! All that is known of a set before its runs, and is needed to judge them without its file.

use serde::{Deserialize, Serialize};
use wiretrial_base::{Seed, Time};
use wiretrial_record::{Provenance, RunSeed, ScenarioFacts};
use wiretrial_stats::{Check, Metrics};

use super::{Gathered, Runs, Sample, Sampler, SetPlan};
use crate::{Combination, Control, Error};

/// What a set is made of.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub facts: ScenarioFacts,
    pub provenance: Provenance,
    pub seed: RunSeed,
    pub duration: Time,
    pub settle: Option<Time>,
    /// Of an experiment, all its nodes.
    pub workloads: Vec<String>,
    pub experiment: Option<Conditions>,
}

/// What shapes an experiment's runs, beside its document.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Conditions {
    pub time_limit: Time,
    /// The hash of the link's scenario.
    pub link: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outline {
    /// Its values, masked, if it is a point of a sweep.
    pub values: Option<Combination>,
    pub plan: SetPlan,
    pub subject: Subject,
    pub checks: Vec<Check>,
}

impl Subject {
    /// With what only the runs can tell.
    pub(super) fn after(mut self, gathered: &Gathered) -> Self {
        self.seed.used |= gathered.used_seed;
        if self.experiment.is_some() {
            self.duration = Time(gathered.elapsed.0 / gathered.runs.len().max(1) as u64);
            let timed = gathered.timed.iter().filter_map(|&at| self.workloads.get(at));
            self.workloads = timed.cloned().collect();
        }
        self
    }
}

impl Sampler<'_> {
    pub(crate) fn outline(&self) -> Outline {
        let (plan, checks) = (self.plan.clone(), self.checks().to_vec());
        Outline { values: None, plan, subject: self.runs.subject(), checks }
    }
}

impl Outline {
    /// One that judges runs which were made elsewhere.
    pub(crate) fn sampler(&self) -> Sampler<'_> {
        Sampler::new(&self.plan, self.subject.seed.value, Box::new(self))
    }
}

impl Runs for &Outline {
    /// Without its file, it is like one that was stopped.
    fn make(&self, _: u64, _: Seed, _: &mut Metrics, _: &Control) -> Result<Option<Sample>, Error> {
        Ok(None)
    }

    fn jobs(&self) -> usize {
        1
    }

    fn checks(&self) -> &[Check] {
        &self.checks
    }

    fn subject(&self) -> Subject {
        self.subject.clone()
    }
}
