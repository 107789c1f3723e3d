//! The values of a run's secrets, and how they are kept out of all that it shows or stores.

mod digits;
mod spellings;
mod stream;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;
use regex::bytes::Regex;
use serde_json::Value as Json;
use wiretrial_base::Diagnostic;

use self::digits::Encoding;
pub use self::stream::MaskedStream;

/// What is shown in place of a secret.
pub const MASK: &str = "••••";

/// No encoded secret is longer than the plain one by more than this factor.
const MOST_GROWTH: usize = 16;
/// Such as the hex dump of a Basic credential.
const MOST_LAYERS: u8 = 2;
/// Anything shorter would be found in the bytes of innocent words.
const SHORTEST_IN_BASE64: usize = 3;

#[derive(Clone, Default)]
pub struct Secrets {
    values: IndexMap<String, String>,
    /// They are searched for apart, so that two which overlap are both found whole.
    finders: Vec<Regex>,
    /// With several finders, what tells whether any need look.
    beginnings: Option<Regex>,
    /// In bytes.
    shortest: usize,
}

impl Secrets {
    /// Takes names and values.
    pub fn new(values: impl IntoIterator<Item = (String, String)>) -> Self {
        let values: IndexMap<_, _> = values.into_iter().collect();
        // A header's value loses the white space around it.
        let forms = values.values().flat_map(|value| [value, value.trim()]);
        let forms = BTreeSet::from_iter(forms.filter(|form| !form.is_empty()));
        let finders = forms.iter().map(|form| spellings::finder(form)).collect();
        let shortest = forms.iter().map(|form| form.len()).min().unwrap_or(0);
        let beginnings = (forms.len() > 1).then(|| spellings::finder_of_beginnings(forms.iter()));
        Self { values, finders, beginnings, shortest }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.find(text.as_bytes());
        if found.is_empty() {
            return text.into();
        }
        let (mut masked, mut from) = (String::new(), 0);
        for range in found {
            masked.extend([&text[from..range.start], MASK]);
            from = range.end;
        }
        (masked + &text[from..]).into()
    }

    pub fn mask_in_place(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }

    /// Each byte of a secret becomes `*`, so that offsets stay true.
    pub fn mask_bytes(&self, bytes: &mut [u8]) {
        self.find(bytes).into_iter().for_each(|range| bytes[range].fill(b'*'));
    }

    /// A number that holds a secret becomes text.
    pub fn mask_json(&self, value: &mut Json) {
        match value {
            _ if self.is_empty() => {}
            Json::Null | Json::Bool(_) => {}
            Json::Number(number) => {
                if let Cow::Owned(masked) = self.mask(&number.to_string()) {
                    *value = masked.into();
                }
            }
            Json::String(text) => self.mask_in_place(text),
            Json::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            Json::Object(entries) => {
                for (mut key, mut value) in std::mem::take(entries) {
                    self.mask_in_place(&mut key);
                    self.mask_json(&mut value);
                    entries.insert(key, value);
                }
            }
        }
    }

    pub fn mask_problem(&self, mut problem: Diagnostic) -> Diagnostic {
        let Diagnostic { message, help, detail, params, quoted, location, chain, .. } =
            &mut problem;
        let texts = [message].into_iter().chain(help).chain(detail).chain(quoted);
        texts.chain(params.values_mut()).for_each(|text| self.mask_in_place(text));
        for location in location.iter_mut().chain(chain) {
            for range in self.find(location.excerpt.as_bytes()) {
                location.excerpt.replace_range(range.clone(), &"*".repeat(range.len()));
            }
        }
        problem
    }

    /// `text` masked, and then cut to `characters` with `…` for the rest.
    pub fn excerpt(&self, text: &str, characters: usize) -> String {
        let enough = self.safe_cut(text.as_bytes(), characters.saturating_mul(4) + self.reach());
        let masked = self.mask(&text[..text.floor_char_boundary(enough)]);
        match masked.char_indices().nth(characters) {
            Some((end, _)) => format!("{}…", &masked[..end]),
            None if enough < text.len() => format!("{masked}…"),
            None => masked.into_owned(),
        }
    }

    /// How many of `bytes` to keep so as to have at most `limit`, and no secret cut in two: its
    /// start alone would not be recognised later.
    pub fn safe_cut(&self, bytes: &[u8], limit: usize) -> usize {
        if bytes.len() <= limit {
            return bytes.len();
        }
        let found = self.find(&bytes[..bytes.len().min(limit + self.reach())]);
        found.iter().find(|range| range.contains(&limit)).map_or(limit, |range| range.start)
    }

    /// How many bytes beyond its limit [`Self::safe_cut`] needs to see.
    pub fn reach(&self) -> usize {
        self.values.values().map(String::len).max().unwrap_or(0) * MOST_GROWTH
    }

    /// In order, and apart. In UTF-8 they begin and end between characters.
    fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut found = self.find_under(MOST_LAYERS, bytes);
        found.sort_unstable_by_key(|range| range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        found
    }

    /// Also looks under so many layers of Base64 and hex.
    fn find_under(&self, layers: u8, bytes: &[u8]) -> Vec<Range<usize>> {
        let may_hold_one = self.beginnings.as_ref().is_none_or(|any| any.is_match(bytes));
        let finders = if may_hold_one { &self.finders[..] } else { &[] };
        let plain = finders.iter().flat_map(|finder| finder.find_iter(bytes));
        let mut found = Vec::from_iter(plain.map(|found| found.range()));
        if layers > 0 && !self.finders.is_empty() {
            let inside = |decoded: &[u8]| self.find_under(layers - 1, decoded);
            found.extend(Encoding::Hex.find(bytes, self.shortest, inside));
            found.extend(Encoding::Base64.find(bytes, self.shortest, |decoded| {
                inside(decoded).into_iter().filter(|it| it.len() >= SHORTEST_IN_BASE64).collect()
            }));
        }
        found
    }
}

/// Shows the names only.
impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys()).finish()
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
    use serde_json::json;

    use super::*;
    use crate::hex::show;

    const SECRET: &str = "p@ss/w\"rd1 é>>>";

    fn secrets(values: &[&str]) -> Secrets {
        Secrets::new(values.iter().enumerate().map(|(n, value)| (n.to_string(), value.to_string())))
    }

    #[test]
    fn a_secret_is_masked_however_it_was_encoded() {
        assert_masked_in_every_disguise(&secrets(&[SECRET]));
        assert_masked_in_every_disguise(&secrets(&["another one of them", SECRET]));
    }

    #[test]
    fn an_encoded_secret_is_found_wherever_it_stands() {
        let (secret, others) = ("correct horse battery staple, twice", "ab.%\\ !0f;".repeat(9));
        let secrets = secrets(&[secret]);
        for disguise in [STANDARD.encode(secret), hex::encode(secret)] {
            for before in (0..others.len()).map(|length| &others[..length]) {
                assert_eq!(
                    secrets.mask(&format!("{before}={disguise}")),
                    format!("{before}={MASK}")
                );
            }
        }
    }

    fn assert_masked_in_every_disguise(secrets: &Secrets) {
        for disguise in [
            SECRET,
            "P@SS/W\"RD1 é>>>",
            "p%40ss%2Fw%22rd1%20%C3%A9%3E%3E%3E",
            "p@ss%2fw%22rd1+%c3%a9>>>",
            "p%2540ss%252Fw%2522rd1%2520%25C3%25A9%253E%253E%253E",
            r#"p@ss\/w\"rd1 \u00e9\u003e\u003E>"#,
            r#"p@ss/w\\\"rd1 é>>>"#,
            "p@ss&#x2F;w&quot;rd1 &#233;&gt;&gt;&gt;",
            &STANDARD.encode(SECRET),
            &URL_SAFE_NO_PAD.encode(SECRET),
            &STANDARD.encode(SECRET).replacen("cEBz", "cEBz\r\n", 1).replace('+', "%2B"),
            &STANDARD.encode(hex::encode(SECRET)),
            &hex::encode_upper(SECRET),
            &show(SECRET.as_bytes()),
            &show(r#"p@ss/w\"rd1 é>>>"#.as_bytes()),
        ] {
            assert_eq!(secrets.mask(&format!("({disguise})")), "(••••)", "{disguise}");
        }
        for (user, shown) in [("ab:", "YWI6••••"), ("abc:", "YWJjO••••"), ("a:", "YT••••")]
        {
            let credential = STANDARD.encode(format!("{user}{SECRET}"));
            assert_eq!(secrets.mask(&credential), shown);
            assert!(secrets.mask(&show(credential.as_bytes())).contains(MASK));
        }
        assert!(matches!(secrets.mask("p@ss/word1"), Cow::Borrowed(_)));
    }

    #[test]
    fn secrets_that_overlap_are_both_hidden() {
        assert_eq!(secrets(&["abcd", "cdef", "bc"]).mask("abcdef abcd"), "•••• ••••");
    }

    #[test]
    fn masking_comes_before_cutting() {
        let secrets = secrets(&["hunter2"]);
        assert_eq!(secrets.excerpt("is hunter2 it", 5), "is ••…");
        assert_eq!(secrets.excerpt(&"hunter2".repeat(99), 6), "••••••…");
        assert_eq!([2, 5, 10, 99].map(|at| secrets.safe_cut(b"is hunter2 it", at)), [2, 3, 10, 13]);
        let mut bytes = *b"\xffhunter2!";
        secrets.mask_bytes(&mut bytes);
        assert_eq!(&bytes, b"\xff*******!");
    }

    #[test]
    fn json_is_masked_in_keys_and_numbers_too() {
        let mut value = json!({ "a": [4711, 5], "pin 4711": true });
        secrets(&["4711"]).mask_json(&mut value);
        assert_eq!(value, json!({ "a": [MASK, 5], "pin ••••": true }));
    }

    #[test]
    fn a_key_of_many_lines_is_masked_whole() {
        let key: String = (0..2000).map(|line| format!("{:07}\n", line * 4999)).collect();
        assert_eq!(secrets(&[&key]).mask(&json!([key]).to_string()), "[\"••••\"]");
    }
}
