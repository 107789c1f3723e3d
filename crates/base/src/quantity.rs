//! Quantities as people type them: `20ms`, `10 Mbit/s`, `1200B`, `0.5 %`.
//!
//! A value is exact or refused, never rounded. Any spelling with one meaning is read; one with two
//! is refused naming both.

use std::fmt;
use std::str::FromStr;

use crate::{BitRate, Probability, Size, Time, did_you_mean, quoted};

/// Why a text is not the quantity that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct QuantityError {
    pub message: String,
    pub help: Option<String>,
}

fn refuse<T>(text: &str, fault: &str, help: impl Into<String>) -> Result<T, QuantityError> {
    Err(QuantityError { message: format!("{} {fault}", quoted(text)), help: Some(help.into()) })
}

/// What a quantity measures. It prints with its article: `a duration`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Duration,
    Rate,
    Size,
    Percentage,
}

impl Dimension {
    fn units(self) -> &'static [&'static str] {
        match self {
            Self::Duration => &["ns", "us", "ms", "s", "m", "h"],
            Self::Rate => &["bit", "kbit", "mbit", "gbit", "tbit"],
            Self::Size => &["b", "kb", "mb", "gb", "kib", "mib", "gib"],
            Self::Percentage => &["%"],
        }
    }

    /// The step in which values are counted, in the plural.
    pub fn resolution(self) -> &'static str {
        match self {
            Self::Duration => "nanoseconds",
            Self::Rate => "bits per second",
            Self::Size => "bytes",
            Self::Percentage => "millionths of a percent",
        }
    }

    fn usage(self) -> String {
        let example = match self {
            Self::Duration => "20ms",
            Self::Rate => "10mbit",
            Self::Size => "1200b",
            Self::Percentage => return "write a percentage, such as `0.5%`".to_owned(),
        };
        format!("write a number and a unit ({}), such as `{example}`", self.units().join(", "))
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Duration => "a duration",
            Self::Rate => "a rate",
            Self::Size => "a size",
            Self::Percentage => "a percentage",
        })
    }
}

/// A number with a unit of any dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantity {
    pub dimension: Dimension,
    /// In steps of [`Dimension::resolution`].
    pub amount: u64,
}

impl Quantity {
    /// The dimension of `text` if it is a number and a known unit, even one that cannot be read
    /// exactly.
    pub fn dimension_of(text: &str) -> Option<Dimension> {
        let (number, unit) = split(text.trim());
        is_decimal(number).then(|| Unit::named(unit))?.map(|unit| unit.dimension)
    }

    /// Reads `text` as `dimension`. A percentage may exceed 100 here.
    pub fn parse(text: &str, dimension: Dimension) -> Result<Self, QuantityError> {
        let text = text.trim();
        let (number, name) = split(text);
        if !is_decimal(number) {
            return refuse_number(text, dimension);
        }
        if name.is_empty() {
            if number.bytes().all(|byte| matches!(byte, b'0' | b'.')) {
                return Ok(Self { dimension, amount: 0 });
            }
            return refuse_bare(number, dimension);
        }
        let Some(unit) = Unit::named(name) else {
            let help = did_you_mean(name, dimension.units().iter().copied());
            let fault = format!("is not {dimension}: {} is not a unit", quoted(name));
            return refuse(text, &fault, help.unwrap_or_else(|| dimension.usage()));
        };
        if unit.dimension != dimension {
            let fault = format!("is {}, not {dimension}", unit.dimension);
            return refuse(text, &fault, dimension.usage());
        }
        let amount = scale(text, number, unit)?;
        if unit.bits_or_bytes && amount != 0 {
            return refuse_bits_or_bytes(text, dimension, amount);
        }
        Ok(Self { dimension, amount })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dimension {
            Dimension::Duration => Time(self.amount).fmt(f),
            Dimension::Rate => BitRate(self.amount).fmt(f),
            Dimension::Size => Size(self.amount).fmt(f),
            Dimension::Percentage => crate::units::write_percent(f, self.amount),
        }
    }
}

#[derive(Clone, Copy)]
struct Unit {
    dimension: Dimension,
    factor: u64,
    /// The spelling means bits to some people and bytes to others.
    bits_or_bytes: bool,
}

impl Unit {
    /// Longer than any spelling of a unit.
    const LONGEST: usize = 16;

    fn named(name: &str) -> Option<Self> {
        // Traces hold millions of quantities, so the lower-case copy stays off the heap.
        let mut buffer = [0; Self::LONGEST];
        let lower = buffer.get_mut(..name.len())?;
        lower.copy_from_slice(name.as_bytes());
        lower.make_ascii_lowercase();
        let lower = str::from_utf8(lower).ok()?;
        let (dimension, factor) = match lower {
            "ns" | "nsec" => (Dimension::Duration, 1),
            // The micro sign and the Greek letter look alike.
            "us" | "usec" | "\u{b5}s" | "\u{3bc}s" => (Dimension::Duration, 1_000),
            "ms" | "msec" => (Dimension::Duration, 1_000_000),
            "s" | "sec" | "secs" | "second" | "seconds" => (Dimension::Duration, 1_000_000_000),
            "m" | "min" | "mins" | "minute" | "minutes" => (Dimension::Duration, 60_000_000_000),
            "h" | "hour" | "hours" => (Dimension::Duration, 3_600_000_000_000),
            "%" => (Dimension::Percentage, 1_000_000),
            _ => return Self::of_data(name, lower),
        };
        Some(Self { dimension, factor, bits_or_bytes: false })
    }

    /// Rates and sizes, where letter case can tell bits from bytes.
    fn of_data(name: &str, lower: &str) -> Option<Self> {
        let (factor, prefix_length) = match lower.as_bytes() {
            [b'k', b'i', ..] => (1 << 10, 2),
            [b'm', b'i', ..] => (1 << 20, 2),
            [b'g', b'i', ..] => (1 << 30, 2),
            [b'k', ..] => (1_000, 1),
            [b'm', ..] => (1_000_000, 1),
            [b'g', ..] => (1_000_000_000, 1),
            [b't', ..] => (1_000_000_000_000, 1),
            _ => (1, 0),
        };
        let (prefix, stem) = name.split_at(prefix_length);
        let capital_prefix = prefix.starts_with(char::is_uppercase);
        let (dimension, factor, bits_or_bytes) = match (&lower[prefix_length..], stem) {
            ("bit" | "bits" | "bit/s" | "bits/s", _) => (Dimension::Rate, factor, false),
            (_, "Bps" | "B/s") | ("byte/s" | "bytes/s", _) => (Dimension::Rate, factor * 8, false),
            (_, "bps" | "b/s") => (Dimension::Rate, factor, !capital_prefix),
            ("bps" | "b/s", _) => (Dimension::Rate, factor, true),
            (_, "b") => (Dimension::Size, factor, capital_prefix),
            ("b" | "byte" | "bytes", _) => (Dimension::Size, factor, false),
            _ => return None,
        };
        Some(Self { dimension, factor, bits_or_bytes })
    }
}

/// Parts `text` after its last digit, so that a malformed number stays whole.
fn split(text: &str) -> (&str, &str) {
    let end = text.bytes().rposition(|byte| byte.is_ascii_digit()).map_or(0, |last| last + 1);
    (&text[..end], text[end..].trim_start())
}

fn is_decimal(number: &str) -> bool {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    !number.is_empty() && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
}

/// The decimal `number` of `unit`s, in the dimension's smallest steps.
fn scale(text: &str, number: &str, unit: Unit) -> Result<u64, QuantityError> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let factor = u128::from(unit.factor);
    // Dividing by ten from the last digit up, a remainder at any step stays in the result.
    let steps = fraction.bytes().rev().try_fold(0, |carry, digit| {
        let sum = carry + u128::from(digit - b'0') * factor;
        sum.is_multiple_of(10).then_some(sum / 10)
    });
    let Some(steps) = steps else {
        let fault = format!("is not a whole number of {}", unit.dimension.resolution());
        return refuse(text, &fault, "values are never rounded: write fewer decimals");
    };
    let whole = if whole.is_empty() { Some(0) } else { whole.parse::<u64>().ok() };
    match whole.and_then(|whole| u64::try_from(u128::from(whole) * factor + steps).ok()) {
        Some(amount) => Ok(amount),
        None => refuse(text, "is too large", "check the number and its unit"),
    }
}

fn refuse_number<T>(text: &str, dimension: Dimension) -> Result<T, QuantityError> {
    let (number, _) = split(text);
    if number.strip_prefix(['-', '\u{2212}']).is_some_and(is_decimal) {
        return refuse(text, "is negative", format!("{dimension} is zero or more"));
    }
    if number.contains(',') && is_decimal(&number.replacen(',', ".", 1)) {
        let (decimal, grouped) = (quoted(&text.replace(',', ".")), quoted(&text.replace(',', "")));
        let fault = format!("could mean {decimal} or {grouped}");
        return refuse(text, &fault, "write decimals with a point, and no separator in thousands");
    }
    refuse(text, &format!("is not {dimension}"), dimension.usage())
}

fn refuse_bare<T>(number: &str, dimension: Dimension) -> Result<T, QuantityError> {
    let hundredfold =
        Unit { dimension, factor: Probability::ALWAYS.0.into(), bits_or_bytes: false };
    match scale(number, number, hundredfold) {
        Ok(amount) if dimension == Dimension::Percentage && amount <= hundredfold.factor => {
            let as_share = Quantity { dimension, amount };
            let fault = format!("could mean {} or `{as_share}`", quoted(&format!("{number}%")));
            refuse(number, &fault, "write the one you mean, with its `%`")
        }
        _ => refuse(number, "has no unit", dimension.usage()),
    }
}

fn refuse_bits_or_bytes<T>(
    text: &str,
    dimension: Dimension,
    amount: u64,
) -> Result<T, QuantityError> {
    let (bits, bytes) = match dimension {
        Dimension::Rate => {
            let bytes = BitRate(amount.saturating_mul(8));
            (BitRate(amount).to_string(), format!("`{bytes}`, as `tc` reads it"))
        }
        _ => (Size(amount.div_ceil(8)).to_string(), format!("`{}`", Size(amount))),
    };
    let fault = format!("could mean bits (`{bits}`) or bytes ({bytes})");
    refuse(text, &fault, "write the one you mean")
}

impl FromStr for Time {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(Quantity::parse(text, Dimension::Duration)?.amount))
    }
}

impl FromStr for BitRate {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(Quantity::parse(text, Dimension::Rate)?.amount))
    }
}

impl FromStr for Size {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(Quantity::parse(text, Dimension::Size)?.amount))
    }
}

impl FromStr for Probability {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match u32::try_from(Quantity::parse(text, Dimension::Percentage)?.amount) {
            Ok(amount) if amount <= Self::ALWAYS.0 => Ok(Self(amount)),
            _ => refuse(text, "is more than 100%", "write a percentage from `0%` to `100%`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn error<T: FromStr<Err = QuantityError> + fmt::Debug>(text: &str) -> QuantityError {
        text.parse::<T>().unwrap_err()
    }

    #[test]
    fn any_spelling_with_one_meaning_is_read() {
        for text in ["250us", "250 µs", "250μs", "0.25ms", ".25 MS", "0.000250000s", "250\u{a0}us"]
        {
            assert_eq!(text.parse(), Ok(Time(250_000)), "{text}");
        }
        for text in ["10mbit", "10Mbit", "10 Mbit/s", "10Mbps", "10 Mb/s", "1.25MB/s", "0.01gbit"] {
            assert_eq!(text.parse(), Ok(BitRate(10_000_000)), "{text}");
        }
        for text in ["1200b", "1200B", "1.2kb", "1.2 kB", "1.2KB", "1200 bytes", "1.171875KiB"] {
            assert_eq!(text.parse(), Ok(Size(1200)), "{text}");
        }
        assert_eq!("0.5 %".parse(), Ok(Probability(500_000)));
        assert_eq!("1.5m".parse(), Ok(Time::from_secs(90)));
        assert_eq!("0".parse(), Ok(Time::ZERO));
        assert_eq!("0.0".parse(), Ok(Probability::NEVER));
    }

    #[test]
    fn two_readings_are_both_named() {
        assert_eq!(
            error::<BitRate>("10mbps").message,
            "`10mbps` could mean bits (`10mbit`) or bytes (`80mbit`, as `tc` reads it)"
        );
        assert_eq!(
            error::<Size>("1Mb").message,
            "`1Mb` could mean bits (`125kb`) or bytes (`1mb`)"
        );
        assert_eq!(error::<Probability>("0.5").message, "`0.5` could mean `0.5%` or `50%`");
        assert_eq!(error::<Time>("1,500ms").message, "`1,500ms` could mean `1.500ms` or `1500ms`");
        assert!(error::<Probability>("0,5%").message.contains("`0.5%`"));
    }

    #[test]
    fn nothing_is_rounded_or_wrapped() {
        assert!(error::<Time>("1.5ns").message.contains("whole number of nanoseconds"));
        assert!(error::<Probability>("0.0000001%").message.contains("whole number"));
        assert!(error::<Probability>("100.000001%").message.contains("more than 100%"));
        assert_eq!("18446744073709551615ns".parse(), Ok(Time::NEVER));
        assert!(error::<Time>("18446744073.709551616s").message.contains("too large"));
    }

    #[test]
    fn a_refusal_names_its_cause() {
        assert_eq!(error::<BitRate>("10mbti").help.unwrap(), "did you mean `mbit`?");
        assert_eq!(error::<BitRate>("10mb").message, "`10mb` is a size, not a rate");
        assert_eq!(error::<Time>("20").message, "`20` has no unit");
        assert_eq!(error::<Time>("-5ms").message, "`-5ms` is negative");
        for text in ["", "ms", "1e3ms", "1_000ms", "1m30s", "1.2.3s"] {
            assert!(error::<Time>(text).message.ends_with("is not a duration"), "{text}");
        }
    }

    proptest! {
        #[test]
        fn what_is_printed_reads_back(amount: u64, shift in 0..64u32, which in 0..4usize) {
            use Dimension::*;
            let dimension = [Duration, Rate, Size, Percentage][which];
            let quantity = Quantity { dimension, amount: amount >> shift };
            prop_assert_eq!(Quantity::parse(&quantity.to_string(), dimension), Ok(quantity));
        }

        #[test]
        fn what_is_read_as_a_rate_looks_like_one(text in "[0-9.,-]{0,4} ?[kKmMiµé]{0,2}[bBitps/]{1,4}") {
            if text.parse::<BitRate>().is_ok() {
                prop_assert_eq!(Quantity::dimension_of(&text), Some(Dimension::Rate));
            }
        }
    }
}
