//! Tests of the real executable on the `kernel` backend.
//!
//! A bound on time is the physical one below, and leaves a busy machine wide room above.

#![cfg(target_os = "linux")]

mod agreement;
mod backends;
mod doors;
mod endings;
mod experiments;
mod health;
mod ip;
mod lab;
#[path = "../cli/needs.rs"]
mod needs;
mod network;
#[expect(dead_code, reason = "the other test binary uses all of it")]
#[path = "../cli/rig.rs"]
mod rig;
mod sets;
mod tcp;
mod tools;
mod udp;
