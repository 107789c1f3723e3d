//! Comparing two texts, as numbers where both are.

use std::cmp::Ordering;
use std::fmt;

use regex_automata::meta::Regex;

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Contains,
    Matches,
    Empty,
    NotEmpty,
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Eq => "eq",
            Self::Ne => "ne",
            Self::Lt => "lt",
            Self::Le => "le",
            Self::Gt => "gt",
            Self::Ge => "ge",
            Self::Contains => "contains",
            Self::Matches => "matches",
            Self::Empty => "empty",
            Self::NotEmpty => "not_empty",
        })
    }
}

/// An operator with its right side.
#[derive(Clone, Debug)]
pub struct Comparison {
    op: Op,
    expected: String,
    regex: Option<Regex>,
}

impl Comparison {
    pub fn new(op: Op, expected: &str) -> Result<Self> {
        let regex = (op == Op::Matches).then(|| crate::regex(expected)).transpose()?;
        Ok(Self { op, expected: expected.to_owned(), regex })
    }

    pub fn op(&self) -> Op {
        self.op
    }

    pub fn expected(&self) -> &str {
        &self.expected
    }

    /// `None` if the operator needs two numbers and does not have them.
    pub fn holds(&self, value: &str) -> Option<bool> {
        let order = || order(value.trim(), self.expected.trim());
        let is_equal = || value == self.expected || order() == Some(Ordering::Equal);
        Some(match self.op {
            Op::Eq => is_equal(),
            Op::Ne => !is_equal(),
            Op::Lt => order()?.is_lt(),
            Op::Le => order()?.is_le(),
            Op::Gt => order()?.is_gt(),
            Op::Ge => order()?.is_ge(),
            Op::Contains => value.contains(&self.expected),
            Op::Matches => self.regex.as_ref().is_some_and(|regex| regex.is_match(value)),
            Op::Empty => value.trim().is_empty(),
            Op::NotEmpty => !value.trim().is_empty(),
        })
    }
}

/// Whole numbers are compared by their digits, since two ids may differ by less than an `f64` sees.
fn order(left: &str, right: &str) -> Option<Ordering> {
    if let Some(((left_sign, left), (right_sign, right))) = whole(left).zip(whole(right)) {
        let by_size = (left.len(), left).cmp(&(right.len(), right));
        let by_value = if left_sign < 0 { by_size.reverse() } else { by_size };
        return Some(left_sign.cmp(&right_sign).then(by_value));
    }
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    number(left)?.partial_cmp(&number(right)?)
}

/// The sign of a whole number, and its digits without leading zeros.
fn whole(text: &str) -> Option<(i8, &str)> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, decimals) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_whole = !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && decimals.bytes().all(|byte| byte == b'0');
    let digits = digits.trim_start_matches('0');
    let sign = if text.starts_with('-') { -1 } else { 1 };
    is_whole.then_some((if digits.is_empty() { 0 } else { sign }, digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_compare_as_numbers_and_all_else_as_text() {
        let huge = "9".repeat(400);
        for (value, op, expected, holds) in [
            ("7", Op::Eq, " 7.0", Some(true)),
            ("1e3", Op::Eq, "1000", Some(true)),
            ("-0", Op::Eq, "+0", Some(true)),
            ("a", Op::Eq, "a ", Some(false)),
            ("NaN", Op::Eq, "NaN", Some(true)),
            ("9007199254740993", Op::Ne, "9007199254740992.0", Some(true)),
            (&huge, Op::Gt, &huge[1..], Some(true)),
            ("-10", Op::Lt, "-9", Some(true)),
            ("-1", Op::Ge, "0", Some(false)),
            ("0.5", Op::Le, ".5", Some(true)),
            ("inf", Op::Gt, "1", None),
            ("", Op::Lt, "1", None),
            ("abc", Op::Contains, "B", Some(false)),
            ("abc", Op::Matches, "b.$", Some(true)),
            (" \n", Op::Empty, "x", Some(true)),
            ("0", Op::NotEmpty, "", Some(true)),
        ] {
            assert_eq!(Comparison::new(op, expected).unwrap().holds(value), holds, "{value} {op}");
        }
        assert_eq!(Comparison::new(Op::Matches, "(").unwrap_err().code, "regex.invalid");
    }
}
