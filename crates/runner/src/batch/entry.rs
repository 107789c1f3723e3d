//! One file of a batch with one combination of its matrix, as it may be shown.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use wiretrial_expr::Secrets;
use wiretrial_format::experiment::{Choices, Experiment, ProfileIssue};

use super::{Combination, label};
use crate::secrets::problem_masker;
use crate::{Error, Kept};

#[derive(Clone)]
pub struct Entry {
    /// From 1.
    pub number: u64,
    pub file: PathBuf,
    /// Masked, as is `matrix`.
    pub params: Combination,
    pub matrix: Combination,
    /// If it is an experiment, and could be read.
    pub experiment: Option<Arc<Experiment>>,
    pub(super) choices: Choices,
    pub(super) secrets: Arc<Secrets>,
}

impl Entry {
    /// `[room=B2, speed=3]`, in a matrix.
    pub fn variant(&self) -> Option<String> {
        (!self.matrix.is_empty()).then(|| format!("[{}]", label(&self.matrix)))
    }

    /// The same scenario as the file that was kept with its result, which holds its values.
    pub fn as_stored_in(&self, kept: &Kept) -> Self {
        Self { file: kept.scenario_file(), params: Vec::new(), matrix: Vec::new(), ..self.clone() }
    }

    /// Why an experiment's other profiles would not run with the same values.
    pub fn profile_issues(&self) -> Vec<ProfileIssue> {
        let issues = self.experiment.iter().flat_map(|it| it.profile_issues(&self.choices));
        let mask = |ProfileIssue { profile, error }: ProfileIssue| {
            let choices = Choices { profile: Some(profile.clone()), ..self.choices.clone() };
            let mask = problem_masker(self.experiment.as_deref(), &choices, &self.secrets);
            ProfileIssue { profile, error: mask(error) }
        };
        issues.map(mask).collect()
    }

    pub(super) fn masked(&self, error: Error) -> Error {
        error.map(problem_masker(self.experiment.as_deref(), &self.choices, &self.secrets))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.display().fmt(f)?;
        self.variant().map_or(Ok(()), |variant| write!(f, " {variant}"))
    }
}
