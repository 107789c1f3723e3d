//! Two futures side by side, until either is done.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Instant;

pin_project_lite::pin_project! {
    /// Gives the outcome of `work`, or `None` if `limit` ends first. An `async fn` would hold `work`
    /// twice, as its argument and as what it awaits, and so double a task's size at each level.
    pub(crate) struct Race<W, L> {
        #[pin]
        pub work: W,
        #[pin]
        pub limit: L,
        pub limit_wins_ties: bool,
    }
}

impl<W: Future, L: Future<Output = ()>> Future for Race<W, L> {
    type Output = Option<W::Output>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let mut race = self.project();
        if *race.limit_wins_ties && race.limit.as_mut().poll(context).is_ready() {
            return Poll::Ready(None);
        }
        match race.work.poll(context) {
            Poll::Pending if !*race.limit_wins_ties => race.limit.poll(context).map(|()| None),
            outcome => outcome.map(Some),
        }
    }
}

pin_project_lite::pin_project! {
    /// Drops the outcome of a race that is noticed only after `deadline`.
    pub(crate) struct Punctual<R> {
        #[pin]
        pub race: R,
        pub deadline: Option<Instant>,
    }
}

impl<T, R: Future<Output = Option<T>>> Future for Punctual<R> {
    type Output = Option<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<T>> {
        let this = self.project();
        let is_in_time = |_: &T| this.deadline.is_none_or(|deadline| Instant::now() <= deadline);
        this.race.poll(context).map(|outcome| outcome.filter(is_in_time))
    }
}
