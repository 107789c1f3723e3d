//! The process in which a script runs: one that is started for it, or the one that started us.

#[cfg(not(unix))]
mod elsewhere;
#[cfg(unix)]
mod start;
#[cfg(unix)]
mod unix;

#[cfg(not(unix))]
pub(super) use self::elsewhere::Python;
#[cfg(unix)]
pub(super) use self::unix::Python;
use super::wire::Message;

/// What came of listening for a moment.
pub(super) enum Heard {
    Message(Message),
    /// A line that is no message, and why.
    Garbled(String),
    Nothing,
    Gone,
}

/// The exit code by which a Python says that it lacks the package.
pub(super) const NO_PACKAGE: i32 = 97;
