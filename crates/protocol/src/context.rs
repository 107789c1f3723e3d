//! What every client and emulator is handed.

use std::sync::Arc;

use wiretrial_expr::Secrets;
use wiretrial_host::Host;

use crate::inspector::{Inspector, Sampler, Traffic};

/// Where the work runs, what it must not show, and who watches it. Clones are cheap.
#[derive(Clone)]
pub struct Context {
    pub host: Host,
    pub secrets: Arc<Secrets>,
    pub job_id: u64,
    pub inspector: Option<Inspector>,
    /// Names the producer in its frames, such as `experiment` or `emulator`.
    pub source: &'static str,
}

impl Context {
    /// For work outside any run: it has no secrets and is not watched.
    pub fn new(host: Host, source: &'static str) -> Self {
        Self { host, secrets: Arc::default(), job_id: 0, inspector: None, source }
    }

    pub fn with_source(&self, source: &'static str) -> Self {
        Self { source, ..self.clone() }
    }

    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.armed_inspector().is_some()
    }

    /// Shows traffic to the Inspector, and gives the number of its frame. While capture is off,
    /// `traffic` is not called.
    #[inline]
    pub fn capture<'a>(&self, traffic: impl FnOnce() -> Traffic<'a>) -> Option<u64> {
        self.armed_inspector().map(|inspector| self.show(inspector, traffic()))
    }

    /// [`capture`](Self::capture) for a busy producer: what its `sampler` has no room for is only
    /// counted, and its next frame says how many those were.
    #[inline]
    pub fn capture_sampled<'a>(
        &self,
        sampler: &Sampler,
        traffic: impl FnOnce() -> Traffic<'a>,
    ) -> Option<u64> {
        let inspector = self.armed_inspector()?;
        let Some(skipped) = sampler.admit(self.host.now()) else {
            inspector.count_skipped();
            return None;
        };
        Some(self.show(inspector, traffic().after_skipping(skipped)))
    }

    #[inline]
    fn armed_inspector(&self) -> Option<&Inspector> {
        self.inspector.as_ref().filter(|inspector| inspector.is_enabled())
    }

    fn show(&self, inspector: &Inspector, traffic: Traffic) -> u64 {
        inspector.add(traffic.into_captured(self, self.host.unix_ms()))
    }
}
