//! A mergeable histogram of whole numbers.
//!
//! Up to [`EXACT`] values are kept as they are. More are folded into log-linear buckets, 512 to a
//! power of two, of which only the occupied range is stored. What it answers depends only on the
//! values, not on their order or on how they were split and merged.

const EXACT: usize = 1024;
/// A bucket's middle is within 2^-10, under 0.1%, of everything in it.
const PRECISION_BITS: u32 = 9;

/// A share in millionths: the median is `Quantile(500_000)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantile(pub u32);

impl Quantile {
    pub const MIN: Self = Self(0);
    pub const P50: Self = Self(500_000);
    pub const P90: Self = Self(900_000);
    pub const P95: Self = Self(950_000);
    pub const P99: Self = Self(990_000);
    pub const P999: Self = Self(999_000);
    pub const MAX: Self = Self(1_000_000);

    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / 1e6
    }

    /// The place, from 0, of the ⌈q·n⌉-th smallest of `count` values.
    fn place(self, count: u64) -> u64 {
        let (millions, rest) = (count / 1_000_000, count % 1_000_000);
        let share = u64::from(self.0);
        (millions * share + (rest * share).div_ceil(1_000_000)).saturating_sub(1)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Histogram {
    recent: Vec<u64>,
    folded: Option<Box<Buckets>>,
}

#[derive(Clone, Debug)]
struct Buckets {
    first: usize,
    counts: Vec<u64>,
    count: u64,
    sum: u128,
    min: u64,
    max: u64,
}

impl Histogram {
    #[inline]
    pub fn record(&mut self, value: u64) {
        self.extend([value]);
    }

    pub fn merge(&mut self, other: &Self) {
        if let Some(theirs) = &other.folded {
            match &mut self.folded {
                Some(ours) => ours.merge(theirs),
                None => self.folded = Some(theirs.clone()),
            }
        }
        self.extend(other.recent.iter().copied());
    }

    pub fn count(&self) -> u64 {
        self.recent.len() as u64 + self.folded.as_ref().map_or(0, |folded| folded.count)
    }

    /// Exact.
    pub fn sum(&self) -> u128 {
        sum(&self.recent) + self.folded.as_ref().map_or(0, |folded| folded.sum)
    }

    /// Nearest-rank values for `quantiles`, which must not fall; `None` without values. Each is
    /// within 0.1% of the true one and never outside the minimum and maximum, which are exact.
    pub fn quantiles<const N: usize>(&mut self, quantiles: [Quantile; N]) -> Option<[u64; N]> {
        let count = self.count();
        let mut places = quantiles.map(|quantile| quantile.place(count));
        if self.folded.is_some() {
            self.fold();
        }
        match &self.folded {
            Some(folded) => folded.look_up(&mut places),
            None => {
                let first = *self.recent.first()?;
                if are_all(&self.recent, first) {
                    return Some([first; N]);
                }
                select(&mut self.recent, 0, &mut places);
            }
        }
        Some(places)
    }

    #[inline(never)]
    fn fold(&mut self) {
        let Some(&some) = self.recent.first() else { return };
        let extremes = || {
            self.recent
                .iter()
                .fold((some, some), |(min, max), &value| (min.min(value), max.max(value)))
        };
        let (min, max) = if are_all(&self.recent, some) { (some, some) } else { extremes() };
        let empty = || {
            Box::new(Buckets {
                first: bucket_of(min),
                counts: Vec::new(),
                count: 0,
                sum: 0,
                min,
                max,
            })
        };
        let folded = self.folded.get_or_insert_with(empty);
        folded.cover(min, max);
        if bucket_of(min) == bucket_of(max) {
            folded.counts[bucket_of(min) - folded.first] += self.recent.len() as u64;
        } else {
            for &value in &self.recent {
                folded.counts[bucket_of(value) - folded.first] += 1;
            }
        }
        folded.count += self.recent.len() as u64;
        folded.sum += sum(&self.recent);
        self.recent.clear();
    }
}

impl Extend<u64> for Histogram {
    #[inline]
    fn extend<I: IntoIterator<Item = u64>>(&mut self, values: I) {
        self.recent.extend(values);
        if self.recent.len() > EXACT {
            self.fold();
        }
    }
}

impl Buckets {
    fn cover(&mut self, min: u64, max: u64) {
        self.min = self.min.min(min);
        self.max = self.max.max(max);
        let first = bucket_of(self.min);
        self.counts.splice(..0, std::iter::repeat_n(0, self.first - first));
        self.first = first;
        self.counts.resize(bucket_of(self.max) + 1 - first, 0);
    }

    fn merge(&mut self, other: &Self) {
        self.cover(other.min, other.max);
        for (ours, theirs) in self.counts[other.first - self.first..].iter_mut().zip(&other.counts)
        {
            *ours += theirs;
        }
        self.count += other.count;
        self.sum += other.sum;
    }

    /// Replaces each place by the value there.
    fn look_up(&self, places: &mut [u64]) {
        let (mut index, mut passed) = (0, self.counts[0]);
        for place in places {
            while passed <= *place {
                index += 1;
                passed += self.counts[index];
            }
            *place = match *place {
                0 => self.min,
                last if last + 1 == self.count => self.max,
                _ => middle_of(self.first + index).clamp(self.min, self.max),
            };
        }
    }
}

/// Replaces each place by the value there, sorting no more than that needs. `values` begin at
/// place `offset`.
fn select(values: &mut [u64], offset: u64, places: &mut [u64]) {
    let middle = offset + values.len() as u64 / 2;
    let Some(&pivot) = places.iter().min_by_key(|place| place.abs_diff(middle)) else { return };
    let (lower, &mut value, higher) = values.select_nth_unstable((pivot - offset) as usize);
    let (before, rest) = places.split_at_mut(places.partition_point(|&place| place < pivot));
    let (equal, after) = rest.split_at_mut(rest.partition_point(|&place| place == pivot));
    equal.fill(value);
    select(lower, offset, before);
    select(higher, pivot + 1, after);
}

/// Delays often are. Unlike a search for the extremes, this is vectorised on every processor.
fn are_all(values: &[u64], wanted: u64) -> bool {
    values.last() == Some(&wanted)
        && values.iter().fold(0, |differences, value| differences | (value ^ wanted)) == 0
}

/// Adds the halves apart, which cannot overflow and which the compiler vectorises.
fn sum(values: &[u64]) -> u128 {
    let (high, low) = values.iter().fold((0u64, 0u64), |(high, low), value| {
        (high + (value >> 32), low + (value & 0xffff_ffff))
    });
    (u128::from(high) << 32) + u128::from(low)
}

#[inline]
fn bucket_of(value: u64) -> usize {
    let shift = (value | 1 << PRECISION_BITS).ilog2() - PRECISION_BITS;
    ((u64::from(shift) << PRECISION_BITS) + (value >> shift)) as usize
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket >> PRECISION_BITS).saturating_sub(1);
    let low = ((bucket - (shift << PRECISION_BITS)) as u64) << shift;
    low + (1 << shift >> 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const ALL: [Quantile; 7] = [
        Quantile::MIN,
        Quantile::P50,
        Quantile::P90,
        Quantile::P95,
        Quantile::P99,
        Quantile::P999,
        Quantile::MAX,
    ];

    fn of(values: impl IntoIterator<Item = u64>) -> Histogram {
        let mut histogram = Histogram::default();
        values.into_iter().for_each(|value| histogram.record(value));
        histogram
    }

    #[test]
    fn ranks_are_those_of_numpys_inverted_cdf() {
        // numpy.quantile(range(10, 380, 10), [0, .5, .9, .95, .99, .999, 1], method="inverted_cdf")
        assert_eq!(
            of((1..=37).rev().map(|n| n * 10)).quantiles(ALL),
            Some([10, 190, 340, 360, 370, 370, 370])
        );
        assert_eq!(of(1..=100).quantiles(ALL), Some([1, 50, 90, 95, 99, 100, 100]));
        assert_eq!(of([]).quantiles(ALL), None);
    }

    #[test]
    fn merging_pools_values_and_does_not_average_percentiles() {
        let mut fast = of([10_000_000; 1000]);
        fast.merge(&of([2_000_000_000; 10]));
        assert_eq!(
            fast.quantiles([Quantile::P95, Quantile::MAX]),
            Some([10_000_000, 2_000_000_000])
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn quantiles_are_within_a_thousandth_however_the_values_are_split(
            mut values in prop::collection::vec((any::<u64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift), 1..4000),
            cut in any::<prop::sample::Index>(),
        ) {
            let (left, right) = values.split_at(cut.index(values.len()));
            let mut merged = of(right.iter().copied());
            merged.merge(&of(left.iter().copied()));
            let found = merged.quantiles(ALL).unwrap();
            prop_assert_eq!(Some(found), of(values.iter().copied()).quantiles(ALL));
            prop_assert_eq!(merged.sum(), values.iter().map(|&value| u128::from(value)).sum::<u128>());

            values.sort_unstable();
            prop_assert_eq!([found[0], found[6]], [values[0], values[values.len() - 1]]);
            for (quantile, found) in ALL.into_iter().zip(found) {
                let rank = (quantile.0 as usize * values.len()).div_ceil(1_000_000).max(1);
                prop_assert!(found.abs_diff(values[rank - 1]) <= values[rank - 1] / 1000);
            }
        }
    }
}
