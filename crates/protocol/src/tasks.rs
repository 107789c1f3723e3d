//! Tasks that nobody waits for, but that must end with their owner.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use wiretrial_host::{Host, Task};

/// A task leaves when it ends.
#[derive(Default)]
pub(crate) struct Tasks {
    running: Rc<RefCell<BTreeMap<u64, Task<()>>>>,
    started: Cell<u64>,
}

impl Tasks {
    pub(crate) fn len(&self) -> usize {
        self.running.borrow().len()
    }

    pub(crate) fn spawn(&self, host: &Host, work: impl Future<Output = ()> + 'static) {
        let (running, key) = (self.running.clone(), self.started.replace(self.started.get() + 1));
        let task = host.spawn(work.map(move |()| drop(running.borrow_mut().remove(&key))));
        self.running.borrow_mut().insert(key, task);
    }

    /// Returns when they have let go of all that they held.
    pub(crate) async fn cancel_all(&self) {
        join_all(self.running.take().into_values().map(Task::cancel)).await;
    }

    /// Cancels them without waiting.
    pub(crate) fn clear(&self) {
        drop(self.running.take());
    }
}
