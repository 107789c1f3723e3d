//! One file with the caller's request, whose set can be had at any values of its parameters.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use wiretrial_base::Diagnostic;
use wiretrial_expr::Secrets;

use super::{Combination, Content, Member, Request, Work, members};
use crate::secrets::{masked, problem_masker};
use crate::set::Sampler;
use crate::{Error, ExperimentSet, Job, Keyring};

/// A drawn seed is drawn once, for all its points.
pub struct Varied {
    member: Member,
    request: Request,
    keyring: Mutex<Keyring>,
}

/// A set that is checked and ready to run.
pub(crate) struct Point {
    pub job: SetJob,
    pub secrets: Arc<Secrets>,
    /// Its combination, masked.
    pub shown: Combination,
}

pub(crate) enum SetJob {
    Scenario(Box<Job>),
    Experiment(Box<ExperimentSet>),
}

impl Varied {
    /// `request` names one file, which must declare the parameters `names`.
    pub fn new(mut request: Request, names: &[&str]) -> Result<Self, Error> {
        request.options.draw_once()?;
        let members = members(&request, &BTreeSet::from_iter(names.iter().copied()))?;
        let Ok([member]) = <[Member; 1]>::try_from(members) else {
            return Err(Diagnostic::new("option.invalid", "this takes exactly one file").into());
        };
        let keyring = Keyring::new(request.secrets_folder.take());
        Ok(Self { member, request, keyring: keyring.into() })
    }

    /// Loads and checks it with these values. Several threads may do so at once.
    pub(crate) fn at(&self, combination: &Combination) -> Result<Point, Error> {
        let Self { member, request, .. } = self;
        let shared = || self.keyring.lock().unwrap_or_else(PoisonError::into_inner);
        let mut keyring = shared().clone();
        let work = match member.source.content {
            Content::Script(..) => Err(self.no_set()),
            _ => member.prepare(combination, request, &mut keyring),
        };
        let secrets = keyring.secrets().clone();
        *shared() = keyring;
        let work = work.map_err(|error| {
            let choices = member.choices(combination, request);
            error.map(problem_masker(member.experiment().map(Arc::as_ref), &choices, &secrets))
        })?;
        let job = match work {
            Work::Scenario(job) if job.is_set() => SetJob::Scenario(job),
            Work::ExperimentSet(set) => SetJob::Experiment(Box::new(set)),
            _ => return Err(self.no_set()),
        };
        let shown = masked(combination.iter().map(|it| (&it.0, &it.1)), &secrets);
        Ok(Point { job, secrets, shown })
    }

    fn no_set(&self) -> Error {
        let message = format!("{} does not make a set of runs", self.member.source.path.display());
        let problem = Diagnostic::new("option.repetitions", message);
        problem.with_help("name a scenario or an experiment, and give `--repetitions`").into()
    }
}

impl Point {
    /// Its runs keep no files.
    pub(crate) fn sampler(&self) -> Sampler<'_> {
        match &self.job {
            SetJob::Scenario(job) => job.sampler().expect("a point is a set"),
            SetJob::Experiment(set) => set.sampler(1, &self.secrets, None, None),
        }
    }
}
