//! Runs a scenario once or as a set, keeps the result, and repeats a kept run.
//!
//! Nothing here prints: progress goes out as [`Event`](wiretrial_record::Event)s, and the only
//! way back in is the [`Control`].

mod control;
mod error;
mod evidence;
mod job;
mod layout;
mod metrics;
mod notes;
mod record;
mod replay;
mod set;
mod staging;
mod store;
mod trial;

pub use control::{Control, Events};
pub use error::Error;
pub use job::{Job, Keep, Options, runs_feature};
pub use layout::{WorkloadPath, layout, workload_paths};
pub use replay::{Replayed, replay};
pub use staging::{Destination, write_atomically};
pub use store::{HistoryEntry, Kept, Record, Store};
