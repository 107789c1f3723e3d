//! HTTP: the wire format of version 1.1, and a client.

pub mod wire;
