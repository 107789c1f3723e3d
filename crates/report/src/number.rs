//! Numbers as people read them.

use wiretrial_base::Time;
use wiretrial_stats::Unit;

/// With this many significant digits, every `f64` reads back as itself.
const EXACT_DIGITS: usize = 17;

/// `1,234,567`.
pub fn count(value: u64) -> String {
    grouped(&value.to_string())
}

/// `1 run`, `2,000 runs`.
pub fn counted(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// `20.99 ms`.
pub fn time(value: Time) -> String {
    quantity(value.as_secs_f64(), Unit::Seconds)
}

/// `1.992 Mbit/s`.
pub fn rate(bits_per_second: f64) -> String {
    quantity(bits_per_second, Unit::BitsPerSecond)
}

/// `0.504%`. Only all of something is `100%`.
pub fn percent(ratio: f64) -> String {
    quantity(ratio, Unit::Ratio)
}

/// `1.25 MB`.
pub fn bytes(value: u64) -> String {
    scaled(value as f64, 4, &[(9, " GB"), (6, " MB"), (3, " kB"), (0, " B")])
}

/// A metric's value, to three or four digits.
pub fn quantity(value: f64, unit: Unit) -> String {
    beside(value, &[], unit)
}

/// Like [`quantity`], with as many more digits as it takes to show on which side of each of
/// `others` the value is.
pub fn beside(value: f64, others: &[f64], unit: Unit) -> String {
    let [text] = apart([value], others, unit);
    text
}

/// Values to one number of digits, which keeps them in their order among themselves and `others`.
pub(crate) fn apart<const N: usize>(values: [f64; N], others: &[f64], unit: Unit) -> [String; N] {
    let whole = (unit == Unit::Ratio).then_some(1.0);
    let is_faithful = |digits: &usize| {
        let rounded = values.map(|it| (it, format!("{it:.*e}", digits - 1).parse().unwrap_or(it)));
        let marks = || others.iter().chain(&whole).map(|&it| (it, it)).chain(rounded);
        (rounded.iter()).all(|one| {
            marks().all(|other| one.0.partial_cmp(&other.0) == one.1.partial_cmp(&other.1))
        })
    };
    let whole_digits = values.iter().map(|it| format!("{:.0}", it.abs()).len());
    let least = match unit {
        Unit::Ratio => 3,
        Unit::Seconds | Unit::BitsPerSecond => 4,
        Unit::Number => whole_digits.fold(4, usize::max),
    };
    let digits = (least..EXACT_DIGITS).find(is_faithful).unwrap_or(EXACT_DIGITS);
    values.map(|value| scaled(value, digits, scales(unit)))
}

/// Joins two shown values, naming a shared unit once: `1.9 to 2 Mbit/s`.
pub(crate) fn range(low: &str, high: &str) -> String {
    let unit = high.find(' ').map_or("", |at| &high[at..]);
    format!("{} to {high}", low.strip_suffix(unit).unwrap_or(low))
}

/// The distance between two values: `9.01 ms`, or between two percentages `1.1 points`.
pub(crate) fn difference(distance: f64, unit: Unit) -> String {
    match unit {
        Unit::Ratio => match scaled(distance, 3, &[(-2, "")]).as_str() {
            "1" => "1 point".to_owned(),
            points => format!("{points} points"),
        },
        Unit::Number => quantity(distance, unit),
        Unit::Seconds | Unit::BitsPerSecond => scaled(distance, 3, scales(unit)),
    }
}

/// Powers of ten and their suffixes, largest first.
fn scales(unit: Unit) -> &'static [(i32, &'static str)] {
    match unit {
        Unit::Seconds => &[(0, " s"), (-3, " ms"), (-6, " µs"), (-9, " ns")],
        Unit::BitsPerSecond => {
            &[(12, " Tbit/s"), (9, " Gbit/s"), (6, " Mbit/s"), (3, " kbit/s"), (0, " bit/s")]
        }
        Unit::Ratio => &[(-2, "%")],
        Unit::Number => &[(0, "")],
    }
}

/// Moves the point in the rounded digits. Dividing by the scale would round a second time.
fn scaled(value: f64, digits: usize, scales: &[(i32, &str)]) -> String {
    let scientific = format!("{:.*e}", digits - 1, value.abs());
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return value.to_string() };
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let &(power, suffix) =
        scales.iter().find(|(power, _)| *power <= exponent).unwrap_or(&scales[scales.len() - 1]);
    if value == 0.0 {
        return format!("0{suffix}");
    }
    let sign = if value < 0.0 { "-" } else { "" };
    let digits = mantissa.replace('.', "");
    let digits = digits.trim_end_matches('0');
    let before_point = exponent - power + 1;
    let places = before_point.unsigned_abs() as usize;
    let number = match before_point {
        ..-8 | 22.. => {
            format!("{}e{}", mantissa.trim_end_matches('0').trim_end_matches('.'), exponent - power)
        }
        ..=0 => format!("0.{}{digits}", "0".repeat(places)),
        _ if digits.len() <= places => grouped(&format!("{digits:0<places$}")),
        _ => format!("{}.{}", grouped(&digits[..places]), &digits[places..]),
    };
    format!("{sign}{number}{suffix}")
}

fn grouped(digits: &str) -> String {
    let mut text = String::new();
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_take_the_unit_that_fits_after_rounding() {
        assert_eq!(time(Time(20_993_600)), "20.99 ms");
        assert_eq!(time(Time(999_999_999)), "1 s");
        assert_eq!(time(Time(250_000)), "250 µs");
        assert_eq!(time(Time::from_secs(7200)), "7,200 s");
        assert_eq!(time(Time::ZERO), "0 s");
        assert_eq!(rate(999_960.0), "1 Mbit/s");
        assert_eq!(rate(0.25), "0.25 bit/s");
        assert_eq!(bytes(1_250_000), "1.25 MB");
        assert_eq!(quantity(12_345_678.0, Unit::Number), "12,345,678");
        assert_eq!(quantity(-1.23456, Unit::Number), "-1.235");
        assert_eq!(quantity(1.5e-200, Unit::Number), "1.5e-200");
        assert_eq!(quantity(f64::NAN, Unit::Seconds), "NaN");
        assert_eq!(range("1.9 ms", "2 ms"), "1.9 to 2 ms");
        assert_eq!(range("900 ms", "2 s"), "900 ms to 2 s");
        assert_eq!(difference(0.011, Unit::Ratio), "1.1 points");
    }

    #[test]
    fn nearly_all_and_nearly_none_are_not_rounded_away() {
        assert_eq!(percent(0.999_99), "99.999%");
        assert_eq!(percent(1e-8), "0.000001%");
        assert_eq!(percent(1.0), "100%");
    }

    #[test]
    fn close_values_are_told_apart() {
        let shown = apart([0.039_809_7, 0.039_811_2, 0.039_813], &[], Unit::Seconds);
        assert_eq!(shown, ["39.81 ms", "39.811 ms", "39.813 ms"]);
    }

    #[test]
    fn a_value_is_shown_on_its_own_side_of_a_bound() {
        assert_eq!(beside(0.020_000_001, &[0.02], Unit::Seconds), "20.000001 ms");
        assert_eq!(beside(0.02, &[0.02], Unit::Seconds), "20 ms");
        assert_eq!(beside(0.012_349, &[0.012_345], Unit::Ratio), "1.235%");
        for step in 1..2000 {
            let bound = f64::from(step) / 1e4;
            for value in [bound.next_down(), bound, bound.next_up(), bound + 3e-7, bound - 3e-7] {
                let text = beside(value, &[bound], Unit::Ratio);
                let read: f64 = text.replace('%', "e-2").parse().unwrap();
                assert_eq!(read.total_cmp(&bound), value.total_cmp(&bound), "{text}");
            }
        }
    }
}
