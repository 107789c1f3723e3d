//! Reads the files of wiretrial into checked plans.
//!
//! A [`Scenario`] is loaded in stages, and every stage adds to one list of problems:
//!
//! 1. `yaml` and `expand` turn the text into a tree, with params and templates worked out.
//! 2. `section` reads the tree into a typed [`document`], and applies the rules of single keys.
//! 3. `long_form` writes out shortcuts and profiles, and embeds data files.
//! 4. `planner` applies the rules that tie keys together, and builds the [`Plan`].
//!
//! An [`experiment`] is read by the same trees and declarations, and has a plan of its own.

pub mod budget;
mod canonical;
mod codes;
pub mod data;
mod differences;
pub mod document;
pub mod expand;
pub mod experiment;
mod features;
pub mod files;
mod findings;
mod hosted;
mod json;
mod long_form;
pub mod plan;
mod planner;
mod profiles;
pub mod retry;
mod scenario;
mod schema;
mod section;
pub mod source;
mod text_writer;
mod trail;
pub mod tree;
mod written_out;
pub mod yaml;

pub use features::{Feature, features};
pub use plan::Plan;
pub use profiles::{PROFILE_LIBRARY, Profile, profiles};
pub use scenario::{Capture, LoadOptions, MeasureOverrides, Scenario};
pub use schema::json_schema;

pub const CODE_LISTS: &[&[wiretrial_base::Code]] =
    &[codes::CODES, experiment::codes::CODES, retry::codes::CODES];
