//! Only Linux has `splice`, so elsewhere there is never a pipe and all bytes are copied.

use std::io;
use std::task::{Context, Poll};

use crate::TcpStream;

pub(super) enum Pipe {}

impl Pipe {
    pub(super) fn poll_fill(
        _: &mut Context,
        _: &TcpStream,
        _: usize,
    ) -> Poll<io::Result<Option<(Self, usize)>>> {
        Poll::Ready(Ok(None))
    }

    pub(super) fn drain(&self, _: &TcpStream) -> io::Result<usize> {
        match *self {}
    }
}
