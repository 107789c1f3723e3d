//! How the streams of a relay share its memory.
//!
//! No stream waits for another: one that holds nothing always has room, and one that holds
//! something gets room again by sending it. So stalled readers slow the others at worst.

use std::cell::{Cell, RefCell};

use crate::relay::budget::{Budget, MOST_BYTES};

/// Bulk is read into buffers of this size, which are used again.
pub(super) const BLOCK: usize = 256 << 10;
const MOST_OF_A_STREAM: usize = 64 << 20;
/// The last of the budget, of which a stream may hold only a small part of what is left.
const RESERVE: usize = 32 << 20;
const PARTS_OF_RESERVE: usize = 32;
/// What a stream that holds nothing may take, even beyond the budget.
const LEAST_ROOM: usize = 1 << 10;

#[derive(Default)]
pub(super) struct Memory {
    spare: RefCell<Vec<Vec<u8>>>,
    /// How many streams hold more than a block.
    large_claims: Cell<usize>,
}

impl Memory {
    pub(super) fn claim<'a>(&'a self, budget: &'a Budget) -> Claim<'a> {
        Claim { memory: self, budget, bytes: Cell::new(0) }
    }

    pub(super) fn block(&self) -> Vec<u8> {
        self.spare.borrow_mut().pop().unwrap_or_else(|| vec![0; BLOCK])
    }

    /// Keeps a buffer if it is a block.
    pub(super) fn recycle(&self, buffer: Vec<u8>) {
        let mut spare = self.spare.borrow_mut();
        if buffer.len() == BLOCK && spare.len() < MOST_OF_A_STREAM / BLOCK {
            spare.push(buffer);
        }
    }

    pub(super) fn shrink(&self) {
        self.spare.take();
    }
}

/// What one stream holds.
pub(super) struct Claim<'a> {
    pub memory: &'a Memory,
    budget: &'a Budget,
    bytes: Cell<usize>,
}

impl Claim<'_> {
    pub(super) fn bytes(&self) -> usize {
        self.bytes.get()
    }

    pub(super) fn set(&self, bytes: usize) {
        let before = self.bytes.replace(bytes);
        self.budget.take(bytes);
        self.budget.give_back(before);
        let large = &self.memory.large_claims;
        large.set(large.get() + usize::from(bytes > BLOCK) - usize::from(before > BLOCK));
    }

    /// How much more it may hold.
    pub(super) fn room(&self) -> usize {
        let (held, free) = (self.bytes(), self.budget.free());
        let even_share = (MOST_BYTES - RESERVE) / self.memory.large_claims.get().max(1);
        let of_share = even_share.min(MOST_OF_A_STREAM).saturating_sub(held);
        let of_reserve = (free.min(RESERVE) / PARTS_OF_RESERVE).saturating_sub(held);
        let least = if held == 0 { LEAST_ROOM } else { 0 };
        of_share.min(free.saturating_sub(RESERVE)).max(of_reserve).max(least)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.set(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled<'a>(memory: &'a Memory, budget: &'a Budget) -> Claim<'a> {
        let claim = memory.claim(budget);
        while claim.room() > 0 {
            claim.set(claim.bytes() + claim.room());
        }
        claim
    }

    #[test]
    fn streams_that_never_let_go_stay_within_the_limits_and_leave_room() {
        let (memory, budget) = (Memory::default(), Budget::default());
        let claims: Vec<_> = (0..200).map(|_| filled(&memory, &budget)).collect();
        assert_eq!(claims[0].bytes(), 64 << 20);
        assert!(claims.iter().map(Claim::bytes).sum::<usize>() <= 256 << 20);
        assert!(claims[19].bytes() > 2 * BLOCK && claims[199].bytes() > LEAST_ROOM);
        let more: Vec<_> = (0..1000).map(|_| filled(&memory, &budget)).collect();
        assert_eq!(more[999].bytes(), LEAST_ROOM);
        drop((claims, more));
        assert_eq!(filled(&memory, &budget).bytes(), 64 << 20);
    }

    #[test]
    fn busy_streams_come_to_even_shares() {
        let (memory, budget) = (Memory::default(), Budget::default());
        let claims: Vec<_> = (0..8).map(|_| filled(&memory, &budget)).collect();
        for claim in claims.iter().cycle().take(8 * 100) {
            claim.set(claim.bytes().saturating_sub(1 << 20));
            claim.set(claim.bytes() + claim.room());
        }
        assert_eq!(claims.iter().map(Claim::bytes).collect::<Vec<_>>(), [28 << 20; 8]);
    }
}
