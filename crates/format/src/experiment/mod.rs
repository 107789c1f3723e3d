//! Experiments: graphs of protocol steps, checks and emulators.
//!
//! 1. `text` turns JSON or YAML into a tree, and `document` declares the keys that it is read by.
//! 2. `structure` checks what even an unfinished graph must get right, for an [`Experiment`].
//! 3. `planner` fills in the parameters, applies every other rule, and builds the [`plan`].
//!
//! Of all the problems that are found, `reading` reports those of the earliest stage.

mod catalogue;
pub mod codes;
mod document;
mod draft;
mod emulator_file;
pub mod fields;
mod kind;
mod loaded;
pub mod plan;
mod planner;
mod reading;
mod structure;
mod templates;
mod text;

pub use catalogue::{NodeType, json_schema, node_catalogue, node_settings};
pub use document::DEFAULT_TIMEOUT_MS;
pub use draft::{Draft, LoneNode, Preview};
pub use emulator_file::{EmulatorFile, ListedEmulator, load_emulators};
pub use kind::{FileKind, declared_kind, kind_of};
pub use loaded::{Choices, Experiment, ProfileIssue};
pub use templates::{BundledTemplate, TEMPLATES};

pub use crate::section::{Filled, KeyOutline, KindOutline, Outline};

/// The version of the format that is written. Every earlier one is read.
pub const VERSION: u64 = 9;
