//! Clients and emulators: their rules in virtual time, and against other programs on loopback.

mod certificates;
mod emulator;
mod http;
mod inspector;
mod mqtt;
mod osc;
mod peers;
mod rig;
mod tcp_relay;
mod transport;
mod udp_relay;
mod websocket;
