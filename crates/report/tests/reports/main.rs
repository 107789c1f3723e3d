//! Reports of records that are built by hand, read back with other people's parsers.

mod documents;
mod experiments;
mod hosted;
mod junit;
mod loads;
mod overview;
mod real_time;
mod records;
mod terminal;
