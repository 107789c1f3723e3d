//! Clients, emulators and relays of HTTP, WebSocket, MQTT, OSC, TCP and UDP, written once on `Host`.
//!
//! Everything here takes checked plans and filled-in values, and knows nothing of graphs. It runs
//! on one thread, in real or virtual time; only the [`Inspector`] is shared between threads.

mod context;
pub mod emulator;
mod hearing;
pub mod http;
pub mod inspector;
pub mod mqtt;
pub mod osc;
pub mod relay;
mod tasks;
pub mod tls;
pub mod transport;
pub mod websocket;

pub use context::Context;
pub use emulator::Emulator;
pub use hearing::Hearing;
pub use inspector::Inspector;
pub use relay::Relay;
use wiretrial_base::Code;

/// Every error code of this crate.
pub const CODE_LISTS: &[&[Code]] = &[
    transport::codes::CODES,
    emulator::codes::CODES,
    tls::codes::CODES,
    mqtt::codes::CODES,
    http::codes::CODES,
    websocket::codes::CODES,
];
