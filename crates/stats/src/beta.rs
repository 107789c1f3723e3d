//! The beta distribution, from which Student's t, the binomial and Clopper-Pearson all follow.
//!
//! A set can pool 10^13 packets. At that size the textbook routines lose their digits to
//! `ln Γ(a + b) − ln Γ(a) − ln Γ(b)` and to `1 − x`. Here a point is given by its log-odds,
//! `ln(x/(1 − x))`, so both `x` and `1 − x` keep full precision, and the large terms of the
//! gamma functions are cancelled on paper. The maths is `libm`'s: the same bits everywhere.

use std::f64::consts::TAU;

use libm::{exp, expm1, lgamma, log, log1p};

/// The share whose log-odds are `log_odds`.
pub(crate) fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + exp(-log_odds))
}

/// Beta(a, b), for the half of it that lies below the median. The other half is the lower half
/// of Beta(b, a), with the log-odds negated.
#[derive(Clone, Copy)]
pub(crate) struct Beta {
    pub(crate) a: f64,
    pub(crate) b: f64,
}

impl Beta {
    /// The chance of a value below `log_odds`.
    pub(crate) fn chance_below(self, log_odds: f64) -> f64 {
        exp(self.log_density(log_odds)) / self.density_over_tail(log_odds)
    }

    /// The log-odds below which a value falls with chance `tail`, at most a half.
    pub(crate) fn quantile(self, tail: f64) -> f64 {
        let spread = (1.0 / self.a + 1.0 / self.b).sqrt();
        let mut log_odds = log(self.a / self.b) - spread;
        // The logarithm of the tail is concave in the log-odds, so Newton's method lands below
        // the root at its first step and climbs to it from there.
        for _ in 0..50 {
            let slope = self.density_over_tail(log_odds);
            let step = (log(tail) + log(slope) - self.log_density(log_odds)) / slope;
            log_odds += step;
            if step.abs() < 1e-8 * spread {
                break;
            }
        }
        log_odds
    }

    /// `ln(x^a (1 − x)^b / B(a, b))`, the density of the log-odds, expanded around its peak.
    fn log_density(self, log_odds: f64) -> f64 {
        let Self { a, b } = self;
        let sum = a + b;
        let offset = log_odds - log(a / b);
        let peak = 0.5 * log(a * b / (TAU * sum)) + stirling_error(sum)
            - stirling_error(a)
            - stirling_error(b);
        peak - a * log1p(b / sum * expm1(-offset)) - b * log1p(a / sum * expm1(offset))
    }

    /// The continued fraction of DiDonato and Morris (ACM TOMS 18, 1992), by Lentz's method.
    fn density_over_tail(self, log_odds: f64) -> f64 {
        // Only a point at the very middle of a huge distribution needs more than a few hundred.
        const MOST_TERMS: u32 = 1_000_000;
        let Self { a, b } = self;
        let x = logistic(log_odds);
        let below_mean = a * logistic(-log_odds) - b * x;
        let mut value = a * (below_mean + 1.0) / (a + 1.0);
        let (mut upper, mut lower) = (value, 0.0);
        for m in (1..MOST_TERMS).map(f64::from) {
            let width = a + 2.0 * m - 1.0;
            let shared = m * (b - m) * x / width;
            let numerator = shared * (a + m - 1.0) * (a + b + m - 1.0) * x / width;
            let denominator =
                m + shared + (a + m) * (below_mean + 1.0 + m * (2.0 - x)) / (width + 2.0);
            upper = denominator + numerator / upper;
            lower = 1.0 / (denominator + numerator * lower);
            value *= upper * lower;
            if (upper * lower - 1.0).abs() < 1e-15 {
                break;
            }
        }
        value
    }
}

/// What Stirling's formula leaves out of `ln Γ(z)`.
fn stirling_error(z: f64) -> f64 {
    if z < 30.0 {
        return lgamma(z) - (z - 0.5) * log(z) + z - 0.5 * log(TAU);
    }
    let w = 1.0 / (z * z);
    (1.0 / 12.0 - w * (1.0 / 360.0 - w * (1.0 / 1260.0 - w / 1680.0))) / z
}
