//! One step of one branch, with its Retry and its Repeat.

use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::{Draws, Purpose};
use wiretrial_format::experiment::plan::{Node, NodeIndex, Repeat, RepeatLimit, Step};
use wiretrial_record::experiment::{StepState, message};

use super::branch::{Branch, Since};
use super::journal::Journal;
use super::node::{self, Done, Errand, Filled};
use super::stage::Stage;
use super::{NodeTally, Result, codes, is_local};

const PROGRESS_INTERVAL: Time = Time::from_secs(1);

pub(super) struct Execution<'r> {
    pub stage: &'r Stage,
    pub journal: &'r Journal,
    pub index: NodeIndex,
    pub node: &'r Node,
}

impl<'r> Execution<'r> {
    /// Leaves in `branch` what the step gave.
    pub(super) async fn run(&self, branch: &mut Branch<'r>) -> Result<Done<'r>> {
        if let Step::Load(plan) = &self.node.step {
            return Box::pin(self.load(plan, branch)).await;
        }
        let host = self.stage.host();
        let began = self.node.repeat.map_or(Time::ZERO, |_| host.now());
        let (mut sends, mut last_told) = (0, Time::ZERO);
        loop {
            let outcome = self.execute(branch, sends == 0).await;
            let Some(repeat) = &self.node.repeat else { return outcome };
            sends += 1;
            let mut done = outcome.map_err(|problem| of_send(sends, problem))?;
            let elapsed = host.now() - began;
            if let Some(pause) = self.pause_after(repeat, sends, elapsed) {
                if elapsed - last_told >= PROGRESS_INTERVAL {
                    last_told = elapsed;
                    self.tell_progress(repeat, sends, elapsed);
                }
                if self.pause(pause).await {
                    continue;
                }
            }
            done.message = message::repeated(sends, elapsed.as_millis());
            return Ok(done);
        }
    }

    /// `None` if that send was the last.
    fn pause_after(&self, repeat: &Repeat, sends: u64, elapsed: Time) -> Option<Time> {
        let mut draws =
            Draws::new(self.stage.seed, Purpose::RepeatJitter, &self.node.id, sends + 1);
        self.stage.note_draw(repeat.jitter > Time::ZERO);
        let pause = repeat.interval + Time::from_millis(draws.below(repeat.jitter.as_millis() + 1));
        let goes_on = match repeat.until {
            RepeatLimit::Count(count) => sends < count,
            RepeatLimit::Duration(duration) => elapsed + pause < duration,
        };
        goes_on.then_some(pause)
    }

    fn tell_progress(&self, repeat: &Repeat, sends: u64, elapsed: Time) {
        let message = match repeat.until {
            RepeatLimit::Count(count) => message::repeating_count(sends, count),
            RepeatLimit::Duration(total) => {
                let total = total.as_millis().div_ceil(1000);
                message::repeating_for(sends, elapsed.as_millis() / 1000, total)
            }
        };
        self.journal.tell(self.index, StepState::Repeating, message);
    }

    /// Says whether the run may go on: a failure elsewhere ends the pause.
    async fn pause(&self, span: Time) -> bool {
        self.journal.failed.unless_raised(self.stage.host().sleep(span)).await.is_some()
    }

    async fn execute(&self, branch: &mut Branch<'r>, is_first: bool) -> Result<Done<'r>> {
        let counter = self.journal.tally(self.index, NodeTally::begin_execution);
        let mut done = match node::fill(self.stage, self.index, branch, counter)? {
            Filled::Done(done) => done,
            Filled::Errand(mut errand) => self.persist(&mut errand, branch, is_first).await?,
        };
        if let Some((name, value)) = &done.variable {
            branch.set(name, value.clone());
        }
        if let Some(response) = done.response.take() {
            branch.response = Some(response);
        }
        Ok(done)
    }

    /// Attempts the errand as often as `retry` allows.
    async fn persist(
        &self,
        errand: &mut Errand<'r>,
        branch: &mut Branch<'r>,
        is_first: bool,
    ) -> Result<Done<'r>> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            if errand.is_action() {
                self.stage.sequence.settle().await;
                let now = self.stage.sequence.now();
                branch.last_action.last_send = now;
                if is_first && attempt == 1 {
                    branch.last_action = Since::at(now);
                }
            }
            let error = match self.judge(errand.attempt(self.stage, branch.last_action).await) {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            // Another attempt could only hide that this machine was not up to the run.
            let is_final = is_local(&error) || self.journal.failed.is_raised();
            let Some(pause) = self.node.retry.pause_after(attempt).filter(|_| !is_final) else {
                return Err(error);
            };
            let message = message::retrying(attempt, self.node.retry.attempts, pause.as_millis());
            self.journal.retry(self.index, message, error.clone());
            if !self.pause(pause).await {
                return Err(error);
            }
            self.journal.tally(self.index, |tally| tally.attempts += 1);
        }
    }

    /// Takes an attempt's latency, and holds its status to `retry.on_status`.
    fn judge(&self, outcome: Result<Done<'r>>) -> Result<Done<'r>> {
        let is_our_fault = outcome.as_ref().is_err_and(is_local);
        if let Some(patience) = self.node.step.patience().filter(|_| !is_our_fault) {
            let latency = outcome.as_ref().ok().and_then(|done| done.latency).unwrap_or(patience);
            self.journal.tally(self.index, |tally| tally.latency.record(latency.0));
        }
        let done = outcome?;
        match done.response.as_ref().map(|response| response.status) {
            Some(status) if self.node.retry_on_status.contains(&status) => {
                Err(codes::http_status_retried(status))
            }
            _ => Ok(done),
        }
    }
}

/// The sends of a Repeat are one step, so only its failure can say which of them it was.
fn of_send(number: u64, mut problem: Diagnostic) -> Diagnostic {
    problem.message = format!("send {number}: {}", problem.message);
    problem.params.insert("send".to_owned(), number.to_string());
    problem
}
