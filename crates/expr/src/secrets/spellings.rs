//! The ways in which a secret is spelt in URLs, JSON and HTML.

use regex::bytes::{Regex, RegexBuilder};

/// Enough characters to be rare in innocent text.
const BEGINNING: usize = 8;

pub(super) fn finder(secret: &str) -> Regex {
    in_any_case(&secret.chars().map(spellings).collect::<String>())
}

/// Finds, in one pass, wherever any of `secrets` may begin.
pub(super) fn finder_of_beginnings(secrets: impl Iterator<Item = impl AsRef<str>>) -> Regex {
    let beginning = |secret: &str| secret.chars().take(BEGINNING).map(spellings).collect();
    in_any_case(&Vec::<String>::from_iter(secrets.map(|it| beginning(it.as_ref()))).join("|"))
}

/// Host and header names change their letter case on the way.
fn in_any_case(pattern: &str) -> Regex {
    let mut regex = RegexBuilder::new(pattern);
    regex.unicode(false).case_insensitive(true).size_limit(usize::MAX);
    regex.build().expect("every character of the secret is escaped")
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
