//! Values that are drawn from the seed.

use crate::{Draws, Result, codes};

const DEFAULT_DECIMALS: usize = 3;
const MOST_DECIMALS: usize = 9;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Generator {
    Uuid,
    Int {
        low: i64,
        high: i64,
    },
    /// `least` is the least number from `low` on that has so many decimals.
    Float {
        low: f64,
        high: f64,
        decimals: usize,
        least: f64,
    },
    Pick(Vec<String>),
}

fn last_digit(decimals: usize) -> f64 {
    1.0 / f64::from(10u32.pow(decimals as u32))
}

fn rounded(number: f64, decimals: usize) -> f64 {
    format!("{number:.decimals$}").parse().unwrap_or(number)
}

impl Generator {
    pub(super) fn new(name: &str, arguments: &[&str], position: usize) -> Result<Self> {
        let integer = |text: &str| {
            text.parse::<i64>().map_err(|_| codes::template_arg_integer(text, position))
        };
        let number = |text: &str| {
            let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
            number.ok_or_else(|| codes::template_arg_number(text, position))
        };
        match (name, arguments) {
            ("uuid", []) => Ok(Self::Uuid),
            ("uuid", _) => Err(codes::template_args_uuid(position)),
            ("random_int", [low, high]) => match (integer(low)?, integer(high)?) {
                (low, high) if low <= high => Ok(Self::Int { low, high }),
                _ => Err(codes::template_range(position)),
            },
            ("random_int", _) => Err(codes::template_args_random_int(position)),
            ("random_float", [low, high, decimals @ ..]) if decimals.len() <= 1 => {
                let (low, high) = (number(low)?, number(high)?);
                if low >= high || !(high - low).is_finite() {
                    return Err(codes::template_range(position));
                }
                let decimals = decimals.first().map_or(Ok(DEFAULT_DECIMALS), |it| it.parse());
                let decimals = (decimals.ok().filter(|&decimals| decimals <= MOST_DECIMALS))
                    .ok_or_else(|| codes::template_digits(position))?;
                let near = [0.0, last_digit(decimals)].map(|it| rounded(low + it, decimals));
                let least = near.into_iter().find(|it| (low..high).contains(it));
                let least = least.ok_or_else(|| codes::template_range(position))?;
                Ok(Self::Float { low, high, decimals, least })
            }
            ("random_float", _) => Err(codes::template_args_random_float(position)),
            ("pick", []) => Err(codes::template_args_pick(position)),
            ("pick", choices) => Ok(Self::Pick(choices.iter().map(|&it| it.into()).collect())),
            _ => Err(codes::template_unknown_function(name, position)),
        }
    }

    /// Whether what it draws is a number in JSON.
    pub(super) fn is_numeric(&self) -> bool {
        matches!(self, Self::Int { .. } | Self::Float { .. })
    }

    pub(super) fn draw(&self, draws: &mut Draws) -> String {
        match *self {
            Self::Uuid => {
                let high = draws.bits() & !0xf000 | 0x4000;
                let low = draws.bits() & !(3 << 62) | 2 << 62;
                let (a, b, c) = (high >> 32, (high >> 16) as u16, high as u16);
                format!("{a:08x}-{b:04x}-{c:04x}-{:04x}-{:012x}", low >> 48, low << 16 >> 16)
            }
            Self::Int { low, high } => {
                let offset = draws.below_wide(u128::from(high.abs_diff(low)) + 1);
                low.wrapping_add_unsigned(offset).to_string()
            }
            Self::Float { low, high, decimals, least } => {
                let drawn = rounded(low + (high - low) * draws.unit(), decimals);
                // Rounding must not leave the range, which is without its upper end.
                let near = [drawn, rounded(drawn - last_digit(decimals), decimals)];
                let inside = near.into_iter().find(|it| (low..high).contains(it));
                format!("{:.decimals$}", inside.unwrap_or(least))
            }
            Self::Pick(ref choices) => choices[draws.below(choices.len() as u64) as usize].clone(),
        }
    }
}
