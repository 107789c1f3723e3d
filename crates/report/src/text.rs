//! Keeps what users wrote from acting as anything but text.

use std::borrow::Cow;

use textwrap::{Options, WordSplitter};

/// One line that shows as it reads. A control character becomes its picture, such as `␛`; one
/// that has none, turns the direction of writing or may not be in XML becomes `�`.
pub fn printable(text: &str) -> String {
    text.chars().map(visible).collect()
}

/// Appends `text`, made printable.
pub(crate) fn push_printable(text: &str, out: &mut String) {
    out.extend(text.chars().map(visible));
}

fn visible(character: char) -> char {
    const PICTURES: u32 = 0x2400;
    match character {
        '\t' | '\n' | '\u{2028}' | '\u{2029}' => ' ',
        '\0'..='\x1f' => char::from_u32(PICTURES + u32::from(character)).unwrap_or('�'),
        '\x7f'..='\u{9f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}'
        | '\u{fffe}'
        | '\u{ffff}' => '�',
        _ => character,
    }
}

/// `text`, made printable, in lines of at most `width` columns.
pub(crate) fn wrapped(text: &str, width: usize) -> Vec<String> {
    let options = Options::new(width.max(1)).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

/// At most so many characters of `text`, and `…` if there are more.
pub(crate) fn shortened(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}

/// The stretches of a sentence, each with whether it stands between backticks.
pub(crate) fn spans(sentence: &str) -> Vec<(&str, bool)> {
    if sentence.matches('`').count() % 2 == 1 || sentence.contains("``") {
        return vec![(sentence, false)];
    }
    sentence.split('`').zip([false, true].into_iter().cycle()).collect()
}

/// A command that can be pasted into a shell.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    let words = words.iter().map(|word| shell_word(word.as_ref()));
    words.fold("wiretrial".to_owned(), |line, word| line + " " + &word)
}

pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=%,:+@".contains(c));
    if is_plain { Cow::from(word) } else { shlex::try_quote(word).unwrap_or_default() }
}
