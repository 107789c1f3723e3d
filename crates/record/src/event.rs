//! What the engine tells while it works. It never prints.

use std::net::SocketAddr;

use serde::Serialize;
use wiretrial_base::{Seed, Time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    SetStarted {
        seed: Seed,
        total: u64,
    },
    /// Runs that go in parallel finish in any order.
    RepetitionFinished {
        index: u64,
        total: u64,
        seed: Seed,
        passed: bool,
    },
    Started {
        seed: Seed,
        duration_ns: Time,
    },
    /// A `forward` or an `expose` listens here.
    DoorOpened {
        id: String,
        address: SocketAddr,
    },
    /// On the run's own clock.
    Progress {
        elapsed_ns: Time,
        total_ns: Time,
    },
    Finished {
        passed: bool,
    },
}
