//! What was written and is not yet acknowledged, and how much more may be.
//!
//! Linux charges a buffer for the memory that segments take. Here each is taken to be full, so many
//! short writes fill the buffer later than they would there.

use std::collections::VecDeque;
use std::ops::Range;

use super::contents::Contents;
use super::window::INITIAL_WINDOW;
use super::{Config, payload_of};

/// Linux allows twice the window, at a generous guess of a segment's memory. In payload, that comes
/// to this many quarters of the window.
const QUARTER_WINDOWS: u64 = 15;

pub(super) struct SendBuffer {
    /// The oldest sequence number that is not acknowledged, the next to send, and the next to write.
    pub acked: u64,
    pub next: u64,
    pub end: u64,
    /// Whether a FIN follows, at `end`.
    pub is_finished: bool,
    pub unsent_limit: u64,
    /// Bytes of SACKed segments that have joined their neighbours, and take no books of their own.
    pub joined: u64,
    contents: Contents,
    /// Where unsent writes end.
    pushes: VecDeque<u64>,
    capacity: u64,
    most_capacity: u64,
}

impl SendBuffer {
    pub(super) fn new(config: &Config, start: u64) -> Self {
        let most_capacity = payload_of(config.memory());
        let mut new = Self {
            acked: start,
            next: start,
            end: start,
            is_finished: false,
            unsent_limit: u64::MAX,
            joined: 0,
            contents: Contents::default(),
            pushes: VecDeque::new(),
            capacity: if config.buffer_at_once { most_capacity } else { 0 },
            most_capacity,
        };
        new.fit_window(INITIAL_WINDOW, config.mss);
        new
    }

    pub(super) fn fit_window(&mut self, window: u32, mss: u32) {
        let wanted = u64::from(window) * u64::from(mss) * QUARTER_WINDOWS / 4;
        self.capacity = self.capacity.max(wanted.min(self.most_capacity));
    }

    pub(super) fn unsent(&self) -> u64 {
        self.end.saturating_sub(self.next)
    }

    pub(super) fn held(&self) -> u64 {
        self.end.saturating_sub(self.acked)
    }

    pub(super) fn is_fin_unsent(&self) -> bool {
        self.is_finished && self.next <= self.end
    }

    pub(super) fn is_fin_acked(&self) -> bool {
        self.acked > self.end
    }

    pub(super) fn room(&self) -> u64 {
        let below_limit = self.unsent_limit.saturating_sub(self.unsent());
        self.capacity.saturating_sub(self.charge()).min(below_limit)
    }

    /// Whether there is enough room to wake a writer for.
    pub(super) fn is_roomy(&self) -> bool {
        3 * self.charge() <= 2 * self.capacity && 2 * self.unsent() < self.unsent_limit
    }

    /// Appends `length` bytes, which are generated unless `bytes` has them.
    pub(super) fn append(&mut self, length: u64, bytes: &[u8]) {
        self.contents.insert(self.end, bytes);
        self.end += length;
        if length > 0 {
            self.pushes.push_back(self.end);
        }
    }

    /// Counts `length` more as sent, and says whether a write ends in them.
    pub(super) fn advance(&mut self, length: u32) -> bool {
        self.next += u64::from(length);
        let before = self.pushes.len();
        while self.pushes.pop_front_if(|end| *end <= self.next).is_some() {}
        self.pushes.len() < before
    }

    pub(super) fn acknowledge(&mut self, ack: u64) {
        self.acked = ack;
        self.contents.forget_before(ack);
    }

    pub(super) fn bytes(&self, range: Range<u64>) -> Option<Box<[u8]>> {
        self.contents.get(range)
    }

    /// How much of the capacity is taken.
    fn charge(&self) -> u64 {
        let joined = self.joined.min(self.held());
        self.held() - joined + payload_of(joined)
    }
}
