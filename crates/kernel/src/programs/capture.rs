//! Empties a program's pipes as they fill, so that it never waits for us.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use memchr::memmem;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use wiretrial_base::Diagnostic;
use wiretrial_expr::Secrets;
use wiretrial_format::Plan;
use wiretrial_format::plan::{Readiness, ReadySign, SpanSubject};

use super::log::Log;
use super::readings::Readings;

const STDOUT: usize = 0;
const STDERR: usize = 1;
/// What a pipe holds unless it is enlarged.
const CHUNK: usize = 64 * 1024;
const TAIL_BYTES: usize = 2048;
const TAIL_LINES: usize = 10;

/// What is kept of all that a program writes.
pub(super) struct Output {
    pub(super) logs: [Log; 2],
    pub(super) readings: Readings,
    /// The text of `ready.stdout-line`, until it is seen.
    sought: Option<String>,
    /// The end of standard output, in which the sought text may have begun.
    unsearched: Vec<u8>,
    pub(super) sign_seen_at: Option<Instant>,
    stderr_end: Vec<u8>,
    secrets: Arc<Secrets>,
    is_open: [bool; 2],
}

impl Output {
    pub(super) fn new(
        plan: &Plan,
        position: usize,
        folder: Option<&Path>,
        secrets: &Arc<Secrets>,
        origin: Option<Instant>,
    ) -> Result<Self, Diagnostic> {
        let program = &plan.programs[position];
        let log =
            |stream| Log::create(folder, &format!("program-{}.{stream}.log", program.id), secrets);
        let spans = (plan.expect.spans.iter())
            .filter(|span| span.subject == SpanSubject::Program(position))
            .map(|span| span.time.clone());
        let file = folder.map(|folder| folder.join(format!("metrics-{}.jsonl", program.id)));
        Ok(Self {
            logs: [log("stdout")?, log("stderr")?],
            readings: Readings::new(spans, file, origin).masking(secrets),
            sought: match &program.ready {
                Some(Readiness::Seen { sign: ReadySign::StdoutLine(text), .. }) => {
                    Some(text.clone())
                }
                _ => None,
            },
            unsearched: Vec::new(),
            sign_seen_at: None,
            stderr_end: Vec::new(),
            secrets: secrets.clone(),
            is_open: [true; 2],
        })
    }

    /// Whether any process can still write to it.
    pub(super) fn is_open(&self) -> bool {
        self.is_open.contains(&true)
    }

    /// The last lines of standard error that are not blank.
    pub(super) fn stderr_tail(&self) -> Vec<String> {
        let mut end = self.stderr_end.clone();
        self.secrets.mask_bytes(&mut end);
        keep_last(&mut end, TAIL_BYTES);
        let text = String::from_utf8_lossy(&end);
        // A progress meter ends its lines with a carriage return.
        let lines: Vec<_> = text.split(['\n', '\r']).filter(|it| !it.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].iter().map(|&it| it.to_owned()).collect()
    }

    /// Takes one chunk from `pipe`, and returns its length: 0 if nothing was waiting.
    fn read(&mut self, stream: usize, mut pipe: &PipeReader, buffer: &mut [u8]) -> usize {
        let chunk = match pipe.read(buffer) {
            Ok(length) if length > 0 => &buffer[..length],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return 0,
            _ => {
                self.is_open[stream] = false;
                if stream == STDOUT {
                    self.readings.end_line(Instant::now());
                }
                return 0;
            }
        };
        self.logs[stream].take(chunk);
        if stream == STDERR {
            self.stderr_end.extend_from_slice(chunk);
            keep_last(&mut self.stderr_end, TAIL_BYTES + self.secrets.reach());
        } else {
            let now = Instant::now();
            self.readings.take(chunk, now);
            self.seek_sign(chunk, now);
        }
        chunk.len()
    }

    fn seek_sign(&mut self, chunk: &[u8], now: Instant) {
        let Some(sought) = &self.sought else { return };
        self.unsearched.extend_from_slice(chunk);
        if memmem::find(&self.unsearched, sought.as_bytes()).is_some() {
            (self.sought, self.sign_seen_at) = (None, Some(now));
        } else {
            keep_last(&mut self.unsearched, sought.len());
        }
    }
}

fn keep_last(bytes: &mut Vec<u8>, count: usize) {
    bytes.drain(..bytes.len().saturating_sub(count));
}

/// A program's two pipes, and the thread that reads them until they close or this is dropped.
pub(super) struct Capture {
    shared: Arc<Shared>,
    /// Closing the writer ends the thread, even if a daemon still holds the program's pipes.
    reader: Option<(PipeWriter, JoinHandle<()>)>,
}

struct Shared {
    pipes: [PipeReader; 2],
    /// Held while reading, so that chunks stay in order whichever thread reads them.
    output: Mutex<Output>,
}

impl Capture {
    /// Also returns the ends that the program writes its standard output and error to.
    pub(super) fn start(output: Output, waker: SyncSender<()>) -> io::Result<(Self, [OwnedFd; 2])> {
        let [(stdout, to_stdout), (stderr, to_stderr)] = [io::pipe()?, io::pipe()?];
        let (dismissal, dismiss) = io::pipe()?;
        ioctl_fionbio(&stdout, true)?;
        ioctl_fionbio(&stderr, true)?;
        let shared = Arc::new(Shared { pipes: [stdout, stderr], output: Mutex::new(output) });
        let read = Arc::clone(&shared);
        let thread = thread::Builder::new()
            .name("program-output".to_owned())
            .spawn(move || read.read_until(&dismissal, &waker))?;
        Ok((Self { shared, reader: Some((dismiss, thread)) }, [to_stdout.into(), to_stderr.into()]))
    }

    /// The output as far as it has been read.
    pub(super) fn output(&self) -> MutexGuard<'_, Output> {
        self.shared.output()
    }

    /// The output with all that has been written until now.
    pub(super) fn caught_up(&self) -> MutexGuard<'_, Output> {
        let mut output = self.output();
        let mut buffer = vec![0; CHUNK];
        for (stream, pipe) in self.shared.pipes.iter().enumerate() {
            // Reading until the pipe is empty might never end.
            let mut waiting = ioctl_fionread(pipe).unwrap_or(0) as usize;
            while waiting > 0
                && let length @ 1.. = output.read(stream, pipe, &mut buffer)
            {
                waiting = waiting.saturating_sub(length);
            }
        }
        output
    }

    /// Stops reading, and gives all that was written.
    pub(super) fn finish(&mut self) -> MutexGuard<'_, Output> {
        self.dismiss_reader();
        let mut output = self.caught_up();
        output.readings.end_line(Instant::now());
        output.logs.iter_mut().for_each(Log::finish);
        output
    }

    fn dismiss_reader(&mut self) {
        if let Some((dismiss, thread)) = self.reader.take() {
            drop(dismiss);
            thread.join().ok();
        }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.dismiss_reader();
    }
}

impl Shared {
    fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_until(&self, dismissal: &PipeReader, waker: &SyncSender<()>) {
        let mut buffer = vec![0; CHUNK];
        let mut open = vec![STDOUT, STDERR];
        while !open.is_empty() {
            let pipes = open.iter().map(|&stream| &self.pipes[stream]).chain([dismissal]);
            let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
            let has_failed = poll(&mut polled, None).is_err_and(|error| error != Errno::INTR);
            if has_failed || !polled[open.len()].revents().is_empty() {
                return;
            }
            let mut output = self.output();
            let was_seeking = output.sought.is_some();
            for (&stream, _) in open.iter().zip(&polled).filter(|it| !it.1.revents().is_empty()) {
                output.read(stream, &self.pipes[stream], &mut buffer);
            }
            open.retain(|&stream| output.is_open[stream]);
            if open.is_empty() || was_seeking && output.sought.is_none() {
                waker.try_send(()).ok();
            }
        }
    }
}
