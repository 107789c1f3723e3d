//! What the engine and the keeper say to each other.
//!
//! The engine asks and the keeper answers, with a `Result<_, Failure>`. The first question is
//! `()`, answered with the keeper's folder in `/proc`; the second is [`Setup`]; all later ones are
//! [`Request`]s.

use std::ffi::OsString;
use std::net::IpAddr;
use std::time::Duration;
use std::{fmt, io};

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use crate::lab::{LabSpec, SocketKind};

#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub spec: LabSpec,
    /// The soft limit on descriptors that programs get.
    pub descriptor_limit: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    PacketSocket,
    Sockets { node: usize, kind: SocketKind, count: usize },
    SetReachable { node: usize, to: Vec<IpAddr>, reachable: bool },
    PortIsOpen { node: usize, tcp: bool, port: u16 },
    AllowOffload { node: usize },
    Dropped,
    Spawn(Launch),
    Signal { group: i32, signal: i32 },
    Resume { group: i32, takes_terminal: bool },
}

/// Comes with five descriptors: the standard streams, a socket for the program's [`End`] and one
/// for the signals that stop it. The answer is its process id.
#[derive(Serialize, Deserialize)]
pub(crate) struct Launch {
    pub node: usize,
    pub run: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub directory: OsString,
    pub takes_terminal: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct End {
    /// As `wait` gives it.
    pub status: i32,
    /// By [`monotonic_time`].
    pub at: Duration,
}

/// The clock of `Instant`, in a form that means the same in another process.
pub(crate) fn monotonic_time() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}

/// An `io::Error` that can cross to another process.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub errno: Option<i32>,
    error: String,
    /// What could not be done, where the caller cannot know.
    action: Option<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.action {
            Some(action) => write!(f, "cannot {action}: {}", self.error),
            None => f.write_str(&self.error),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self { errno: error.raw_os_error(), error: error.to_string(), action: None }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure { errno: Some(errno), action: None, .. } => Self::from_raw_os_error(errno),
            _ => Self::other(failure.to_string()),
        }
    }
}

pub(crate) trait Context<T> {
    /// `action` completes "cannot …".
    fn context(self, action: impl fmt::Display) -> Result<T, Failure>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, action: impl fmt::Display) -> Result<T, Failure> {
        self.map_err(|error| Failure { action: Some(action.to_string()), ..error.into().into() })
    }
}
