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
    /// Says whether the item will overtake one that was pushed earlier.
    #[inline]
    pub fn push(&mut self, due: Time, keep_order: bool, item: T) -> bool {
        let overtakes = due < self.last_due && !keep_order;
        if overtakes {
            self.overtaker_count += 1;
            self.overtakers.push(Overtaker { due, number: self.overtaker_count, item });
            self.next_due = self.next_due.min(due);
        } else {
            self.last_due = self.last_due.max(due);
            self.in_order.push_back((self.last_due, item));
            self.next_due = self.next_due.min(self.last_due);
        }
        overtakes
    }

    /// [`Time::NEVER`] when it is empty.
    #[inline]
    pub fn next_due(&self) -> Time {
        self.next_due
    }

    #[inline]
    pub fn pop(&mut self, now: Time) -> Option<T> {
        if self.next_due > now {
            return None;
        }
        let item = if self.in_order.front()?.0 == self.next_due {
            self.in_order.pop_front()?.1
        } else {
            self.overtakers.pop()?.item
        };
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

    /// Discards everything, and says how many items that was.
    pub fn clear(&mut self) -> u64 {
        let old = std::mem::take(self);
        (old.in_order.len() + old.overtakers.len()) as u64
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
