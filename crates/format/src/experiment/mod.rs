//! Experiments: graphs of protocol steps, checks and emulators.

pub mod plan;
