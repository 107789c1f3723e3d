//! Tests of the real executable.

mod captures;
mod cases;
mod commands;
mod docs;
mod replay;
mod results;
mod rig;
#[cfg(unix)]
mod stopping;
