//! `wiretrial serve`, through the real executable.

// Elsewhere some tests are left out, and what only they need is unused.
#![cfg_attr(not(target_os = "linux"), allow(unused))]

mod access;
mod bench;
mod client;
mod documents;
mod downloads;
mod history;
mod jobs;
mod judging;
mod limits;
#[cfg(target_os = "linux")]
#[path = "../cli/needs.rs"]
#[allow(dead_code, reason = "the tests of the command line use the rest")]
mod needs;
mod posted_runs;
#[path = "../cli/rig.rs"]
#[allow(dead_code, reason = "the tests of the command line use the rest")]
mod rig;
mod services;
mod trying;
