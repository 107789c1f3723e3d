//! Holds items until they are due. Those in order wait in a ring, and only overtakers in a heap.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

use wiretrial_base::Time;

#[derive(Clone, Debug)]
pub struct DelayLine<T> {
    /// Kept here so that asking for it reads no other memory.
    next_due: Time,
    last_due: Time,
    in_order: VecDeque<(Time, T)>,
    overtakers: BinaryHeap<Overtaker<T>>,
    overtaker_count: u64,
}

#[derive(Clone, Debug)]
struct Overtaker<T> {
    due: Time,
    /// Keeps those that are due together in order.
    number: u64,
    item: T,
}

impl<T> Default for DelayLine<T> {
    fn default() -> Self {
        Self {
            next_due: Time::NEVER,
            last_due: Time::ZERO,
            in_order: VecDeque::new(),
            overtakers: BinaryHeap::new(),
            overtaker_count: 0,
        }
    }
}

impl<T> DelayLine<T> {
    /// Takes an item whose time is not known yet. It must be released before the next is staged.
    ///
    /// An item that waits here, not beside the line, is copied once less: the copy of one that
    /// was just written stalls the processor for a third of a frame's whole cost.
    #[inline(always)]
    pub fn stage(&mut self, item: T) {
        self.in_order.push_back((Time::NEVER, item));
    }

    /// Gives the staged item its time, and says whether it will overtake an earlier one.
    #[inline(always)]
    pub fn release(&mut self, due: Time, keep_order: bool) -> bool {
        let overtakes = due < self.last_due && !keep_order;
        if overtakes {
            self.release_overtaker(due);
        } else if let Some(staged) = self.in_order.back_mut() {
            self.last_due = self.last_due.max(due);
            staged.0 = self.last_due;
            self.next_due = self.next_due.min(self.last_due);
        }
        overtakes
    }

    /// [`Time::NEVER`] when it is empty.
    #[inline]
    pub fn next_due(&self) -> Time {
        self.next_due
    }

    #[inline(always)]
    pub fn pop(&mut self, now: Time) -> Option<T> {
        if self.next_due > now {
            return None;
        }
        if self.in_order.front().is_none_or(|(due, _)| *due != self.next_due) {
            self.move_overtaker_to_front();
        }
        let (_, item) = self.in_order.pop_front()?;
        let in_order = self.in_order.front().map_or(Time::NEVER, |(due, _)| *due);
        self.next_due =
            self.overtakers.peek().map_or(in_order, |overtaker| overtaker.due.min(in_order));
        Some(item)
    }

    /// In no particular order.
    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.in_order
            .iter()
            .map(|(_, item)| item)
            .chain(self.overtakers.iter().map(|overtaker| &overtaker.item))
    }

    #[inline(never)]
    fn release_overtaker(&mut self, due: Time) {
        self.overtaker_count += 1;
        let number = self.overtaker_count;
        self.overtakers.extend(self.in_order.pop_back().map(|(_, item)| Overtaker {
            due,
            number,
            item,
        }));
        self.next_due = self.next_due.min(due);
    }

    #[inline(never)]
    fn move_overtaker_to_front(&mut self) {
        if let Some(Overtaker { due, item, .. }) = self.overtakers.pop() {
            self.in_order.push_front((due, item));
        }
    }
}

impl<T> Ord for Overtaker<T> {
    /// Reversed, since the heap gives its greatest first.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.due, other.number).cmp(&(self.due, self.number))
    }
}

impl<T> PartialOrd for Overtaker<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Overtaker<T> {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl<T> Eq for Overtaker<T> {}
