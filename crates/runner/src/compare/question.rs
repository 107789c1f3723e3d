//! What is asked of a comparison.

use std::str::FromStr;

use wiretrial_base::{BitRate, Dimension, Quantity, QuantityError, Time, quoted};
use wiretrial_stats::{Tolerance, Unit};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    /// None stands for all.
    pub metrics: Vec<String>,
    /// Makes the comparison a gate on `metrics`.
    pub allowance: Option<Allowance>,
    /// By default, the higher of the two sides' levels.
    pub level: Option<f64>,
}

/// A tolerance as it is typed: `5%`, `2ms`, `100kbit`, `0.5points`, or a bare count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    pub(super) tolerance: Tolerance,
    /// What an absolute tolerance is a quantity of.
    pub(super) unit: Option<Unit>,
}

impl FromStr for Allowance {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let text = text.trim();
        let absolute =
            |amount, unit| Self { tolerance: Tolerance::Absolute(amount), unit: Some(unit) };
        let number = |text: &str| {
            text.trim().parse().ok().filter(|it: &f64| it.is_finite() && it.is_sign_positive())
        };
        let before = |suffix| text.strip_suffix(suffix).and_then(number);
        if let Some(percent) = before("%") {
            return Ok(Self { tolerance: Tolerance::Relative(percent / 100.0), unit: None });
        } else if let Some(points) = ["points", "point", "pt"].into_iter().find_map(before) {
            return Ok(absolute(points / 100.0, Unit::Ratio));
        } else if let Some(count) = number(text) {
            return Ok(absolute(count, Unit::Number));
        }
        match Quantity::dimension_of(text) {
            Some(Dimension::Duration) => {
                Ok(absolute(text.parse::<Time>()?.as_secs_f64(), Unit::Seconds))
            }
            Some(Dimension::Rate) => {
                Ok(absolute(text.parse::<BitRate>()?.0 as f64, Unit::BitsPerSecond))
            }
            _ => Err(QuantityError {
                message: format!("{} is not the size of a regression", quoted(text)),
                help: Some(
                    "write a share of the earlier value, such as `5%`, or an amount, such as \
                     `2ms`, `100kbit`, `0.5points` or `3`"
                        .to_owned(),
                ),
            }),
        }
    }
}
