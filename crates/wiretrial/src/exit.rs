//! Exit codes.

use std::process::ExitCode;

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
    Signal(u8),
}

impl Exit {
    pub(crate) fn of_verdict(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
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
        Self::from(match exit {
            Exit::Passed => 0,
            Exit::Failed => 1,
            Exit::Invalid => 2,
            Exit::Machine => 3,
            Exit::Program => 4,
            Exit::Signal(signal) => 128 + signal,
        })
    }
}
