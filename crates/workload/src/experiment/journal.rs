//! All that a run tells. Events, errors and results leave through here alone, and are masked here.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Map;
use wiretrial_base::{Diagnostic, Seed, Time, hash_name, mix};
use wiretrial_format::experiment::plan::{ExperimentPlan, NodeIndex, Step};
use wiretrial_host::Signal;
use wiretrial_protocol::Context;
use wiretrial_record::experiment::{Message, RunOutcome, StepEvent, StepState};

use super::node::Done;
use super::stage::{Closed, Stage};
use super::{Finished, NodeTally, codes, is_local};

pub(super) struct Journal {
    context: Context,
    plan: Arc<ExperimentPlan>,
    ids: Vec<Arc<str>>,
    events: Option<Rc<dyn Fn(StepEvent)>>,
    digest: Cell<u64>,
    seed: Seed,
    began: Time,
    began_ms: u64,
    tallies: RefCell<Vec<NodeTally>>,
    first_failure: RefCell<Option<Diagnostic>>,
    /// Raised by the first failure.
    pub failed: Signal,
    was_stopped: Cell<bool>,
}

impl Journal {
    pub(super) fn begin(stage: &Stage, events: Option<Rc<dyn Fn(StepEvent)>>) -> Self {
        let nodes = &stage.plan.nodes;
        Self {
            context: stage.context.clone(),
            plan: stage.plan.clone(),
            ids: nodes.iter().map(|node| node.id.as_str().into()).collect(),
            events,
            digest: Cell::new(0),
            seed: stage.seed,
            began: stage.host().now(),
            began_ms: stage.host().unix_ms(),
            tallies: vec![NodeTally::default(); nodes.len()].into(),
            first_failure: RefCell::default(),
            failed: Signal::default(),
            was_stopped: Cell::new(false),
        }
    }

    pub(super) fn tally<T>(&self, node: NodeIndex, count: impl FnOnce(&mut NodeTally) -> T) -> T {
        count(&mut self.tallies.borrow_mut()[node])
    }

    /// A step begins. It is under way until it has [passed](Self::pass) or [failed](Self::fail).
    pub(super) fn start(&self, node: NodeIndex) {
        self.tally(node, |tally| tally.under_way += 1);
        self.tell(node, StepState::Running, Message::default());
    }

    pub(super) fn tell(&self, node: NodeIndex, state: StepState, message: Message) {
        self.emit(node, state, message, None, |_| {});
    }

    pub(super) fn pass(&self, node: NodeIndex, done: Done) {
        self.tally(node, |tally| tally.under_way -= 1);
        self.emit(node, StepState::Passed, done.message, None, |event| {
            event.frame = done.frame;
            event.load = self.tally(node, |tally| tally.load.last.clone());
            event.vars = done.variable.map(|(name, value)| {
                Map::from_iter([(name.to_owned(), Rc::unwrap_or_clone(value))])
            });
        });
    }

    pub(super) fn retry(&self, node: NodeIndex, message: Message, error: Diagnostic) {
        let error = self.plan.nodes[node].place.blame(error);
        self.emit(node, StepState::Retry, message, Some(error), |_| {});
    }

    pub(super) fn fail(&self, node: NodeIndex, error: Diagnostic) {
        self.tally(node, |tally| tally.under_way -= 1);
        self.blame(node, error);
    }

    /// Fails the run at `node`, whether or not a step of it is under way.
    pub(super) fn blame(&self, node: NodeIndex, error: Diagnostic) {
        let error = self.plan.nodes[node].place.blame(error);
        self.tally(node, |tally| tally.failures += 1);
        self.first_failure.borrow_mut().get_or_insert_with(|| error.clone());
        self.failed.raise();
        self.emit(node, StepState::Failed, Message::default(), Some(error), |event| {
            event.load = self.tally(node, |tally| tally.load.last.clone());
        });
    }

    pub(super) fn stop(&self) {
        self.was_stopped.set(true);
    }

    /// Fails the steps that were at work. Those that only waited for them are not to blame.
    pub(super) fn run_out_of_time(&self, error: Diagnostic) {
        for (index, node) in self.plan.nodes.iter().enumerate() {
            let only_waits = matches!(node.step, Step::Join | Step::End);
            if !only_waits && self.tally(index, |tally| tally.under_way > 0) {
                self.blame(index, error.clone());
            }
        }
        self.first_failure.borrow_mut().get_or_insert(error);
    }

    pub(super) fn finish(self, elapsed: Time, closed: Closed) -> Finished {
        let Closed { mut emulators, mut relays, relay_fault, used_seed } = closed;
        let secrets = &self.context.secrets;
        // Whatever failed may have failed because of this, and whatever passed had less to bear.
        let overload = emulators.iter().find(|(_, it)| it.counts.refused > 0).map(|(node, it)| {
            let error = codes::emulator_overloaded(&it.name, it.counts.refused);
            self.plan.nodes[*node].place.blame(error)
        });
        let error = overload
            .or(relay_fault)
            .or(self.first_failure.take())
            .map(|it| secrets.mask_problem(it));
        emulators.iter_mut().for_each(|(_, record)| secrets.mask_in_place(&mut record.name));
        for relay in &mut relays {
            let profiles = relay.phases.iter_mut().map(|phase| &mut phase.profile);
            profiles.chain([&mut relay.target]).for_each(|text| secrets.mask_in_place(text));
            relay.error = relay.error.take().map(|error| secrets.mask_problem(error));
        }
        Finished {
            outcome: match error {
                _ if self.was_stopped.get() => RunOutcome::Stopped,
                Some(_) => RunOutcome::Failed,
                None => RunOutcome::Passed,
            },
            is_local_fault: error.as_ref().is_some_and(is_local),
            error,
            started_ms: self.began_ms,
            ended_ms: self.began_ms + elapsed.as_millis(),
            elapsed,
            emulators: emulators.into_iter().map(|(_, record)| record).collect(),
            relays,
            nodes: self.tallies.into_inner(),
            used_seed,
            digest: self.digest.get(),
            seed: self.seed,
            plan: self.plan,
        }
    }

    pub(super) fn elapsed(&self) -> Time {
        self.context.host.now() - self.began
    }

    /// `complete` adds what only an event needs, and is not called if nobody takes them.
    fn emit(
        &self,
        node: NodeIndex,
        state: StepState,
        mut message: Message,
        error: Option<Diagnostic>,
        complete: impl FnOnce(&mut StepEvent),
    ) {
        let (at, secrets) = (self.elapsed(), &self.context.secrets);
        // Before the digest, against which a secret could otherwise be guessed.
        secrets.mask_in_place(&mut message.detail);
        let code = error.as_ref().map_or("", |error| &error.code);
        let facts = [node as u64, state as u64, at.0, hash_name(&message.detail), hash_name(code)];
        self.digest.update(|so_far| facts.iter().fold(so_far, |sum, fact| mix(sum ^ fact)));

        let Some(events) = &self.events else { return };
        let (job_id, ts) = (self.context.job_id, self.began_ms + at.as_millis());
        let mut event = StepEvent::new(job_id, ts, at, self.ids[node].clone(), state, message);
        complete(&mut event);
        let params = event.message_params.0.iter_mut().map(|(_, value)| value);
        let variables = event.vars.iter_mut().flat_map(Map::values_mut);
        params.chain(variables).for_each(|value| secrets.mask_json(value));
        event.error = error.map(|error| secrets.mask_problem(error).into());
        events(event);
    }
}
