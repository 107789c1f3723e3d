//! One direction of a joined connection, and the quickest way to pass its bytes on unchanged.
//!
//! Small messages are copied, which takes one read and one write. Bulk goes through a [`Pipe`]
//! and stays in the kernel, but there it takes a further call to learn that a socket is empty.

use std::cell::Cell;
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::task::{Context, Poll, ready};

use super::pipe::Pipe;
use super::{Break, Toward};
use crate::TcpStream;
use crate::tcp::LONG_TRANSFER;

/// After a read of this much, a stream is taken to carry bulk.
const BULK: usize = 32 << 10;

pub struct Way<'a> {
    pub(super) source: &'a TcpStream,
    pub(super) sink: &'a TcpStream,
    pub(super) toward: Toward,
    /// Whether a write has failed, in either direction.
    pub(super) is_broken: &'a Cell<bool>,
}

/// What one step of [`Way::pass_while`] did, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub read: usize,
    pub written: usize,
    /// Read, and still to be written.
    pub waiting: usize,
}

/// Why [`Way::pass_while`] returned. Either way, all that it read is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    EndOfStream,
    Asked,
}

/// Holds what the sink did not take at once.
enum Rest {
    Copied(Vec<u8>),
    Piped(Pipe),
}

impl Way<'_> {
    pub fn toward(&self) -> Toward {
        self.toward
    }

    pub fn source(&self) -> &TcpStream {
        self.source
    }

    /// Gives how many of the bytes the sink takes without waiting.
    pub fn offer(&self, parts: &[IoSlice]) -> Result<usize, Break> {
        self.taken(self.sink.try_write_vectored(parts))
    }

    /// Waits until an [`offer`](Self::offer) is worth making.
    pub async fn writable(&self) -> Result<(), Break> {
        self.sink.writable().await.map_err(Break::Sink)
    }

    /// Passes bytes on as they come. Before each read `most` says how many it may take, or 0 to stop.
    pub async fn pass_while(
        &self,
        most: impl Fn() -> usize,
        mut tell: impl FnMut(Progress),
    ) -> Result<Stop, Break> {
        let mut is_bulk = false;
        loop {
            let step = poll_fn(|context| match most() {
                0 => Poll::Ready(Ok(None)),
                most => self.poll_step(context, most, is_bulk).map_ok(Some),
            });
            let Some((read, written, rest)) = step.await? else { return Ok(Stop::Asked) };
            if read == 0 {
                return Ok(Stop::EndOfStream);
            }
            let mut waiting = read - written;
            tell(Progress { read, written, waiting });
            while waiting > 0 {
                self.writable().await?;
                let written = match &rest {
                    Rest::Copied(it) => self.offer(&[IoSlice::new(&it[it.len() - waiting..])])?,
                    Rest::Piped(pipe) => self.taken(pipe.drain(self.sink))?,
                };
                waiting -= written;
                tell(Progress { read: 0, written, waiting });
            }
            drop(rest);
            is_bulk = read >= BULK;
            if read >= LONG_TRANSFER {
                tokio::task::yield_now().await;
            }
        }
    }

    /// Reads, and writes what can be written at once. Gives both lengths.
    fn poll_step(
        &self,
        context: &mut Context,
        most: usize,
        is_bulk: bool,
    ) -> Poll<Result<(usize, usize, Rest), Break>> {
        if is_bulk
            && let Some((pipe, read)) =
                ready!(Pipe::poll_fill(context, self.source, most)).map_err(Break::Source)?
        {
            let written = self.taken(pipe.drain(self.sink))?;
            return Poll::Ready(Ok((read, written, Rest::Piped(pipe))));
        }
        let copy = |bytes: &[u8]| {
            let written = if bytes.is_empty() { 0 } else { self.offer(&[IoSlice::new(bytes)])? };
            Ok((bytes.len(), written, Rest::Copied(bytes[written..].to_vec())))
        };
        self.source.poll_read_up_to(context, most, copy).map(|it| it.map_err(Break::Source)?)
    }

    fn taken(&self, write: io::Result<usize>) -> Result<usize, Break> {
        match write {
            Ok(taken) => Ok(taken),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
            Err(error) => {
                self.is_broken.set(true);
                Err(Break::Sink(error))
            }
        }
    }

    pub(super) fn finish(&self) -> Result<(), Break> {
        // A reset is reported once. If a write was told of it, reading finds what looks like an end.
        if self.is_broken.get() { Ok(()) } else { self.sink.finish().map_err(Break::Sink) }
    }
}
