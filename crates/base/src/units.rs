//! Exact quantities. Each is a whole number of its base unit, and is stored as that number.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! units {
    ($($unit:item)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        $unit
    )*};
}

units! {
    /// Nanoseconds: a span, or an instant counted from the start of a run.
    ///
    /// Arithmetic saturates, so [`Time::NEVER`] stays never and a difference is never negative.
    pub struct Time(pub u64);

    /// Bits per second.
    pub struct BitRate(pub u64);

    /// Bytes.
    pub struct Size(pub u64);

    /// A chance in millionths of a percent, at most [`Probability::ALWAYS`].
    pub struct Probability(pub u32);
}

impl Time {
    pub const ZERO: Self = Self(0);
    pub const NEVER: Self = Self(u64::MAX);

    pub const fn from_micros(micros: u64) -> Self {
        Self(micros.saturating_mul(1_000))
    }

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    pub const fn from_secs(secs: u64) -> Self {
        Self(secs.saturating_mul(1_000_000_000))
    }

    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }

    pub fn as_millis_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// Rounded down.
    pub const fn as_millis(self) -> u64 {
        self.0 / 1_000_000
    }

    /// This span `count` times over.
    pub const fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl From<Duration> for Time {
    fn from(span: Duration) -> Self {
        Self(span.as_nanos().try_into().unwrap_or(u64::MAX))
    }
}

impl From<Time> for Duration {
    fn from(span: Time) -> Self {
        Self::from_nanos(span.0)
    }
}

impl Add for Time {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Time {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Time {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Probability {
    pub const NEVER: Self = Self(0);
    pub const ALWAYS: Self = Self(100_000_000);

    pub const fn from_percent(percent: u32) -> Self {
        Self(percent * 1_000_000)
    }

    /// The chance as a number from 0 to 1.
    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / f64::from(Self::ALWAYS.0)
    }
}

/// Writes `value` in the largest of `units` (listed largest first) that gives a whole number.
fn write_whole(f: &mut fmt::Formatter<'_>, value: u64, units: &[(u64, &str)]) -> fmt::Result {
    let fits = |(factor, _): &&(u64, &str)| value >= *factor && value.is_multiple_of(*factor);
    let (factor, unit) = units.iter().find(fits).unwrap_or(&units[units.len() - 1]);
    f.pad(&format!("{}{unit}", value / factor))
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SECOND: u64 = 1_000_000_000;
        if self.0 == 0 {
            return f.pad("0s");
        }
        let units = [
            (3600 * SECOND, "h"),
            (60 * SECOND, "m"),
            (SECOND, "s"),
            (1_000_000, "ms"),
            (1_000, "us"),
            (1, "ns"),
        ];
        write_whole(f, self.0, &units)
    }
}

impl fmt::Display for BitRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (1_000_000_000_000, "tbit"),
            (1_000_000_000, "gbit"),
            (1_000_000, "mbit"),
            (1_000, "kbit"),
            (1, "bit"),
        ];
        write_whole(f, self.0, &units)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (1 << 30, "gib"),
            (1_000_000_000, "gb"),
            (1 << 20, "mib"),
            (1_000_000, "mb"),
            (1 << 10, "kib"),
            (1_000, "kb"),
            (1, "b"),
        ];
        write_whole(f, self.0, &units)
    }
}

impl fmt::Display for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_percent(f, self.0.into())
    }
}

pub(crate) fn write_percent(f: &mut fmt::Formatter<'_>, millionths: u64) -> fmt::Result {
    let digits = format!("{}.{:06}", millionths / 1_000_000, millionths % 1_000_000);
    f.pad(&format!("{}%", digits.trim_end_matches('0').trim_end_matches('.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_print_in_the_largest_whole_unit() {
        assert_eq!(Time::from_millis(1500).to_string(), "1500ms");
        assert_eq!(Time::from_secs(120).to_string(), "2m");
        assert_eq!(Time::ZERO.to_string(), "0s");
        assert_eq!(BitRate(1_500_000).to_string(), "1500kbit");
        assert_eq!(Size(2048).to_string(), "2kib");
        assert_eq!(Probability(655).to_string(), "0.000655%");
        assert_eq!(Probability::ALWAYS.to_string(), "100%");
        assert_eq!(Probability::NEVER.to_string(), "0%");
    }

    #[test]
    fn time_saturates() {
        assert_eq!(Time::NEVER + Time(1), Time::NEVER);
        assert_eq!(Time(1) - Time(2), Time::ZERO);
    }
}
