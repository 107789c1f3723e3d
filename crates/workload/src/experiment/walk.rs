//! Leads branches along the edges of the graph.

use std::cell::{Cell, RefCell};
use std::future::{pending, poll_fn};
use std::task::Poll;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use wiretrial_format::experiment::plan::{Edge, NodeIndex, Port, Step, Test};
use wiretrial_host::Signal;
use wiretrial_record::experiment::message;

use super::branch::{Barrier, Branch};
use super::execution::Execution;
use super::journal::Journal;
use super::node::{self, Done};
use super::stage::Stage;
use super::{NodeTally, Result, codes};

/// Besides the first.
const MOST_BRANCHES: u32 = 1000;
/// Steps that never wait make way this often, for the time limit and for other branches.
const STEPS_A_TURN: u64 = 64;

struct Walk<'r> {
    stage: &'r Stage,
    journal: &'r Journal,
    stop: &'r Signal,
    /// By node.
    barriers: RefCell<Vec<Barrier<'r>>>,
    /// Branches that have been started and not yet had a turn.
    newborn: RefCell<Vec<(Edge, Branch<'r>)>>,
    branches_started: Cell<u32>,
    steps: Cell<u64>,
}

/// Ends when no branch is left.
pub(super) async fn walk(stage: &Stage, journal: &Journal, stop: &Signal) {
    let plan = &stage.plan;
    let entrance = Edge { port: Port::Next, to: plan.start, input: 0, returns: false };
    let walk = Walk {
        stage,
        journal,
        stop,
        barriers: RefCell::new(plan.nodes.iter().map(|_| Barrier::default()).collect()),
        newborn: vec![(entrance, Branch::new(stage.sequence.now()))].into(),
        branches_started: Cell::new(0),
        steps: Cell::new(0),
    };
    if let Some((wait, problem)) = &stage.unsubscribed {
        walk.start_once(*wait);
        return journal.fail(*wait, problem.clone());
    }
    // It polls its futures in the order in which they were woken, so nothing is left to chance.
    let mut branches = FuturesUnordered::new();
    poll_fn(|context| {
        loop {
            let newborn = walk.newborn.take().into_iter();
            branches.extend(newborn.map(|(edge, branch)| walk.follow(edge, branch)));
            match branches.poll_next_unpin(context) {
                Poll::Ready(None) => return Poll::Ready(()),
                Poll::Pending if walk.newborn.borrow().is_empty() => return Poll::Pending,
                _ => {}
            }
        }
    })
    .await;
    walk.conclude();
}

impl<'r> Walk<'r> {
    async fn follow(&self, mut edge: Edge, mut branch: Branch<'r>) {
        loop {
            self.make_way().await;
            if self.journal.failed.is_raised() {
                return;
            }
            let index = edge.to;
            let node = &self.stage.plan.nodes[index];
            let outcome = match &node.step {
                Step::End => return self.reach_end(),
                Step::Join => {
                    let Some(merged) = self.reach_join(edge, branch) else { return };
                    branch = merged;
                    Ok(Done::new(message::joined(node.inputs)))
                }
                Step::Loop { max, until } => {
                    self.turn_loop(edge, *max, until.as_ref(), &mut branch)
                }
                _ => {
                    self.journal.start(index);
                    let (stage, journal) = (self.stage, self.journal);
                    Execution { stage, journal, index, node }.run(&mut branch).await
                }
            };
            match outcome.and_then(|done| Ok((self.leave(index, done.port, &branch)?, done))) {
                Ok((next, done)) => {
                    self.journal.pass(index, done);
                    let Some(next) = next else { return };
                    edge = next;
                }
                Err(error) => return self.journal.fail(index, error),
            }
        }
    }

    async fn make_way(&self) {
        self.steps.update(|steps| steps + 1);
        if self.steps.get().is_multiple_of(STEPS_A_TURN) {
            tokio::task::yield_now().await;
        }
        if self.stop.is_raised() {
            pending().await
        }
    }

    /// Gives the first edge of the output, and starts a branch on each of the others.
    fn leave(&self, index: NodeIndex, port: Port, branch: &Branch<'r>) -> Result<Option<Edge>> {
        let node = &self.stage.plan.nodes[index];
        let is_fork = matches!(node.step, Step::Fork);
        let [first, second] = if is_fork { [Port::Branch1, Port::Branch2] } else { [port; 2] };
        let mut edges = node.edges(first).chain(node.edges(second).filter(|_| is_fork)).copied();
        let own = edges.next();
        for edge in edges {
            if self.branches_started.replace(self.branches_started.get() + 1) >= MOST_BRANCHES {
                return Err(codes::run_too_many_branches(MOST_BRANCHES));
            }
            self.newborn.borrow_mut().push((edge, branch.clone()));
        }
        Ok(own)
    }

    fn reach_end(&self) {
        let end = self.stage.plan.end;
        if self.journal.tally(end, |tally| tally.executions == 0) {
            self.start_once(end);
        }
    }

    fn reach_join(&self, edge: Edge, branch: Branch<'r>) -> Option<Branch<'r>> {
        let barrier = &mut self.barriers.borrow_mut()[edge.to];
        if barrier.held() == 0 {
            self.start_once(edge.to);
        }
        barrier.arrive(edge.input, branch, self.stage.plan.nodes[edge.to].inputs)
    }

    fn turn_loop(
        &self,
        edge: Edge,
        max: u32,
        until: Option<&Test>,
        branch: &mut Branch,
    ) -> Result<Done<'r>> {
        let node = &self.stage.plan.nodes[edge.to];
        let counter = self.start_once(edge.to);
        let finished = if edge.returns { branch.iteration } else { 0 };
        if let Some(until) = until.filter(|_| edge.returns)
            && node::holds(self.stage, node, until, branch, counter)?
        {
            return Ok(Done::new(message::loop_done(finished)).by(Port::Done));
        }
        if finished < max {
            branch.iteration = finished + 1;
            Ok(Done::new(message::loop_iteration(branch.iteration, max)).by(Port::Body))
        } else if until.is_none() {
            Ok(Done::new(message::loop_finished(finished)).by(Port::Done))
        } else if node.is_wired(Port::Limit) {
            Ok(Done::new(message::loop_limit(max)).by(Port::Limit))
        } else {
            Err(codes::loop_limit(max))
        }
    }

    /// Starts a step that has one execution, and gives its number.
    fn start_once(&self, index: NodeIndex) -> u64 {
        self.journal.start(index);
        self.journal.tally(index, NodeTally::begin_execution)
    }

    fn conclude(&self) {
        if self.journal.failed.is_raised() {
            return;
        }
        let (plan, barriers) = (&self.stage.plan, self.barriers.borrow());
        let held = barriers.iter().map(Barrier::held).enumerate().rev();
        match held.filter(|&(_, held)| held > 0).max_by_key(|&(_, held)| held) {
            Some((join, held)) => {
                self.journal.fail(join, codes::run_join_waiting(plan.nodes[join].inputs - held));
            }
            None if self.journal.tally(plan.end, |tally| tally.executions == 0) => {
                self.journal.blame(plan.start, codes::run_no_end());
            }
            None => self.journal.pass(plan.end, Done::new(message::complete())),
        }
    }
}
