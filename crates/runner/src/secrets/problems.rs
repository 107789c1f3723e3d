//! Masks the problems that keep an experiment from being planned.

use wiretrial_base::Diagnostic;
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::{Choices, Experiment};

use super::masked;

/// A problem may quote just the start of a value, in which no secret can be recognised. So its twin
/// is shown instead: the same problem, found with values that were masked first.
pub fn problem_masker<'a>(
    experiment: Option<&Experiment>,
    choices: &Choices,
    secrets: &'a Secrets,
) -> impl Fn(Diagnostic) -> Diagnostic + use<'a> {
    let safe = Choices { overrides: masked(&choices.overrides, secrets), ..choices.clone() };
    let experiment = experiment.filter(|_| safe.overrides != choices.overrides);
    let twins = experiment.and_then(|experiment| experiment.plan(&safe).err()).unwrap_or_default();
    move |problem| {
        let is_twin =
            |it: &&Diagnostic| (&it.code, &it.location) == (&problem.code, &problem.location);
        secrets.mask_problem(twins.iter().find(is_twin).cloned().unwrap_or(problem))
    }
}
