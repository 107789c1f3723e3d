//! Runs scenarios and experiments, once or as sets, keeps the results, and repeats a kept run.
//!
//! Nothing here prints: progress goes out as [`Event`](wiretrial_record::Event)s or to a
//! [`Watcher`], and the only way back in is the [`Control`].

mod backend;
mod batch;
pub mod codes;
mod compare;
mod control;
mod error;
mod evidence;
mod experiment;
mod formats;
mod gate;
mod history;
mod hosted;
mod index;
mod job;
mod layout;
mod limit;
mod live;
mod machine;
mod metrics;
mod notes;
mod paced;
mod parts;
mod progress;
mod record;
mod replay;
mod report;
mod script;
mod secrets;
mod session;
mod set;
mod shrink;
mod simulated;
mod spread;
mod staging;
mod steering;
mod store;
mod sweep;
mod tcp;
mod threads;
mod trial;

pub use backend::runs_feature;
pub use batch::{
    Audience, Batch, Combination, Conduct, Content, Contents, Entry, Matrix, Request, Sequel,
    Source, Tally, Turn, Unsaved, Varied, Work, manifests_among,
};
pub use compare::{Allowance, Compared, Question};
pub use control::{Control, Events};
pub use error::Error;
pub use experiment::{
    Ended, ExperimentJob, ExperimentSet, FrameLog, LinkChoice, Remote, Started, Surroundings,
    Watcher,
};
pub use formats::StoredFormat;
pub use history::{FolderEntry, HistoryEntry};
pub use index::{HistoryIndex, Listed, RecordKind};
pub use job::{Job, Keep, Options};
pub use layout::{WorkloadPath, layout, workload_paths};
pub use limit::{KeptLimit, Limit, LimitQuestion, LinkAt};
pub use live::Opened;
pub use machine::on_this_machine;
pub use parts::{Part, merge};
pub use replay::{Replayed, replay};
pub use report::StoredReport;
pub use script::{
    Argument, ArgumentValue, Manifest, Script, ScriptEvent, ScriptKind, ScriptOptions, Scripted,
    Selection, guard_script_if_asked,
};
pub use secrets::{Keyring, UserSecrets, check_secret_name, problem_masker};
pub use session::Session;
pub use shrink::Shrink;
pub use spread::{Call, Dispatch, Failure, Message, Order, from_here};
pub use staging::{Destination, check_writable, write_atomically, write_new, write_privately};
pub use steering::{Answer, LinkRequest};
pub use store::{Kept, Record, Store, Stored};
pub use sweep::{Forecast, Guess, Sweep, Timespan, axes_of};
pub use trial::{ChosenSeed, fell_behind};

/// The error codes of experiments that this crate raises.
pub const CODE_LISTS: &[&[wiretrial_base::Code]] = &[
    codes::CODES,
    script::codes::CODES,
    parts::codes::CODES,
    spread::codes::CODES,
    shrink::codes::CODES,
];
