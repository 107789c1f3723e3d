//! One file with the caller's request, whose set can be had at any values of its parameters.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use wiretrial_base::{Diagnostic, Seed};
use wiretrial_expr::Secrets;
use wiretrial_protocol::Inspector;
use wiretrial_record::Backend;

use super::source::Defaults;
use super::{Combination, Content, Member, Request, Work, members};
use crate::secrets::{masked, problem_masker};
use crate::set::{Keeping, Sampler};
use crate::{Error, ExperimentSet, Job, Keyring, LinkChoice, Options};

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
        let keyring = request.keyring();
        Ok(Self { member, request, keyring: keyring.into() })
    }

    /// One of the files of a batch.
    pub(super) fn of_member(member: &Member, request: &Request, keyring: &Keyring) -> Self {
        let request = Request {
            unsaved: request.unsaved.clone(),
            loading: request.loading.clone(),
            profile: request.profile.clone(),
            measure: request.measure.clone(),
            link: request.link.clone(),
            server: request.server.clone(),
            options: request.options.clone(),
            ..Request::default()
        };
        Self { member: member.clone(), request, keyring: keyring.clone().into() }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.request.options
    }

    /// With the secrets that its points have used so far masked.
    pub(crate) fn shown(&self, combination: &Combination) -> Combination {
        let keyring = self.keyring.lock().unwrap_or_else(PoisonError::into_inner);
        masked(combination.iter().map(|it| (&it.0, &it.1)), keyring.secrets())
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

    /// Its parameters, each with its default if that is plain text.
    pub(crate) fn defaults(&self) -> Result<Defaults, Error> {
        // A file that is too broken to tell says why when it is loaded.
        let problem = || self.at(&Vec::new()).err().unwrap_or_else(|| self.no_set());
        self.member.source.defaults().ok_or_else(problem)
    }

    pub(crate) fn is_experiment(&self) -> bool {
        self.member.experiment().is_some()
    }

    /// In place of the request's link.
    pub(crate) fn put_behind(&mut self, link: Arc<LinkChoice>) {
        self.request.link = Some(link);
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
        self.sampler_for(1, None, None)
    }

    /// An experiment's runs count on from `job_id`.
    pub(crate) fn sampler_for<'a>(
        &'a self,
        job_id: u64,
        inspector: Option<&'a Inspector>,
        keeping: Option<Keeping<'a>>,
    ) -> Sampler<'a> {
        match &self.job {
            SetJob::Scenario(job) => job.sampler(keeping).expect("a point is a set"),
            SetJob::Experiment(set) => {
                set.sampler(job_id, &self.secrets, inspector, keeping.map(|it| it.folder))
            }
        }
    }

    pub(crate) fn name(&self) -> &str {
        match &self.job {
            SetJob::Scenario(job) => job.name(),
            SetJob::Experiment(set) => &set.job().plan().name,
        }
    }

    pub(crate) fn seed(&self) -> Seed {
        match &self.job {
            SetJob::Scenario(job) => job.seed(),
            SetJob::Experiment(set) => set.job().seed(),
        }
    }

    pub(crate) fn runs(&self) -> u64 {
        match &self.job {
            SetJob::Scenario(job) => job.set.as_ref().map_or(1, |set| set.runs),
            SetJob::Experiment(set) => set.runs(),
        }
    }

    pub(crate) fn backend(&self) -> Backend {
        match &self.job {
            SetJob::Scenario(job) => job.backend,
            SetJob::Experiment(set) => set.job().backend(),
        }
    }

    /// As its set's record has it.
    pub(crate) fn hash(&self) -> &str {
        match &self.job {
            SetJob::Scenario(job) => &job.plan().hash_without_seed,
            SetJob::Experiment(set) => &set.hash,
        }
    }

    /// Roughly the bytes of memory that it takes.
    pub(crate) fn weight(&self) -> usize {
        const LEAST: usize = 64 << 10;
        const FOR_EACH_BYTE_READ: usize = 20;
        const FOR_EACH_STEP: usize = 2 << 10;
        LEAST
            + match &self.job {
                SetJob::Scenario(job) => {
                    job.scenario.files().map(|file| file.bytes.len() * FOR_EACH_BYTE_READ).sum()
                }
                SetJob::Experiment(set) => set.job().plan().nodes.len() * FOR_EACH_STEP,
            }
    }
}
