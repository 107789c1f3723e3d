//! Reads the files of wiretrial into checked plans.

pub mod source;
pub mod tree;
