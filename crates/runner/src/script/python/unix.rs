//! The socket to a Python and the pipe of its output, read in one thread so that their order holds.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, getppid, kill_process};
use serde::Serialize;

use super::guard::Guard;
use super::{Heard, interpreter, start};
use crate::Error;
use crate::script::codes;

/// How long a Python that has finished may take over its threads and `atexit` functions.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

pub(in crate::script) struct Python {
    name: String,
    process: Process,
    socket: BufReader<UnixStream>,
    /// The part of a line that has come.
    line: Vec<u8>,
    /// Until its last writer closes it.
    output: Option<File>,
    guard: Guard,
}

enum Process {
    Child(Child),
    Parent(Option<Pid>),
}

impl Python {
    pub(in crate::script) fn start(kind: &str, script: &Path) -> Result<Self, Error> {
        let python = interpreter();
        let name = python.display().to_string();
        let start = || {
            let guard = Guard::start()?;
            let ((ours, theirs), (reader, writer)) = (UnixStream::pair()?, io::pipe()?);
            let child = start::spawn(&python, kind, script, &guard.mark, theirs.into(), writer)?;
            Ok(Self::new(&name, Process::Child(child), ours, OwnedFd::from(reader).into(), guard))
        };
        start().map_err(cannot_use(&name))
    }

    /// To our parent, whose socket is our standard input and whose output comes by that descriptor.
    pub(in crate::script) fn attach(output: i32) -> Result<Self, Error> {
        const NAME: &str = "the calling Python";
        let attach = || {
            let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
            socket.local_addr()?;
            let output = File::open(format!("/dev/fd/{output}"))?;
            Ok(Self::new(NAME, Process::Parent(getppid()), socket, output, Guard::start()?))
        };
        attach().map_err(cannot_use(NAME))
    }

    fn new(name: &str, process: Process, socket: UnixStream, output: File, guard: Guard) -> Self {
        let socket = BufReader::with_capacity(1 << 16, socket);
        Self {
            name: name.to_owned(),
            process,
            socket,
            line: Vec::new(),
            output: Some(output),
            guard,
        }
    }

    pub(in crate::script) fn name(&self) -> &str {
        &self.name
    }

    /// The variable by which the processes that it starts are known.
    pub(in crate::script) fn mark(&self) -> &str {
        &self.guard.mark
    }

    /// Lets those processes outlive it.
    pub(in crate::script) fn spare_offspring(&mut self) {
        self.guard.spare();
    }

    /// Waits up to `patience` for a message, and hands on what is printed meanwhile.
    pub(in crate::script) fn listen(
        &mut self,
        patience: Duration,
        printed: &mut dyn FnMut(&[u8]),
    ) -> Heard {
        if self.socket.buffer().is_empty() && !self.wait(true, patience, printed) {
            // A process that it forked may keep the socket open. Its last words come first.
            if self.is_alive() {
                return Heard::Nothing;
            } else if !self.wait(true, Duration::ZERO, printed) {
                return Heard::Gone;
            }
        }
        let mut bytes = match self.socket.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Heard::Nothing,
            Ok([]) | Err(_) => return Heard::Gone,
            Ok(bytes) => bytes,
        };
        let count = bytes.read_until(b'\n', &mut self.line).unwrap_or_default();
        self.socket.consume(count);
        if !self.line.ends_with(b"\n") {
            return Heard::Nothing;
        }
        let message = serde_json::from_slice(&self.line);
        self.line.clear();
        message.map_or_else(|error| Heard::Garbled(error.to_string()), Heard::Message)
    }

    /// Hands on what has been printed by now, and no more, since a child of its may never pause.
    pub(in crate::script) fn drain(&mut self, printed: &mut dyn FnMut(&[u8])) -> bool {
        let Some(output) = &mut self.output else { return false };
        let mut bytes = vec![0; rustix::io::ioctl_fionread(&output).unwrap_or(0) as usize];
        let has_any = !bytes.is_empty() && output.read_exact(&mut bytes).is_ok();
        if has_any {
            printed(&bytes);
        }
        has_any
    }

    /// If it is gone, listening will tell.
    pub(in crate::script) fn answer(&mut self, answer: &impl Serialize) {
        let mut line = serde_json::to_vec(answer).unwrap_or_default();
        line.push(b'\n');
        self.socket.get_mut().write_all(&line).ok();
    }

    /// Not by SIGINT: Ctrl-C reaches both of us, and Python would count two.
    pub(in crate::script) fn interrupt(&mut self) {
        let pid = match &self.process {
            Process::Child(child) => Some(Pid::from_child(child)),
            Process::Parent(pid) => *pid,
        };
        if let Some(pid) = pid.filter(|_| self.is_alive()) {
            kill_process(pid, Signal::URG).ok();
        }
    }

    /// Ends the conversation, and tells how a Python of our own exited.
    pub(in crate::script) fn end(&mut self, printed: &mut dyn FnMut(&[u8])) -> Option<ExitStatus> {
        self.socket.get_ref().shutdown(std::net::Shutdown::Both).ok();
        let began = Instant::now();
        let status = loop {
            let Process::Child(child) = &mut self.process else { break None };
            match child.try_wait() {
                Ok(None) if began.elapsed() < TIME_TO_EXIT => {}
                status => break status.ok().flatten(),
            }
            self.wait(false, (began.elapsed() / 8).max(Duration::from_micros(200)), printed);
        };
        self.drain(printed);
        status
    }

    /// Whether the socket can be read.
    fn wait(&mut self, listens: bool, patience: Duration, printed: &mut dyn FnMut(&[u8])) -> bool {
        let socket = listens.then(|| PollFd::new(self.socket.get_ref(), PollFlags::IN));
        let output = self.output.as_ref().map(|output| PollFd::new(output, PollFlags::IN));
        let mut watched: Vec<_> = socket.into_iter().chain(output).collect();
        // A signal ends the wait with nothing ready.
        poll(&mut watched, patience.try_into().ok().as_ref()).ok();
        let mut ready = watched.iter().map(|it| !it.revents().is_empty());
        let (can_read, has_printed) = (listens && ready.next() == Some(true), ready.next());
        if has_printed == Some(true) && !self.drain(printed) {
            self.output = None;
        }
        can_read
    }

    fn is_alive(&mut self) -> bool {
        match &mut self.process {
            Process::Child(child) => matches!(child.try_wait(), Ok(None)),
            Process::Parent(pid) => getppid() == *pid,
        }
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        if let Process::Child(child) = &mut self.process {
            child.kill().ok();
            child.wait().ok();
        }
    }
}

fn cannot_use(python: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::Machine(codes::script_python(python, error))
}
