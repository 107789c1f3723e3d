//! Keeps one busy producer from filling the Inspector.

use std::cell::Cell;

use wiretrial_base::Time;

/// Admits a few frames in each span of time, and counts the rest.
#[derive(Debug)]
pub struct Sampler {
    frames: u32,
    span: Time,
    span_end: Cell<Time>,
    room: Cell<u32>,
    skipped: Cell<u64>,
}

impl Sampler {
    /// Admits `frames` in each `span`, which begins with the first of them.
    pub fn new(frames: u32, span: Time) -> Self {
        let span_end = Cell::new(Time::ZERO);
        Self { frames, span, span_end, room: Cell::new(0), skipped: Cell::new(0) }
    }

    /// If there is room, how many were turned away since the last frame.
    pub(crate) fn admit(&self, now: Time) -> Option<u64> {
        if now >= self.span_end.get() {
            self.span_end.set(now + self.span);
            self.room.set(self.frames);
        }
        let Some(room) = self.room.get().checked_sub(1) else {
            self.skipped.update(|skipped| skipped + 1);
            return None;
        };
        self.room.set(room);
        Some(self.skipped.take())
    }
}
