//! The values that a parameter may take: the two ends, and the round steps between them.

use wiretrial_base::{Diagnostic, Dimension, Quantity, quoted};
use wiretrial_record::LimitUnit;

use crate::codes;

/// A plain number is counted in billionths.
const ONE: i128 = 1_000_000_000;
/// A queue's limit, such as `100p`, is a plain number with this after it.
const FRAMES: char = 'p';
/// More could overflow the search, and would tell no more.
const MOST_STEPS: i128 = 1_000_000_000_000;

/// Amounts are in the resolution of the dimension.
#[derive(Debug)]
pub(super) struct Range {
    /// A plain number has none.
    dimension: Option<Dimension>,
    low: i128,
    high: i128,
    step: i128,
    /// That of the high end as it was typed, and the amount of one of it.
    unit: (String, i128),
}

impl Range {
    /// `text` is `LOW..HIGH`. `usual` is the parameter's default, which tells its kind.
    pub(super) fn new(
        text: &str,
        precision: Option<&str>,
        usual: Option<&str>,
    ) -> Result<Self, Diagnostic> {
        let invalid = |why: &str| codes::limit_range(quoted(text), why);
        let ends = text.split_once("..").filter(|(_, high)| !high.starts_with('.'));
        let (one, other) =
            ends.ok_or_else(|| invalid("it needs two ends with `..` between them"))?;
        let dimension = Quantity::dimension_of(other).or(Quantity::dimension_of(one));
        let end = |text| amount(text, dimension).map(|it| (it, text)).map_err(|it| invalid(&it));
        let mut ends = [end(one.trim())?, end(other.trim())?];
        ends.sort_unstable();
        let [(low, _), (high, typed)] = ends;
        if low == high {
            return Err(invalid("its ends are equal"));
        }
        // A bare zero is of any kind, and other text is for the file to refuse.
        let usual_number = usual.and_then(|it| number(it.trim()));
        let usual_kind = usual.and_then(Quantity::dimension_of);
        if let Some(usual) = usual
            && usual_kind != dimension
            && (usual_kind.is_some() || usual_number.is_some_and(|it| it != 0))
        {
            return Err(codes::limit_kind(kind(dimension), quoted(usual), kind(usual_kind)));
        }

        let wanted = match precision.map(str::trim) {
            Some(text) => step_of(text, dimension, high - low)
                .map_err(|why| codes::limit_precision(quoted(text), why))?,
            None => (high - low) / 100,
        };
        let typed_numbers =
            [Some(one), Some(other), precision.filter(|it| !it.contains('%')), usual];
        let is_whole =
            dimension.is_none() && !typed_numbers.into_iter().flatten().any(|it| it.contains('.'));
        let finest = ((high - low) / MOST_STEPS).max(if is_whole { ONE } else { 1 });
        let name = typed.trim_start_matches(|it: char| !it.is_alphabetic() && it != '%');
        let one_of = amount(&format!("1{name}"), dimension).map_err(|it| invalid(&it))?;
        let unit = (name.to_owned(), one_of);
        Ok(Self { dimension, low, high, step: round_down(wanted.max(finest)), unit })
    }

    /// The index of the high end. That of the low end is 0.
    pub(super) fn last(&self) -> u64 {
        ((self.high - 1).div_euclid(self.step) - self.low.div_euclid(self.step) + 1) as u64
    }

    fn amount(&self, index: u64) -> i128 {
        let multiple = self.low.div_euclid(self.step) + i128::from(index);
        (multiple * self.step).clamp(self.low, self.high)
    }

    /// As a file would have it.
    pub(super) fn text(&self, index: u64) -> String {
        let (amount, (name, one)) = (self.amount(index), &self.unit);
        let digits = one.ilog10();
        match self.dimension {
            Some(dimension) if 10_i128.pow(digits) != *one => {
                Quantity { dimension, amount: amount as u64 }.to_string()
            }
            _ => {
                let (sign, digits) = (if amount < 0 { "-" } else { "" }, digits as usize);
                let number = format!("{}.{:0digits$}", amount.abs() / one, amount.abs() % one);
                format!("{sign}{}{name}", number.trim_end_matches('0').trim_end_matches('.'))
            }
        }
    }

    /// In the unit of a metric.
    pub(super) fn value(&self, index: u64) -> f64 {
        self.amount(index) as f64 / self.scale().1
    }

    pub(super) fn precision(&self) -> f64 {
        self.step as f64 / self.scale().1
    }

    pub(super) fn unit(&self) -> LimitUnit {
        self.scale().0
    }

    fn scale(&self) -> (LimitUnit, f64) {
        match self.dimension {
            Some(Dimension::Duration) => (LimitUnit::Seconds, 1e9),
            Some(Dimension::Rate) => (LimitUnit::BitsPerSecond, 1.0),
            Some(Dimension::Size) => (LimitUnit::Bytes, 1.0),
            Some(Dimension::Percentage) => (LimitUnit::Ratio, 1e8),
            None => (LimitUnit::Number, ONE as f64),
        }
    }
}

fn kind(dimension: Option<Dimension>) -> String {
    dimension.map_or("a plain number".to_owned(), |it| it.to_string())
}

fn amount(text: &str, dimension: Option<Dimension>) -> Result<i128, String> {
    match dimension {
        Some(it) => Quantity::parse(text, it).map(|it| it.amount.into()).map_err(|it| it.message),
        None => {
            number(text).ok_or_else(|| format!("{} is not a number or a quantity", quoted(text)))
        }
    }
}

fn number(text: &str) -> Option<i128> {
    let text = text.strip_suffix(FRAMES).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_plain = fraction.len() <= 9 && fraction.bytes().all(|byte| byte.is_ascii_digit());
    whole.parse::<i64>().ok().filter(|_| is_plain)?;
    format!("{whole}{fraction:0<9}").parse().ok()
}

/// A percentage is a share of the range, unless the parameter is one itself.
fn step_of(text: &str, dimension: Option<Dimension>, width: i128) -> Result<i128, String> {
    const WHOLE: i128 = 100_000_000;
    let percentage = Some(Dimension::Percentage);
    let (asked, step) = if Quantity::dimension_of(text) == percentage && dimension != percentage {
        let share = amount(text, percentage)?;
        (share, width * share.min(WHOLE) / WHOLE)
    } else {
        amount(text, dimension).map(|step| (step, step))?
    };
    if asked > 0 { Ok(step) } else { Err("it is not above zero".to_owned()) }
}

/// To 1, 2 or 5 times a power of ten.
fn round_down(step: i128) -> i128 {
    let power = 10_i128.pow(step.ilog10());
    [5 * power, 2 * power].into_iter().find(|round| *round <= step).unwrap_or(power)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its first two values and its last two, or the code of the problem.
    fn values(text: &str, precision: Option<&str>, usual: Option<&str>) -> String {
        let texts = |it: Range| [0, 1, it.last() - 1, it.last()].map(|at| it.text(at)).join(" ");
        Range::new(text, precision, usual).map_or_else(|problem| problem.code, texts)
    }

    #[test]
    fn steps_are_round_and_at_most_a_hundredth_of_the_range() {
        for (range, expected) in [
            ("0%..20%", "0% 0.2% 19.8% 20%"),
            (" 20% .. 0", "0% 0.2% 19.8% 20%"),
            ("1mbit..10mbit", "1mbit 1.05mbit 9.95mbit 10mbit"),
            ("13ms..1s", "0.013s 0.015s 0.995s 1s"),
            ("0..2m", "0s 1s 119s 2m"),
            ("10b..20b", "10b 11b 19b 20b"),
            ("1..8", "1 2 7 8"),
            ("10p..1000p", "10p 15p 995p 1000p"),
            ("-1.0..1", "-1 -0.98 0.98 1"),
        ] {
            assert_eq!(values(range, None, None), expected);
        }
    }

    #[test]
    fn a_precision_is_a_value_or_a_share_of_the_range() {
        assert_eq!(values("0%..20%", Some("1%"), None), "0% 1% 19% 20%");
        assert_eq!(values("0..200ms", Some("10%"), None), "0ms 20ms 180ms 200ms");
        assert_eq!(values("0..200ms", Some("1h"), None), "0ms 200ms 0ms 200ms");
        assert_eq!(values("0..1", Some("0.1"), None), "0 0.1 0.9 1");
        assert_eq!(values("0..1", None, Some("0.5")), "0 0.01 0.99 1");
        for wrong in ["0", "-1", "1mbit", "soon"] {
            assert_eq!(values("0..1s", Some(wrong), None), "limit.precision", "{wrong}");
        }
    }

    #[test]
    fn what_is_no_range_of_the_parameters_kind_is_refused() {
        for wrong in ["5%", "..5%", "1%..1%", "1ms..5%", "5..10%", "a..b", "0...5", "1e3..1e99"] {
            assert_eq!(values(wrong, None, None), "limit.range", "{wrong}");
        }
        for (range, usual) in [("0..1s", "2%"), ("1..5", "20ms"), ("0%..5%", "3")] {
            assert_eq!(values(range, None, Some(usual)), "limit.kind");
        }
    }
}
