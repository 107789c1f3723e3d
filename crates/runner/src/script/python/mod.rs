//! The process in which a script runs: one that is started for it, or the one that started us.

#[cfg(not(unix))]
mod elsewhere;
#[cfg(unix)]
mod guard;
#[cfg(unix)]
mod start;
#[cfg(unix)]
mod unix;

use std::env;
use std::path::PathBuf;

#[cfg(not(unix))]
pub(super) use self::elsewhere::Python;
#[cfg(not(unix))]
pub use self::elsewhere::guard_script_if_asked;
#[cfg(unix)]
pub use self::guard::guard_script_if_asked;
#[cfg(unix)]
pub(super) use self::unix::Python;
use super::wire::Message;

/// What came of listening for a moment.
#[cfg_attr(not(unix), expect(dead_code))]
pub(super) enum Heard {
    Message(Message),
    /// A line that is no message, and why.
    Garbled(String),
    Nothing,
    Gone,
}

/// The exit code by which a Python says that it lacks the package.
pub(super) const NO_PACKAGE: i32 = 97;

/// `WIRETRIAL_PYTHON`, else the one beside this program, as in a virtual environment, else on `PATH`.
pub(crate) fn interpreter() -> PathBuf {
    const NAME: &str = if cfg!(windows) { "python.exe" } else { "python3" };
    let beside = || Some(env::current_exe().ok()?.with_file_name(NAME)).filter(|it| it.is_file());
    let named = env::var_os("WIRETRIAL_PYTHON").filter(|name| !name.is_empty());
    named.map(PathBuf::from).or_else(beside).unwrap_or_else(|| NAME.into())
}
