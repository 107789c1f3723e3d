//! Values that are drawn from the seed.

use crate::{Draws, Result, codes};

const DEFAULT_DECIMALS: usize = 3;
const MOST_DECIMALS: usize = 9;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Generator {
    Uuid,
    Int { low: i64, high: i64 },
    Float { low: f64, high: f64, decimals: usize },
    Pick(Vec<String>),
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
                Ok(Self::Float { low, high, decimals })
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
            Self::Float { low, high, decimals } => {
                let text = format!("{:.decimals$}", low + (high - low) * draws.unit());
                // Rounding must not reach the end that the range leaves out.
                let last_digit = 1.0 / 10u32.pow(decimals as u32) as f64;
                match text.parse::<f64>() {
                    Ok(rounded) if rounded >= high && rounded - last_digit >= low => {
                        format!("{:.decimals$}", rounded - last_digit)
                    }
                    _ => text,
                }
            }
            Self::Pick(ref choices) => choices[draws.below(choices.len() as u64) as usize].clone(),
        }
    }
}
