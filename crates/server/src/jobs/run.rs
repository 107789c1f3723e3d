//! A run, for the one client that started it and waits for all of it.

use std::sync::Arc;

use schemars::JsonSchema;
use tokio::sync::oneshot;
use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::{ExperimentRecord, StepEvent};
use wiretrial_runner::{Ended, Error, Started};

use super::codes;
use super::handle::Handle;

/// The run goes on if this is dropped, and never waits for it.
pub struct Run {
    pub started: Started,
    pub(super) handle: Arc<Handle>,
    pub(super) position: u64,
    pub(super) ended: oneshot::Receiver<Ended>,
}

/// The result of a run.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes what `Ended::write_result` streams")]
pub struct RunResult {
    job_id: u64,
    overridden: bool,
    #[serde(flatten)]
    record: ExperimentRecord,
    #[serde(skip_serializing_if = "Option::is_none")]
    report_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    report_error: Option<Diagnostic>,
    /// It failed through the server's machine, and so says nothing of its peers.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    local_fault: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<StepEvent>,
}

impl Run {
    /// The steps since the last call, a JSON object on each line. `None` once the run has ended and
    /// all were given. Nothing is lost if the future is dropped.
    pub async fn next_steps(&mut self) -> Option<String> {
        let log = &self.handle.steps;
        let lines = log.reaches(self.position).await.then(|| log.read(self.position))?.ok()?;
        self.position += lines.lines().count() as u64;
        Some(lines)
    }

    /// Waits for the end. Its report is written by then, and its ports are free.
    pub async fn ended(self) -> Result<Ended, Error> {
        self.handle.steps.reaches(u64::MAX).await;
        self.ended.await.map_err(|_| Error::Machine(codes::job_stopped()))
    }
}
