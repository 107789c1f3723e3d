//! A WebSocket client, by RFC 6455. The opening handshake is ours, so that it runs on any `Host`;
//! the frames are tungstenite's.

mod connection;
mod handshake;

pub use connection::{Closed, Connection, MESSAGE_LIMIT, Side};
pub use handshake::{Handshake, connect};
use wiretrial_base::Diagnostic;

pub mod codes {
    wiretrial_base::codes! {
        ws_handshake_status(url, status) = "ws.handshake_status",
            "{url} answered {status} instead of opening a WebSocket",
            "check the path, and any login that the server wants in a header";
        ws_handshake_failed(url) = "ws.handshake_failed",
            "the answer of {url} does not open a WebSocket",
            "check that the port serves WebSocket, and whether it needs `wss`";
        ws_subprotocol_refused(url, protocols) = "ws.subprotocol_refused",
            "{url} chose none of the subprotocols {protocols}",
            "offer one that the server speaks, or none";
        ws_not_connected(connection) = "ws.not_connected",
            "the connection `{connection}` has not been opened",
            "its `ws_connect` must have passed before this step";
        ws_closed(url, code) = "ws.closed",
            "the connection to {url} is closed, with code {code}",
            "connect again first; code 1006 means that it broke off without a close frame";
        ws_protocol_error(url) = "ws.protocol_error",
            "{url} sent a frame that WebSocket does not allow",
            "the detail names the rule that it broke";
        ws_message_too_large(limit) = "ws.message_too_large",
            "a message is larger than {limit} bytes",
            "send the content in several messages";
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    Text(String),
    Binary(Vec<u8>),
}

impl Message {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }

    /// `text` or `binary`.
    pub fn kind(&self) -> &'static str {
        if matches!(self, Self::Text(_)) { "text" } else { "binary" }
    }
}

/// What a connection tells its owner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// With its number in the Inspector.
    Message(Message, Option<u64>),
    /// Nothing more will come, for this reason. A connection that is dropped does not tell.
    Ended(Box<Diagnostic>),
}
