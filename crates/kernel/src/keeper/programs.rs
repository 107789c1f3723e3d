//! Starts programs, and reaps every process that ends in the lab.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::net::{SendFlags, send};
use rustix::process::{self, Pid, Resource, Rlimit, WaitOptions};
use rustix::termios::tcsetpgrp;

use super::channel::exactly;
use super::protocol::{Context, End, Failure, Launch, monotonic_time};
use super::{files, sys};

pub(super) struct Programs {
    child_signals: OwnedFd,
    descriptor_limit: Rlimit,
    running: BTreeMap<i32, Notices>,
}

/// Where the engine hears of one program.
struct Notices {
    end: OwnedFd,
    stops: OwnedFd,
}

impl Programs {
    pub(super) fn new(descriptor_limit: Option<u64>) -> io::Result<Self> {
        let ours = process::getrlimit(Resource::Nofile);
        Ok(Self {
            child_signals: sys::child_signals()?,
            descriptor_limit: Rlimit { current: descriptor_limit, ..ours },
            running: BTreeMap::new(),
        })
    }

    /// Readable when there is something to [`reap`](Self::reap).
    pub(super) fn changes(&self) -> BorrowedFd<'_> {
        self.child_signals.as_fd()
    }

    /// Starts a program in the network namespace that the keeper is in.
    pub(super) fn spawn(&mut self, launch: Launch, given: Vec<OwnedFd>) -> Result<i32, Failure> {
        let Launch { run, env, directory, takes_terminal, .. } = launch;
        let [input, output, error, end, stops] = exactly(given)?;
        let (program, arguments) =
            run.split_first().ok_or(io::Error::other("no program is named"))?;
        // Or a missing folder would read as a missing program.
        fs::metadata(&directory).context(format_args!("enter {}", directory.display()))?;

        let mut command = Command::new(program);
        command.args(arguments).envs(env).current_dir(directory).process_group(0);
        command.stdin(input).stdout(output).stderr(error);
        let descriptor_limit = self.descriptor_limit;
        sys::before_exec(&mut command, move || {
            // Few programs look there, so a container that refuses it is no obstacle.
            files::show_own_interfaces().ok();
            if takes_terminal {
                give_terminal(process::getpid())?;
            }
            process::setrlimit(Resource::Nofile, descriptor_limit)?;
            sys::release_all_signals();
            Ok(())
        });
        let id = command.spawn()?.id().cast_signed();
        self.running.insert(id, Notices { end, stops });
        Ok(id)
    }

    pub(super) fn reap(&mut self) -> io::Result<()> {
        rustix::io::read(&self.child_signals, &mut [0; size_of::<libc::signalfd_siginfo>()])?;
        while let Ok(Some((id, status))) =
            process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED)
        {
            let id = id.as_raw_pid();
            if let Some(signal) = status.stopping_signal() {
                if let Some(notices) = self.running.get(&id) {
                    notify(&notices.stops, &[signal as u8]);
                }
            } else if let Some(notices) = self.running.remove(&id) {
                let end = End { status: status.as_raw(), at: monotonic_time() };
                notify(&notices.end, &serde_json::to_vec(&end)?);
            }
        }
        Ok(())
    }
}

fn notify(socket: &OwnedFd, notice: &[u8]) {
    // The engine need not be listening.
    send(socket, notice, SendFlags::DONTWAIT | SendFlags::NOSIGNAL).ok();
}

/// Continues a stopped program.
pub(super) fn resume(group: i32, takes_terminal: bool) -> io::Result<()> {
    if takes_terminal && let Some(group) = Pid::from_raw(group) {
        give_terminal(group)?;
    }
    sys::signal_group(group, libc::SIGCONT)
}

/// The keeper shares the engine's session, and may do this from the background because it blocks
/// `SIGTTOU`.
fn give_terminal(group: Pid) -> io::Result<()> {
    Ok(tcsetpgrp(File::open("/dev/tty")?, group)?)
}
