//! How long each frame travels: the fixed delay, its jitter, and the frames that skip both.
//!
//! The curved distributions are read from 4,097 exact quantiles, with straight lines between
//! them, which is much quicker than their formulas. Only the outermost 0.02% can tell.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::LazyLock;

use wiretrial_base::{Seed, Stream, Time};

use super::chance::Chance;
use crate::{Impairments, Jitter, JitterShape, Reorder, Setting};

#[derive(Clone, Debug)]
pub struct Delay {
    fixed: Time,
    /// Apart, so that a plain delay takes little room in the cache.
    varied: Option<Box<Varied>>,
    seed: Seed,
}

#[derive(Clone, Debug)]
struct Varied {
    jitter: Option<Jitter>,
    skipping: Option<Skipping>,
    jitter_stream: Stream,
    reorder_stream: Stream,
}

#[derive(Clone, Debug)]
struct Skipping {
    chance: Chance,
    gap: u64,
    /// Frames to go before one may skip again.
    resting: u64,
}

impl Delay {
    pub fn new(impairments: &Impairments, seed: Seed) -> Self {
        let mut delay = Self { fixed: impairments.delay, varied: None, seed };
        if impairments.jitter.is_some() || impairments.reorder.is_some() {
            delay.apply(&Setting::Jitter(impairments.jitter.clone()));
            delay.apply(&Setting::Reorder(impairments.reorder));
        }
        delay
    }

    /// Settings of other stages are ignored.
    pub fn apply(&mut self, setting: &Setting) {
        match setting {
            Setting::Delay(delay) => self.fixed = *delay,
            Setting::Jitter(jitter) => self.varied().jitter = jitter.clone(),
            Setting::Reorder(reorder) => {
                let skipping = |Reorder { share, gap }| Skipping {
                    chance: Chance::new(share),
                    gap,
                    resting: gap - 1,
                };
                self.varied().skipping = reorder.map(skipping);
            }
            _ => {}
        }
    }

    /// The next frame's delay, and whether it must stay behind the frames ahead of it.
    #[inline(always)]
    pub fn draw(&mut self) -> (Time, bool) {
        self.varied.as_mut().map_or((self.fixed, false), |varied| varied.draw(self.fixed))
    }

    /// Whether every frame gets the same delay.
    pub fn is_fixed(&self) -> bool {
        self.varied
            .as_ref()
            .is_none_or(|varied| varied.jitter.is_none() && varied.skipping.is_none())
    }

    pub fn used_seed(&self) -> bool {
        self.varied
            .as_ref()
            .is_some_and(|varied| varied.jitter_stream.used() || varied.reorder_stream.used())
    }

    fn varied(&mut self) -> &mut Varied {
        self.varied.get_or_insert_with(|| {
            let (jitter_stream, reorder_stream) =
                (self.seed.stream(&["jitter"]), self.seed.stream(&["reorder"]));
            Box::new(Varied { jitter: None, skipping: None, jitter_stream, reorder_stream })
        })
    }
}

impl Varied {
    fn draw(&mut self, fixed: Time) -> (Time, bool) {
        if self.skipping.as_mut().is_some_and(|skipping| skipping.skips(&mut self.reorder_stream)) {
            return (Time::ZERO, false);
        }
        let Some(jitter) = &self.jitter else { return (fixed, false) };
        if jitter.amount == Time::ZERO {
            return (fixed, jitter.keep_order);
        }
        let offset = jitter.amount.0 as f64 * sample(&jitter.shape, &mut self.jitter_stream);
        (Time(fixed.0.saturating_add_signed(offset as i64)), jitter.keep_order)
    }
}

impl Skipping {
    fn skips(&mut self, stream: &mut Stream) -> bool {
        if self.resting > 0 {
            self.resting -= 1;
            return false;
        }
        let skips = self.chance.hits(stream);
        if skips {
            self.resting = self.gap - 1;
        }
        skips
    }
}

const STEPS: usize = 4096;
type Curve = [f64; STEPS + 1];

static NORMAL: LazyLock<Curve> = LazyLock::new(normal_curve);
static PARETO: LazyLock<Curve> = LazyLock::new(|| {
    std::array::from_fn(|step| {
        (4.0 / 3.0 * (1.0 / libm::cbrt(1.0 - step as f64 / STEPS as f64) - 1.5)).min(4.0)
    })
});
static PARETO_NORMAL: LazyLock<Curve> =
    LazyLock::new(|| std::array::from_fn(|step| 0.25 * NORMAL[step] + 0.75 * PARETO[step]));

#[inline]
fn sample(shape: &JitterShape, stream: &mut Stream) -> f64 {
    let curve: &Curve = match shape {
        JitterShape::Uniform => return 2.0 * stream.unit() - 1.0,
        JitterShape::Table(values) => return values[stream.below(values.len() as u64) as usize],
        JitterShape::Normal => &NORMAL,
        JitterShape::Pareto => &PARETO,
        JitterShape::ParetoNormal => &PARETO_NORMAL,
    };
    let bits = stream.bits();
    let step = (bits >> 32) as usize % STEPS;
    let fraction = f64::from(bits as u32) / (1u64 << 32) as f64;
    curve[step] + fraction * (curve[step + 1] - curve[step])
}

/// The standard normal's quantiles, limited to −4..3.5, by Newton's method from the middle out.
fn normal_curve() -> Curve {
    let mut curve = [0.0; STEPS + 1];
    let mut x = 0.0;
    for step in (1..STEPS / 2).rev() {
        for _ in 0..6 {
            let excess = 0.5 * libm::erfc(-x * FRAC_1_SQRT_2) - step as f64 / STEPS as f64;
            x -= excess * TAU.sqrt() * libm::exp(0.5 * x * x);
        }
        (curve[step], curve[STEPS - step]) = (x, -x);
    }
    (curve[0], curve[STEPS]) = (-4.0, 3.5);
    curve
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_normal_curve_is_scipys() {
        // scipy.stats.norm.ppf([1 / 4096, 1 / 4])
        assert!((NORMAL[1] + 3.487_104_104_114_431).abs() < 1e-9);
        assert!((NORMAL[1024] + 0.674_489_750_196_081_7).abs() < 1e-12);
    }

    #[test]
    fn each_shape_has_its_stated_range_mean_and_deviation() {
        let shapes = [
            (JitterShape::Uniform, -1.0..=1.0, 0.0, 0.577),
            (JitterShape::Normal, -4.0..=3.5, 0.0, 1.0),
            (JitterShape::Pareto, -0.67..=4.0, -0.03, 0.82),
            (JitterShape::ParetoNormal, -1.5..=3.9, -0.03, 0.83),
        ];
        for (shape, range, mean, deviation) in shapes {
            let mut stream = Seed(1).stream(&["test"]);
            let draws: Vec<f64> = (0..400_000).map(|_| sample(&shape, &mut stream)).collect();
            let found_mean = draws.iter().sum::<f64>() / 4e5;
            let found_deviation =
                (draws.iter().map(|x| (x - found_mean).powi(2)).sum::<f64>() / 4e5).sqrt();
            assert!(draws.iter().all(|x| range.contains(x)), "{shape:?}");
            assert!((found_mean - mean).abs() < 0.01, "{shape:?}: {found_mean}");
            assert!((found_deviation - deviation).abs() < 0.012, "{shape:?}: {found_deviation}");
        }
    }
}
