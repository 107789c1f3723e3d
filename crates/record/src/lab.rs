//! How well the lab itself kept up with a run in real time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::Time;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lateness {
    pub p50: Time,
    pub p99: Time,
    pub max: Time,
}

impl LabHealth {
    /// The health of two labs together: the worse of each figure, and all their drops and tries.
    pub fn with(mut self, other: &Self) -> Self {
        let worse = |a: Lateness, b: Lateness| Lateness {
            p50: a.p50.max(b.p50),
            p99: a.p99.max(b.p99),
            max: a.max.max(b.max),
        };
        self.lateness_ns = self.lateness_ns.into_iter().chain(other.lateness_ns).reduce(worse);
        self.dropped += other.dropped;
        self.valid &= other.valid;
        self.cause = self.cause.or_else(|| other.cause.clone());
        self.earlier_tries.extend_from_slice(&other.earlier_tries);
        self
    }
}
