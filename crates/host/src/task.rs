//! Work that runs beside its starter.

use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::task::JoinHandle;

/// Awaiting it gives the work's outcome, or passes on its panic. Dropping it cancels the work.
#[must_use = "dropping a task cancels it"]
pub struct Task<T>(JoinHandle<T>);

impl<T: 'static> Task<T> {
    pub(crate) fn spawn(work: impl Future<Output = T> + 'static) -> Self {
        Self(tokio::task::spawn_local(work))
    }

    /// Cancels the work, and waits until it has let go of all that it held.
    pub async fn cancel(mut self) {
        self.0.abort();
        if let Err(error) = (&mut self.0).await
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
        Pin::new(&mut self.0).poll(context).map(|outcome| outcome.unwrap_or_else(resume))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}
