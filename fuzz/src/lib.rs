//! What the fuzz targets share.

use std::path::Path;

use wiretrial_base::{Diagnostic, Seed};

/// Values at the edges of what keys take, and words that YAML or templates give a meaning.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "0", "1", "-1", "-0.0", "0.1", "1e308", "1e-320", ".nan", "007", "65535", "65536", "4294967296",
    "9007199254740993", "18446744073709551615", "0s", "1ns", "18446744073709551615ns", "0bit", "1bit",
    "18446744073709551615bit", "0b", "65507b", "18446744073709551615b", "0%", "100%", "0.000001%",
    "null", "\"null\"", "true", "\"true\"", "\"1\"", "[]", "{}", "[[]]", "[null]", "\"\"", "\" \"",
    "\" a \"", "\"{\"", "\"{{\"", "\"}}\"", "\"{{a}}\"", "\"\\\\{{\"", "\"\\n\"", "\"\\0\"", "\"\\u2028\"",
    "\"\\u0085\"", "\"<<\"", "use", "include", "default", "é", "&a x", "*a",
];

/// The folder in which documents find the files that the examples name.
pub fn examples() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples"))
}

/// A refusal has a cause, and each of its marks can be drawn.
pub fn assert_presentable(problems: &[Diagnostic]) {
    assert!(!problems.is_empty());
    for problem in problems {
        assert!(!problem.code.is_empty() && !problem.message.is_empty(), "{problem:?}");
        for place in problem.location.iter().chain(&problem.chain) {
            assert!(place.excerpt.get(place.mark.clone()).is_some(), "{problem:?}");
        }
    }
}

/// Changed bytes seldom leave a document valid, so most mutations replace one whole word: with an
/// awkward one, or with another of the document.
pub fn mutate_document(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Seed(seed.into()).stream(&["mutation"]);
    let mut below = |bound: usize| random.below(bound as u64) as usize;
    let text = String::from_utf8_lossy(&data[..size]).into_owned();
    let words = text.split([' ', ',', ':', '[', ']', '{', '}', '\n']).filter(|it| !it.is_empty());
    let words = Vec::from_iter(words);
    if words.is_empty() || below(3) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let choices = if below(2) == 0 { AWKWARD } else { &words };
    let (old, new) = (words[below(words.len())], choices[below(choices.len())]);
    let start = old.as_ptr().addr() - text.as_ptr().addr();
    let changed = [&text[..start], new, &text[start + old.len()..]].concat();
    let size = changed.len().min(max_size);
    data[..size].copy_from_slice(&changed.as_bytes()[..size]);
    size
}
