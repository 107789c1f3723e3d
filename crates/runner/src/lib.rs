//! Runs a scenario once or as a set, keeps the result, and repeats a kept run.
//!
//! Nothing here prints: progress goes out as [`Event`](wiretrial_record::Event)s, and the only
//! way back in is the [`Control`].

mod backend;
pub mod codes;
mod control;
mod error;
mod evidence;
mod gate;
mod history;
mod job;
mod layout;
mod live;
mod metrics;
mod notes;
mod record;
mod replay;
mod report;
mod session;
mod set;
mod simulated;
mod staging;
mod store;
mod tcp;
mod threads;
mod trial;

pub use backend::runs_feature;
pub use control::{Control, Events};
pub use error::Error;
pub use history::{FolderEntry, HistoryEntry};
pub use job::{Job, Keep, Options};
pub use layout::{WorkloadPath, layout, workload_paths};
pub use live::Opened;
pub use replay::{Replayed, replay};
pub use report::StoredReport;
pub use session::Session;
pub use staging::{Destination, write_atomically};
pub use store::{Kept, Record, Store, Stored};

/// The error codes of experiments that this crate raises.
pub const CODE_LISTS: &[&[wiretrial_base::Code]] = &[codes::CODES];
