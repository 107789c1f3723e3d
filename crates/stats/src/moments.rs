//! The mean, spread and skew of a sample, and the interval of the mean that they give.

use crate::quantile::student;

pub(crate) struct Moments {
    pub(crate) mean: f64,
    /// Divides by n − 1.
    pub(crate) stddev: f64,
    skewness: f64,
}

impl Moments {
    /// `sorted` is finite, ascending and not empty.
    pub(crate) fn of(sorted: &[f64]) -> Self {
        let (min, max) = (sorted[0], sorted[sorted.len() - 1]);
        if min == max {
            return Self { mean: min, stddev: 0.0, skewness: 0.0 };
        }
        // Dividing by a power of two is exact, and keeps sums and cubes within range.
        let scale = libm::scalbn(1.0, libm::ilogb(min.abs().max(max.abs())));
        let scaled = sorted.iter().map(|value| value / scale);
        let n = sorted.len() as f64;
        let mean = compensated_mean(scaled.clone(), n);
        let (squares, cubes) = scaled.fold((0.0, 0.0), |(squares, cubes), value| {
            let off = value - mean;
            (squares + off * off, cubes + off * off * off)
        });
        let variance: f64 = squares / (n - 1.0);
        let stddev = variance.sqrt();
        let skewness = match sorted.len() {
            2 => 0.0,
            _ => n * cubes / ((n - 1.0) * (n - 2.0) * variance * stddev),
        };
        Self { mean: mean * scale, stddev: (stddev * scale).min(f64::MAX), skewness }
    }

    /// The hull of Student's interval and Willink's (Metrologia 42, 2005), for two runs or more.
    pub(crate) fn interval(&self, runs: u64, level: f64) -> (f64, f64) {
        let root = (runs as f64).sqrt();
        let t = student(runs - 1, level);
        let a = self.skewness / (6.0 * root);
        // Willink's (c − 1)/(2a), multiplied through by c² + c + 1 so that a may be zero.
        let corrected = |r: f64| {
            let c = libm::cbrt(1.0 + 6.0 * a * (r - a));
            3.0 * (r - a) / (c * c + c + 1.0)
        };
        let error = self.stddev / root;
        (self.mean - corrected(t).max(t) * error, self.mean - corrected(-t).min(-t) * error)
    }
}

/// Carries the rounding errors of the sum and of the division, since a mean that is one bit off
/// can flip a `<=`.
fn compensated_mean(values: impl Iterator<Item = f64>, count: f64) -> f64 {
    let (sum, lost) = values.fold((0.0, 0.0), |(sum, lost), value| {
        let next = sum + value;
        let added = next - sum;
        (next, lost + ((sum - (next - added)) + (value - added)))
    });
    let rough = sum / count;
    rough + (libm::fma(-rough, count, sum) + lost) / count
}
