//! OSC 1.0 address patterns. They become regular expressions, which never backtrack.

use regex_automata::meta::Regex;
use wiretrial_base::quoted;

use crate::{Result, codes};

const LONGEST: usize = 512;

#[derive(Clone, Debug)]
pub struct OscPattern {
    text: String,
    /// `None` without wildcards.
    regex: Option<Regex>,
}

impl OscPattern {
    pub fn parse(text: &str) -> Result<Self> {
        if text.chars().count() > LONGEST {
            return Err(codes::osc_pattern_too_long(LONGEST));
        }
        let segments = text.strip_prefix('/').ok_or_else(codes::osc_pattern_slash)?;
        if let Some(character) = text.chars().find(|&c| !c.is_ascii_graphic() || c == '#') {
            return Err(misplaced(character));
        }
        let mut regex = String::from("^");
        for segment in segments.split('/') {
            regex.push('/');
            translate(segment, &mut regex)?;
        }
        let has_wildcards = text.contains(['*', '?', '[', '{']);
        let regex = has_wildcards.then(|| crate::regex(&(regex + "$"))).transpose()?;
        Ok(Self { text: text.to_owned(), regex })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, address: &str) -> bool {
        self.regex.as_ref().map_or_else(|| self.text == address, |regex| regex.is_match(address))
    }
}

fn misplaced(character: char) -> wiretrial_base::Diagnostic {
    codes::osc_pattern_char(quoted(&character.to_string()))
}

/// `segment` is ASCII.
fn translate(mut segment: &str, regex: &mut String) -> Result<()> {
    if segment.is_empty() {
        return Err(codes::osc_pattern_empty_segment());
    }
    while let Some((first, mut rest)) = segment.split_at_checked(1) {
        let mut until = |end| {
            let inside;
            (inside, rest) =
                rest.split_once(end).ok_or_else(|| codes::osc_pattern_unclosed(first))?;
            Result::Ok(inside)
        };
        *regex += &match first {
            "*" => "[^/]*".to_owned(),
            "?" => "[^/]".to_owned(),
            "[" => translate_set(until(']')?)?,
            "{" => format!(
                "(?:{})",
                Vec::from_iter(until('}')?.split(',').map(regex::escape)).join("|")
            ),
            "]" => return Err(misplaced(']')),
            "}" => return Err(misplaced('}')),
            _ => regex::escape(first),
        };
        segment = rest;
    }
    Ok(())
}

fn translate_set(set: &str) -> Result<String> {
    let (negation, members) = set.strip_prefix('!').map_or(("", set), |members| ("^", members));
    if members.is_empty() {
        return Err(codes::osc_pattern_empty_set());
    }
    let (mut ranges, mut members) = (String::new(), members.as_bytes());
    while let [low, b'-', high, rest @ ..] | [low @ high, rest @ ..] = members {
        if low > high {
            return Err(codes::osc_pattern_range(String::from_utf8_lossy(&members[..3])));
        }
        ranges += &format!(r"\x{low:02x}-\x{high:02x}");
        members = rest;
    }
    Ok(format!("[[{negation}{ranges}]&&[^/]]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_stay_inside_their_segment() {
        let hard = format!("/{}b", "*a".repeat(200));
        for (pattern, address, matches) in [
            ("/a.b", "/a.b", true),
            ("/a.?", "/axb", false),
            ("/*", "/a/b", false),
            ("/*/l?vel", "/12/level", true),
            ("/[a-c-]x", "/-x", true),
            ("/[!a-c]", "/b", false),
            ("/a[!x]b", "/a/b", false),
            ("/go{,ing,ne}", "/go", true),
            ("/{on,off}", "/On", false),
            (&hard, &format!("/{}", "a".repeat(5000)), false),
        ] {
            assert_eq!(OscPattern::parse(pattern).unwrap().matches(address), matches, "{pattern}");
        }
    }

    #[test]
    fn each_mistake_has_its_code() {
        for (pattern, code) in [
            ("a", "slash"),
            ("/a//b", "empty_segment"),
            ("/{a/b}", "unclosed"),
            ("/[!]", "empty_set"),
            ("/[z-a]", "range"),
            ("/é", "char"),
            ("/a]", "char"),
            (&"/a".repeat(257), "too_long"),
        ] {
            assert_eq!(OscPattern::parse(pattern).unwrap_err().code, format!("osc.pattern_{code}"));
        }
    }
}
