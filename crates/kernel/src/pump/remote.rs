//! How the thread that leads a run steers the pump, and hears from it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use rustix::event::{EventfdFlags, eventfd};
use wiretrial_network::{AppliedStep, Counters, Step};

/// Something for the pump to do to the phase's model, with the way back for its answer.
pub(super) enum Errand {
    Apply(Vec<Step>, Sender<Vec<AppliedStep>>),
    Count(Sender<Vec<Counters>>),
}

pub struct Remote {
    waker: OwnedFd,
    /// The zero of the pump's clock. The phase may begin before the pump's thread does.
    pub(super) epoch: Instant,
    pub(super) origin: OnceLock<Instant>,
    pub(super) phase_end: OnceLock<Instant>,
    finished: AtomicBool,
    /// After the phase: all that was sent in it has left the links.
    pub(super) settled: AtomicBool,
    /// After the phase: no frame at all is on its way.
    pub(super) empty: AtomicBool,
    errands: Sender<Errand>,
    /// The pump takes it, so that no one waits for a pump that is gone.
    inbox: Mutex<Option<Receiver<Errand>>>,
}

impl Remote {
    pub fn new() -> io::Result<Self> {
        let (origin, phase_end, finished, settled, empty) = Default::default();
        let (errands, inbox) = channel();
        Ok(Self {
            errands,
            inbox: Mutex::new(Some(inbox)),
            waker: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?,
            epoch: Instant::now(),
            origin,
            phase_end,
            finished,
            settled,
            empty,
        })
    }

    /// The measured phase begins now. Gives that moment.
    pub fn begin(&self) -> Instant {
        *self.waking(self.origin.get_or_init(Instant::now))
    }

    /// Generated flows send nothing after `at`, which is not in the future.
    pub fn end_phase(&self, at: Instant) {
        self.waking(self.phase_end.get_or_init(|| at));
    }

    /// Waits until the live steps of one event have been applied at their time. Gives none of them
    /// if the model has passed that time, and `None` once the phase is over.
    pub fn apply(&self, steps: Vec<Step>) -> Option<Vec<AppliedStep>> {
        self.ask(|answer| Errand::Apply(steps, answer))
    }

    /// By direction. `None` once the pump is gone.
    pub fn counters(&self) -> Option<Vec<Counters>> {
        self.ask(Errand::Count)
    }

    fn ask<T>(&self, errand: impl FnOnce(Sender<T>) -> Errand) -> Option<T> {
        let (answer, answered) = channel();
        self.waking(self.errands.send(errand(answer))).ok()?;
        answered.recv().ok()
    }

    pub(super) fn take_inbox(&self) -> Option<Receiver<Errand>> {
        self.inbox.lock().ok()?.take()
    }

    pub fn finish(&self) {
        self.finished.store(true, Ordering::Release);
        self.waking(());
    }

    pub fn is_settled(&self) -> bool {
        self.settled.load(Ordering::Acquire)
    }

    /// [`Self::is_empty`] is false until the pump has looked anew.
    pub fn look_again(&self) {
        self.empty.store(false, Ordering::Release);
    }

    pub fn is_empty(&self) -> bool {
        self.empty.load(Ordering::Acquire)
    }

    pub(super) fn is_finished(&self) -> bool {
        self.finished.load(Ordering::Acquire)
    }

    pub(super) fn waker(&self) -> BorrowedFd<'_> {
        self.waker.as_fd()
    }

    pub(super) fn clear_waker(&self) {
        rustix::io::read(&self.waker, &mut [0; 8]).ok();
    }

    fn waking<T>(&self, value: T) -> T {
        // It fails only when the counter is full, and the pump is awake then.
        rustix::io::write(&self.waker, &1u64.to_ne_bytes()).ok();
        value
    }
}
