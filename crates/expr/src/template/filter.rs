//! Encodings that make a value safe where it lands.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// All but the unreserved characters of RFC 3986.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Filter {
    Json,
    Url,
    Base64,
    Hex,
}

impl Filter {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "json" => Some(Self::Json),
            "url" => Some(Self::Url),
            "base64" => Some(Self::Base64),
            "hex" => Some(Self::Hex),
            _ => None,
        }
    }

    pub(super) fn apply(self, text: &str) -> String {
        match self {
            Self::Json => serde_json::Value::from(text).to_string(),
            Self::Url => utf8_percent_encode(text, RESERVED).to_string(),
            Self::Base64 => STANDARD.encode(text),
            Self::Hex => hex::encode(text),
        }
    }
}
