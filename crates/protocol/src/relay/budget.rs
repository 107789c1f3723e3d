//! The memory that a relay may fill with traffic that is not due yet.

use std::cell::Cell;

pub(super) const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Budget {
    held: Cell<usize>,
}

impl Budget {
    /// So one who asks first goes over the limit by one piece at most.
    pub(super) fn has_room(&self) -> bool {
        self.held.get() < MOST_BYTES
    }

    pub(super) fn free(&self) -> usize {
        MOST_BYTES.saturating_sub(self.held.get())
    }

    pub(super) fn take(&self, bytes: usize) {
        self.held.update(|held| held + bytes);
    }

    pub(super) fn give_back(&self, bytes: usize) {
        self.held.update(|held| held - bytes);
    }
}
