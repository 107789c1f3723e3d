//! Tests of the real executable.

mod captures;
mod cases;
mod commands;
mod docs;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
mod doors;
mod experiments;
mod needs;
mod replay;
mod results;
mod rig;
#[cfg(unix)]
mod stopping;
