//! The two ways in which a running job and its caller reach each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wiretrial_record::Event;

/// Takes a job's events, from any of its threads.
pub type Events<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Clone, Debug, Default)]
pub struct Control {
    stop: Arc<AtomicBool>,
}

impl Control {
    /// Setting it stops the job, which keeps what is finished. A signal handler may do so.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.stop.clone()
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}
