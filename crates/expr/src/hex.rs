//! Bytes as people type and read them.

use crate::{Result, codes};

/// [`show`] gives no more bytes than this.
pub const SHOWN: usize = 1024;

/// Reads pairs of digits, which white space, `,`, `:` or `-` may part into pieces, each of which
/// may begin with `0x`.
pub fn parse(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() / 2);
    for piece in text.split(|c: char| c.is_whitespace() || matches!(c, ',' | ':' | '-')) {
        let digits = piece.strip_prefix("0x").or(piece.strip_prefix("0X"));
        let digits = digits.filter(|digits| !digits.is_empty()).unwrap_or(piece);
        bytes.extend(hex::decode(digits).map_err(|_| codes::hex_invalid())?);
    }
    Ok(bytes)
}

/// Such as `0a ff`, with ` …` after the first [`SHOWN`] bytes.
pub fn show(bytes: &[u8]) -> String {
    show_up_to(bytes, SHOWN)
}

/// As [`show`], but cut after `limit` bytes.
pub fn show_up_to(bytes: &[u8], limit: usize) -> String {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
    let shown = &bytes[..bytes.len().min(limit)];
    let mut text = String::with_capacity(shown.len() * 3);
    text.extend(shown.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15), ' ']));
    if shown.len() < bytes.len() {
        text.push('…');
    } else {
        text.pop();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_is_read_as_people_write_it() {
        for text in ["0aff", "0A FF", "0x0a, 0XFF", "0a:ff", " 0a-ff\n", "0x0aff"] {
            assert_eq!(parse(text).unwrap(), [10, 255], "{text}");
        }
        for text in ["a", "0 a", "0g", "0x", "éé"] {
            assert_eq!(parse(text).unwrap_err().code, "hex.invalid", "{text}");
        }
    }

    #[test]
    fn long_hex_is_cut() {
        assert_eq!((show(&[]), show(&[10, 255])), (String::new(), "0a ff".to_owned()));
        assert_eq!(show(&[1; 1025]), "01 ".repeat(1024) + "…");
    }
}
