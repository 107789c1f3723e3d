//! The real-time backend of wiretrial: namespaces, programs and the pump.

pub mod doctor;
#[cfg(target_os = "linux")]
mod keeper;
mod lab;
#[cfg(target_os = "linux")]
mod programs;

pub use lab::{GATEWAY_MAC, Lab, LabSpec, NodeSpec, RouteSpec, SocketKind, keep_lab_if_asked};
#[cfg(target_os = "linux")]
pub use lab::{Process, Spawn};
#[cfg(target_os = "linux")]
pub use programs::{
    PhaseEnd, ProgramFailure, ProgramOutcome, Programs, SpanReadings, Surroundings,
    is_program_fault,
};
