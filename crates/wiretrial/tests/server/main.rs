//! `wiretrial serve`, through the real executable.

mod client;
#[cfg(target_os = "linux")]
#[path = "../cli/needs.rs"]
#[allow(dead_code, reason = "the tests of the command line use the rest")]
mod needs;
#[path = "../cli/rig.rs"]
#[allow(dead_code, reason = "the tests of the command line use the rest")]
mod rig;
