//! Tests of the real executable.

// Elsewhere some tests are left out, and what only they need is unused.
#![cfg_attr(not(target_os = "linux"), allow(unused))]

mod auto;
mod captures;
mod cases;
mod commands;
mod compare;
mod docs;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
mod doors;
mod emulate;
mod engine;
mod experiment_pages;
mod experiments;
mod limit;
#[cfg(target_os = "linux")]
mod limits;
mod needs;
mod parts;
mod references;
mod relay;
mod replay;
mod results;
mod rig;
mod send;
mod serving;
mod shrink;
#[cfg(unix)]
mod stopping;
mod sweep_reports;
mod sweeping;
mod time_axis;
