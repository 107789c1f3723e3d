//! Exact arithmetic on numbers, quantities and params: what stands between `{` and `}`.

use wiretrial_base::{Diagnostic, Quantity, quoted};

use super::param::{Kind, Param, Scope};
use super::ratio::Ratio;
use crate::budget::Budget;
use crate::tree::Scalar;

const LONGEST: usize = 256;
const DEEPEST: usize = 32;

/// Why an expression has no value.
#[derive(Debug)]
pub(super) enum Failure {
    Problem(Diagnostic),
    /// It names a param that is not in scope.
    Unknown(String),
    /// It names a param whose fault has been reported.
    Inherited,
    /// The [`Budget`] is spent.
    TooLarge(Diagnostic),
}

fn fail<T>(code: &str, message: impl Into<String>, help: &str) -> Result<T, Failure> {
    Err(Failure::Problem(Diagnostic::new(code, message).with_help(help)))
}

fn overflow() -> Failure {
    Failure::Problem(Diagnostic::new("expression.overflow", "the result is too large"))
}

/// A number, or a quantity in its smallest steps, that may for now be negative or fractional.
#[derive(Clone, Copy)]
struct Amount {
    kind: Kind,
    value: Ratio,
}

pub(super) fn evaluate(text: &str, scope: &Scope, budget: &mut Budget) -> Result<Param, Failure> {
    if text.chars().count() > LONGEST {
        let message = format!("the expression is longer than {LONGEST} characters");
        return fail("expression.too-long", message, "move a part of it into a param");
    }
    let mut parser = Parser { rest: text.trim(), scope, budget };
    if scope.contains_key(parser.rest) {
        return parser.param(parser.rest).cloned();
    }
    let amount = parser.sum(0)?;
    if !parser.rest.is_empty() {
        return parser.expected("`+`, `-`, `*` or `/`");
    }
    amount.spell()
}

struct Parser<'a> {
    /// Never begins with a space.
    rest: &'a str,
    scope: &'a Scope,
    budget: &'a mut Budget,
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '%')
}

impl<'a> Parser<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|next| !belongs(next)).unwrap_or(self.rest.len()))
    }

    fn take_one_of(&mut self, signs: &[char]) -> Option<&'a str> {
        self.rest.starts_with(signs).then(|| self.take(1))
    }

    fn expected<T>(&self, what: &str) -> Result<T, Failure> {
        let found = if self.rest.is_empty() { "its end".to_owned() } else { quoted(self.rest) };
        let help = "an expression has numbers, quantities, params, `+ - * /` and parentheses";
        fail("expression.syntax", format!("expected {what} in the expression, found {found}"), help)
    }

    fn sum(&mut self, depth: usize) -> Result<Amount, Failure> {
        let mut sum = self.product(depth)?;
        while let Some(sign) = self.take_one_of(&['+', '-']) {
            sum = sum.apply(sign, self.product(depth)?)?;
        }
        Ok(sum)
    }

    fn product(&mut self, depth: usize) -> Result<Amount, Failure> {
        let mut product = self.factor(depth)?;
        while let Some(sign) = self.take_one_of(&['*', '/']) {
            product = product.apply(sign, self.factor(depth)?)?;
        }
        Ok(product)
    }

    fn factor(&mut self, depth: usize) -> Result<Amount, Failure> {
        if depth > DEEPEST {
            let message = format!("the expression nests more than {DEEPEST} deep");
            return fail("expression.too-deep", message, "move a part of it into a param");
        }
        if self.take_one_of(&['-']).is_some() {
            let amount = self.factor(depth + 1)?;
            return Ok(Amount { value: amount.value.negated().ok_or_else(overflow)?, ..amount });
        }
        if self.take_one_of(&['(']).is_some() {
            let amount = self.sum(depth + 1)?;
            return self.take_one_of(&[')']).map_or_else(|| self.expected("`)`"), |_| Ok(amount));
        }
        match self.take_while(|next| next.is_ascii_digit() || next == '.') {
            "" => match self.take_while(is_word) {
                "" => self.expected("a value"),
                name => Amount::of(self.param(name)?),
            },
            number => self.literal(number),
        }
    }

    fn literal(&mut self, number: &str) -> Result<Amount, Failure> {
        let mut text = format!("{number}{}", self.take_while(is_word));
        // `10mbit/s` is one quantity, unless there is a param `s` to divide by.
        let per_second =
            self.rest.strip_prefix("/s").is_some_and(|rest| !rest.starts_with(is_word));
        if per_second && !self.scope.contains_key("s") {
            text += self.take(2);
        }
        let literal = Param::new(Scalar { text, quoted: false });
        if literal.kind == Kind::Text {
            let message = format!("{} is neither a number nor a quantity", quoted(&literal.text));
            return fail("expression.syntax", message, "check its unit, or for a missing `*`");
        }
        Amount::of(&literal)
    }

    fn param(&mut self, name: &str) -> Result<&'a Param, Failure> {
        let declared = self.scope.get(name).ok_or_else(|| Failure::Unknown(name.to_owned()))?;
        let param = declared.as_ref().ok_or(Failure::Inherited)?;
        self.budget.spend(0, param.text.len()).map_err(Failure::TooLarge)?;
        Ok(param)
    }
}

impl Amount {
    fn of(Param { text, kind }: &Param) -> Result<Self, Failure> {
        let value = match *kind {
            Kind::Number => Ratio::from_decimal(text).ok_or_else(overflow)?,
            Kind::Quantity(dimension) => match Quantity::parse(text, dimension) {
                Ok(quantity) => Ratio::whole(quantity.amount.into()),
                Err(error) => {
                    let problem = Diagnostic::new("expression.quantity", error.message);
                    return Err(Failure::Problem(Diagnostic { help: error.help, ..problem }));
                }
            },
            Kind::Bool | Kind::Text => {
                let message = format!("cannot calculate with {}, which is {kind}", quoted(text));
                let help = "only quantities, and numbers written without quotes, can be operands";
                return fail("expression.kinds", message, help);
            }
        };
        Ok(Self { kind: *kind, value })
    }

    fn apply(self, sign: &str, other: Self) -> Result<Self, Failure> {
        let kind = match (sign, self.kind, other.kind) {
            ("+" | "-", left, right) if left == right => left,
            ("*" | "/", kind, Kind::Number) | ("*", Kind::Number, kind) => kind,
            ("/", left, right) if left == right => Kind::Number,
            (_, left, right) => {
                let (message, help) = match sign {
                    "+" => (format!("cannot add {right} to {left}"), "both must be of one kind"),
                    "-" => (format!("cannot take {right} from {left}"), "both must be of one kind"),
                    "*" => (format!("cannot multiply {left} by {right}"), "one must be a number"),
                    _ => (
                        format!("cannot divide {left} by {right}"),
                        "divide by a number, or by a quantity of the same kind",
                    ),
                };
                return fail("expression.kinds", message, help);
            }
        };
        let value = match sign {
            "+" => self.value.plus(other.value),
            "-" => other.value.negated().and_then(|negated| self.value.plus(negated)),
            "*" => self.value.times(other.value),
            _ if other.value.is_zero() => {
                return fail("expression.zero", "division by zero", "check the divisor's params");
            }
            _ => self.value.over(other.value),
        };
        Ok(Self { kind, value: value.ok_or_else(overflow)? })
    }

    fn spell(self) -> Result<Param, Failure> {
        const EXACT: &str = "values are never rounded: choose ones that divide evenly";
        let Self { kind, value } = self;
        let Kind::Quantity(dimension) = kind else {
            let Some(text) = value.to_decimal() else {
                let message = format!("the result needs more than {} decimals", Ratio::DECIMALS);
                return fail("expression.inexact", message, EXACT);
            };
            return Ok(Param { text, kind });
        };
        if value.is_negative() {
            let help = format!("{dimension} is zero or more");
            return fail("expression.negative", "the result is negative", &help);
        }
        let Some(amount) = value.to_whole() else {
            let message = format!("the result is not a whole number of {}", dimension.resolution());
            return fail("expression.inexact", message, EXACT);
        };
        let amount = amount.try_into().map_err(|_| overflow())?;
        Ok(Param { text: Quantity { dimension, amount }.to_string(), kind })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(text: &str) -> String {
        let params = [("lag", "0.06s"), ("n", "-1.50"), ("host", "gw")].map(|(name, text)| {
            (name.to_owned(), Some(Param::new(Scalar { text: text.to_owned(), quoted: false })))
        });
        match evaluate(text, &Scope::from(params), &mut Budget::default()) {
            Ok(param) => param.text,
            Err(Failure::Problem(problem)) => problem.code,
            Err(other) => format!("{other:?}"),
        }
    }

    #[test]
    fn arithmetic_is_exact_and_in_the_usual_order() {
        for (text, result) in [
            ("6mbit / 4", "1500kbit"),
            ("10 Mbit/s/2", "5mbit"),
            ("lag / 2 + 5 ms", "35ms"),
            (" lag ", "0.06s"),
            ("(lag)", "60ms"),
            ("10ms / 3 * 3", "10ms"),
            ("1ms - lag + 1s", "941ms"),
            ("lag / 40ms", "1.5"),
            ("0.1 + 0.2", "0.3"),
            ("8 - 2 - 1", "5"),
            ("80 / 4 / 2", "10"),
            ("2 + 3 * -(n - 1)", "9.5"),
            ("1 / -4096", "-0.000244140625"),
            ("n * 0", "0"),
            ("60% * 2", "120%"),
        ] {
            assert_eq!(outcome(text), result, "{text}");
        }
    }

    #[test]
    fn each_fault_has_its_code() {
        let big = "99999999999999999999";
        for (text, code) in [
            ("lag + 1mbit", "kinds"),
            ("lag * lag", "kinds"),
            ("1 / lag", "kinds"),
            ("host * 2", "kinds"),
            ("lag / (n - n)", "zero"),
            ("10ms / 3", "inexact"),
            ("1 / 8192", "inexact"),
            ("1ms - lag", "negative"),
            ("10mbps * 2", "quantity"),
            ("lag +", "syntax"),
            ("(lag", "syntax"),
            ("lag lag", "syntax"),
            ("2 lag", "syntax"),
            ("1.2.3", "syntax"),
            (&format!("{big} * {big}"), "overflow"),
            (&format!("1s * {big}"), "overflow"),
            (&format!("{}1", "-".repeat(33)), "too-deep"),
            (&"1+".repeat(129), "too-long"),
        ] {
            assert_eq!(outcome(text), format!("expression.{code}"), "{text}");
        }
        assert_eq!(outcome("lga * 2"), "Unknown(\"lga\")");
    }
}
