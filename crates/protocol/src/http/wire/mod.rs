//! HTTP/1.1 as RFC 9112 frames it, without I/O.
//!
//! Hand each piece that arrives to a [`HeadReader`] until it gives a head, and then to a
//! [`BodyReader`] until that is done. Both take what is theirs off the front of the piece, so what
//! is left belongs to the next message. Neither copies a message that arrives whole.

mod body;
mod fields;
mod head;

pub use body::{BodyReader, Framing};
pub(super) use fields::items;
pub use fields::{Fields, Headers, write_field};
pub use head::{HEAD_LIMIT, HeadReader, RequestHead, ResponseHead};

/// Why a message cannot be read. Nothing after it on the same connection can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("it is not HTTP/1.1: {0}")]
    Syntax(httparse::Error),
    #[error("its head is over {} KiB or has over {} fields", HEAD_LIMIT >> 10, head::FIELD_LIMIT)]
    HeadTooLarge,
    #[error("its Content-Length is not one whole number")]
    Length,
    #[error("its Transfer-Encoding does not tell where its body ends")]
    Coding,
    #[error("a chunk of its body is not well formed")]
    Chunk,
}
