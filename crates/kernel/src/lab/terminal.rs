//! Lends the engine's terminal to a program, and does for it what a shell does for a job.
//!
//! Only the keeper can name the program's process group, and only the engine its own. So the
//! keeper hands the terminal over, and the engine takes it back.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::fs::{FileType, fstat};
use rustix::io::{read, retry_on_intr};
use rustix::process::getpgrp;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr, tcsetpgrp};

use crate::keeper::channel::Client;
use crate::keeper::protocol::Request;
use crate::keeper::sys;

/// The engine's controlling terminal.
pub(super) struct Terminal {
    device: File,
    /// As they were before the program had it.
    modes: Termios,
}

/// The thread that attends to a program with a claim on the terminal.
pub(super) struct Foreground(Mutex<Option<JoinHandle<()>>>);

impl Terminal {
    pub(super) fn open() -> Option<Self> {
        let device = File::open("/dev/tty").ok()?;
        Some(Self { modes: tcgetattr(&device).ok()?, device })
    }

    /// A pager that reads the program's output needs the terminal itself. Such a program gets it
    /// only once it tries to use it.
    pub(super) fn can_lend_at_once(&self, output: &OwnedFd) -> bool {
        let is_piped =
            fstat(output).is_ok_and(|it| FileType::from_raw_mode(it.st_mode) == FileType::Fifo);
        self.is_ours() && !is_piped
    }

    fn is_ours(&self) -> bool {
        tcgetpgrp(&self.device).is_ok_and(|group| group == getpgrp())
    }

    pub(super) fn take_back(&self) {
        // These fail only if the terminal has hung up.
        sys::with_signal_blocked(libc::SIGTTOU, || tcsetpgrp(&self.device, getpgrp()).ok());
        tcsetattr(&self.device, OptionalActions::Now, &self.modes).ok();
    }

    /// `stops` gets a byte, the signal, whenever the program stops, and closes when it ends.
    pub(super) fn attend(
        mut self,
        client: Arc<Client>,
        group: i32,
        mut lent: bool,
        stops: OwnedFd,
    ) -> io::Result<Foreground> {
        let thread = thread::Builder::new().name("terminal".into()).spawn(move || {
            let mut signal = [0];
            while retry_on_intr(|| read(&stops, &mut signal)) == Ok(1) {
                let signal = i32::from(signal[0]);
                let wants_terminal = matches!(signal, libc::SIGTTIN | libc::SIGTTOU);
                if !lent && !wants_terminal {
                    continue;
                }
                if lent {
                    self.take_back();
                }
                if !(wants_terminal && self.is_ours()) {
                    // The user's shell sees its job stop. This returns after `fg` or `bg`.
                    sys::stop_own_job();
                }
                lent = self.is_ours();
                if !lent {
                    // A job whose shell is gone cannot stop, and must not spin here instead.
                    thread::sleep(Duration::from_millis(50));
                } else if let Ok(modes) = tcgetattr(&self.device) {
                    self.modes = modes;
                }
                client.call::<()>(&Request::Resume { group, takes_terminal: lent }).ok();
            }
            if lent {
                self.take_back();
            }
        })?;
        Ok(Foreground(Mutex::new(Some(thread))))
    }
}

impl Foreground {
    /// Returns once the program has ended and the terminal is the engine's again.
    pub(super) fn wait_for_terminal(&self) {
        let mut thread = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(thread) = thread.take() {
            thread.join().ok();
        }
    }
}
