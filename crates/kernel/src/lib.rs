//! The real-time backend of wiretrial: namespaces, programs and the pump.

#[cfg(target_os = "linux")]
mod blueprint;
pub mod doctor;
#[cfg(target_os = "linux")]
mod keeper;
mod lab;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod pump;
#[cfg(target_os = "linux")]
mod site;

pub use lab::{GATEWAY_MAC, Lab, LabSpec, NodeSpec, RouteSpec, SocketKind, keep_lab_if_asked};
#[cfg(target_os = "linux")]
pub use {
    lab::{Process, Spawn},
    programs::{
        PhaseEnd, ProgramFailure, ProgramOutcome, Programs, SpanReadings, Surroundings,
        is_program_fault,
    },
    pump::{Pump, Pumped, Remote, Saturation, Wires},
    site::{Site, lab_failure},
};
