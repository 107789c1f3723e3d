//! How a user's program ran.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramRecord {
    pub id: String,
    pub node: String,
    pub run: Vec<String>,
    /// Negative before the measured phase. Absent if the run ended before its `start`.
    pub started_ns: Option<i64>,
    pub ready_ns: Option<i64>,
    pub ended_ns: Option<i64>,
    pub ended: Option<Ending>,
    pub exit_code: Option<i32>,
    pub exit_signal: Option<i32>,
    /// It exited with 0, or it was meant to run until it was stopped and then went in good order.
    pub succeeded: bool,
    /// It is the `until` program, and was still running at `duration`.
    pub timed_out: bool,
    pub stdout_file: Option<String>,
    pub stderr_file: Option<String>,
    /// The last lines of its standard error.
    pub stderr_tail: Vec<String>,
    pub output: ProgramOutput,
    /// Lines that did not fit the logs.
    pub lines_dropped: u64,
    pub metrics: Vec<PrintedMetric>,
    pub metrics_file: Option<String>,
    pub bad_metric_lines: u64,
    /// The first five.
    pub bad_metric_examples: Vec<String>,
}

impl ProgramRecord {
    /// Its exit code as a shell gives it: 128 and the number of a signal that ended it.
    pub fn shell_exit_code(&self) -> Option<i32> {
        self.exit_code.or(self.exit_signal.map(|signal| 128 + signal))
    }
}

impl ProgramRecord {
    /// Such as `exit code 1` or `stopped`.
    pub fn end_in_words(&self) -> String {
        match (self.ended, self.exit_code, self.exit_signal) {
            (None, ..) => "not started".to_owned(),
            _ if self.timed_out => "ran out of time".to_owned(),
            (Some(Ending::Stopped), None | Some(0), _) => "stopped".to_owned(),
            (Some(Ending::Stopped), Some(code), _) => format!("stopped, with exit code {code}"),
            (Some(Ending::Killed), ..) => "killed, since it did not stop in time".to_owned(),
            (_, Some(code), None) => format!("exit code {code}"),
            (_, _, Some(signal)) => format!("signal {signal}"),
            (_, None, None) => "ended".to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    OnItsOwn,
    /// After our shutdown signal.
    Stopped,
    /// It outlasted `shutdown.within`.
    Killed,
}

/// All that it wrote, of which the logs keep the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramOutput {
    pub stdout_bytes: u64,
    pub stderr_bytes: u64,
}

/// The readings that a program printed under one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrintedMetric {
    pub name: String,
    pub unit: Option<String>,
    pub count: u64,
    pub first: f64,
    pub last: f64,
    pub min: f64,
    pub max: f64,
}
