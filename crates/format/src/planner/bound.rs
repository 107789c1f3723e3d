//! Bounds, such as `< 150ms`.

use wiretrial_base::{BitRate, Probability, QuantityError, Time, quoted};
use wiretrial_stats::{Bound, Comparison, Unit};

use crate::document::Field;
use crate::findings::Findings;

/// The longer ones first.
const OPERATORS: [(&str, Comparison); 4] = [
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("<", Comparison::Below),
    (">", Comparison::Above),
];

/// Without a `unit`, only the comparison is checked.
pub(super) fn read(
    field: &Field<String>,
    unit: Option<Unit>,
    findings: &mut Findings,
) -> Option<Bound> {
    let text = field.get()?.trim();
    let split =
        |(operator, comparison): &(&str, _)| Some((*comparison, text.strip_prefix(operator)?));
    let Some((comparison, value)) = OPERATORS.iter().find_map(split) else {
        findings
            .add(field.span(), "bound.operator", format!("{} is not a bound", quoted(text)))
            .help("begin with `<`, `<=`, `>` or `>=`, in quotes: `\"< 150ms\"`");
        return None;
    };
    match threshold(value.trim_start(), unit?) {
        Ok(threshold) => {
            let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
            Some(Bound { comparison, threshold, text })
        }
        Err(QuantityError { message, help }) => {
            let help = help.unwrap_or_else(|| "a bound has the unit of its metric".to_owned());
            findings.add(field.span(), "bound.value", message).help(help);
            None
        }
    }
}

fn threshold(text: &str, unit: Unit) -> Result<f64, QuantityError> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let number = text.parse::<f64>().ok().filter(|number| is_plain && number.is_finite());
    let refusal = |expected: &str, example: &str| QuantityError {
        message: format!("{} is not {expected}", quoted(text)),
        help: Some(format!("this metric takes a bound such as {example}")),
    };
    match (unit, number) {
        (Unit::Seconds, _) => text.parse().map(Time::as_secs_f64),
        (Unit::BitsPerSecond, _) => text.parse().map(|rate: BitRate| rate.0 as f64),
        (Unit::Ratio, None) => text.parse().map(Probability::as_f64),
        (Unit::Ratio, Some(number)) if number > 1.0 => {
            Err(refusal("a ratio from 0 to 1", "`\"< 2%\"` or `\"< 0.02\"`"))
        }
        (_, Some(number)) => Ok(number),
        (Unit::Number, None) => {
            Err(refusal("a plain number without a sign or unit", "`\">= 100\"`"))
        }
    }
}
