//! The way to one value inside JSON.

use std::fmt;

use serde_json::Value as Json;

use crate::{Result, codes};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JsonPath(Vec<Step>);

impl JsonPath {
    /// The leading `$` or `$.` may be left out, and nothing at all is the whole value.
    pub fn parse(text: &str) -> Result<Self> {
        let (whole, text) = (text.trim_end(), text.trim());
        let (first, rest) = match text.strip_prefix('$') {
            Some(rest) => (None, rest),
            None => split_key(text).map_or((None, text), |(key, rest)| (Some(key), rest)),
        };
        let steps = Self::of_steps(rest).map_err(|left| {
            codes::json_path_invalid(whole.chars().count() - left.chars().count() + 1)
        })?;
        Ok(Self(first.into_iter().chain(steps.0).collect()))
    }

    /// Reads steps that each begin with `.` or `[`. The error is the text from the wrong one on.
    pub(crate) fn of_steps(mut text: &str) -> std::result::Result<Self, &str> {
        let mut steps = Vec::new();
        while !text.is_empty() {
            let (step, rest) = split_step(text).ok_or(text)?;
            steps.push(step);
            text = rest;
        }
        Ok(Self(steps))
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn find<'a>(&self, value: &'a Json) -> Option<&'a Json> {
        follow(value, &self.0)
    }
}

pub(crate) fn follow<'a>(value: &'a Json, steps: &[Step]) -> Option<&'a Json> {
    steps.iter().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
    })
}

fn is_key_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

fn split_key(text: &str) -> Option<(Step, &str)> {
    let (key, rest) = text.split_at(text.find(|c| !is_key_character(c)).unwrap_or(text.len()));
    (!key.is_empty()).then(|| (Step::Key(key.to_owned()), rest))
}

/// Up to the closing quote. A doubled quote stands for one.
fn split_quoted(mut text: &str, quote: char) -> Option<(String, &str)> {
    let mut key = String::new();
    loop {
        let (piece, rest) = text.split_once(quote)?;
        key.push_str(piece);
        let Some(rest) = rest.strip_prefix(quote) else { return Some((key, rest)) };
        key.push(quote);
        text = rest;
    }
}

fn split_step(text: &str) -> Option<(Step, &str)> {
    if let Some(rest) = text.strip_prefix('.') {
        return split_key(rest);
    }
    let inside = text.strip_prefix('[')?.trim_start();
    if let Some(quote @ ('"' | '\'')) = inside.chars().next() {
        let (key, rest) = split_quoted(&inside[1..], quote)?;
        return Some((Step::Key(key), rest.trim_start().strip_prefix(']')?));
    }
    let (digits, rest) = inside.split_once(']')?;
    Some((Step::Index(digits.trim_end().parse().ok()?), rest))
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("$")?;
        self.0.iter().try_for_each(|step| match step {
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) if matches!(split_key(key), Some((_, ""))) => write!(f, ".{key}"),
            Step::Key(key) if key.contains('"') => write!(f, "['{}']", key.replace('\'', "''")),
            Step::Key(key) => write!(f, "[\"{key}\"]"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_finds_its_value() {
        let value = json!({ "a-1": [0, { "b c": 7, "\"": 8 }], "0": 9 });
        let find = |text| JsonPath::parse(text).unwrap().find(&value).cloned();
        for text in ["$.a-1[1][\"b c\"]", "a-1[1]['b c']", " ['a-1'][ 1 ]['b c'] "] {
            assert_eq!(find(text), Some(json!(7)), "{text}");
        }
        assert_eq!((find(""), find("$")), (Some(value.clone()), Some(value.clone())));
        assert_eq!((find("$.0"), find("$[0]"), find("a-1[2]")), (Some(json!(9)), None, None));
        assert_eq!(
            JsonPath::parse("a[1]['\"']['b c']").unwrap().to_string(),
            "$.a[1]['\"'][\"b c\"]"
        );
    }

    #[test]
    fn a_doubled_quote_is_one() {
        let path = JsonPath::parse(r#"$["5'11"""]['']"#).unwrap();
        assert_eq!(path.steps(), [Step::Key("5'11\"".into()), Step::Key(String::new())]);
        assert_eq!(path.to_string(), r#"$['5''11"'][""]"#);
        assert_eq!(JsonPath::parse(&path.to_string()).unwrap(), path);
        assert!(JsonPath::parse("$['a'']").is_err());
    }

    #[test]
    fn a_wrong_path_says_where() {
        for (text, at) in [("$.a[*]", "4"), ("$..a", "2"), ("a[-1]", "2"), ("$a", "2"), ("é.", "2")]
        {
            let problem = JsonPath::parse(text).unwrap_err();
            assert_eq!((&*problem.code, &*problem.params["position"]), ("json_path.invalid", at));
        }
    }
}
