//! The wording of what can go wrong with a program.

use std::io;
use std::path::Path;
use std::process::ExitStatus;

use wiretrial_base::{Diagnostic, Time, quoted};
use wiretrial_format::plan::{Program, Readiness, ReadySign};

use super::readiness::Probe;

/// Whether an error of [`super::Programs`] is that a program could not start or become ready.
/// Otherwise this machine is at fault.
pub fn is_program_fault(error: &Diagnostic) -> bool {
    error.code.starts_with("program.")
}

/// `directory` is absolute.
pub(super) fn cannot_start(program: &Program, directory: &Path, error: &io::Error) -> Diagnostic {
    let name = &program.run[0];
    let help = match error.kind() {
        io::ErrorKind::NotFound if name.contains('/') && directory.join(name).exists() => Some(
            "the file is there, so its interpreter is not: see its `#!` line, which must \
                  not end in a carriage return"
                .to_owned(),
        ),
        io::ErrorKind::NotFound if name.contains(' ') => Some(
            "`run` is a list of the program and its arguments; for a shell, write \
             `[sh, -c, \"…\"]`"
                .to_owned(),
        ),
        io::ErrorKind::NotFound if !name.contains('/') => {
            Some("a name without a slash is looked for in `PATH`".to_owned())
        }
        io::ErrorKind::NotFound if !name.starts_with('/') => {
            Some(format!("the path counts from {}", directory.display()))
        }
        io::ErrorKind::PermissionDenied => {
            Some("it must be a file that you may execute: try `chmod +x`".to_owned())
        }
        _ => None,
    };
    about(program, "program.cannot-start", &format!("cannot start: {error}"), help, &[])
}

pub(super) fn died_unready(program: &Program, status: ExitStatus, tail: &[String]) -> Diagnostic {
    let help = status.success().then(|| "if it forks a daemon, keep it in the foreground".into());
    about(program, "program.died", &format!("{} before it was ready", ended(status)), help, tail)
}

pub(super) fn never_ready(program: &Program, probe: &Probe, tail: &[String]) -> Diagnostic {
    const PORT: &str = "a port on the loopback address does not count: bind the node's address, \
                        or all addresses";
    let (missed, help) = match probe.readiness {
        Readiness::Delay(delay) => (format!("last {delay}"), None),
        Readiness::Seen { sign, within } => {
            let (deed, help) = match sign {
                ReadySign::UdpPort(port) => (format!("bind UDP port {port}"), Some(PORT)),
                ReadySign::TcpPort(port) => (format!("listen on TCP port {port}"), Some(PORT)),
                ReadySign::StdoutLine(text) => (
                    format!("print {}", quoted(text)),
                    Some("only standard output counts, and it may need flushing"),
                ),
                ReadySign::File(name) => (
                    format!("write {}", quoted(name)),
                    (probe.had_stale_file())
                        .then_some("the file was there before the run, so it has to change"),
                ),
            };
            (format!("{deed} within {within}"), help.map(str::to_owned))
        }
    };
    about(program, "program.not-ready", &format!("is not ready: it did not {missed}"), help, tail)
}

pub(super) fn ended_badly(program: &Program, status: ExitStatus, tail: &[String]) -> Diagnostic {
    let help = "to allow that, write `on-exit: continue` or check its `exit_code` or `succeeded`";
    about(program, "program.failed", &ended(status), Some(help.to_owned()), tail)
}

pub(super) fn timed_out(program: &Program, duration: Time, tail: &[String]) -> Diagnostic {
    let help = "with `until`, `duration` is the time limit".to_owned();
    let what = format!("was still running after {duration}");
    about(program, "program.timed-out", &what, Some(help), tail)
}

pub(super) fn cannot_supervise(program: &Program, error: &io::Error) -> Diagnostic {
    about(program, "lab.supervise", &format!("cannot be supervised: {error}"), None, &[])
}

pub(super) fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    wiretrial_base::codes::store_write(path.display(), error)
}

fn ended(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with code {code}"),
        None => format!("was ended by {status}").replacen(": ", " ", 1),
    }
}

fn about(
    program: &Program,
    code: &str,
    what: &str,
    help: Option<String>,
    tail: &[String],
) -> Diagnostic {
    let message = format!("`{}` ({}) {what}", program.id, quoted(&program.run[0]));
    let problem = Diagnostic::new(code, message).at(program.location.clone());
    Diagnostic { quoted: tail.to_vec(), help, ..problem }
}
