//! `--uids` and `--groups`: names, or `And`, `Or` and `Not` over quoted regular expressions.

use regex::Regex;
use wiretrial_base::{Diagnostic, quoted};

use super::codes;
use super::wire::{Container, Part};

/// How many operators may lie inside one another.
const DEEPEST: usize = 32;

/// Which parts of a script run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    uids: Option<Filter>,
    groups: Option<Filter>,
}

#[derive(Clone, Debug)]
enum Filter {
    Name(String),
    Pattern(Regex),
    And(Vec<Filter>),
    Or(Vec<Filter>),
    /// True if none of them is.
    Not(Vec<Filter>),
}

impl Selection {
    /// Several words of one option are alternatives.
    pub fn new(uids: &[String], groups: &[String]) -> Result<Self, Diagnostic> {
        Ok(Self { uids: Filter::read("--uids", uids)?, groups: Filter::read("--groups", groups)? })
    }

    pub(super) fn is_given(&self) -> bool {
        self.uids.is_some() || self.groups.is_some()
    }

    /// With `other`'s choices where this has none.
    pub(super) fn or(&self, other: Self) -> Self {
        Self {
            uids: self.uids.clone().or(other.uids),
            groups: self.groups.clone().or(other.groups),
        }
    }

    /// `labels` go from the container down to the part itself.
    pub(super) fn takes(&self, kind: Part, labels: &[&str], groups: &[String]) -> bool {
        let groups: Vec<_> = groups.iter().map(String::as_str).collect();
        self.uids.as_ref().is_none_or(|filter| filter.holds(labels))
            && (kind != Part::Testcase || self.groups.as_ref().is_none_or(|it| it.holds(&groups)))
    }

    /// The common sections are no match for groups, which never remove them.
    pub(super) fn finds_any(&self, containers: &[Container]) -> bool {
        let is_match = |it: &Container| {
            (self.groups.is_none() || it.kind == Part::Testcase)
                && it.uids.iter().any(|uid| self.takes(it.kind, &[uid], &it.groups))
        };
        !self.is_given() || containers.iter().any(is_match)
    }

    pub(super) fn found_nothing(&self) -> Diagnostic {
        codes::selection_empty(match (&self.uids, &self.groups) {
            (Some(_), Some(_)) => "`--uids` with `--groups`",
            (Some(_), None) => "`--uids`",
            (None, _) => "`--groups`",
        })
    }
}

impl Filter {
    fn read(option: &str, words: &[String]) -> Result<Option<Self>, Diagnostic> {
        let read = |word: &String| {
            Self::of_word(word.trim())
                .map_err(|cause| codes::selection_invalid(option, quoted(word), cause))
        };
        let filters = words.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        Ok((!filters.is_empty()).then_some(Self::Or(filters)))
    }

    fn of_word(word: &str) -> Result<Self, String> {
        // A loop's label may have brackets of any kind, but only after its `[`.
        if !word.split('[').next().unwrap_or_default().contains(['(', '\'', '"']) {
            return Ok(Self::Name(word.to_owned()));
        }
        let mut parser = Parser { rest: word };
        let filter = parser.filter(0)?;
        if parser.rest.is_empty() { Ok(filter) } else { Err(parser.expected("the end")) }
    }

    fn holds(&self, words: &[&str]) -> bool {
        match self {
            // The name of a loop stands for all its turns.
            Self::Name(name) => (words.iter().filter_map(|word| word.strip_prefix(name)))
                .any(|rest| rest.is_empty() || rest.starts_with('[')),
            Self::Pattern(pattern) => words.iter().any(|word| pattern.is_match(word)),
            Self::And(all) => all.iter().all(|it| it.holds(words)),
            Self::Or(any) => any.iter().any(|it| it.holds(words)),
            Self::Not(none) => !none.iter().any(|it| it.holds(words)),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn filter(&mut self, depth: usize) -> Result<Filter, String> {
        if depth > DEEPEST {
            return Err(format!("it is nested more than {DEEPEST} deep"));
        }
        let operator = match () {
            () if self.take("And") => Filter::And,
            () if self.take("Or") => Filter::Or,
            () if self.take("Not") => Filter::Not,
            () => return self.pattern(),
        };
        if !self.take("(") {
            return Err(self.expected("`(`"));
        }
        let mut operands = Vec::new();
        loop {
            operands.push(self.filter(depth + 1)?);
            let has_comma = self.take(",");
            if self.take(")") {
                return Ok(operator(operands));
            } else if !has_comma {
                return Err(self.expected("`,` or `)`"));
            }
        }
    }

    /// As in Python, a backslash escapes only itself and the quote, and nothing after an `r`.
    fn pattern(&mut self) -> Result<Filter, String> {
        let literal = self.rest.strip_prefix('r').unwrap_or(self.rest);
        let (is_raw, mut chars) = (literal.len() < self.rest.len(), literal.chars());
        let Some(quote @ ('\'' | '"')) = chars.next() else {
            return Err(self.expected("`And`, `Or`, `Not` or a quoted pattern"));
        };
        let mut text = String::new();
        loop {
            match chars.next().ok_or("a quote is not closed")? {
                c if c == quote => break,
                '\\' => match chars.next() {
                    Some(c) if !is_raw && (c == '\\' || c == quote) => text.push(c),
                    next => text.extend(['\\'].into_iter().chain(next)),
                },
                c => text.push(c),
            }
        }
        self.rest = chars.as_str().trim_start();
        Regex::new(&text).map(Filter::Pattern).map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("{} is no regular expression: {cause}", quoted(&text))
        })
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, what: &str) -> String {
        let found = if self.rest.is_empty() { "the end".to_owned() } else { quoted(self.rest) };
        format!("expected {what}, found {found}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_is_asked_of_all_labels_together() {
        for (word, labels, expected) in [
            ("Bgp", &["Bgp"][..], true),
            ("Bgp", &["BgpScale"], false),
            ("Bgp", &["Bgp[peer=1]"], true),
            ("Bgp[peer=(1,_2)]", &["Bgp[peer=(1,_2)]"], true),
            ("Order", &["Order"], true),
            ("'gpS'", &["BgpScale"], true),
            ("And('^Bgp', Not('soak'))", &["Bgp", "peers"], true),
            ("And('^Bgp', Not('soak'))", &["Bgp", "soak"], false),
            ("Not ( 'a' , \"b\", )", &["b"], false),
            ("Not('a')", &[], true),
            (r"Or('x', '^\d+$')", &["12"], true),
            (r"Or('^\\d$')", &["1"], true),
            (r"Or(r'^\\d$')", &[r"\d"], true),
            (r"Or('it\'s')", &["it's"], true),
        ] {
            assert_eq!(Filter::of_word(word).unwrap().holds(labels), expected, "{word} {labels:?}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (word, cause) in [
            ("And('a'", "expected `,` or `)`, found the end"),
            ("And()", "expected `And`, `Or`, `Not` or a quoted pattern"),
            ("Or(a)", "expected `And`, `Or`, `Not` or a quoted pattern"),
            ("print('a')", "expected `And`, `Or`, `Not` or a quoted pattern"),
            ("Or('a)", "a quote is not closed"),
            ("Or('a') x", "expected the end"),
            ("Or('(')", "is no regular expression: unclosed group"),
            (&"Not(".repeat(100_000), "nested more than 32 deep"),
        ] {
            let error = Filter::of_word(word).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
