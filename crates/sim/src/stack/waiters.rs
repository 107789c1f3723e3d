//! Who is to be woken when a socket is ready.

use std::io;
use std::task::{Context, Poll, Waker};

/// The tasks that wait for one thing. That is seldom more than one.
#[derive(Default)]
pub(super) struct Waiters {
    first: Option<Waker>,
    others: Vec<Waker>,
}

impl Waiters {
    #[inline]
    pub(super) fn add(&mut self, context: &Context) {
        let waker = context.waker();
        if self.first.is_none() {
            self.first = Some(waker.clone());
        } else if !self.first.iter().chain(&self.others).any(|it| it.will_wake(waker)) {
            self.others.push(waker.clone());
        }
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
        self.first.take().into_iter().chain(self.others.drain(..)).for_each(Waker::wake);
    }
}
