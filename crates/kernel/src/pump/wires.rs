//! The pump's end of every node's veth: a few rings, read as one in order of time.

use std::io;
use std::os::fd::BorrowedFd;
use std::panic::resume_unwind;
use std::thread::Builder;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use super::ring::{Received, Ring, RingSize};
use crate::Lab;

pub struct Wires {
    rings: Vec<Ring>,
    longest_frame: u32,
}

impl Wires {
    /// `sizes` are in rising order of slot.
    pub(crate) fn open(lab: &Lab, sizes: &[RingSize]) -> io::Result<Self> {
        let shortest = [0].into_iter().chain(sizes.iter().map(|size| size.longest_frame() + 1));
        // Each waits for a grace period of the kernel's, which all can share.
        let rings = std::thread::scope(|scope| {
            let open = |(&size, shortest): (&RingSize, u32)| {
                Builder::new().spawn_scoped(scope, move || {
                    Ring::new(lab.packet_socket()?, size, shortest..=size.longest_frame())
                })
            };
            let opening = sizes.iter().zip(shortest).map(open).collect::<io::Result<Vec<_>>>()?;
            opening
                .into_iter()
                .map(|ring| ring.join().unwrap_or_else(|panic| resume_unwind(panic)))
                .collect::<io::Result<_>>()
        })?;
        Ok(Self { rings, longest_frame: sizes.last().map_or(0, |size| size.longest_frame()) })
    }

    /// Of the rings that it was opened with.
    pub(super) fn longest_frame(&self) -> u32 {
        self.longest_frame
    }

    pub(super) fn add(&mut self, ring: Ring) {
        self.rings.push(ring);
    }

    /// Shows `read` the oldest frame, if there is one.
    #[inline]
    pub(super) fn take<T>(&mut self, read: impl FnOnce(Received) -> T) -> Option<T> {
        // A flow's earlier frame may have reached its ring between our look at that ring and at
        // this one. It is there by now, so a second look keeps the flow in order.
        let mut oldest = self.oldest()?;
        if self.rings.len() > 1 {
            oldest = self.oldest()?;
        }
        let value = read(self.rings[oldest].peek()?);
        self.rings[oldest].release();
        Some(value)
    }

    pub(super) fn has_frames(&self) -> bool {
        self.rings.iter().any(|ring| ring.peek().is_some())
    }

    /// As [`Ring::send`].
    pub(super) fn send<'a>(
        &self,
        frames: impl Iterator<Item = (i32, &'a [u8])>,
    ) -> io::Result<usize> {
        self.rings[0].send(frames)
    }

    /// Sleeps until a frame comes, `waker` is readable, or the time is up. Says whether it is.
    pub(super) fn wait(&self, waker: BorrowedFd, timeout: Duration) -> bool {
        let rings = self.rings.iter().map(|ring| PollFd::new(ring, PollFlags::IN));
        let mut watched: Vec<_> =
            [PollFd::from_borrowed_fd(waker, PollFlags::IN)].into_iter().chain(rings).collect();
        // A signal only ends the sleep early.
        poll(&mut watched, timeout.try_into().ok().as_ref()).ok();
        !watched[0].revents().is_empty()
    }

    pub(super) fn overflows(&self) -> io::Result<u64> {
        self.rings.iter().map(Ring::take_overflows).sum()
    }

    /// Closing a ring takes the kernel a few grace periods, which all can share.
    pub(crate) fn close_beside(self, work: impl FnOnce()) {
        std::thread::scope(|scope| {
            for ring in self.rings {
                Builder::new().spawn_scoped(scope, || drop(ring)).ok();
            }
            work();
        });
    }

    #[inline]
    fn oldest(&self) -> Option<usize> {
        let stamps = self
            .rings
            .iter()
            .enumerate()
            .filter_map(|(index, ring)| Some((ring.peek()?.stamp, index)));
        stamps.min().map(|(_, index)| index)
    }
}
