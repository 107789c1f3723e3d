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
    earliest: Key,
    /// Nodes 2n and 2n + 1 are pair n, whose winner is node n. The slots are the last nodes.
    pairs: Vec<[Key; 2]>,
    salts: Vec<u64>,
}

impl Deadlines {
    /// `salts` are the hashes of the slots' names.
    pub(crate) fn new(salts: Vec<u64>) -> Self {
        Self { earliest: Key::MAX, pairs: vec![[Key::MAX; 2]; salts.len()], salts }
    }

    /// The earliest deadline and its slot; [`Time::NEVER`] if none is set.
    #[inline]
    pub(crate) fn earliest(&self) -> (Time, usize) {
        (Time((self.earliest >> 64) as u64), self.earliest as u32 as usize)
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: usize, at: Time) {
        let tie_breaker =
            (at.0 ^ self.salts[slot]).wrapping_mul(0x9e37_79b9_7f4a_7c15) & !0xffff_ffff;
        let mut key = Key::from(at.0) << 64 | Key::from(tie_breaker | slot as u64);
        let pairs = &mut self.pairs[..];
        let mut node = pairs.len() + slot;
        while node > 1 {
            let pair = &mut pairs[node / 2];
            pair[node % 2] = key;
            let rival = pair[1 - node % 2];
            key = select_unpredictable(rival < key, rival, key);
            node /= 2;
        }
        self.earliest = key;
    }
}
