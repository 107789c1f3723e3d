//! Hints for mistyped words.

/// The one word in `known` that is nearest to `typed`, if it is near enough to be a slip: one
/// edit for up to five characters, else a third of the length. Letter case is not counted.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let length = typed.chars().count();
    let mut allowed = (length / 3).max(1);
    let mut nearest = Vec::new();
    for word in known {
        if word.chars().count().abs_diff(length) > allowed {
            continue;
        }
        let edits = strsim::osa_distance(&typed, &word.to_lowercase());
        if edits < allowed {
            allowed = edits;
            nearest.clear();
        }
        if edits == allowed && !nearest.contains(&word) {
            nearest.push(word);
        }
    }
    (nearest.len() == 1).then(|| nearest[0])
}

/// [`closest`] as a sentence.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(typed, known).map(|word| format!("did you mean `{word}`?"))
}

/// A user's text in backticks for a message: on one line, cut short, invisible characters shown.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::from('`');
    let mut characters = text.chars();
    for character in characters.by_ref().take(LONGEST) {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown + if characters.next().is_some() { "…`" } else { "`" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_is_short_and_visible() {
        assert_eq!(quoted("é\u{a0}\"\n"), r#"`é\u{a0}"\n`"#);
        assert_eq!(quoted(&"x".repeat(81)), format!("`{}…`", "x".repeat(80)));
    }

    #[test]
    fn a_swap_is_one_edit() {
        assert_eq!(closest("dealy", ["delay", "rate"]), Some("delay"));
    }

    #[test]
    fn a_tie_or_a_far_word_gives_no_hint() {
        assert_eq!(closest("p9", ["p90", "p95"]), None);
        assert_eq!(closest("speed", ["delay", "rate"]), None);
    }
}
