//! Patterns on the bytes of a message.

use std::borrow::Cow;

use memchr::memmem::Finder;
use regex_automata::meta::Regex;

use crate::{Result, hex};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Any,
    Contains,
    Regex,
    Hex,
}

#[derive(Clone, Debug, Default)]
pub struct Matcher(Kind);

#[derive(Clone, Debug, Default)]
enum Kind {
    #[default]
    Any,
    Bytes {
        finder: Box<Finder<'static>>,
        shown: String,
    },
    Regex(Regex),
}

/// A payload that matched. What it matched is worked out only if it is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Match<'a> {
    matcher: &'a Matcher,
    payload: &'a [u8],
}

impl Matcher {
    pub fn new(mode: Mode, pattern: &str) -> Result<Self> {
        let of_bytes = |bytes: &[u8], shown| Kind::Bytes {
            finder: Box::new(Finder::new(bytes).into_owned()),
            shown,
        };
        Ok(Self(match mode {
            Mode::Any => Kind::Any,
            Mode::Contains => of_bytes(pattern.as_bytes(), pattern.to_owned()),
            Mode::Regex => Kind::Regex(crate::regex(pattern)?),
            Mode::Hex => hex::parse(pattern).map(|bytes| of_bytes(&bytes, hex::show(&bytes)))?,
        }))
    }

    pub fn find<'a>(&'a self, payload: &'a [u8]) -> Option<Match<'a>> {
        let matches = match &self.0 {
            Kind::Any => true,
            Kind::Bytes { finder, .. } => finder.find(payload).is_some(),
            Kind::Regex(regex) => regex.is_match(&*String::from_utf8_lossy(payload)),
        };
        matches.then_some(Match { matcher: self, payload })
    }
}

impl<'a> Match<'a> {
    /// A regular expression's first group, else all that matched. Mode `any` has none.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        match &self.matcher.0 {
            Kind::Any => None,
            Kind::Bytes { shown, .. } => Some(shown.into()),
            Kind::Regex(regex) => {
                let text = String::from_utf8_lossy(self.payload);
                let mut groups = regex.create_captures();
                regex.captures(&*text, &mut groups);
                Some(text[groups.get_group(1).or(groups.get_group(0))?.range()].to_owned().into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mode_says_what_it_matched() {
        let find = |mode, pattern| {
            let matcher = Matcher::new(mode, pattern).unwrap();
            matcher.find(b"\xffid=42").map(|found| found.text().map(Cow::into_owned))
        };
        let text = |text: &str| Some(Some(text.to_owned()));
        assert_eq!((find(Mode::Any, ""), find(Mode::Contains, "ID")), (Some(None), None));
        assert_eq!(find(Mode::Contains, "id"), text("id"));
        assert_eq!(find(Mode::Regex, r"^.id=(\d+)"), text("42"));
        assert_eq!(find(Mode::Regex, r"\d"), text("4"));
        assert_eq!((find(Mode::Hex, "FF69"), find(Mode::Hex, "f6")), (text("ff 69"), None));
    }
}
