//! What a test may need of the machine. Without it the test is skipped, or in CI fails.

use std::io::{self, Write};
use std::process::Command;

/// Says whether to skip.
pub(crate) fn lacks(what: &str, is_present: bool) -> bool {
    if !is_present {
        assert!(std::env::var_os("CI").is_none(), "CI must have {what}");
        // The test harness would hide `eprintln!`.
        io::stderr().write_all(format!("skipped: this machine lacks {what}\n").as_bytes()).unwrap();
    }
    !is_present
}

pub(crate) fn lacks_program(name: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    lacks(name, std::env::split_paths(&path).any(|folder| folder.join(name).is_file()))
}

/// Asks `unshare`, so that a fault of ours is not taken for a reason to skip.
pub(crate) fn lacks_user_namespaces() -> bool {
    let tried = Command::new("unshare").args(["-Urnmpf", "--mount-proc", "true"]).output();
    !cfg!(target_os = "linux")
        || lacks("user namespaces", tried.is_ok_and(|it| it.status.success()))
}
