//! The names of parameters and profiles, and the values that a run gets from them.

use wiretrial_expr::{NameFault, Params, check_name};

use super::with_hint;
use crate::experiment::document::Document;
use crate::experiment::fields::shown;
use crate::experiment::{Choices, codes};
use crate::findings::{Findings, one_of};

const LONGEST_PROFILE_NAME: usize = 64;

/// The profile that applies, and the final value of every parameter.
pub(crate) fn choose_values(
    document: &Document,
    choices: &Choices,
    findings: &mut Findings,
) -> (Option<String>, Params) {
    if document.name.given().trim().is_empty() {
        findings.push(document.name.span(), codes::doc_name_required());
    }
    let mut params = document.defaults();
    check_params(document, findings);
    check_profiles(document, &params, findings);

    let chosen = document.chosen_profile(choices.profile.as_deref());
    let profile = document.profiles.items().find(|it| Some(it.trimmed_name()) == chosen);
    if let (Some(name), None) = (chosen, profile) {
        let mut problem = codes::profile_active_missing(shown(name));
        if !document.profiles.fields().is_empty() {
            let names = one_of(document.profiles.items().map(|it| it.trimmed_name()));
            problem = problem.with_help(format!("choose {names}"));
        }
        let written = document.profile.span().filter(|_| choices.profile.is_none());
        findings.push(written.or(document.profiles.span()), problem);
    }
    for (name, value) in profile.into_iter().flat_map(|profile| profile.values.given()) {
        params.entry(name.clone()).and_modify(|it| it.clone_from(value.given()));
    }
    for (name, value) in &choices.overrides {
        match params.get_mut(name) {
            Some(param) => param.clone_from(value),
            None => {
                let problem = codes::run_override_unknown(shown(name));
                let problem = with_hint(problem, name, params.keys().map(String::as_str), findings);
                findings.push(document.params.span(), problem);
            }
        }
    }
    (chosen.map(str::to_owned), params)
}

fn check_params(document: &Document, findings: &mut Findings) {
    for (index, param) in document.params.items().enumerate() {
        let name = param.name.given();
        let problem = match check_name(name) {
            Err(NameFault::Invalid) => codes::param_name_invalid(shown(name)),
            Err(NameFault::Reserved) => codes::param_name_reserved(name),
            Ok(()) if document.params.items().take(index).any(|it| it.name == param.name) => {
                codes::param_duplicate(shown(name))
            }
            Ok(()) => continue,
        };
        findings.push(param.name.span(), problem);
    }
}

fn check_profiles(document: &Document, params: &Params, findings: &mut Findings) {
    for (index, profile) in document.profiles.items().enumerate() {
        let name = profile.trimmed_name();
        if !(1..=LONGEST_PROFILE_NAME).contains(&name.chars().count()) {
            findings.push(profile.name.span(), codes::profile_name_invalid(LONGEST_PROFILE_NAME));
        } else if document.profiles.items().take(index).any(|it| it.trimmed_name() == name) {
            findings.push(profile.name.span(), codes::profile_duplicate(name));
        }
        for (param, value) in profile.values.given() {
            if !params.contains_key(param) {
                let problem = codes::profile_unknown_param(shown(name), shown(param));
                let problem =
                    with_hint(problem, param, params.keys().map(String::as_str), findings);
                findings.push(value.span(), problem);
            }
        }
    }
}
