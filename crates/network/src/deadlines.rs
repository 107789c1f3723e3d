//! One deadline for each of a fixed number of slots, and the earliest of them: a tournament tree.
//!
//! Equal deadlines are ordered by a hash of the time and the slot's name. Ordering them by slot
//! would hand every free place in a full queue to the same one of two flows that keep step, which
//! no real network does.

use std::hint::select_unpredictable;

use wiretrial_base::Time;

/// Time, tie-breaker and slot, from the high bits down, so that one comparison orders them.
type Key = u128;

#[derive(Clone, Debug)]
pub(crate) struct Deadlines {
    /// Node n has children 2n and 2n + 1; the second half are the slots.
    tree: Vec<Key>,
    salts: Vec<u64>,
}

impl Deadlines {
    /// `salts` are the hashes of the slots' names.
    pub(crate) fn new(salts: Vec<u64>) -> Self {
        Self { tree: vec![Key::MAX; 2 * salts.len().max(1)], salts }
    }

    /// The earliest deadline and its slot; [`Time::NEVER`] if none is set.
    #[inline]
    pub(crate) fn earliest(&self) -> (Time, usize) {
        let key = self.tree[1];
        (Time((key >> 64) as u64), key as u32 as usize)
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: usize, at: Time) {
        let tie_breaker =
            (at.0 ^ self.salts[slot]).wrapping_mul(0x9e37_79b9_7f4a_7c15) & !0xffff_ffff;
        let mut key = Key::from(at.0) << 64 | Key::from(tie_breaker | slot as u64);
        let mut node = self.salts.len() + slot;
        self.tree[node] = key;
        while node > 1 {
            let rival = self.tree[node ^ 1];
            key = select_unpredictable(rival < key, rival, key);
            node /= 2;
            self.tree[node] = key;
        }
    }
}
