//! A set of sequence numbers. Changes are cheap near either end, which is where TCP makes them.

use std::collections::VecDeque;
use std::ops::Range;

/// In order; no two touch.
#[derive(Default)]
pub(super) struct Ranges(VecDeque<Range<u64>>);

impl Ranges {
    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number after the highest.
    pub(super) fn end(&self) -> Option<u64> {
        self.0.back().map(|last| last.end)
    }

    pub(super) fn around(&self, seq: u64) -> Option<&Range<u64>> {
        self.0.get(self.first_reaching(seq)).filter(|range| range.contains(&seq))
    }

    /// Adds `new`, and tells `added` each part of it that was missing, in order.
    pub(super) fn insert(&mut self, new: Range<u64>, mut added: impl FnMut(Range<u64>)) {
        let first = self.first_reaching(new.start);
        let (mut merged, mut covered, mut after) = (new.clone(), new.start, first);
        while let Some(old) = self.0.get(after).filter(|old| old.start <= new.end) {
            if covered < old.start {
                added(covered..old.start);
            }
            covered = old.end;
            merged = merged.start.min(old.start)..merged.end.max(old.end);
            after += 1;
        }
        if covered < new.end {
            added(covered..new.end);
        }
        if after == first {
            return self.0.insert(first, merged);
        }
        self.0[first] = merged;
        if after > first + 1 {
            self.0.drain(first + 1..after);
        }
    }

    /// Takes out the lowest range, if it starts at or before `seq`.
    pub(super) fn pop_from(&mut self, seq: u64) -> Option<Range<u64>> {
        self.0.pop_front_if(|first| first.start <= seq)
    }

    /// The place of the first range that ends at or after `seq`.
    fn first_reaching(&self, seq: u64) -> usize {
        const NEWEST: usize = 4;
        let newest = self.0.iter().rev().take(NEWEST).take_while(|it| it.end >= seq).count();
        if newest < NEWEST {
            self.0.len() - newest
        } else {
            self.0.partition_point(|range| range.end < seq)
        }
    }
}
