//! Clients and emulators of HTTP, WebSocket, MQTT, OSC, TCP and UDP, written once on `Host`.

pub mod http;
