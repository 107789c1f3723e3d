//! Decides what a program's end means.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Instant;

use wiretrial_base::Diagnostic;
use wiretrial_format::Plan;
use wiretrial_record::{Ending, ProgramOutput, ProgramRecord};

use super::capture::Output;
use super::readings::SpanReadings;
use super::supervised::Supervised;
use super::{nanoseconds_since, problem};

/// How one program fared.
#[derive(Clone, Debug)]
pub struct ProgramOutcome {
    /// `catalogue::program` gives its metrics.
    pub record: ProgramRecord,
    /// What it printed in each span of `plan.expect.spans` that is about it, for
    /// `catalogue::printed`. Empty if it never started.
    pub spans: Vec<SpanReadings>,
    pub failure: Option<ProgramFailure>,
}

/// Why a program fails its run: it ended badly, or it is `until` and reached `duration`.
#[derive(Clone, Debug)]
pub struct ProgramFailure {
    pub diagnostic: Diagnostic,
    /// The run counts against the checks on the program, and does not by itself fail a set.
    pub is_counted: bool,
}

impl Supervised<'_> {
    /// Whether the run has failed so that nothing more is to be learned from it.
    pub(super) fn ends_the_phase(&self) -> bool {
        self.bad_end().is_some() && !self.program.may_fail && !self.is_counted
    }

    fn ending(&self) -> Option<Ending> {
        let Some((status, ended)) = self.end else { return self.killed_at.map(|_| Ending::Killed) };
        Some(match self.asked_to_stop_at.filter(|asked| *asked <= ended) {
            None => Ending::OnItsOwn,
            Some(_) if self.killed_at.is_some() && status.signal() == Some(libc::SIGKILL) => {
                Ending::Killed
            }
            Some(_) => Ending::Stopped,
        })
    }

    /// Once asked to stop, a program may exit with any code, since many report the interruption
    /// as an error, and it may find that its peer has gone first. It may not crash.
    fn bad_end(&self) -> Option<ExitStatus> {
        let (status, _) = self.end?;
        let is_crash = |signal| signal != self.shutdown_signal() && signal != libc::SIGPIPE;
        let is_bad = match self.ending()? {
            Ending::OnItsOwn => !status.success(),
            Ending::Stopped => status.signal().is_some_and(is_crash),
            Ending::Killed => false,
        };
        is_bad.then_some(status)
    }

    /// A program with neither `ready` nor `stop` has a job to finish, so being stopped is no
    /// success for it: a client that hangs must not pass for one that worked.
    fn has_succeeded(&self) -> bool {
        let is_meant_to_be_stopped = self.program.ready.is_some() || self.program.stop.is_some();
        let ended_as_meant = match self.ending() {
            Some(Ending::OnItsOwn) => true,
            Some(Ending::Stopped) => is_meant_to_be_stopped && self.ready_at.is_some(),
            Some(Ending::Killed) | None => false,
        };
        ended_as_meant && self.bad_end().is_none() && !self.timed_out
    }

    /// Called once it has been shut down.
    pub(super) fn into_outcome(
        mut self,
        plan: &Plan,
        origin: Instant,
    ) -> Result<ProgramOutcome, Diagnostic> {
        let program = self.program;
        let time = |instant| nanoseconds_since(origin, instant);
        let mut record = ProgramRecord {
            id: program.id.clone(),
            node: plan.topology.node(program.node).name.clone(),
            run: program.run.clone(),
            started_ns: self.launched.as_ref().map(|launched| time(launched.at)),
            ready_ns: self.ready_at.map(time),
            ended_ns: self.end.map(|(_, at)| time(at)),
            ended: self.ending(),
            exit_code: self.end.and_then(|(status, _)| status.code()),
            exit_signal: self.end.and_then(|(status, _)| status.signal()),
            succeeded: self.has_succeeded(),
            timed_out: self.timed_out,
            ..ProgramRecord::default()
        };
        let mut spans = Vec::new();
        if let Some(mut capture) = self.launched.take().and_then(|launched| launched.capture) {
            let mut output = capture.finish();
            note_streams(&output, &mut record)?;
            spans = std::mem::take(&mut output.readings).finish(origin, &mut record)?;
        }
        let failure = if self.timed_out {
            Some(problem::timed_out(program, plan.duration, &record.stderr_tail))
        } else {
            (self.bad_end().filter(|_| !program.may_fail))
                .map(|status| problem::ended_badly(program, status, &record.stderr_tail))
        };
        let is_counted = self.is_counted;
        let failure = failure.map(|diagnostic| ProgramFailure { diagnostic, is_counted });
        Ok(ProgramOutcome { record, spans, failure })
    }
}

fn note_streams(output: &Output, record: &mut ProgramRecord) -> Result<(), Diagnostic> {
    let [stdout, stderr] = &output.logs;
    record.stdout_file = stdout.file_name()?;
    record.stderr_file = stderr.file_name()?;
    record.stderr_tail = output.stderr_tail();
    record.output = ProgramOutput { stdout_bytes: stdout.bytes, stderr_bytes: stderr.bytes };
    record.lines_dropped = stdout.lines_dropped() + stderr.lines_dropped();
    Ok(())
}
