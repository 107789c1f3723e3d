//! Whether the names in retry settings, and the selection, find anything in all of a command's files.

use std::collections::BTreeSet;

use wiretrial_base::Diagnostic;
use wiretrial_format::retry::{RetrySettings, SectionName};

use super::Selection;
use super::wire::{Container, Part};

#[derive(Default)]
pub(crate) struct Coverage {
    /// The names of a container, and of a method unless it is the container itself.
    names: BTreeSet<(Vec<String>, Option<String>)>,
    has_scripts: bool,
    is_selected: bool,
    /// A job's scripts are known only once it has run.
    pub jobs_left: u64,
}

impl Coverage {
    pub(crate) fn add_file(&mut self, names: impl Into<Vec<String>>) {
        self.names.insert((names.into(), None));
    }

    pub(super) fn add_script(&mut self, containers: &[Container], selection: &Selection) {
        self.has_scripts = true;
        self.is_selected |= selection.finds_any(containers);
        for container in containers {
            let uids = container.uids.iter().map(|uid| without_values(uid));
            let names = BTreeSet::from_iter(uids.chain([container.name.as_str()]));
            let methods = container.sections.iter().map(|it| Some(it.name.clone()));
            for method in methods.chain((container.kind == Part::Testcase).then_some(None)) {
                self.names.insert((names.iter().map(|&name| name.to_owned()).collect(), method));
            }
        }
    }

    /// Passes while there is a job that may yet bring what is missing.
    pub(crate) fn check(
        &self,
        retry: Option<&RetrySettings>,
        selection: &Selection,
    ) -> Result<(), Diagnostic> {
        if self.jobs_left > 0 {
            return Ok(());
        } else if self.has_scripts && !self.is_selected {
            return Err(selection.found_nothing());
        }
        let Some(retry) = retry else { return Ok(()) };
        let names = Vec::from_iter(self.names.iter().map(|(container, method)| {
            (Vec::from_iter(container.iter().map(String::as_str)), method.as_deref())
        }));
        retry.check_names(
            names.iter().map(|(container, method)| SectionName { container, method: *method }),
        )
    }
}

/// `ping` of `ping[port=1]`.
pub(super) fn without_values(label: &str) -> &str {
    label.split_once('[').map_or(label, |(name, _)| name)
}
