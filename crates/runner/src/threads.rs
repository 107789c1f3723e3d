//! Work on several threads.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, ScopedJoinHandle};

use wiretrial_stats::Metrics;

use crate::{Control, Error};

/// Calls its function however the scope is left, so that no thread is left waiting.
#[cfg(target_os = "linux")]
pub(crate) struct Finally<F: FnMut()>(pub F);

#[cfg(target_os = "linux")]
impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Waits for a thread, and passes its panic on.
pub(crate) fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does `work` for each number below `count`, until it fails or is stopped. Each thread has
/// metrics of its own to fill.
pub(crate) fn in_parallel(
    count: u64,
    jobs: usize,
    control: &Control,
    work: impl Fn(u64, &mut Metrics) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    in_parallel_with(count, jobs, control, work)
}

/// The same, where each thread has a `State` of its own.
pub(crate) fn in_parallel_with<State: Default>(
    count: u64,
    jobs: usize,
    control: &Control,
    work: impl Fn(u64, &mut State) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let next = AtomicU64::new(0);
    let worker = || {
        let mut state = State::default();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= count || control.is_stopped() {
                return Ok(());
            }
            work(number, &mut state).inspect_err(|_| next.store(count, Ordering::Relaxed))?;
        }
    };
    thread::scope(|scope| {
        // If the machine grants fewer threads, those that there are do all the work.
        let others: Vec<_> = (1..count.min(jobs as u64))
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, worker).ok())
            .collect();
        let own = worker();
        others.into_iter().map(join).fold(own, Result::and)
    })
}
