//! Looking for a secret inside Base64 and hex, wherever in them it begins.

use std::iter;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Base64,
    Hex,
}

impl Encoding {
    /// Where in `text` the digits are that hold what `search` finds in their bytes. What it looks
    /// for has at least `shortest` bytes.
    pub(super) fn find(
        self,
        text: &[u8],
        shortest: usize,
        search: impl Fn(&[u8]) -> Vec<Range<usize>>,
    ) -> Vec<Range<usize>> {
        let (bits, alignments) = if self == Self::Hex { (4, 2) } else { (6, 4) };
        let (mut found, mut start) = (Vec::new(), 0);
        while start + shortest <= text.len() {
            let (count, end) =
                self.run(text, start).fold((0, start), |(n, _), it| (n + 1, it.1.end));
            for skipped in
                (0..alignments).take_while(|skipped| count >= skipped + shortest * 8 / bits)
            {
                let digits = || self.run(text, start).skip(skipped);
                let hits = search(&decode(digits().map(|(value, _)| value), bits));
                let places =
                    Vec::from_iter(digits().take_while(|_| !hits.is_empty()).map(|it| it.1));
                found.extend(hits.iter().map(|hit| {
                    let end = places[(hit.end * 8).div_ceil(bits) - 1].end;
                    let padding = text[end..].iter().take(2).take_while(|&&byte| byte == b'=');
                    places[hit.start * 8 / bits].start..end + padding.count()
                }));
            }
            start = end + 1;
        }
        found
    }

    /// The value and the place of each digit from `at` on, until something else comes.
    fn run(self, text: &[u8], mut at: usize) -> impl Iterator<Item = (u8, Range<usize>)> {
        let separators: &[u8] = if self == Self::Hex { b" :,-\r\n" } else { b"\r\n" };
        iter::from_fn(move || {
            at += text[at..].iter().take(2).take_while(|byte| separators.contains(byte)).count();
            let (value, length) = self.digit(&text[at..])?;
            at += length;
            Some((value, at - length..at))
        })
    }

    /// The value and the length of the digit with which `text` begins.
    fn digit(self, text: &[u8]) -> Option<(u8, usize)> {
        if self == Self::Hex {
            return Some((char::from(*text.first()?).to_digit(16)? as u8, 1));
        }
        Some(match *text {
            [digit @ b'A'..=b'Z', ..] => (digit - b'A', 1),
            [digit @ b'a'..=b'z', ..] => (digit - b'a' + 26, 1),
            [digit @ b'0'..=b'9', ..] => (digit - b'0' + 52, 1),
            // A query turns `+` into a space.
            [b'+' | b'-' | b' ', ..] => (62, 1),
            [b'/' | b'_', ..] => (63, 1),
            [b'%', b'2', b'B' | b'b', ..] => (62, 3),
            [b'%', b'2', b'F' | b'f', ..] => (63, 3),
            [b'\\', b'/', ..] => (63, 2),
            _ => return None,
        })
    }
}

fn decode(digits: impl Iterator<Item = u8>, bits: usize) -> Vec<u8> {
    let (mut pending, mut held) = (0u16, 0);
    let bytes = digits.filter_map(|digit| {
        (pending, held) = (pending << bits | u16::from(digit), held + bits);
        held = held.checked_sub(8)?;
        Some((pending >> held) as u8)
    });
    bytes.collect()
}
