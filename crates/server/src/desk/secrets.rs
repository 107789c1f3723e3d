//! Setting secrets, and keeping their values out of answers.

use std::sync::Arc;

use indexmap::IndexMap;
use wiretrial_base::Diagnostic;
use wiretrial_expr::Secrets;
use wiretrial_runner::{Error, Keyring, UserSecrets, check_secret_name};

use super::wire::{SecretName, SecretNames, SecretValue};
use crate::Workbench;
use crate::command::Nothing;

impl Workbench {
    pub(crate) fn secret_status(
        &self,
        asked: SecretNames,
    ) -> Result<IndexMap<String, bool>, Error> {
        let mut keyring = self.keyring();
        let status = |name: String| {
            check_secret_name(&name)?;
            keyring.fetch(&name).map(|is_set| (name, is_set))
        };
        asked.names.into_iter().map(status).collect()
    }

    pub(crate) fn secret_list(&self, _: Nothing) -> Result<Vec<String>, Error> {
        Ok(self.full_keyring().names().map(str::to_owned).collect())
    }

    pub(crate) fn secret_set(&self, asked: SecretValue) -> Result<(), Error> {
        UserSecrets::locate()?.set(&asked.name, asked.value.as_bytes())
    }

    pub(crate) fn secret_delete(&self, asked: SecretName) -> Result<(), Error> {
        UserSecrets::locate()?.delete(&asked.name)
    }

    pub(crate) fn full_keyring(&self) -> Keyring {
        let mut keyring = self.keyring();
        keyring.learn_all();
        keyring
    }

    pub(crate) fn all_secrets(&self) -> Arc<Secrets> {
        Arc::clone(self.full_keyring().secrets())
    }

    /// A problem may quote a parameter or a file that holds a secret.
    pub(super) fn masked(&self, problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
        if problems.is_empty() {
            return problems;
        }
        let secrets = self.all_secrets();
        problems.into_iter().map(|problem| secrets.mask_problem(problem)).collect()
    }

    /// The same for a document that was submitted as a value, and so has no lines.
    pub(crate) fn unplaced(&self, problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
        self.masked(problems.into_iter().map(|problem| problem.at(None)).collect())
    }
}
