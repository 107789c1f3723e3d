//! Why a job gave no result.

use std::io;
use std::path::Path;

use wiretrial_base::Diagnostic;
use wiretrial_base::codes::store_write;
use wiretrial_protocol::transport::needs_real_time;

#[derive(Clone, Debug)]
pub enum Error {
    /// The file or the call is wrong.
    Invalid(Vec<Diagnostic>),
    /// This machine cannot do it.
    Machine(Diagnostic),
    /// A user's program could not start or become ready.
    Program(Diagnostic),
}

impl Error {
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::Invalid(problems) => problems,
            Self::Machine(problem) | Self::Program(problem) => std::slice::from_ref(problem),
        }
    }

    pub fn map(self, change: impl Fn(Diagnostic) -> Diagnostic) -> Self {
        match self {
            Self::Invalid(problems) => Self::Invalid(problems.into_iter().map(change).collect()),
            Self::Machine(problem) => Self::Machine(change(problem)),
            Self::Program(problem) => Self::Program(change(problem)),
        }
    }

    /// A problem that is no verdict on a peer. Only a ring of relays, and what virtual time cannot
    /// do, are the fault of what was asked for.
    pub fn of_opening(problem: Diagnostic) -> Self {
        if problem.code == "impair.loop" || needs_real_time(&problem) {
            problem.into()
        } else {
            Self::Machine(problem)
        }
    }

    /// For `map_err` where a lab could not do `what`.
    #[cfg(target_os = "linux")]
    pub(crate) fn in_lab(what: &str) -> impl Fn(io::Error) -> Self {
        move |error| Self::Machine(wiretrial_kernel::lab_failure(what, &error))
    }

    /// For `map_err` on a write to `path`.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Machine(store_write(path.display(), error))
    }
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        Self::Invalid(vec![problem])
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(problems: Vec<Diagnostic>) -> Self {
        Self::Invalid(problems)
    }
}
