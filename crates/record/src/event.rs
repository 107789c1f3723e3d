//! What the engine tells while it works. It never prints.

use std::net::SocketAddr;

use schemars::JsonSchema;
use serde::Serialize;
use wiretrial_base::{Seed, Time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    SetStarted {
        seed: Seed,
        total: u64,
    },
    RepetitionStarted {
        index: u64,
        total: u64,
    },
    /// Runs that go in parallel finish in any order.
    RepetitionFinished {
        index: u64,
        total: u64,
        seed: Seed,
        passed: bool,
    },
    /// The network is built.
    Provisioned {
        nodes: usize,
        links: usize,
    },
    /// So many workloads that take traffic from others are ready for it.
    ReceiversReady {
        count: usize,
    },
    /// The measured phase has begun.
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
    /// A step of the timeline's event at `index` has been applied.
    StepDone {
        index: u32,
        /// Zero on both backends, since the model applies a step between the right two packets.
        lateness_ns: Time,
    },
    /// The phase is over, and what is on its way gets at most this long.
    Settling {
        wait_ns: Time,
    },
    Collecting,
    TearingDown,
    Finished {
        passed: bool,
    },
}
