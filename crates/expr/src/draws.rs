//! The seeded streams of an experiment. The format fixes them draw for draw, so that a file gives
//! the same values from the same seed in every tool that reads it.

use wiretrial_base::{Seed, hash_name, mix};

/// The increment of SplitMix64.
const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// What is drawn for. Each has its own streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Purpose {
    Template = 0,
    RepeatJitter = 0x6a69_7474_6572_0001,
    Poisson = 0x6c6f_6164_0000_0001,
    /// An emulator's choice among weighted responses.
    Pick = 0x7069_636b_0000_0001,
    /// An emulator's jitter.
    Delay = 0x6465_6c61_7900_0001,
}

#[derive(Clone, Debug)]
pub struct Draws {
    state: u64,
}

impl Draws {
    /// The stream of the `number`-th execution of the node or rule `label`.
    pub fn new(seed: Seed, purpose: Purpose, label: &str, number: u64) -> Self {
        let key = seed.0 ^ purpose as u64 ^ hash_name(label).rotate_left(17);
        // The first output is discarded.
        Self { state: (key ^ number.wrapping_mul(GAMMA)).wrapping_add(GAMMA) }
    }

    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(GAMMA);
        mix(self.state)
    }

    /// Uniform on `0..bound`.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.below_wide(bound.into())
    }

    /// `bound` is at most 2^64.
    pub(crate) fn below_wide(&mut self, bound: u128) -> u64 {
        ((u128::from(self.bits()) * bound) >> 64) as u64
    }

    /// Uniform on [0, 1).
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}
