//! What the server tells every listener.

use schemars::JsonSchema;
use serde::Serialize;
use wiretrial_protocol::inspector::Stats;
use wiretrial_record::experiment::{Frame, RelayCounts, StepEvent};

use super::{EmulatorActivity, Job, JobEnded};

#[derive(Serialize, JsonSchema)]
#[serde(tag = "event", content = "payload")]
#[schemars(rename = "ServerEvent")]
pub enum Event {
    #[serde(rename = "job://started")]
    JobStarted(Job),
    /// It has ended by itself.
    #[serde(rename = "job://ended")]
    JobEnded(JobEnded),
    /// It was stopped, by any client.
    #[serde(rename = "job://stopped")]
    JobStopped(JobEnded),
    #[serde(rename = "experiment://step")]
    Step(NumberedStep),
    /// Follows the `job://ended` of a run.
    #[serde(rename = "experiment://ended")]
    ExperimentEnded(JobEnded),
    #[serde(rename = "scenario://progress")]
    ScenarioProgress(ScenarioProgress),
    #[serde(rename = "inspect://batch")]
    Frames(FrameBatch),
    /// The exchanges since the last such event, up to 100.
    #[serde(rename = "emulator://activity")]
    EmulatorActivity(EmulatorActivity),
    #[serde(rename = "netsim://stat")]
    RelayStat(RelayStat),
    /// This listener read too slowly. `job_state` has the steps that it missed.
    #[serde(rename = "server://lagged")]
    Lagged { skipped: u64 },
}

#[derive(Serialize, JsonSchema)]
pub struct NumberedStep {
    /// Its position among the steps of its run, from 0.
    pub seq: u64,
    #[serde(flatten)]
    pub step: StepEvent,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ScenarioProgress {
    pub job_id: u64,
    /// Of a set, how many runs have ended.
    pub runs_finished: u64,
    /// Of those that come in floods, at most twenty a second are passed on.
    pub stage: wiretrial_record::Event,
}

#[derive(Serialize, JsonSchema)]
pub struct FrameBatch {
    /// The newest of those captured since the last batch, up to 250 and oldest first.
    pub frames: Vec<Frame>,
    pub stats: Stats,
    /// How many came before those, which `inspect_snapshot` may still have.
    pub skipped_now: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct RelayStat {
    pub job_id: u64,
    #[serde(flatten)]
    pub counts: RelayCounts,
}
