//! Exit codes.

use std::process::ExitCode;

use wiretrial_record::RunRecord;
use wiretrial_runner::Error;

/// Ordered so that, over several files, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Passed,
    /// Failed, undecided or stopped.
    Failed,
    /// A user's program could not start or become ready.
    Program,
    Machine,
    Invalid,
    /// The code, other than 0, of the command that `exec` ran.
    Command(u8),
    Signal(u8),
}

impl Exit {
    /// Whatever else happened, a lab that did not keep up is this machine's fault.
    pub(crate) fn unless_invalid(self, run: &RunRecord) -> Self {
        if run.lab.as_ref().is_some_and(|lab| !lab.valid) { Self::Machine } else { self }
    }

    pub(crate) fn of_verdict(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }

    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Invalid => 2,
            Self::Machine => 3,
            Self::Program => 4,
            Self::Command(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Invalid(_) => Self::Invalid,
            Error::Machine(_) => Self::Machine,
            Error::Program(_) => Self::Program,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit.code())
    }
}
