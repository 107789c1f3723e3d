//! What differs between operating systems.

#[cfg(target_os = "linux")]
mod datagrams;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(target_os = "linux")]
mod raw;

#[cfg(target_os = "linux")]
pub(crate) use datagrams::*;
#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::*;
