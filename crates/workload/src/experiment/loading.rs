//! The step that is a load.

use wiretrial_format::experiment::plan::LoadPlan;
use wiretrial_record::experiment::{Message, StepState};

use super::branch::{Branch, Since};
use super::execution::Execution;
use super::node::Done;
use super::{NodeTally, Result};
use crate::load::{Load, Order};

impl<'r> Execution<'r> {
    pub(super) async fn load(&self, plan: &LoadPlan, branch: &mut Branch<'r>) -> Result<Done<'r>> {
        let Self { stage, journal, index, node } = *self;
        journal.tally(index, NodeTally::begin_execution);
        stage.sequence.settle().await;
        branch.last_action = Since::at(stage.sequence.now());
        branch.response = None;

        let counted = journal.tally(index, |tally| tally.load.counter);
        let order = Order {
            plan: plan.clone(),
            id: node.id.clone(),
            seed: stage.seed,
            job_id: stage.context.job_id,
            first_counter: counted + 1,
            variables: branch.variables(),
            secrets: stage.context.secrets.clone(),
            inspector: stage.context.inspector.clone(),
            memory: stage.http.memory().clone(),
        };
        let load = Load::new(stage.host(), order);
        journal.tally(index, |tally| tally.load.counter += load.planned());
        let mut entry = Entry { execution: self, load: &load, counted, is_made: false };
        let tell = |message| journal.tell(index, StepState::Load, message);
        let is_whole = load.run(&journal.failed, tell).await;
        entry
            .make(is_whole)
            .map(Done::new)
            .map_err(|problem| plan.request.url.place().blame(problem))
    }
}

/// Enters a load's figures in the journal, even if the run ends before the load does.
struct Entry<'a> {
    execution: &'a Execution<'a>,
    load: &'a Load,
    /// The node's `counter` before the load.
    counted: u64,
    is_made: bool,
}

impl Entry<'_> {
    fn make(&mut self, is_whole: bool) -> Result<Message> {
        self.is_made = true;
        let measured = self.load.conclude(is_whole);
        self.execution.stage.note_draw(self.load.used_seed());
        self.execution.journal.tally(self.execution.index, |tally| {
            tally.latency.merge(&measured.latency);
            let loads = &mut tally.load;
            loads.counts.add(&measured.counts);
            loads.counter = loads.counter.max(self.counted + measured.numbers_used);
            loads.is_cut_short |= !measured.is_valid;
            loads.last = Some(measured.record.into());
        });
        measured.verdict
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        if !self.is_made {
            // The run has its own reason for ending.
            let _ = self.make(false);
        }
    }
}
