//! Clients and emulators: their rules in virtual time, and against other programs on loopback.

mod inspector;
#[allow(dead_code)]
mod peers;
mod rig;
mod transport;
