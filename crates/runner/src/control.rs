//! The two ways in which a running job and its caller reach each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wiretrial_record::Event;

use crate::Dispatch;
use crate::steering::{LinkRequest, Steering};

/// Takes a job's events, from any of its threads.
pub type Events<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Clone, Debug, Default)]
pub struct Control {
    stop: Arc<AtomicBool>,
    pub(crate) steering: Option<Arc<Steering>>,
    pub(crate) workers: Option<Arc<Dispatch>>,
}

impl Control {
    /// Setting it stops the job, which keeps what is finished. A signal handler may do so.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.stop.clone()
    }

    /// The control of one run in which `links` may be changed. With any, `sim` keeps to the wall
    /// clock.
    pub fn with_live_links(&self, links: Vec<String>) -> Self {
        let steering = (!links.is_empty()).then(|| Arc::new(Steering::new(links)));
        Self { steering, ..self.clone() }
    }

    /// The control of a set or a sweep whose runs these workers make.
    pub fn with_workers(&self, workers: Arc<Dispatch>) -> Self {
        Self { workers: Some(workers), ..self.clone() }
    }

    pub(crate) fn stop(&self) {
        self.stop.store(true, Ordering::SeqCst);
    }

    /// Does not wait. Without live links the request is dropped.
    pub fn ask(&self, request: LinkRequest) {
        if let Some(steering) = &self.steering {
            steering.post(request);
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}
