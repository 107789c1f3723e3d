//! The memory that a relay may fill with traffic that is not due yet.

use std::cell::Cell;

use tokio::sync::Notify;

const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Budget {
    held: Cell<usize>,
    room: Notify,
}

impl Budget {
    /// So one who asks first goes over the limit by one piece at most.
    pub(super) fn has_room(&self) -> bool {
        self.held.get() < MOST_BYTES
    }

    /// Returns when it has room.
    pub(super) async fn room(&self) {
        while !self.has_room() {
            self.room.notified().await;
        }
    }

    pub(super) fn take(&self, bytes: usize) {
        self.held.update(|held| held + bytes);
    }

    pub(super) fn give_back(&self, bytes: usize) {
        let was_full = !self.has_room();
        self.held.update(|held| held - bytes);
        if was_full && self.has_room() {
            self.room.notify_waiters();
        }
    }
}
