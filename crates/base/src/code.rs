//! Error codes, declared with their words in one place, from which the error reference is made.

use crate::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    pub params: &'static [&'static str],
    /// Both texts may name a param as `{name}`.
    pub message: &'static str,
    pub help: &'static str,
}

impl Code {
    /// `values` are those of `params`, in order.
    pub fn raise(&self, values: impl IntoIterator<Item = String>) -> Diagnostic {
        let mut problem = Diagnostic::new(self.name, "");
        problem.params = self.params.iter().map(|&name| name.to_owned()).zip(values).collect();
        let value = |name: &str| problem.params.get(name).map(String::as_str);
        (problem.message, problem.help) =
            (fill_in(self.message, value), Some(fill_in(self.help, value)));
        problem
    }
}

/// `text` with each `{name}` that has a value replaced. Values are not looked into again.
pub fn fill_in<V: AsRef<str>>(text: &str, value: impl Fn(&str) -> Option<V>) -> String {
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((value(name)?, rest))) {
            Some((value, rest)) => filled.extend([value.as_ref(), rest]),
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

/// Declares a function for each error code that makes its [`Diagnostic`], and the list `CODES`.
///
/// ```
/// wiretrial_base::codes! {
///     loop_limit(max) = "loop.limit", "the loop ran {max} times", "raise `max`";
/// }
/// assert_eq!(loop_limit(5).message, "the loop ran 5 times");
/// assert_eq!(loop_limit(5).params["max"], "5");
/// assert_eq!(CODES[0].name, "loop.limit");
/// ```
#[macro_export]
macro_rules! codes {
    ($($function:ident($($param:ident),*) = $name:literal, $message:literal, $help:literal;)+) => {
        /// The codes that are declared here.
        pub const CODES: &[$crate::Code] = &[$($crate::Code {
            name: $name,
            params: &[$(stringify!($param)),*],
            message: $message,
            help: $help,
        },)+];

        $(
            #[doc = concat!("`", $name, "`")]
            #[cold]
            pub fn $function($($param: impl ::std::fmt::Display),*) -> $crate::Diagnostic {
                let params = &[$(stringify!($param)),*];
                $crate::Code { name: $name, params, message: $message, help: $help }
                    .raise([$($param.to_string()),*])
            }
        )+
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_names_are_filled_in_and_only_once() {
        let value = |name: &str| [("a", "{b}"), ("b", "2")].into_iter().find(|it| it.0 == name);
        assert_eq!(
            fill_in("{{x}} {a} {b} {{{b}}} {", |it| Some(value(it)?.1)),
            "{{x}} {b} 2 {{2}} {"
        );
    }
}
