//! Answers the Python that carries the shards, until all are back.

use std::fmt;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use wiretrial_base::Diagnostic;

use super::dask::Dask;
use super::order::Packed;
use super::{Order, codes};
use crate::parts::Ledger;
use crate::{Control, Error, Events};

/// How long a Stop may go unnoticed.
const GLANCE: Duration = Duration::from_millis(50);

pub struct Call {
    pub message: Message,
    pub answer: Box<dyn FnOnce(Value) + Send>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Message {
    /// So many threads are there to work. It is answered with the order.
    Ready(u32),
    /// The folder of a shard, which is there until the answer.
    Finished(PathBuf),
    Failed(Failure),
}

#[derive(Deserialize)]
#[serde(tag = "cause", rename_all = "lowercase")]
pub enum Failure {
    Python {
        python: String,
        detail: String,
    },
    Unreachable {
        address: String,
        detail: String,
    },
    /// What a worker has in place of this version.
    Version {
        detail: String,
    },
    Lost {
        detail: String,
    },
    /// A worker's own error.
    Refused {
        exit_code: u8,
        problems: Vec<Diagnostic>,
    },
}

pub struct Dispatch {
    order: Packed,
    calls: Mutex<Receiver<Call>>,
    /// Why not all shards came back.
    trouble: Mutex<Option<Error>>,
    _dask: Option<Dask>,
}

impl Dispatch {
    /// For a Python that is running, whose calls go to the sender. `flags` shape the result.
    pub fn to_caller(order: Order, flags: Vec<String>) -> Result<(Self, Sender<Call>), Error> {
        let (sender, calls) = mpsc::channel();
        let (order, trouble) = (order.pack(flags)?, Mutex::default());
        Ok((Self { order, calls: calls.into(), trouble, _dask: None }, sender))
    }

    /// Starts a Python that connects to the scheduler at `address`.
    pub fn to_dask(order: Order, flags: Vec<String>, address: &str) -> Result<Self, Error> {
        let (dispatch, calls) = Self::to_caller(order, flags)?;
        Ok(Self { _dask: Some(Dask::start(address, calls)?), ..dispatch })
    }

    /// What ended the work after some shards had come back, whose runs the result keeps.
    pub fn trouble(&self) -> Result<(), Error> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// Gives `ledger` all the runs that it wants, or else leaves `control` stopped.
    pub(crate) fn fill(
        &self,
        ledger: &mut Ledger,
        control: &Control,
        events: Events,
    ) -> Result<(), Error> {
        let Err(error) = self.collect(ledger, control, events) else { return Ok(()) };
        if ledger.left() == ledger.runs() {
            return Err(error);
        }
        *self.trouble.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
        control.stop();
        Ok(())
    }

    fn collect(&self, ledger: &mut Ledger, control: &Control, events: Events) -> Result<(), Error> {
        let calls = self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        while ledger.left() > 0 && !control.is_stopped() {
            let Call { message, answer } = match calls.recv_timeout(GLANCE) {
                Ok(call) => call,
                Err(RecvTimeoutError::Timeout) => continue,
                // Only a Stop ends the calls without a failure.
                Err(RecvTimeoutError::Disconnected) => {
                    control.stop();
                    break;
                }
            };
            match message {
                Message::Ready(threads) => {
                    let of = self.order.shards(ledger.runs(), threads);
                    answer(self.order.to_json(ledger.only_seed(), &ledger.wanted_shards(of)));
                }
                Message::Finished(folder) => {
                    ledger.absorb(&folder, events)?;
                    answer(Value::Null);
                }
                Message::Failed(failure) => return Err(failure.into()),
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatch").finish_non_exhaustive()
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Machine(match failure {
            Failure::Python { python, detail } => codes::spread_python(python, detail),
            Failure::Unreachable { address, detail } => codes::spread_unreachable(address, detail),
            Failure::Version { detail } => codes::spread_version(detail, env!("CARGO_PKG_VERSION")),
            Failure::Lost { detail } => codes::spread_lost(detail),
            Failure::Refused { exit_code, mut problems } => {
                problems.iter_mut().for_each(|it| it.message.insert_str(0, "on a worker: "));
                match (exit_code, problems.first().cloned()) {
                    (4, Some(problem)) => return Self::Program(problem),
                    (3, Some(problem)) => problem,
                    _ => return Self::Invalid(problems),
                }
            }
        })
    }
}
