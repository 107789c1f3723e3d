//! Moves bytes from socket to socket inside the kernel, with `splice`. A thread shares a few large
//! pipes, and a stream has one only while its bytes are in it.

use std::cell::{Cell, RefCell};
use std::io;
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use rustix::io::Errno;
use rustix::pipe::{PipeFlags, SpliceFlags, fcntl_setpipe_size, pipe_with, splice};
use tokio::io::Interest;

use crate::TcpStream;
use crate::socket::LARGEST_TRANSFER;

/// By default a user's pipes may hold 64 MiB. Beyond that, those of all their programs are tiny.
const MOST_PIPES: usize = 16;

thread_local! {
    /// A pipe that is only here is free, and empty.
    static PIPES: RefCell<Vec<Rc<Ends>>> = RefCell::default();
}

struct Ends {
    outlet: OwnedFd,
    inlet: OwnedFd,
}

pub(super) struct Pipe {
    ends: Rc<Ends>,
    held: Cell<usize>,
}

impl Pipe {
    /// A pipe with up to `most` bytes of `source`, and their number. With `None`, it is for a plain
    /// read to say what there is: `splice` also finds nothing at a mark of urgent data.
    pub(super) fn poll_fill(
        context: &mut Context,
        source: &TcpStream,
        most: usize,
    ) -> Poll<io::Result<Option<(Self, usize)>>> {
        let Some(source) = source.of_system() else { return Poll::Ready(Ok(None)) };
        ready!(source.poll_read_ready(context))?;
        let Some(ends) = free_pipe() else { return Poll::Ready(Ok(None)) };
        let most = most.min(LARGEST_TRANSFER);
        Poll::Ready(match splice(source, None, &ends.inlet, None, most, SpliceFlags::NONBLOCK) {
            Ok(0) | Err(Errno::AGAIN | Errno::INVAL | Errno::NOSYS | Errno::PERM) => Ok(None),
            Ok(length) => Ok(Some((Self { ends, held: Cell::new(length) }, length))),
            Err(error) => Err(error.into()),
        })
    }

    /// Says how many bytes `sink` took. Fails with `WouldBlock` if it has no room.
    pub(super) fn drain(&self, sink: &TcpStream) -> io::Result<usize> {
        let sink = sink.of_system().ok_or(io::ErrorKind::Unsupported)?;
        let (outlet, held) = (&self.ends.outlet, self.held.get());
        let write = || Ok(splice(outlet, None, sink, None, held, SpliceFlags::NONBLOCK)?);
        let written = sink.try_io(Interest::WRITABLE, write)?;
        self.held.set(held - written);
        Ok(written)
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // What is left in it must not reach another stream.
        if self.held.get() > 0 {
            PIPES.with_borrow_mut(|pipes| pipes.retain(|it| !Rc::ptr_eq(it, &self.ends)));
        }
    }
}

fn free_pipe() -> Option<Rc<Ends>> {
    PIPES.with_borrow_mut(|pipes| {
        if let Some(free) = pipes.iter().find(|it| Rc::strong_count(it) == 1) {
            return Some(free.clone());
        }
        if pipes.len() == MOST_PIPES {
            return None;
        }
        let (outlet, inlet) = pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK).ok()?;
        // If this is refused, the pipe works at the size that it has.
        let _ = fcntl_setpipe_size(&inlet, LARGEST_TRANSFER);
        pipes.push(Rc::new(Ends { outlet, inlet }));
        pipes.last().cloned()
    })
}
