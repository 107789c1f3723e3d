//! The two ways in which a running job and its caller reach each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wiretrial_record::Event;

use crate::steering::{LinkRequest, Steering};

/// Takes a job's events, from any of its threads.
pub type Events<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Clone, Debug, Default)]
pub struct Control {
    stop: Arc<AtomicBool>,
    pub(crate) steering: Option<Arc<Steering>>,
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
        Self { stop: self.stop.clone(), steering }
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
