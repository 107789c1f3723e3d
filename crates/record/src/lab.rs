//! How well the lab itself kept up with a run in real time.

use serde::{Deserialize, Serialize};
use wiretrial_base::Time;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LabHealth {
    /// How long after they were due frames were handed to their nodes; absent if none was.
    pub lateness_ns: Option<Lateness>,
    /// Frames that the lab lost, not the network.
    pub dropped: u64,
    pub valid: bool,
    /// Why it is not valid.
    pub cause: Option<String>,
    /// The causes of the earlier tries with this seed that were not valid.
    pub earlier_tries: Vec<String>,
    /// The most that a TCP socket could buffer, each way.
    pub tcp_buffer_bytes: u64,
}

impl LabHealth {
    /// Why it is not valid, if it is not.
    pub fn fault(&self) -> Option<&str> {
        (!self.valid).then(|| self.cause.as_deref().unwrap_or("the lab did not keep up"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lateness {
    pub p50: Time,
    pub p99: Time,
    pub max: Time,
}
