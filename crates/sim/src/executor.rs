//! Tasks and their sleeps, on one thread. Tasks run in the order in which they were woken, and
//! sleepers wake by deadline and then by age, so nothing here is left to chance.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker, ready};

use slab::Slab;
use wiretrial_base::Time;
use wiretrial_network::NodeId;

/// After this many calls that did not wait, a task must let the others have their turn.
const CALLS_PER_TURN: u32 = 128;

/// What a task is called in an error: the function that it runs, and where.
pub(crate) type TaskName = (&'static str, Option<NodeId>);

#[derive(Default)]
pub(crate) struct Executor {
    now: Cell<Time>,
    tasks: RefCell<Slab<Entry>>,
    woken: Arc<Woken>,
    /// The tasks of the round under way. Kept for its capacity.
    round: Cell<Vec<usize>>,
    sleepers: RefCell<BTreeMap<(Time, u64), Waker>>,
    sleeps_made: Cell<u64>,
    /// No sleeper is due before this.
    next_alarm: Cell<Time>,
    calls_left: Cell<u32>,
    /// Turns and calls since the time last moved.
    effort: Cell<u64>,
}

struct Entry {
    name: TaskName,
    ticket: Arc<Ticket>,
    /// Absent during its turn.
    work: Option<Work>,
    is_cancelled: bool,
}

struct Work {
    future: Pin<Box<dyn Future<Output = ()>>>,
    waker: Waker,
}

/// The line of tasks that wait for a turn. A waker must be safe to send to another thread.
#[derive(Default)]
struct Woken {
    keys: Mutex<Vec<usize>>,
    /// Spares the lock when there is none.
    is_any: AtomicBool,
}

struct Ticket {
    key: usize,
    is_in_line: AtomicBool,
    line: Arc<Woken>,
}

impl Woken {
    fn keys(&self) -> MutexGuard<'_, Vec<usize>> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Ticket {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.is_in_line.swap(true, Ordering::AcqRel) {
            let mut keys = self.line.keys();
            keys.push(self.key);
            self.line.is_any.store(true, Ordering::Release);
        }
    }
}

impl Executor {
    #[inline]
    pub(crate) fn now(&self) -> Time {
        self.now.get()
    }

    /// Moves the time on, and wakes the sleepers that are due.
    #[inline]
    pub(crate) fn advance(&self, now: Time) {
        if self.now.replace(now) < now {
            self.effort.set(0);
        }
        if self.next_alarm.get() <= now {
            let mut sleepers = self.sleepers.borrow_mut();
            while let Some(first) = sleepers.first_entry().filter(|first| first.key().0 <= now) {
                first.remove().wake();
            }
            self.next_alarm.set(sleepers.keys().next().map_or(Time::NEVER, |key| key.0));
        }
    }

    /// When a sleeper may next be due.
    #[inline]
    pub(crate) fn poll_timeout(&self) -> Time {
        self.next_alarm.get()
    }

    pub(crate) fn effort(&self) -> u64 {
        self.effort.get()
    }

    pub(crate) fn task_count(&self) -> usize {
        self.tasks.borrow().len()
    }

    pub(crate) fn task_names(&self) -> BTreeSet<TaskName> {
        self.tasks.borrow().iter().map(|(_, entry)| entry.name).collect()
    }

    #[inline]
    pub(crate) fn has_woken(&self) -> bool {
        self.woken.is_any.load(Ordering::Acquire)
    }

    /// Gives a turn to each task that has been woken, and tells `took_turn` its name.
    pub(crate) fn run_round(&self, mut took_turn: impl FnMut(TaskName)) {
        let mut round = self.round.take();
        {
            let mut keys = self.woken.keys();
            std::mem::swap(&mut round, &mut keys);
            self.woken.is_any.store(false, Ordering::Release);
        }
        round.drain(..).filter_map(|key| self.give_turn(key)).for_each(&mut took_turn);
        self.round.set(round);
    }

    /// A task that has ended may still be in line. If another has its key, that wakes for nothing.
    fn give_turn(&self, key: usize) -> Option<TaskName> {
        let (name, mut work) = {
            let mut tasks = self.tasks.borrow_mut();
            let entry = tasks.get_mut(key)?;
            entry.ticket.is_in_line.store(false, Ordering::Release);
            (entry.name, entry.work.take()?)
        };
        self.calls_left.set(CALLS_PER_TURN);
        self.effort.update(|effort| effort + 1);
        let is_done = work.future.as_mut().poll(&mut Context::from_waker(&work.waker)).is_ready();
        let mut tasks = self.tasks.borrow_mut();
        if is_done || tasks[key].is_cancelled {
            tasks.remove(key);
            // The work may hold other tasks, which dropping it cancels.
            drop(tasks);
        } else {
            tasks[key].work = Some(work);
        }
        Some(name)
    }

    /// Every call that may be ready at once asks this first, so that no loop keeps the thread.
    #[inline]
    pub(crate) fn poll_call(&self, context: &Context) -> Poll<()> {
        let Some(left) = self.calls_left.get().checked_sub(1) else {
            context.waker().wake_by_ref();
            return Poll::Pending;
        };
        self.calls_left.set(left);
        self.effort.update(|effort| effort + 1);
        Poll::Ready(())
    }

    pub(crate) fn spawn<F: Future + 'static>(
        self: &Rc<Self>,
        name: TaskName,
        work: F,
    ) -> Task<F::Output> {
        let outcome = Rc::new(RefCell::new(Outcome::Awaited(None)));
        let kept = outcome.clone();
        // Boxed first, or the block would have room for it twice.
        let work = Box::pin(work);
        let future = Box::pin(async move {
            if let Outcome::Awaited(Some(waker)) = kept.replace(Outcome::Ready(work.await)) {
                waker.wake();
            }
        });
        let mut tasks = self.tasks.borrow_mut();
        let key = tasks.vacant_key();
        let ticket = Arc::new(Ticket { key, is_in_line: false.into(), line: self.woken.clone() });
        ticket.wake_by_ref();
        let work = Some(Work { future, waker: ticket.clone().into() });
        tasks.insert(Entry { name, ticket, work, is_cancelled: false });
        Task { executor: self.clone(), key, outcome }
    }

    fn cancel(&self, key: usize) {
        let mut tasks = self.tasks.borrow_mut();
        let Some(entry) = tasks.get_mut(key) else { return };
        entry.is_cancelled = true;
        let ended = entry.work.is_some().then(|| tasks.remove(key));
        drop(tasks);
        drop(ended);
    }

    /// Tasks hold the executor, so they must be dropped for it to be.
    pub(crate) fn cancel_all(&self) {
        drop(self.tasks.take());
    }

    pub(crate) fn sleep_until(self: &Rc<Self>, deadline: Time) -> Sleep {
        let number = self.sleeps_made.replace(self.sleeps_made.get() + 1);
        Sleep { executor: self.clone(), key: (deadline, number), waker: None }
    }
}

/// Awaiting it gives the work's outcome. Dropping it cancels the work, at once.
#[must_use = "dropping a task cancels it"]
pub struct Task<T> {
    executor: Rc<Executor>,
    key: usize,
    outcome: Rc<RefCell<Outcome<T>>>,
}

enum Outcome<T> {
    Awaited(Option<Waker>),
    Ready(T),
    Taken,
}

impl<T> Task<T> {
    #[inline]
    pub fn is_finished(&self) -> bool {
        !matches!(*self.outcome.borrow(), Outcome::Awaited(_))
    }

    /// The outcome, once, if the work is done.
    pub fn take_outcome(&self) -> Option<T> {
        match self.is_finished().then(|| self.outcome.replace(Outcome::Taken))? {
            Outcome::Ready(value) => Some(value),
            _ => None,
        }
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<T> {
        if let Outcome::Awaited(waker) = &mut *self.outcome.borrow_mut() {
            *waker = Some(context.waker().clone());
        }
        self.take_outcome().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        if !self.is_finished() {
            self.executor.cancel(self.key);
        }
    }
}

/// Ends at its deadline.
pub struct Sleep {
    executor: Rc<Executor>,
    key: (Time, u64),
    /// What it left with the executor. A task is polled for many reasons, and need not do so again.
    waker: Option<Waker>,
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        let (deadline, executor) = (self.key.0, &self.executor);
        if deadline <= executor.now() {
            ready!(executor.poll_call(context));
            return Poll::Ready(());
        }
        let is_known = self.waker.as_ref().is_some_and(|it| it.will_wake(context.waker()));
        if !is_known && deadline != Time::NEVER {
            executor.sleepers.borrow_mut().insert(self.key, context.waker().clone());
            executor.next_alarm.update(|next| next.min(deadline));
            self.waker = Some(context.waker().clone());
        }
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if self.waker.is_some() && self.key.0 > self.executor.now() {
            self.executor.sleepers.borrow_mut().remove(&self.key);
        }
    }
}
