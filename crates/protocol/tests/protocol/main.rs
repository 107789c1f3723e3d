//! Clients and emulators: their rules in virtual time, and against other programs on loopback.

mod certificates;
mod http;
mod inspector;
#[allow(dead_code)]
mod peers;
mod rig;
mod transport;
mod websocket;
