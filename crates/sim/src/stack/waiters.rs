//! Who is to be woken when a socket is ready.

use std::io;
use std::task::{Context, Poll, Waker};

/// The tasks that wait for one thing. That is seldom more than one.
#[derive(Default)]
pub(super) struct Waiters {
    first: Option<Waker>,
    others: Option<Box<Waiters>>,
}

impl Waiters {
    #[inline]
    pub(super) fn add(&mut self, context: &Context) {
        let mut place = self;
        while let Some(waker) = &place.first {
            if waker.will_wake(context.waker()) {
                return;
            }
            place = place.others.get_or_insert_default();
        }
        place.first = Some(context.waker().clone());
    }

    /// The outcome of a call, unless that would block: then the task waits here.
    #[inline]
    pub(super) fn unless_blocked<T>(
        &mut self,
        context: &Context,
        outcome: io::Result<T>,
    ) -> Poll<io::Result<T>> {
        if outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            self.add(context);
            return Poll::Pending;
        }
        Poll::Ready(outcome)
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    #[inline]
    pub(super) fn wake(&mut self) {
        self.first.take().into_iter().for_each(Waker::wake);
        while let Some(next) = self.others.take() {
            next.first.into_iter().for_each(Waker::wake);
            self.others = next.others;
        }
    }
}
