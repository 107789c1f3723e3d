//! The forms that a secret takes on its way through URLs, JSON, HTML, Base64 and hex.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::{Regex, RegexBuilder};

use crate::template::Filter;

/// No disguise is longer than its secret by more than this factor.
pub(super) const MOST_GROWTH: usize = 16;
/// Shorter Base64 would be found in innocent text more often than in a secret.
const SHORTEST_BASE64: usize = 4;
const BASE64_DIGIT: &str = "[A-Za-z0-9+/_-]";

/// What finds `secret` as text, as Base64 and as hex.
pub(super) fn finders(secret: &str) -> Vec<Regex> {
    // A header's value loses the white space around it.
    let secrets = BTreeSet::from([secret, secret.trim()]);
    let secrets = || secrets.iter().rev().filter(|secret| !secret.is_empty());
    let encoded: BTreeSet<String> = secrets()
        .flat_map(|&secret| {
            let json = Filter::Json.apply(secret);
            [secret.to_owned(), json[1..json.len() - 1].to_owned(), Filter::Url.apply(secret)]
        })
        .collect();
    let cores = Vec::from_iter(encoded.iter().flat_map(|text| Base64Core::of(text)));

    // Host and header names change their case on the way.
    let texts = secrets()
        .map(|secret| format!("(?i){}", secret.chars().map(spellings).collect::<String>()));
    let in_hex = encoded.iter().chain(cores.iter().map(|core| &core.digits)).map(|text| {
        let pairs = Vec::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
        format!("(?i:{})", pairs.join("[ :,-]?"))
    });
    let any_of = |patterns: Vec<String>| Some(patterns.join("|")).filter(|it| !it.is_empty());
    texts
        .chain(any_of(cores.iter().map(Base64Core::pattern).collect()))
        .chain(any_of(in_hex.collect()))
        .map(|pattern| {
            let regex = RegexBuilder::new(&pattern).unicode(false).size_limit(usize::MAX).build();
            regex.expect("every character of the secret is escaped")
        })
        .collect()
}

/// Encoders disagree on which characters to escape, so each may have any of its spellings.
fn spellings(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.into();
    }
    let text = character.to_string();
    let raw: String = text.bytes().map(|byte| format!(r"\x{byte:02x}")).collect();
    let percent: String = text.bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    let json: String = text.encode_utf16().map(|unit| format!(r"\\{{1,4}}u{unit:04x}")).collect();
    let code = u32::from(character);
    let special = match character {
        ' ' => r"\+|%2b|",
        '+' => " |%20|",
        '\n' => r"\\{1,4}n|",
        '\r' => r"\\{1,4}r|",
        '\t' => r"\\{1,4}t|",
        '\x08' => r"\\{1,4}b|",
        '\x0c' => r"\\{1,4}f|",
        '"' => "&quot;|",
        '\'' => "&apos;|",
        '&' => "&amp;|",
        '<' => "&lt;|",
        '>' => "&gt;|",
        _ => "",
    };
    format!(r"(?:{special}{percent}|{json}|&#0?{code};|&#x{code:x};|\\{{0,7}}{raw})")
}

/// The Base64 digits that depend on a text alone, when it starts at one of the three alignments.
struct Base64Core {
    digits: String,
    /// Whether the digit before, and the one after, hold some bits of the text too.
    shares: [bool; 2],
}

impl Base64Core {
    fn of(text: &str) -> impl Iterator<Item = Self> {
        (0..3).filter_map(move |before: usize| {
            let all = STANDARD_NO_PAD.encode([&[0; 2][..before], text.as_bytes()].concat());
            let (start, end) = (before * 8, (before + text.len()) * 8);
            let digits = all.get(start.div_ceil(6)..end / 6)?.to_owned();
            let shares = [start % 6 != 0, end % 6 != 0];
            (digits.len() >= SHORTEST_BASE64).then_some(Self { digits, shares })
        })
    }

    fn pattern(&self) -> String {
        let digits =
            self.digits.replace('+', "(?:[-+ ]|%2[Bb])").replace('/', r"(?:\\?/|_|%2[Ff])");
        let [before, after] = self.shares.map(|is_shared| if is_shared { 1 } else { 0 });
        format!("{BASE64_DIGIT}{{0,{before}}}{digits}{BASE64_DIGIT}{{0,{after}}}={{0,2}}")
    }
}
