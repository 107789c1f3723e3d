//! Hosts in real and in virtual time.

#[cfg(target_os = "linux")]
mod real;
mod simulated;
