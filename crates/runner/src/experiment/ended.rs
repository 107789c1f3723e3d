//! A run that has ended, and the two forms in which it is written with all its steps.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use wiretrial_base::Diagnostic;
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_record::experiment::ExperimentRecord;
use wiretrial_workload::experiment::Finished;

use super::steps::Steps;
use crate::Error;
use crate::report::STEPS_LINE;
use crate::secrets::masked;

pub struct Ended {
    pub job_id: u64,
    /// Masked, as are the steps.
    pub record: ExperimentRecord,
    /// It failed through this machine, and so says nothing of its peers.
    pub is_local_fault: bool,
    /// Where its report is, or why that could not be written. A stopped run has none.
    pub report: Option<Result<PathBuf, Error>>,
    pub(super) steps: Steps,
}

impl Ended {
    /// Why it says nothing of its peers.
    pub fn fault(&self) -> Option<Error> {
        self.record.error.clone().filter(|_| self.is_local_fault).map(Error::of_opening)
    }

    pub fn report_path(&self) -> Option<&Path> {
        self.report.as_ref()?.as_deref().ok()
    }

    pub fn report_error(&self) -> Option<&Error> {
        self.report.as_ref()?.as_ref().err()
    }

    /// Writes the result as one JSON object without a line break, led by the keys of `lead`.
    pub fn write_result(&self, lead: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
        let mut head = self.without_steps(lead)?;
        head.truncate(head.len() - "}".len());
        out.write_all(&head)?;
        out.write_all(b",\"steps\":[")?;
        self.steps.join_to(out)?;
        out.write_all(b"]}")
    }

    /// The same object for one who has had the steps already.
    pub fn without_steps(&self, lead: &impl Serialize) -> io::Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Head<'a, Lead> {
            #[serde(flatten)]
            lead: Lead,
            job_id: u64,
            overridden: bool,
            #[serde(flatten)]
            record: &'a ExperimentRecord,
            #[serde(skip_serializing_if = "Option::is_none")]
            report_path: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            report_error: Option<&'a Diagnostic>,
        }
        Ok(serde_json::to_vec(&Head {
            lead,
            job_id: self.job_id,
            overridden: !self.record.overrides.is_empty(),
            record: &self.record,
            report_path: self.report_path().map(|path| path.display().to_string()),
            report_error: self.report_error().and_then(|error| error.diagnostics().first()),
        })?)
    }

    pub(super) fn write_report(&self, out: &mut impl Write) -> io::Result<()> {
        write_report(&self.record, &self.steps, out)
    }
}

/// The steps come last, so that the history need not read them.
pub(crate) fn write_report(
    record: &ExperimentRecord,
    steps: &Steps,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut head = serde_json::to_vec_pretty(record)?;
    head.truncate(head.len() - "\n}".len());
    head.extend(b",\n".iter().chain(STEPS_LINE.as_bytes()));
    out.write_all(&head)?;
    steps.copy_to(out)?;
    out.write_all(b"\n  ]\n}\n")
}

pub(crate) fn record_of(
    plan: &ExperimentPlan,
    finished: &Finished,
    secrets: &Secrets,
) -> ExperimentRecord {
    ExperimentRecord {
        experiment: plan.name.clone(),
        seed: finished.seed,
        profile: plan.profile.clone(),
        overrides: masked(&plan.overrides, secrets),
        params: masked(&plan.params, secrets),
        started_ms: finished.started_ms,
        ended_ms: finished.ended_ms,
        elapsed_ns: finished.elapsed,
        outcome: finished.outcome,
        error: finished.error.clone(),
        emulators: finished.emulators.clone(),
        impairments: finished.relays.clone(),
        nodes: finished.node_records(),
        ..ExperimentRecord::default()
    }
}
