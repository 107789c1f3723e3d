//! One thread's share of a load: a dispatcher that keeps time, and workers that send.
//!
//! The schedule is the queue, so a backlog takes no memory. Workers are started as they are needed
//! and last as long as the load.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::iter::Peekable;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Poll, Waker};

use futures_util::future::select;
use tokio::sync::Notify;
use wiretrial_base::Time;
use wiretrial_expr::{Draws, Purpose};
use wiretrial_host::{Host, Task, Vigil};
use wiretrial_protocol::http::{Client, Request};
use wiretrial_protocol::{Context, transport};

use super::pace::{Pace, TICK, Turn};
use super::schedule::{Schedule, Ticket};
use super::tally::{Fate, Outcome};
use super::{GRACE, MOST_IN_FLIGHT, Result, Shared, codes, requests};

/// Above this many requests a second, a thread no longer wakes for each.
const DENSE_RATE: f64 = 4000.0;
/// Up to this many, it can afford to stay awake for an answer that is about to come.
const SPARSE_RATE: f64 = 2000.0;
/// When it is this far behind by its own fault, the machine gives up.
const LONGEST_OWN_LAG: Time = Time::from_secs(2);
/// How often the dispatcher looks at a backlog that only answers can shorten.
const WATCH: Time = Time::from_millis(5);
/// How long a load that is stopped waits for the answers that are still out.
const LAST_CALL: Time = Time::from_millis(500);
/// How many outcomes a thread gathers before it takes a tally that others use too.
const BATCH: usize = 64;

struct Lane {
    shared: Arc<Shared>,
    host: Host,
    client: Client,
    vigil: Vigil,
    fixed: Option<Rc<Request>>,
    most_workers: usize,
    schedule: RefCell<Peekable<Schedule>>,
    /// Whether requests are overdue, so that a worker that is done takes the next by itself.
    has_backlog: Cell<bool>,
    /// Absent in virtual time.
    pace: Option<RefCell<Pace>>,
    workers: Cell<usize>,
    /// The last to have worked is the first to work again.
    idle: RefCell<Vec<(Rc<Seat>, Waker)>>,
    /// Tells the dispatcher that a backlog is gone, or that no request is in flight.
    relief: Notify,
    is_closing: Cell<bool>,
    outcomes: RefCell<Vec<Outcome>>,
}

/// Where a worker finds its next request.
type Seat = Cell<Option<Ticket>>;

/// Sends the requests whose number leaves `index` when divided by the number of lanes.
pub(super) async fn run(shared: Arc<Shared>, host: Host, index: usize) {
    match Lane::new(shared.clone(), host.clone(), index) {
        // As a task it queues behind the workers, and so notices when they keep the thread busy.
        Ok(lane) => host.spawn(Rc::new(lane).lead()).await,
        Err(problem) => shared.break_off(problem),
    }
}

impl Lane {
    fn new(shared: Arc<Shared>, host: Host, index: usize) -> Result<Self> {
        let Shared { order, curve, lanes, .. } = &*shared;
        let context = Context {
            secrets: order.secrets.clone(),
            job_id: order.job_id,
            inspector: order.inspector.clone(),
            ..Context::new(host.clone(), "experiment")
        };
        let draws = Draws::new(order.seed, Purpose::Poisson, &order.id, 0);
        let slots = order.plan.concurrency.unwrap_or(MOST_IN_FLIGHT) as usize;
        let start = Turn { busy: host.busy_time(), ..Turn::default() };
        Ok(Self {
            client: Client::remembering(context, order.memory.clone()),
            vigil: Vigil::default(),
            fixed: requests::fixed(order, &host)?,
            most_workers: (slots + index) / lanes,
            schedule: Schedule::new(curve, draws, index as u64, *lanes as u64).peekable().into(),
            has_backlog: Cell::new(false),
            pace: (!host.is_simulated()).then(|| Pace::new(start).into()),
            workers: Cell::new(0),
            idle: RefCell::default(),
            relief: Notify::new(),
            is_closing: Cell::new(false),
            outcomes: RefCell::default(),
            host,
            shared,
        })
    }

    /// From the load's start.
    fn now(&self) -> Time {
        self.host.now() - self.shared.start
    }

    async fn lead(self: Rc<Self>) {
        let (mut workers, stop) = (Vec::new(), &self.shared.stop);
        let whole_load = async {
            self.dispatch(&mut workers).await;
            self.host.sleep_until(self.shared.start + self.shared.curve.duration).await;
            self.close().await;
        };
        if stop.unless_raised(whole_load).await.is_none() {
            self.host.timeout(LAST_CALL, self.close()).await;
        }
        self.hand_in();
        if let Some(pace) = &self.pace {
            let mut tally = self.shared.tally();
            tally.strain = tally.strain.max(pace.borrow().strain);
        }
    }

    /// Waits for the requests in flight.
    async fn close(&self) {
        self.has_backlog.set(false);
        self.is_closing.set(true);
        while self.idle.borrow().len() < self.workers.get() {
            self.relief.notified().await;
        }
    }

    async fn dispatch(self: &Rc<Self>, workers: &mut Vec<Task<()>>) {
        let (mut wake_at, start) = (Time::ZERO, self.shared.start);
        while let Some(first) = self.next_ticket() {
            let now = self.now();
            let growth = self.pace.as_ref().map_or(usize::MAX, |pace| {
                let (lateness, lag) = (now - wake_at, now - first.due);
                let mut pace = pace.borrow_mut();
                pace.observe(Turn { now, lateness, lag, busy: self.host.busy_time() });
                pace.growth(workers.len())
            });
            self.hand_out(now, growth, workers);
            self.hand_in();

            let Some(next) = self.next_ticket() else { return };
            let next_tick = if self.pace.is_some() { now + TICK } else { now };
            self.has_backlog.set(next.due <= now);
            if self.has_backlog.get() {
                let expiry = next.due + GRACE + self.own_lag() + Time(1);
                wake_at =
                    if self.is_full() { expiry.clamp(next_tick, now + WATCH) } else { next_tick };
                select(pin!(self.host.sleep_until(start + wake_at)), pin!(self.relief.notified()))
                    .await;
            } else if next.rate > DENSE_RATE * self.shared.lanes as f64 {
                wake_at = next.due.max(next_tick);
                self.host.sleep_until(start + wake_at).await;
            } else {
                wake_at = next.due;
                self.host.sleep_until_sharp(start + wake_at).await;
            }
            // A turn that took long may find its next one due, before any worker has run.
            if self.pace.is_some() && self.has_backlog.get() {
                tokio::task::yield_now().await;
            }
        }
    }

    /// Gives what is due to idle workers, and to at most `growth` new ones.
    fn hand_out(self: &Rc<Self>, now: Time, growth: usize, workers: &mut Vec<Task<()>>) {
        let most = self.most_workers.min(workers.len().saturating_add(growth));
        self.give_up_on_overdue(now);
        while !self.idle.borrow().is_empty() || workers.len() < most {
            let Some(ticket) = self.take_if(|it| it.due <= now) else { return };
            if let Some((seat, waker)) = self.idle.borrow_mut().pop() {
                seat.set(Some(ticket));
                waker.wake();
            } else {
                workers.push(self.host.spawn(self.clone().work(ticket)));
                self.workers.set(workers.len());
            }
        }
    }

    fn give_up_on_overdue(&self, now: Time) {
        let is_full = self.is_full();
        let patience = if is_full { GRACE + self.own_lag() } else { Time::NEVER };
        let is_behind = patience > LONGEST_OWN_LAG;
        while let Some(ticket) = self.take_if(|it| now - it.due > patience.min(LONGEST_OWN_LAG)) {
            let fate = match self.shared.order.plan.concurrency {
                _ if is_behind => {
                    self.shared.stop.raise();
                    Fate::Overdue
                }
                Some(_) => {
                    self.pace.iter().for_each(|pace| pace.borrow_mut().blame_the_server());
                    Fate::Missed
                }
                None => {
                    self.shared.break_off(codes::load_too_many_in_flight(MOST_IN_FLIGHT));
                    Fate::Local
                }
            };
            self.note(Outcome { ticket, fate, began: ticket.due, own_delay: Time::ZERO });
        }
    }

    async fn work(self: Rc<Self>, mut ticket: Ticket) {
        let seat = Rc::new(Seat::default());
        loop {
            self.send(ticket).await;
            ticket = match self.take_from_backlog() {
                Some(next) => next,
                None => self.rest(&seat).await,
            };
        }
    }

    fn take_from_backlog(&self) -> Option<Ticket> {
        if !self.has_backlog.get() || self.shared.stop.is_raised() {
            return None;
        }
        let now = self.now();
        let next = self.take_if(|it| it.due <= now);
        if next.is_none() {
            self.has_backlog.set(false);
            self.relief.notify_one();
        }
        next
    }

    async fn rest(&self, seat: &Rc<Seat>) -> Ticket {
        let mut is_listed = false;
        poll_fn(|context| {
            if !std::mem::replace(&mut is_listed, true) {
                self.idle.borrow_mut().push((seat.clone(), context.waker().clone()));
                if self.is_closing.get() {
                    self.relief.notify_one();
                }
            }
            seat.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    async fn send(&self, ticket: Ticket) {
        let fill = || requests::fill(&self.shared.order, &self.host, ticket.number);
        let request = match self.fixed.clone().map_or_else(fill, Ok) {
            Ok(request) => request,
            Err(problem) => return self.shared.break_off(problem),
        };
        let began = self.now();
        let wait = began - ticket.due;
        let waited_for_room = self.has_backlog.get() && self.workers.get() == self.most_workers;
        let own_delay = if waited_for_room { wait.min(self.own_lag()) } else { wait };
        let answer = pin!(self.client.measure(&request));
        let is_sparse = ticket.rate <= SPARSE_RATE && self.pace.is_some();
        let answer =
            if is_sparse { self.vigil.keep(&self.host, answer).await } else { answer.await };
        let fate = match answer {
            Ok(figures) => Fate::Answered(figures),
            Err(problem) if transport::is_local(&problem) => {
                self.shared.break_off(problem);
                Fate::Local
            }
            Err(problem) => Fate::Unanswered(problem.code),
        };
        let has_failed = matches!(fate, Fate::Unanswered(_));
        self.note(Outcome { ticket, fate, began, own_delay });
        if has_failed && self.has_backlog.get() {
            // It may have failed without waiting for anything, as may the whole backlog.
            tokio::task::yield_now().await;
        }
    }

    fn next_ticket(&self) -> Option<Ticket> {
        self.schedule.borrow_mut().peek().copied()
    }

    fn take_if(&self, is_wanted: impl FnOnce(&Ticket) -> bool) -> Option<Ticket> {
        self.schedule.borrow_mut().next_if(is_wanted)
    }

    fn is_full(&self) -> bool {
        self.workers.get() == self.most_workers && self.idle.borrow().is_empty()
    }

    fn own_lag(&self) -> Time {
        self.pace.as_ref().map_or(Time::ZERO, |pace| pace.borrow().own_lag)
    }

    fn note(&self, outcome: Outcome) {
        self.outcomes.borrow_mut().push(outcome);
        if self.shared.lanes == 1 || self.outcomes.borrow().len() >= BATCH {
            self.hand_in();
        }
    }

    fn hand_in(&self) {
        let mut outcomes = self.outcomes.borrow_mut();
        if !outcomes.is_empty() {
            let mut tally = self.shared.tally();
            outcomes.drain(..).for_each(|outcome| tally.add(outcome));
        }
    }
}
