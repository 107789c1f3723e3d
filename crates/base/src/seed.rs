//! Every random choice comes from a stream that is keyed by names, so adding a link or a flow
//! moves nobody else's draws. The maths is `libm`'s, which gives the same bits on every platform.

use std::fmt;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Probability;

/// The root of all randomness in a run or a set.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Seed(pub u64);

impl Seed {
    /// A seed of at most 2^53 − 1, which JavaScript and spreadsheets keep exactly.
    pub fn from_bits(bits: u64) -> Self {
        Self(bits & ((1 << 53) - 1))
    }

    /// The seed of the run at `index` (from 0) in the set that has this seed.
    pub fn for_run(self, index: u64) -> Self {
        Self::from_bits(derive(self.0, index.wrapping_add(0xa24b_aed4_963e_e407)))
    }

    /// The seed of everything whose names begin with `names`.
    pub fn within(self, names: &[&str]) -> Self {
        Self(names.iter().fold(self.0, |key, name| derive(key.wrapping_add(1), hash_name(name))))
    }

    /// The stream that belongs to `names`, such as `["link", "radio", "forward", "loss"]`.
    pub fn stream(self, names: &[&str]) -> Stream {
        Stream { generator: Xoshiro256PlusPlus::seed_from_u64(self.within(names).0), used: false }
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The finaliser of SplitMix64: a bijection that spreads every input bit over the output.
#[inline]
pub fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// 64-bit FNV-1a, which unlike the standard library's hash never changes.
pub fn hash_name(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn derive(seed: u64, value: u64) -> u64 {
    mix(mix(seed) ^ mix(value))
}

/// One consumer's sequence of draws.
#[derive(Clone, Debug)]
pub struct Stream {
    generator: Xoshiro256PlusPlus,
    used: bool,
}

impl Stream {
    /// Whether anything was drawn. A run that used no stream is the same for every seed.
    pub fn used(&self) -> bool {
        self.used
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.used = true;
        self.generator.next_u64()
    }

    /// Uniform on (0, 1].
    #[inline]
    pub fn unit(&mut self) -> f64 {
        ((self.bits() >> 11) + 1) as f64 / (1u64 << 53) as f64
    }

    /// Uniform on `0..bound`.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    #[inline]
    pub fn exponential(&mut self, mean: f64) -> f64 {
        -libm::log(self.unit()) * mean
    }

    /// How many trials fail before the first that succeeds with `chance`; `u64::MAX` if none will.
    /// A certain outcome takes no draw.
    pub fn misses_before_hit(&mut self, chance: Probability) -> u64 {
        match chance {
            Probability::NEVER => u64::MAX,
            Probability::ALWAYS => 0,
            _ => (libm::log(self.unit()) / libm::log1p(-chance.as_f64())) as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_seed_is_the_formats_derivation_cut_to_53_bits() {
        assert_eq!(Seed(7).for_run(0), Seed(13_836_799_946_177_249_161 % (1 << 53)));
    }

    #[test]
    fn names_hash_as_fnv_1a() {
        assert_eq!(hash_name("foobar"), 0x8594_4171_f739_67e8);
    }

    #[test]
    fn streams_differ_by_name_order_and_seed() {
        let first = |seed, names: &[&str]| Seed(seed).stream(names).bits();
        let draws = [
            first(1, &["a", "b"]),
            first(1, &["b", "a"]),
            first(1, &["ab"]),
            first(2, &["a", "b"]),
        ];
        assert_eq!(std::collections::BTreeSet::from(draws).len(), 4);
        assert_eq!(first(1, &["a", "b"]), draws[0]);
    }

    #[test]
    fn misses_are_geometric() {
        let mut stream = Seed(1).stream(&["test"]);
        let total: u64 =
            (0..100_000).map(|_| stream.misses_before_hit(Probability::from_percent(20))).sum();
        // Mean (1 − p)/p = 4; the standard error is √20/√100,000 = 0.014.
        assert!((total as f64 / 1e5 - 4.0).abs() < 0.06, "{total}");
    }
}
