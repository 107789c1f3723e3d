//! The two forms that everything on a host has.

use std::pin::Pin;
use std::task::{Context, Poll};

#[derive(Clone)]
pub(crate) enum Either<R, S> {
    Real(R),
    Sim(S),
}

impl<R, S> Future for Either<R, S>
where
    R: Future + Unpin,
    S: Future<Output = R::Output> + Unpin,
{
    type Output = R::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<R::Output> {
        match self.get_mut() {
            Self::Real(real) => Pin::new(real).poll(context),
            Self::Sim(sim) => Pin::new(sim).poll(context),
        }
    }
}
