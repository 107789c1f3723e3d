//! Looks for the sign that a program is ready.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use wiretrial_format::plan::{Protocol, Readiness, ReadySign};

use super::after;
use super::launch::Launched;
use crate::Lab;

pub(super) struct Probe<'a> {
    pub(super) readiness: &'a Readiness,
    lab: &'a Lab,
    lab_node: usize,
    directory: PathBuf,
    /// The file of `ready.file` as it was before the run. One left by an earlier run says nothing
    /// of this one, but it is the user's and not ours to delete: it counts once it has changed.
    stale_file: Option<FileVersion>,
}

/// The inode, and the time of its last change, which any write or `touch` moves on.
#[derive(PartialEq)]
struct FileVersion(u64, i64, i64);

impl FileVersion {
    fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|file| Self(file.ino(), file.ctime(), file.ctime_nsec()))
    }
}

impl<'a> Probe<'a> {
    /// Made before any program of the run starts.
    pub(super) fn new(
        readiness: &'a Readiness,
        lab: &'a Lab,
        lab_node: usize,
        directory: &Path,
    ) -> Self {
        let stale_file = match readiness {
            Readiness::Seen { sign: ReadySign::File(name), .. } => {
                FileVersion::of(&directory.join(name))
            }
            _ => None,
        };
        Self { readiness, lab, lab_node, directory: directory.to_owned(), stale_file }
    }

    pub(super) fn had_stale_file(&self) -> bool {
        self.stale_file.is_some()
    }

    pub(super) fn deadline(&self, started: Instant) -> Instant {
        let (Readiness::Delay(time) | Readiness::Seen { within: time, .. }) = self.readiness;
        after(started, *time)
    }

    /// Looks get rarer as the wait grows, which adds a tenth to it at most.
    pub(super) fn next_look(&self, started: Instant, now: Instant) -> Instant {
        let pause = ((now - started) / 10).max(Duration::from_millis(1));
        self.deadline(started).min(now + pause)
    }

    /// When the program was seen to be ready, if it has been. `alive_until` is its end, or now.
    pub(super) fn look(
        &self,
        program: &Launched,
        alive_until: Instant,
    ) -> io::Result<Option<Instant>> {
        let Readiness::Seen { sign, .. } = self.readiness else {
            return Ok(Some(self.deadline(program.at)).filter(|ready| *ready <= alive_until));
        };
        let is_open = |protocol, port| self.lab.port_is_open(self.lab_node, protocol, port);
        let is_seen = match sign {
            ReadySign::UdpPort(port) => is_open(Protocol::Udp, *port)?,
            ReadySign::TcpPort(port) => is_open(Protocol::Tcp, *port)?,
            ReadySign::File(name) => FileVersion::of(&self.directory.join(name))
                .is_some_and(|version| Some(version) != self.stale_file),
            ReadySign::StdoutLine(_) => {
                return Ok(program.capture.as_ref().and_then(|it| it.caught_up().sign_seen_at));
            }
        };
        Ok(is_seen.then(Instant::now))
    }
}
