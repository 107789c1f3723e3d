//! The five waits, which differ only in their source and their pattern.

use wiretrial_expr::Filling;
use wiretrial_format::experiment::plan::{Node, NodeIndex, Port, Step};
use wiretrial_record::experiment::message;

use super::Done;
use super::expectation::Expectation;
use super::goal::Goal;
use crate::experiment::Result;
use crate::experiment::branch::Since;
use crate::experiment::message::Pattern;
use crate::experiment::stage::Stage;

/// Another attempt goes on where the last one ended.
pub(in crate::experiment) struct Wait<'p> {
    index: NodeIndex,
    node: &'p Node,
    expectation: Expectation<'p>,
    pattern: Pattern<'p>,
}

impl<'p> Wait<'p> {
    /// `None` if the node is no wait.
    pub(super) fn fill(
        index: NodeIndex,
        node: &'p Node,
        filling: &mut Filling,
    ) -> Result<Option<Self>> {
        let (pattern, until) = match &node.step {
            Step::WaitOsc(it) => (Pattern::Osc(it.pattern.fill(filling)?), &it.until),
            Step::WaitUdp(it) => (Pattern::Payload(it.pattern.fill(filling)?), &it.until),
            Step::WaitMqtt(it) => (Pattern::Payload(it.pattern.fill(filling)?), &it.until),
            Step::WaitWs(it) => (Pattern::Payload(it.pattern.fill(filling)?), &it.until),
            Step::WaitHttp(it) => (Pattern::Request(it.pattern.fill(filling)?), &it.until),
            _ => return Ok(None),
        };
        Ok(Some(Self {
            index,
            node,
            expectation: Expectation::new(until, Goal::of(until)),
            pattern,
        }))
    }

    pub(super) async fn attempt(&mut self, stage: &Stage, since: Since) -> Result<Done<'p>> {
        let inbox = match &self.node.step {
            Step::WaitWs(wait) => stage.websocket(wait.source)?.inbox.clone(),
            _ => stage.sources.inboxes[&self.index].clone(),
        };
        let expectation = &mut self.expectation;
        // What is counted is the effect of the whole action, duplicates from its retries included.
        let since = if expectation.is_counting() { since.first_send } else { since.last_send };
        match expectation.meet(stage, &inbox, &self.pattern, since, stage.host().now()).await? {
            Some(answer) => Ok(expectation.done(answer, message::matched).by(Port::Matched)),
            None if self.node.is_wired(Port::Timeout) => Ok(expectation.timed_out()),
            None => Err(expectation.shortfall(&inbox)),
        }
    }
}
