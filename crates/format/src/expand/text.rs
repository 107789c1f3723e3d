//! Finds the expressions in a scalar and puts their values in their place.
//!
//! Braces that are not an expression stay exactly as written, `{{` and `}}` too, and a result that
//! would read as an expression is refused. So expanding a second time changes nothing.

use std::iter;
use std::ops::Range;

use wiretrial_base::{Diagnostic, quoted};

use super::expression::{Failure, evaluate};
use super::param::Scope;
use crate::budget::Budget;
use crate::tree::Scalar;

/// Which braces in a text are the scenario's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Braces {
    All,
    /// In an experiment, `\d{3}` and `{ user }` are text. An expression there names a param, or
    /// is one name that is the whole value.
    WithParams,
    None,
}

impl Braces {
    fn count(self, text: &str, bytes: &Range<usize>, scope: &Scope) -> bool {
        let inside = &text[bytes.start + 1..bytes.end - 1];
        let is_of_word = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-');
        match self {
            Self::All => true,
            Self::None => false,
            Self::WithParams if bytes.len() == text.len() && inside.chars().all(is_of_word) => {
                inside.starts_with(|first: char| first.is_ascii_alphabetic())
            }
            Self::WithParams => (inside.split(|it| !is_of_word(it)))
                .flat_map(|word| word.split('-').chain([word]))
                .any(|word| scope.contains_key(word)),
        }
    }
}

/// The bytes of each expression in `text`, with its braces.
fn expressions(text: &str) -> impl Iterator<Item = Range<usize>> {
    let may_stand_inside =
        |inside: char| inside.is_ascii_alphanumeric() || " _+-*/().%\u{b5}\u{3bc}".contains(inside);
    let mut from = 0;
    iter::from_fn(move || {
        loop {
            let open = from + text[from..].find('{')?;
            let rest = &text[open + 1..];
            if rest.starts_with('{') {
                from = open + 2;
                continue;
            }
            let (inside, after) = rest.split_at(rest.find(|next| !may_stand_inside(next))?);
            from = open + 1 + inside.len();
            if after.starts_with('}') && !inside.trim().is_empty() && !is_dotted_word(inside) {
                return Some(open..from + 1);
            }
        }
    })
}

/// Such as `db.addr`, which is filled in when a program starts.
fn is_dotted_word(text: &str) -> bool {
    let is_word = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphabetic())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    text.contains('.') && text.split('.').all(is_word)
}

pub(super) fn holds_expression(text: &str) -> bool {
    expressions(text).next().is_some()
}

pub(super) fn fill(
    scalar: &Scalar,
    braces: Braces,
    scope: &Scope,
    budget: &mut Budget,
) -> Result<Scalar, Failure> {
    let written = &scalar.text;
    let mut text = String::new();
    let mut copied = 0;
    for bytes in expressions(written).filter(|bytes| braces.count(written, bytes, scope)) {
        let value = evaluate(&written[bytes.start + 1..bytes.end - 1], scope, budget)?;
        if bytes.len() == written.len() {
            return Ok(value.into_scalar());
        }
        text += &written[copied..bytes.start];
        text += &value.text;
        copied = bytes.end;
    }
    text += &written[copied..];
    if copied > 0 && braces == Braces::All && holds_expression(&text) {
        let message = format!("the result {} would read as another expression", quoted(&text));
        let problem = Diagnostic::new("expression.nested", message)
            .with_help("group with parentheses, or write `{{` and `}}` for literal braces");
        return Err(Failure::Problem(problem));
    }
    Ok(Scalar { text, quoted: scalar.quoted })
}
