//! Starts a Python so that it cannot outlive the engine.

use std::env;
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use rustix::io::{FdFlags, fcntl_setfd};

use super::NO_PACKAGE;

pub(super) fn spawn(
    python: &Path,
    kind: &str,
    script: &Path,
    mark: &str,
    socket: OwnedFd,
    output: PipeWriter,
) -> io::Result<Child> {
    // `-c` puts the working folder first in `sys.path`, where a file could hide any module.
    let program = format!(
        "import sys
if sys.path[:1] == ['']: del sys.path[0]
try:
    from wiretrial.aetest._child import main
except ModuleNotFoundError as error:
    if error.name.split('.')[0] == 'wiretrial': sys.exit({NO_PACKAGE})
    raise
del sys.argv[0]
main({}, '{kind}', sys.argv[0])",
        socket.as_raw_fd()
    );
    let mut command = Command::new(python);
    // `-u` also unbuffers C's streams, so what C code prints stays with its section.
    command.args(["-u", "-c", &program]).arg(script).stdout(output.try_clone()?).stderr(output);
    command.env(mark, "1");
    if let (None, Ok(engine)) = (env::var_os("WIRETRIAL_BINARY"), env::current_exe()) {
        command.env("WIRETRIAL_BINARY", engine);
    }
    let prepare = move || {
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        Ok(fcntl_setfd(&socket, FdFlags::empty())?)
    };
    #[allow(unsafe_code)]
    // SAFETY: `prepare` makes two system calls, and neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(prepare)
    };
    command.spawn()
}
