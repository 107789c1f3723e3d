//! Looking for a secret inside Base64 and hex, wherever in them it begins.

use std::iter;
use std::ops::Range;

/// Most text has no run that is long enough, and is passed over in strides of up to this.
const LOOK_AHEAD: usize = 32;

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
        let fewest = shortest * 8 / bits;
        let (mut found, mut digits, mut start) = (Vec::new(), Vec::new(), 0);
        while let Some(ahead) = text.get(start..start + fewest.min(LOOK_AHEAD)) {
            if let Some(stop) = ahead.iter().rposition(|&byte| self.ends_every_run(byte)) {
                start += stop + 1;
                continue;
            }
            let mut end = start;
            digits.clear();
            for (value, place) in self.run(text, start) {
                digits.push(value);
                end = place.end;
            }
            for skipped in (0..alignments).take_while(|skipped| digits.len() >= skipped + fewest) {
                let hits = search(&decode(&digits[skipped..], bits));
                if hits.is_empty() {
                    continue;
                }
                let places = Vec::from_iter(self.run(text, start).skip(skipped).map(|it| it.1));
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

    /// Where the digits begin that hold a tail of the bytes of `text`'s last run. `tail` is given
    /// those bytes, and says how many of the last it wants.
    pub(super) fn start_of_tail(self, text: &[u8], tail: impl Fn(&[u8]) -> usize) -> usize {
        let start = text.iter().rposition(|&byte| self.ends_every_run(byte)).map_or(0, |at| at + 1);
        let found = self.find(&text[start..], 1, |bytes| {
            let wanted = bytes.len() - tail(bytes)..bytes.len();
            Vec::from_iter((!wanted.is_empty()).then_some(wanted))
        });
        found.iter().map(|digits| start + digits.start).min().unwrap_or(text.len())
    }

    fn separators(self) -> &'static [u8] {
        if self == Self::Hex { b" :,-\r\n" } else { b"\r\n" }
    }

    /// It is no digit, no part of one and no separator.
    fn ends_every_run(self, byte: u8) -> bool {
        let may_escape = self == Self::Base64 && matches!(byte, b'%' | b'\\');
        self.digit(&[byte]).is_none() && !may_escape && !self.separators().contains(&byte)
    }

    /// The value and the place of each digit from `at` on, until something else comes.
    fn run(self, text: &[u8], mut at: usize) -> impl Iterator<Item = (u8, Range<usize>)> {
        let separators = self.separators();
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

fn decode(digits: &[u8], bits: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(digits.len() + 3);
    // Four digits are a whole number of bytes in either encoding.
    for group in digits.chunks(4) {
        let value = group.iter().fold(0, |value, &digit| value << bits | u32::from(digit));
        bytes.extend((value << (32 - group.len() * bits)).to_be_bytes());
        bytes.truncate(bytes.len() - 4 + group.len() * bits / 8);
    }
    bytes
}
