//! Real time. All sleepers wait in order of deadline behind one alarm of the system, because
//! tokio's timers round to a millisecond.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use wiretrial_base::Time;

use crate::sharp::Sharpness;
use crate::system::Alarm;

pub(crate) struct Clock {
    zero: Cell<Instant>,
    /// By deadline, then in the order in which they were made.
    sleepers: RefCell<BTreeMap<(Instant, u64), Waker>>,
    sleeps_made: Cell<u64>,
    /// When the alarm will ring. It is left alone when that sleeper leaves, so a timeout that is
    /// not reached costs no system call.
    alarm_at: Cell<Option<Instant>>,
    alarm_keeper: Cell<Option<Waker>>,
    pub sharpness: Sharpness,
}

impl Clock {
    pub(crate) fn new() -> Self {
        Self {
            zero: Cell::new(Instant::now()),
            sleepers: RefCell::default(),
            sleeps_made: Cell::new(0),
            alarm_at: Cell::new(None),
            alarm_keeper: Cell::new(None),
            sharpness: Sharpness::default(),
        }
    }

    pub(crate) fn zero(&self) -> Instant {
        self.zero.get()
    }

    pub(crate) fn set_zero(&self, zero: Instant) {
        self.zero.set(zero);
    }

    pub(crate) fn now(&self) -> Time {
        Time::from(self.zero().elapsed())
    }

    pub(crate) fn sleep(self: &Rc<Self>, from: Instant, span: Duration) -> Sleep {
        let number = self.sleeps_made.replace(self.sleeps_made.get() + 1);
        Sleep { clock: self.clone(), key: from.checked_add(span).map(|at| (at, number)) }
    }

    /// Must be polled for as long as anything sleeps.
    pub(crate) async fn wake_sleepers(&self) -> io::Result<Infallible> {
        let mut alarm = Alarm::new()?;
        poll_fn(|context| {
            self.alarm_keeper.set(Some(context.waker().clone()));
            loop {
                if let Some(next) = self.wake_due().filter(|&next| self.is_before_alarm(next)) {
                    alarm.set(next)?;
                    self.alarm_at.set(Some(next));
                }
                if self.alarm_at.get().is_none() {
                    return Poll::Pending;
                }
                ready!(alarm.poll_ring(context))?;
                self.alarm_at.set(None);
            }
        })
        .await
    }

    /// Gives the earliest deadline that is left.
    fn wake_due(&self) -> Option<Instant> {
        let now = Instant::now();
        let mut sleepers = self.sleepers.borrow_mut();
        loop {
            let first = sleepers.first_entry()?;
            let (deadline, _) = *first.key();
            if deadline > now {
                return Some(deadline);
            }
            first.remove().wake();
        }
    }

    fn is_before_alarm(&self, deadline: Instant) -> bool {
        self.alarm_at.get().is_none_or(|alarm| deadline < alarm)
    }
}

pub(crate) struct Sleep {
    clock: Rc<Clock>,
    /// `None` is later than the system can count.
    key: Option<(Instant, u64)>,
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        let Some(key @ (deadline, _)) = self.key else { return Poll::Pending };
        if Instant::now() >= deadline {
            return Poll::Ready(());
        }
        self.clock.sleepers.borrow_mut().insert(key, context.waker().clone());
        if self.clock.is_before_alarm(deadline)
            && let Some(keeper) = self.clock.alarm_keeper.take()
        {
            keeper.wake();
        }
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if let Some(key) = &self.key {
            self.clock.sleepers.borrow_mut().remove(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sleeper_that_leaves_is_forgotten() {
        let clock = Rc::new(Clock::new());
        let mut sleep = clock.sleep(Instant::now(), Duration::from_secs(3600));
        assert!(Pin::new(&mut sleep).poll(&mut Context::from_waker(Waker::noop())).is_pending());
        assert_eq!(clock.sleepers.borrow().len(), 1);
        drop(sleep);
        assert!(clock.sleepers.borrow().is_empty());
    }
}
