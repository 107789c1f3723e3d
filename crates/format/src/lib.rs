//! Reads the files of wiretrial into checked plans.

pub mod budget;
pub mod data;
pub mod expand;
pub mod files;
pub mod source;
mod trail;
pub mod tree;
pub mod yaml;
