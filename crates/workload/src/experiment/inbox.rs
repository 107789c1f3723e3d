//! What a source has received and no wait has taken yet.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use slab::Slab;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_host::Host;

use super::message::Message;

const MOST_MESSAGES: usize = 1024;
const MOST_BYTES: usize = 64 << 20;

/// A socket's reader is woken in one turn and may get its own only after the caller's next.
const QUIET_TURNS: u32 = 2;
/// A flood never ends, and must not hold up a step for ever.
const MOST_SETTLING_TURNS: u32 = 64;

/// A point in a run. Many things share one instant of virtual time, so the count of arrivals says
/// which came first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub arrivals: u64,
    pub time: Time,
}

/// Puts the arrivals of all a run's inboxes in one order.
pub(super) struct Sequence {
    host: Host,
    arrivals: Cell<u64>,
    has_inbox: Cell<bool>,
}

impl Sequence {
    pub(super) fn new(host: Host) -> Rc<Self> {
        Rc::new(Self { host, arrivals: Cell::new(0), has_inbox: Cell::new(false) })
    }

    pub(super) fn now(&self) -> Moment {
        Moment { arrivals: self.arrivals.get(), time: self.host.now() }
    }

    /// Lets the sources hand in what their sockets already hold, so that it counts as earlier than
    /// whatever the caller does next.
    pub(super) async fn settle(&self) {
        if self.has_inbox.get() {
            self.give_turns().await;
        }
    }

    /// Lets the other tasks run until they have nothing more to hand in.
    pub(super) async fn give_turns(&self) {
        let mut quiet_turns = 0;
        for _ in 0..MOST_SETTLING_TURNS {
            let before = self.arrivals.get();
            tokio::task::yield_now().await;
            quiet_turns = if self.arrivals.get() == before { quiet_turns + 1 } else { 0 };
            if quiet_turns == QUIET_TURNS {
                return;
            }
        }
    }
}

pub(super) struct Arrival {
    /// Counts this arrival too.
    pub moment: Moment,
    pub message: Message,
    is_claimed: Cell<bool>,
}

/// Bounded: the oldest message makes room for a new one.
pub(super) struct Inbox {
    /// What the source is called in an error.
    pub name: String,
    sequence: Rc<Sequence>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Rc<Arrival>>,
    bytes: usize,
    /// The number of the newest arrival that was dropped.
    last_dropped: u64,
    death: Option<Box<Diagnostic>>,
    watchers: Slab<Watcher>,
}

struct Watcher {
    /// Its own list, so that neither a burst nor another wait can hide a message from it.
    unseen: VecDeque<Rc<Arrival>>,
    waker: Option<Waker>,
}

impl Inbox {
    pub(super) fn new(sequence: &Rc<Sequence>, name: String) -> Rc<Self> {
        sequence.has_inbox.set(true);
        Rc::new(Self { name, sequence: sequence.clone(), state: RefCell::default() })
    }

    pub(super) fn deliver(&self, message: Message) {
        self.deliver_as_of(None, message);
    }

    /// For a message that is known to have been here at `time` already. In virtual time nothing is
    /// handed in late.
    pub(super) fn deliver_as_of(&self, time: Option<Time>, message: Message) {
        self.sequence.arrivals.update(|count| count + 1);
        let mut moment = self.sequence.now();
        moment.time = time.filter(|_| !self.sequence.host.is_simulated()).unwrap_or(moment.time);
        let arrival = Rc::new(Arrival { moment, message, is_claimed: Cell::new(false) });
        let state = &mut *self.state.borrow_mut();
        for (_, watcher) in &mut state.watchers {
            watcher.unseen.push_back(arrival.clone());
            watcher.wake();
        }
        state.bytes += arrival.message.size();
        state.queue.push_back(arrival);
        while (state.queue.len() > MOST_MESSAGES || state.bytes > MOST_BYTES)
            && let Some(oldest) = state.queue.pop_front()
        {
            state.bytes -= oldest.message.size();
            state.last_dropped = oldest.moment.arrivals;
        }
    }

    /// Says that nothing more can arrive, and why. The first cause stays.
    pub(super) fn close(&self, cause: Diagnostic) {
        let state = &mut *self.state.borrow_mut();
        state.death.get_or_insert(cause.into());
        state.watchers.iter_mut().for_each(|(_, watcher)| watcher.wake());
    }

    /// Whether a message that came after the first `arrivals` of the run found no room.
    pub(super) fn has_dropped_after(&self, arrivals: u64) -> bool {
        self.state.borrow().last_dropped > arrivals
    }

    /// Shows what came after the first `arrivals` of the run, and all that is still to come. The
    /// watch has no bound of its own, so it must be read for as long as it is held.
    pub(super) fn watch(&self, arrivals: u64, shows_claimed: bool) -> Watch<'_> {
        let state = &mut *self.state.borrow_mut();
        let first = state.queue.partition_point(|it| it.moment.arrivals <= arrivals);
        let unseen = state.queue.range(first..).cloned().collect();
        let key = state.watchers.insert(Watcher { unseen, waker: None });
        Watch { inbox: self, key, shows_claimed }
    }

    /// Hides a message from the waits that begin later.
    pub(super) fn remove(&self, arrival: &Arrival) {
        let state = &mut *self.state.borrow_mut();
        if let Ok(index) = state.queue.binary_search_by_key(&arrival.moment, |it| it.moment) {
            state.queue.remove(index);
            state.bytes -= arrival.message.size();
        }
    }
}

impl Arrival {
    /// Makes it the answer of one wait, and so of no other.
    pub(super) fn claim(&self) {
        self.is_claimed.set(true);
    }
}

impl Watcher {
    fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

pub(super) struct Watch<'a> {
    inbox: &'a Inbox,
    key: usize,
    shows_claimed: bool,
}

impl Watch<'_> {
    /// The next message if there is one already; after the last, why the source died.
    pub(super) fn try_next(&self) -> Option<Result<Rc<Arrival>, Box<Diagnostic>>> {
        let state = &mut *self.inbox.state.borrow_mut();
        let unseen = &mut state.watchers[self.key].unseen;
        while let Some(arrival) = unseen.pop_front() {
            if self.shows_claimed || !arrival.is_claimed.get() {
                return Some(Ok(arrival));
            }
        }
        state.death.clone().map(Err)
    }

    pub(super) async fn next(&self) -> Result<Rc<Arrival>, Box<Diagnostic>> {
        poll_fn(|context| match self.try_next() {
            Some(next) => Poll::Ready(next),
            None => {
                let watchers = &mut self.inbox.state.borrow_mut().watchers;
                watchers[self.key].waker = Some(context.waker().clone());
                Poll::Pending
            }
        })
        .await
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.inbox.state.borrow_mut().watchers.remove(self.key);
    }
}
