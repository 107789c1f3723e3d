//! How far the mean of one set lies from that of another.

use crate::moments::Moments;
use crate::quantile::{clopper_pearson, student};

/// Values that agree to this share of their size differ by rounding alone.
const ROUNDING: f64 = 1e-12;

/// How finely a metric can change from one run to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grain {
    YesNo,
    /// What one event adds: 1 to a count, 1/sent to a loss ratio, and 0 to what is not counted.
    Step(f64),
}

/// One metric in the runs of one set.
#[derive(Clone, Debug)]
pub struct Series {
    /// Finite.
    pub values: Vec<f64>,
    /// Without chance, any further run would give the same value.
    pub has_chance: bool,
}

/// A metric before and after a change.
#[derive(Clone, Debug)]
pub struct Contrast {
    before: Series,
    after: Series,
    is_paired: bool,
    grain: Grain,
    means: [f64; 2],
    /// The wider of the two ranges. A kind of run that was not seen is taken to lie within it.
    spread: f64,
}

/// How far an interval reaches from its estimate.
#[derive(Clone, Copy, Default)]
struct Reach {
    below: f64,
    above: f64,
}

impl Contrast {
    /// If `is_paired`, runs at the same position had the same seed. There is none without runs, or
    /// of a single run that had chance in it.
    pub fn new(before: Series, after: Series, is_paired: bool, grain: Grain) -> Option<Self> {
        let sides = [&before, &after];
        if sides.iter().any(|side| side.values.len() <= usize::from(side.has_chance)) {
            return None;
        }
        let sorted = sides.map(|side| sorted(side.values.iter().copied()));
        let means = sorted.each_ref().map(|values| Moments::of(values).mean);
        let spread = sorted.iter().map(|it| it[it.len() - 1] - it[0]).fold(0.0, f64::max);
        let is_paired = is_paired && before.has_chance && after.has_chance;
        Some(Self { before, after, is_paired, grain, means, spread })
    }

    pub fn means(&self) -> [f64; 2] {
        self.means
    }

    /// After, less before.
    pub fn estimate(&self) -> f64 {
        less(self.means[1], self.means[0])
    }

    pub fn has_chance(&self) -> bool {
        self.before.has_chance || self.after.has_chance
    }

    /// Whether every run of both sets gave one value.
    pub fn is_constant(&self) -> bool {
        self.spread == 0.0 && self.estimate() == 0.0
    }

    /// Of the smaller set, among those with chance.
    pub(crate) fn runs(&self) -> u64 {
        let sides = [&self.before, &self.after].into_iter().filter(|side| side.has_chance);
        sides.map(|side| side.values.len() as u64).min().unwrap_or(0)
    }

    /// The two-sided interval of the estimate.
    pub fn interval(&self, level: f64) -> (f64, f64) {
        self.projected_interval(level, 1.0, 0)
    }

    /// The interval if each set had at least `runs` runs, spread as its own are. It is as wide as
    /// that of after − `weight` × before, so it can be held against a share of the earlier mean,
    /// which is itself only estimated.
    pub(crate) fn projected_interval(&self, level: f64, weight: f64, runs: u64) -> (f64, f64) {
        let reach = if self.is_paired {
            self.paired(level, weight, runs)
        } else {
            self.unpaired(level, weight, runs)
        };
        (self.estimate() - reach.below, self.estimate() + reach.above)
    }

    fn paired(&self, level: f64, weight: f64, runs: u64) -> Reach {
        let runs = runs.max(self.runs());
        let differences = |weight: f64| {
            let pairs = self.after.values.iter().zip(&self.before.values);
            sorted(pairs.map(|(after, before)| less(*after, weight * before)))
        };
        let measured = Reach::of_mean(&differences(weight), runs, level);
        measured.or(self.of_rare_runs(&differences(1.0), 0.0, runs, level))
    }

    fn unpaired(&self, level: f64, weight: f64, runs: u64) -> Reach {
        let [before, after] = [&self.before, &self.after].map(|side| {
            (sorted(side.values.iter().copied()), runs.max(side.values.len() as u64), side)
        });
        let reach = |(values, runs, side): &(Vec<f64>, u64, &Series)| match self.grain {
            _ if !side.has_chance => Reach::default(),
            Grain::YesNo => {
                Reach::of_share(values.iter().filter(|it| **it > 0.0), values, *runs, level)
            }
            Grain::Step(_) => {
                let rare = self.of_rare_runs(values, values[values.len() / 2], *runs, level);
                Reach::of_mean(values, *runs, level).or(rare)
            }
        };
        let apart = reach(&after).plus(reach(&before).times(-weight));
        if !(self.before.has_chance && self.after.has_chance) {
            return apart;
        }
        // A few runs often miss a long tail that a large set beside them shows.
        let [(a, n), (b, m)] =
            [&before, &after].map(|(values, runs, _)| (Moments::of(values).stddev, *runs as f64));
        let pooled = libm::hypot(a * (n - 1.0).sqrt(), b * (m - 1.0).sqrt()) / (n + m - 2.0).sqrt();
        let error = pooled * (weight * weight / n + 1.0 / m).sqrt();
        let half = student(before.1 + after.1 - 2, level) * error;
        apart.or(Reach { below: half, above: half })
    }

    /// Where most runs give the `usual` value, the mean hangs on the few that do not, and their
    /// spread says too little. So those on each side are counted, and the counts given intervals.
    fn of_rare_runs(&self, values: &[f64], usual: f64, runs: u64, level: f64) -> Reach {
        let unseen_size = match self.grain {
            Grain::YesNo => 1.0,
            Grain::Step(step)
                if 2 * values.iter().filter(|it| **it == usual).count() >= values.len() =>
            {
                step.max(self.spread)
            }
            Grain::Step(_) => return Reach::default(),
        };
        let unseen = unseen_size * clopper_pearson(0.0, runs as f64, level).1;
        let [higher, lower] = [1.0, -1.0].map(|sign| {
            let offsets = values.iter().map(|it| sign * (it - usual)).filter(|it| *it > 0.0);
            let size = offsets.clone().sum::<f64>() / offsets.clone().count().max(1) as f64;
            let seen = Reach::of_share(offsets, values, runs, level).times(size);
            seen.or(Reach { below: 0.0, above: unseen }).times(sign)
        });
        higher.plus(lower)
    }
}

impl Reach {
    fn of_mean(sorted: &[f64], runs: u64, level: f64) -> Self {
        let moments = Moments::of(sorted);
        let (low, high) = moments.interval(runs, level);
        Self { below: moments.mean - low, above: high - moments.mean }
    }

    fn of_share(some: impl Iterator, all: &[f64], runs: u64, level: f64) -> Self {
        let share = some.count() as f64 / all.len() as f64;
        let (low, high) = clopper_pearson(share * runs as f64, (1.0 - share) * runs as f64, level);
        Self { below: share - low, above: high - share }
    }

    /// The hull.
    fn or(self, other: Self) -> Self {
        Self { below: self.below.max(other.below), above: self.above.max(other.above) }
    }

    /// Of the sum of two independent estimates: the method of variance estimates recovery.
    fn plus(self, other: Self) -> Self {
        Self {
            below: libm::hypot(self.below, other.below),
            above: libm::hypot(self.above, other.above),
        }
    }

    fn times(self, factor: f64) -> Self {
        let (below, above) = (self.below * factor.abs(), self.above * factor.abs());
        if factor < 0.0 { Self { below: above, above: below } } else { Self { below, above } }
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// `value` − `other`: finite, and 0 if it is only rounding.
fn less(value: f64, other: f64) -> f64 {
    let difference = (value - other).clamp(f64::MIN, f64::MAX);
    if difference.abs() <= ROUNDING * value.abs() { 0.0 } else { difference }
}
