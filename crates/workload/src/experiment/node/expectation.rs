//! Watches an inbox until a wait or a `reply` has its answer, or its time is up.

use std::rc::Rc;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::{Port, Until};
use wiretrial_record::experiment::{Message, message};

use super::Done;
use super::goal::{Answer, Goal, Offer, Outcome};
use crate::experiment::inbox::{Arrival, Inbox, Moment};
use crate::experiment::message::Pattern;
use crate::experiment::stage::Stage;
use crate::experiment::{Result, codes};

pub(super) struct Expectation<'p> {
    until: &'p Until,
    goal: Goal<'p>,
    /// The number of the last arrival that it has looked at.
    seen_through: u64,
    unmatched: u64,
    /// What the messages have shown, which waiting longer cannot undo.
    refutation: Option<Box<Diagnostic>>,
}

impl<'p> Expectation<'p> {
    pub(super) fn new(until: &'p Until, goal: Goal<'p>) -> Self {
        Self { until, goal, seen_through: 0, unmatched: 0, refutation: None }
    }

    pub(super) fn is_counting(&self) -> bool {
        self.until.count.is_some()
    }

    /// Looks at what has arrived after `since`. `None` if the time, which runs from `start`, ran out.
    pub(super) async fn meet(
        &mut self,
        stage: &Stage,
        inbox: &Inbox,
        pattern: &Pattern<'_>,
        since: Moment,
        start: Time,
    ) -> Result<Option<Outcome>> {
        if let Some(refutation) = &self.refutation {
            return Err(Diagnostic::clone(refutation));
        }
        let (after, timeout) = (self.seen_through.max(since.arrivals), self.until.timeout);
        if self.is_counting() && inbox.has_dropped_after(after) {
            return Err(codes::wait_overflow(&inbox.name));
        }
        // A count sees what other branches take, and hides nothing from those that are waiting.
        let watch = inbox.watch(after, self.is_counting());
        let mut examine = |arrival: Rc<Arrival>| {
            // A process that wakes late finds what came after the timeout. That never makes a step
            // pass, but it may have come in time, and so can still be one too many.
            let is_late = !stage.host().is_simulated() && arrival.moment.time > start + timeout;
            if is_late && !self.goal.is_full() {
                return Ok(None);
            }
            self.examine(stage, inbox, pattern, since, arrival)
        };
        let watching = async {
            loop {
                if let Some(outcome) = examine(watch.next().await.map_err(|it| *it)?)? {
                    return Ok(Some(outcome));
                }
            }
        };
        if let Some(ending) = stage.host().timeout(timeout, watching).await {
            return ending;
        }
        stage.sequence.settle().await;
        while let Some(arrival) = watch.try_next() {
            if let Some(outcome) = examine(arrival.map_err(|it| *it)?)? {
                return Ok(Some(outcome));
            }
        }
        Ok(self.goal.at_timeout())
    }

    fn examine(
        &mut self,
        stage: &Stage,
        inbox: &Inbox,
        pattern: &Pattern,
        since: Moment,
        arrival: Rc<Arrival>,
    ) -> Result<Option<Outcome>> {
        self.seen_through = arrival.moment.arrivals;
        let is_counting = self.is_counting();
        let mut is_taken = false;
        for matched in arrival.message.matches(pattern, stage.secrets()) {
            let answer = Answer::new(matched, arrival.clone(), arrival.moment.time - since.time);
            let offer = self.goal.offer(answer, inbox, stage.secrets());
            let offer = offer.inspect_err(|it| self.refutation = Some(it.clone().into()))?;
            is_taken |= matches!(offer, Offer::Taken);
            if !is_counting {
                break;
            }
        }
        if !is_taken {
            self.unmatched += 1;
            return Ok(None);
        }
        inbox.remove(&arrival);
        if !is_counting {
            arrival.claim();
        }
        Ok(self.goal.early())
    }

    /// `say` words the summary, the sender and the milliseconds of the last answer.
    pub(super) fn done(
        &self,
        outcome: Outcome,
        say: fn(String, String, u64) -> Message,
    ) -> Done<'p> {
        let Some(last) = outcome.last else { return Done::new(self.silence()) };
        let variable = Some((&*self.until.variable, Rc::new(outcome.value)));
        let message = &last.arrival.message;
        let done = Done::new(say(last.summary, message.from.to_string(), last.latency.as_millis()));
        Done { variable, frame: message.frame, latency: Some(last.latency), ..done }
    }

    pub(super) fn timed_out(&self) -> Done<'p> {
        Done::new(self.silence()).by(Port::Timeout)
    }

    fn silence(&self) -> Message {
        message::timed_out(self.until.timeout.as_millis(), self.unmatched)
    }

    /// The failure of having run out of time.
    pub(super) fn shortfall(&self, inbox: &Inbox) -> Diagnostic {
        let ms = self.until.timeout.as_millis();
        let shortfall = self.goal.shortfall(ms, inbox);
        shortfall.unwrap_or_else(|| codes::wait_timeout(ms, self.unmatched, &inbox.name))
    }

    /// Waits for the `reply` to a send that began at `sent` and left at `start`.
    pub(super) async fn reply(
        mut self,
        stage: &Stage,
        inbox: &Inbox,
        pattern: &Pattern<'_>,
        sent: Moment,
        start: Time,
    ) -> Result<Done<'p>> {
        match self.meet(stage, inbox, pattern, sent, start).await? {
            Some(outcome) => Ok(self.done(outcome, message::replied)),
            None => Err(self.shortfall(inbox)),
        }
    }
}
