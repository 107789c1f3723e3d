//! A program in a lab.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvFlags, recv};

use super::terminal::{Foreground, Terminal};
use crate::keeper::channel::{Client, notice_pair};
use crate::keeper::protocol::{End, Launch, Request, monotonic_time};

/// A program to start: without a shell, and as the leader of a new process group.
#[derive(Debug)]
pub struct Spawn {
    pub node: usize,
    /// The program, searched in `PATH` unless it has a slash, and its arguments.
    pub run: Vec<OsString>,
    /// Added to the environment that the engine had when the lab started.
    pub env: Vec<(OsString, OsString)>,
    pub directory: PathBuf,
    /// Standard input, output and error.
    pub stdio: [OwnedFd; 3],
    /// Lends it the engine's terminal, if there is one, until it ends. Ctrl-C then reaches the
    /// program and not the engine; Ctrl-Z stops both.
    pub foreground: bool,
}

/// A started program. Dropping this leaves it running until the lab ends.
pub struct Process {
    client: Arc<Client>,
    /// Its process id in the lab, which is also its group's.
    id: i32,
    /// Gets one [`End`], which is only peeked at so that every waiter wakes.
    end_notice: OwnedFd,
    end: OnceLock<(ExitStatus, Instant)>,
    pub(super) foreground: Option<Arc<Foreground>>,
}

impl Process {
    pub(super) fn start(client: &Arc<Client>, spawn: Spawn) -> io::Result<Self> {
        let Spawn { node, run, env, directory, stdio, foreground } = spawn;
        let terminal = foreground.then(Terminal::open).flatten();
        let takes_terminal = terminal.as_ref().is_some_and(|it| it.can_lend_at_once(&stdio[1]));
        let launch = Launch { node, run, env, directory: directory.into(), takes_terminal };
        let (end_notice, end_sender) = notice_pair()?;
        let (stop_notices, stop_sender) = notice_pair()?;
        let [input, output, error] = &stdio;
        let descriptors = [input, output, error, &end_sender, &stop_sender].map(AsFd::as_fd);
        let id = match client.ask(&Request::Spawn(launch), &descriptors) {
            Ok((id, _)) => id,
            Err(failure) => {
                // The terminal changes hands before `exec` can fail.
                if let Some(terminal) = terminal.filter(|_| takes_terminal) {
                    terminal.take_back();
                }
                return Err(failure.into());
            }
        };
        let foreground = terminal
            .map(|terminal| terminal.attend(Arc::clone(client), id, takes_terminal, stop_notices))
            .transpose()?
            .map(Arc::new);
        Ok(Self { client: Arc::clone(client), id, end_notice, end: OnceLock::new(), foreground })
    }

    /// Signals its whole process group, also after the program itself has ended.
    pub fn signal(&self, signal: i32) {
        // This fails only if nobody is left to signal.
        self.client.call::<()>(&Request::Signal { group: self.id, signal }).ok();
    }

    /// How and when it ended, or `None` if it is still running after `timeout`.
    pub fn wait(&self, timeout: Option<Duration>) -> Option<(ExitStatus, Instant)> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let ready = retry_on_intr(|| {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let left = left.and_then(|left| Timespec::try_from(left).ok());
            poll(&mut [PollFd::new(&self.end_notice, PollFlags::IN)], left.as_ref())
        });
        if ready == Ok(0) {
            return None;
        }
        let end = *self.end.get_or_init(|| self.read_end());
        if let Some(foreground) = &self.foreground {
            foreground.wait_for_terminal();
        }
        Some(end)
    }

    fn read_end(&self) -> (ExitStatus, Instant) {
        let mut notice = [0; 128];
        let length = retry_on_intr(|| recv(&self.end_notice, &mut notice, RecvFlags::PEEK))
            .map_or(0, |(length, _)| length);
        match serde_json::from_slice(&notice[..length]) {
            Ok(End { status, at }) => {
                let ago = monotonic_time().saturating_sub(at);
                (ExitStatus::from_raw(status), Instant::now() - ago)
            }
            // The keeper ended first, and Linux killed everything in its lab.
            Err(_) => (ExitStatus::from_raw(libc::SIGKILL), Instant::now()),
        }
    }
}
