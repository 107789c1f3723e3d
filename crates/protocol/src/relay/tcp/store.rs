//! The bytes that a stream holds, in order. Bulk is read straight into large blocks and written
//! from there; a small message gets a buffer of its own size.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::task::{Context, Poll, ready};

use wiretrial_host::{Break, TcpStream, Way};

use super::memory::{BLOCK, Memory};

/// After a read of this much, a stream is taken to carry bulk.
const BULK: usize = 32 << 10;
const MOST_PARTS_OF_A_WRITE: usize = 32;
/// What a buffer costs beside its bytes, roughly.
const BUFFER_OVERHEAD: usize = 64;

struct Buffer {
    bytes: Vec<u8>,
    written: usize,
    filled: usize,
}

pub(super) struct Store<'a> {
    memory: &'a Memory,
    buffers: VecDeque<Buffer>,
    length: usize,
    footprint: usize,
    is_bulk: bool,
}

impl<'a> Store<'a> {
    pub(super) fn new(memory: &'a Memory) -> Self {
        Self { memory, buffers: VecDeque::new(), length: 0, footprint: 0, is_bulk: false }
    }

    pub(super) fn len(&self) -> usize {
        self.length
    }

    /// The memory that it takes.
    pub(super) fn footprint(&self) -> usize {
        self.footprint
    }

    /// Reads up to `most` bytes, taking no more than `room` of new memory. Neither may be 0. Gives 0
    /// at the end of the stream.
    pub(super) fn poll_read(
        &mut self,
        context: &mut Context,
        source: &TcpStream,
        most: usize,
        room: usize,
    ) -> Poll<io::Result<usize>> {
        let length = if let Some(last) = self.buffers.back_mut()
            && last.filled < last.bytes.len()
        {
            let spare = &mut last.bytes[last.filled..];
            let most = most.min(spare.len());
            let length = ready!(source.poll_read_into(context, &mut spare[..most]))?;
            last.filled += length;
            length
        } else if self.is_bulk && room.min(most) >= BLOCK {
            let mut block = self.memory.block();
            match source.poll_read_into(context, &mut block) {
                Poll::Ready(Ok(length @ 1..)) => self.push(block, length),
                nothing => {
                    self.memory.recycle(block);
                    return nothing;
                }
            }
        } else {
            let most = most.min(room).min(2 * BULK);
            let copy = ready!(source.poll_read_up_to(context, most, <[u8]>::to_vec))?;
            match copy.len() {
                0 => 0,
                length => self.push(copy, length),
            }
        };
        self.length += length;
        self.is_bulk = length >= BULK || self.length >= BLOCK;
        Poll::Ready(Ok(length))
    }

    /// What the last read took, which was `length` bytes.
    pub(super) fn newest(&self, length: usize) -> &[u8] {
        self.buffers.back().map_or(&[], |last| &last.bytes[last.filled - length..last.filled])
    }

    /// Offers up to `most` of the oldest bytes, and lets go of those that were taken.
    pub(super) fn write(&mut self, way: &Way, most: usize) -> Result<usize, Break> {
        let mut parts = [IoSlice::new(&[]); MOST_PARTS_OF_A_WRITE];
        let (mut count, mut left) = (0, most);
        while left > 0 && count < parts.len().min(self.buffers.len()) {
            let Buffer { bytes, written, filled } = &self.buffers[count];
            parts[count] = IoSlice::new(&bytes[*written..(*filled).min(written + left)]);
            (left, count) = (left - parts[count].len(), count + 1);
        }
        let taken = way.offer(&parts[..count])?;
        self.let_go(taken);
        Ok(taken)
    }

    fn push(&mut self, bytes: Vec<u8>, filled: usize) -> usize {
        self.footprint += bytes.len() + BUFFER_OVERHEAD;
        self.buffers.push_back(Buffer { bytes, written: 0, filled });
        filled
    }

    fn let_go(&mut self, mut length: usize) {
        self.length -= length;
        while let Some(mut first) = self.buffers.pop_front() {
            let part = length.min(first.filled - first.written);
            (first.written, length) = (first.written + part, length - part);
            if first.written < first.filled {
                return self.buffers.push_front(first);
            }
            self.footprint -= first.bytes.len() + BUFFER_OVERHEAD;
            self.memory.recycle(first.bytes);
        }
        self.buffers.shrink_to(4);
    }
}
