//! JSON as peers send it and as templates show it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value as Json;

/// Every whole number of fewer digits fits in 64 bits.
const DOUBTFUL_DIGITS: usize = 19;

/// A whole number beyond 64 bits, such as a long id, becomes the text of its digits: as an `f64`
/// it would be sent on, and compared, as another number.
pub fn read_json(bytes: &[u8]) -> serde_json::Result<Json> {
    static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"|(-?[0-9]+)([.eE][-+0-9eE]*)?"#).expect("it is valid")
    });

    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let value = serde_json::from_slice(bytes)?;
    if bytes.split(|byte| !byte.is_ascii_digit()).all(|digits| digits.len() < DOUBTFUL_DIGITS) {
        return Ok(value);
    }
    serde_json::from_slice(&STRING_OR_NUMBER.replace_all(bytes, |token: &Captures| {
        let is_whole = token.get(1).is_some() && token.get(2).is_none();
        let text = String::from_utf8_lossy(&token[0]);
        let is_too_large = is_whole && text.parse::<u64>().is_err() && text.parse::<i64>().is_err();
        if is_too_large { format!("\"{text}\"").into_bytes() } else { token[0].to_vec() }
    }))
}

/// A string without its quotes, and any other value as compact JSON.
pub fn json_text(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_whole_number_is_rounded() {
        let text = r#"[18446744073709551615, 18446744073709551617, -9223372036854775809,
            "\" 18446744073709551617", 0.50000000000000000000, 100000000000000000000e-19]"#;
        let digits = ["18446744073709551617", "-9223372036854775809", "\" 18446744073709551617"];
        let expected = json!([u64::MAX, digits[0], digits[1], digits[2], 0.5, 10.0]);
        assert_eq!(read_json(text.as_bytes()).unwrap(), expected);
    }
}
