//! The commands on documents, files, secrets and kept results.

pub(crate) mod codes;
mod documents;
mod folder;
mod history;
mod judging;
mod presets;
mod report;
mod scenarios;
mod secrets;
mod suggestions;
pub(crate) mod wire;

pub use self::report::report_part;
