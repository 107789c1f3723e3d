//! Work that runs beside its starter.

use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::task::JoinHandle;
use wiretrial_sim as sim;

use crate::Either::{self, Real, Sim};

/// Awaiting it gives the work's outcome, or passes on its panic. Dropping it cancels the work.
#[must_use = "dropping a task cancels it"]
pub struct Task<T>(pub(crate) Either<JoinHandle<T>, sim::Task<T>>);

impl<T: 'static> Task<T> {
    pub(crate) fn real(work: impl Future<Output = T> + 'static) -> Self {
        Self(Real(tokio::task::spawn_local(work)))
    }

    /// Cancels the work, and waits until it has let go of all that it held.
    pub async fn cancel(mut self) {
        // Simulated work is dropped with its task.
        let Real(handle) = &mut self.0 else { return };
        handle.abort();
        if let Err(error) = handle.await
            && let Ok(panic) = error.try_into_panic()
        {
            std::panic::resume_unwind(panic);
        }
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<T> {
        // Cancelling consumes the task, so the only failure that can be seen here is a panic.
        let resume = |error: tokio::task::JoinError| std::panic::resume_unwind(error.into_panic());
        match &mut self.0 {
            Real(handle) => Pin::new(handle).poll(context).map(|it| it.unwrap_or_else(resume)),
            Sim(task) => Pin::new(task).poll(context),
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        if let Real(handle) = &self.0 {
            handle.abort();
        }
    }
}
