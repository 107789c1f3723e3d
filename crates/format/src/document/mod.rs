//! A scenario as it is written, typed.
//!
//! The document of a loaded [`Scenario`](crate::Scenario) is in long form: shortcuts, profiles and
//! shorthands are written out, and the content of data files is embedded.

mod content;
mod data;
mod endpoint;
mod expect;
mod impairments;
mod measure;
mod model;
mod queue;
mod timeline;
mod topology;
mod workload;

pub use content::*;
pub use data::*;
pub use endpoint::*;
pub use expect::*;
pub use impairments::*;
pub use measure::*;
pub use model::*;
pub use queue::*;
use serde::{Serialize, Serializer};
pub use timeline::*;
pub use topology::*;
use wiretrial_base::Time;
pub use workload::*;

pub use crate::section::{Field, List, Name, Table};
use crate::section::{Section, Written, choice, section};

section! {
    /// A network, the traffic and programs on it, and what must hold.
    pub struct Document {
        /// The version of the format, which is 0.
        version: u64 => required().within(0, 0),
        /// What the results are called.
        name: Name => required(),
        /// The root of all randomness. Without it, one is drawn and recorded.
        seed: u64,
        /// How long the measured phase lasts. Every time counts from its start.
        duration: Time => required().positive(),
        /// The program or experiment whose end ends the run. `duration` is then its time limit.
        until: Name,
        /// Where the scenario runs.
        backend: Backend => or(Backend::Auto),
        /// Feature ids. They have no effect, since every backend is exact.
        allow_limited: List<String>,
        /// The values that the params had.
        params: Table<String>,
        /// Written by the tool once the links' profiles are written out.
        profile_library: u64,
        /// The nodes and the links between them.
        topology: Topology => required(),
        /// The traffic and the programs.
        workloads: List<Workload> => required().at_least(1),
        /// What happens to the links during the run.
        timeline: List<Event>,
        /// What is recorded, and how finely.
        measure: Measure => or(Measure::default()),
        /// What must hold.
        expect: Expect,
    }
}

impl Section for Document {
    const REFUSED: &[(&str, &str)] = &[
        ("matrix", "declare what varies under `params`, and set it with `--param`"),
        ("mobility", "describe what movement does to a link with its `model`"),
        ("repetitions", "write it under `expect`, or pass `--repetitions`"),
    ];
}

/// The canonical form: keys in format order, and defaults left out.
impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.write().serialize(serializer)
    }
}

choice! {
    /// Where a scenario runs.
    pub enum Backend {
        Auto = "auto",
        Sim = "sim",
        Kernel = "kernel",
    }
    refusing &[("engine", RESERVED_BACKEND), ("proxy", RESERVED_BACKEND)];
}

const RESERVED_BACKEND: &str = "this name is reserved; use `auto`, `sim` or `kernel`";
