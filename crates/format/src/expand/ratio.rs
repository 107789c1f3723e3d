//! Exact fractions. An operation that would overflow gives `None`.

/// In lowest terms, with a positive denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ratio {
    numerator: i128,
    denominator: i128,
}

fn gcd(a: i128, b: i128) -> Option<i128> {
    let (mut a, mut b) = (a.checked_abs()?, b.checked_abs()?);
    while b != 0 {
        (a, b) = (b, a % b);
    }
    Some(a)
}

impl Ratio {
    /// The most decimals that a number may have when it is written out.
    pub(super) const DECIMALS: usize = 12;

    pub(super) const fn whole(numerator: i128) -> Self {
        Self { numerator, denominator: 1 }
    }

    fn new(numerator: i128, denominator: i128) -> Option<Self> {
        let common = gcd(numerator, denominator)? * denominator.signum();
        Some(Self { numerator: numerator.checked_div(common)?, denominator: denominator / common })
    }

    /// Whether `text` is digits, with or without a minus and a point.
    pub(super) fn is_decimal(text: &str) -> bool {
        let digits = text.strip_prefix('-').unwrap_or(text).replacen('.', "", 1);
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    }

    pub(super) fn from_decimal(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let denominator = 10_i128.checked_pow(fraction.len().try_into().ok()?)?;
        Self::new(format!("{whole}{fraction}").parse().ok()?, denominator)
    }

    pub(super) fn is_zero(self) -> bool {
        self.numerator == 0
    }

    pub(super) fn is_negative(self) -> bool {
        self.numerator < 0
    }

    pub(super) fn to_whole(self) -> Option<i128> {
        (self.denominator == 1).then_some(self.numerator)
    }

    /// `None` if it needs more than [`Self::DECIMALS`].
    pub(super) fn to_decimal(self) -> Option<String> {
        const SCALE: u128 = 10_u128.pow(Ratio::DECIMALS as u32);
        let (size, denominator) = (self.numerator.unsigned_abs(), self.denominator.unsigned_abs());
        if !SCALE.is_multiple_of(denominator) {
            return None;
        }
        let sign = if self.is_negative() { "-" } else { "" };
        let fraction = size % denominator * (SCALE / denominator);
        let text = format!("{sign}{}.{fraction:01$}", size / denominator, Self::DECIMALS);
        Some(text.trim_end_matches('0').trim_end_matches('.').to_owned())
    }

    pub(super) fn negated(self) -> Option<Self> {
        Some(Self { numerator: self.numerator.checked_neg()?, ..self })
    }

    pub(super) fn plus(self, other: Self) -> Option<Self> {
        let common = gcd(self.denominator, other.denominator)?;
        let left = self.numerator.checked_mul(other.denominator / common)?;
        let right = other.numerator.checked_mul(self.denominator / common)?;
        let denominator = self.denominator.checked_mul(other.denominator / common)?;
        Self::new(left.checked_add(right)?, denominator)
    }

    pub(super) fn times(self, other: Self) -> Option<Self> {
        // Cancelling first keeps the products as small as the result allows.
        let left = Self::new(self.numerator, other.denominator)?;
        let right = Self::new(other.numerator, self.denominator)?;
        Self::new(
            left.numerator.checked_mul(right.numerator)?,
            left.denominator.checked_mul(right.denominator)?,
        )
    }

    pub(super) fn over(self, other: Self) -> Option<Self> {
        self.times(Self::new(other.denominator, other.numerator)?)
    }
}
