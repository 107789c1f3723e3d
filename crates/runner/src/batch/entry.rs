//! One file of a batch with one combination of its matrix, as it may be shown.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use wiretrial_base::Diagnostic;
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::{Choices, Experiment, ProfileIssue};

use super::Combination;
use crate::secrets::masked;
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
        let values = self.matrix.iter().map(|(name, value)| format!("{name}={value}"));
        (!self.matrix.is_empty()).then(|| format!("[{}]", values.collect::<Vec<_>>().join(", ")))
    }

    /// The same scenario as the file that was kept with its result, which holds its values.
    pub fn as_stored_in(&self, kept: &Kept) -> Self {
        Self { file: kept.scenario_file(), params: Vec::new(), matrix: Vec::new(), ..self.clone() }
    }

    /// Why an experiment's other profiles would not run with the same values.
    pub fn profile_issues(&self) -> Vec<ProfileIssue> {
        let issues = self.experiment.iter().flat_map(|it| it.profile_issues(&self.choices));
        let mask = |ProfileIssue { profile, error }: ProfileIssue| {
            let twins = self.problems_when_masked(Some(profile.clone()));
            ProfileIssue { profile, error: self.mask(error, &twins) }
        };
        issues.map(mask).collect()
    }

    pub(super) fn masked(&self, error: Error) -> Error {
        let twins = self.problems_when_masked(self.choices.profile.clone());
        error.map(|problem| self.mask(problem, &twins))
    }

    /// A problem may quote just the start of a value, in which no secret can be recognised. So its
    /// twin is shown instead: the same problem, found with values that were masked first.
    fn mask(&self, problem: Diagnostic, twins: &[Diagnostic]) -> Diagnostic {
        let is_twin =
            |it: &&Diagnostic| (&it.code, &it.location) == (&problem.code, &problem.location);
        self.secrets.mask_problem(twins.iter().find(is_twin).cloned().unwrap_or(problem))
    }

    /// None unless a value holds a secret.
    fn problems_when_masked(&self, profile: Option<String>) -> Vec<Diagnostic> {
        let choices =
            Choices { profile, overrides: masked(&self.choices.overrides, &self.secrets) };
        let experiment =
            self.experiment.as_ref().filter(|_| choices.overrides != self.choices.overrides);
        experiment.and_then(|experiment| experiment.plan(&choices).err()).unwrap_or_default()
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.display().fmt(f)?;
        self.variant().map_or(Ok(()), |variant| write!(f, " {variant}"))
    }
}
