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

#[cfg(test)]
mod tests {
    use super::*;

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
