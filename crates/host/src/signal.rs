//! A flag that tasks can wait for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Notify;

use crate::race::Race;

/// Is raised once, from any thread, and stays so. Clones are the same signal.
#[derive(Clone, Debug, Default)]
pub struct Signal(Arc<State>);

#[derive(Debug, Default)]
struct State {
    is_raised: AtomicBool,
    waiters: Notify,
}

impl Signal {
    pub fn raise(&self) {
        self.0.is_raised.store(true, Ordering::SeqCst);
        self.0.waiters.notify_waiters();
    }

    pub fn is_raised(&self) -> bool {
        self.0.is_raised.load(Ordering::SeqCst)
    }

    pub async fn raised(&self) {
        // Made before the check, so that a raise in between is not missed.
        let notified = self.0.waiters.notified();
        if !self.is_raised() {
            notified.await;
        }
    }

    /// The outcome of `work`, or `None` if the signal is raised first.
    pub fn unless_raised<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Option<T>> {
        Race { work, limit: self.raised(), limit_wins_ties: true }
    }
}
