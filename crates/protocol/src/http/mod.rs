//! HTTP: the wire format of version 1.1, and a client for steps and for load.
//!
//! A [`Request`] is serialised once and sent any number of times. On a connection from the pool, an
//! exchange over HTTP/1.1 is one write and one read in the caller's own task.

mod client;
mod cookies;
mod digest;
mod http1;
mod http2;
mod memory;
mod nonce;
mod pool;
mod redirect;
mod request;
mod response;
pub mod wire;

pub use client::Client;
pub use digest::codes;
pub use memory::Memory;
pub(crate) use nonce::nonce;
pub use request::{Auth, Field, Login, Request, RequestParts, fill_headers};
pub use response::{BODY_LIMIT, Figures, Response, Version};
