//! What was received, as templates read it and as waits store it.

use std::borrow::Cow;
use std::fmt::Display;

use serde_json::Value as Json;
use wiretrial_expr::{Found, Match, Secrets, Step, hex};

use crate::osc::Message;

pub(crate) const SUMMARY_CHARACTERS: usize = 120;

/// An object whose fields are worked out only when they are asked for.
pub trait View {
    /// The fields that it may have, in order.
    fn names(&self) -> &'static [&'static str];

    /// What the field `name` holds at `path`.
    fn field(&self, name: &str, path: &[Step]) -> Found<'_>;

    fn to_json(&self) -> Json {
        let fields = self.names().iter().filter_map(|&name| match self.field(name, &[]) {
            Found::Text(text) => Some((name, Json::from(text))),
            Found::Json(value) => Some((name, value.into_owned())),
            Found::NoField | Found::Unknown => None,
        });
        fields.collect()
    }

    fn find(&self, path: &[Step]) -> Found<'_> {
        match path {
            [] => Found::taken(self.to_json(), path),
            [Step::Key(name), rest @ ..] => self.field(name, rest),
            [Step::Index(_), ..] => Found::NoField,
        }
    }
}

/// What a field of text holds at `path`.
pub(super) fn text_at<'a>(text: impl Into<Cow<'a, str>>, path: &[Step]) -> Found<'a> {
    if path.is_empty() { Found::Text(text.into()) } else { Found::NoField }
}

/// Null if `bytes` are not JSON.
pub(super) fn parse_json(bytes: &[u8]) -> Json {
    wiretrial_expr::read_json(bytes).unwrap_or_default()
}

/// A datagram, or a message of a connection: `text`, `hex`, `bytes`, `from` and `match`.
///
/// In mode `any` no `match` is stored, and a reply that asks for it gets all of the text.
#[derive(Clone, Copy)]
pub struct PayloadView<'a> {
    pub bytes: &'a [u8],
    pub from: &'a dyn Display,
    /// Of a WebSocket message, `text` or `binary`. Such a message also has `kind` and `json`.
    pub kind: Option<&'static str>,
    pub matched: Match<'a>,
    /// `hex` is never cut inside one of them.
    pub secrets: &'a Secrets,
}

impl View for PayloadView<'_> {
    fn names(&self) -> &'static [&'static str] {
        match self.matched.text() {
            Some(_) => &["text", "hex", "bytes", "from", "match", "kind", "json"],
            None => &["text", "hex", "bytes", "from", "kind", "json"],
        }
    }

    fn field(&self, name: &str, path: &[Step]) -> Found<'_> {
        let Self { bytes, secrets, .. } = *self;
        match (name, self.kind) {
            ("text", _) => text_at(String::from_utf8_lossy(bytes), path),
            ("hex", _) => {
                text_at(hex::show_up_to(bytes, secrets.safe_cut(bytes, hex::SHOWN)), path)
            }
            ("bytes", _) => Found::taken(bytes.len().into(), path),
            ("from", _) => text_at(self.from.to_string(), path),
            ("match", _) => match self.matched.text() {
                Some(text) => text_at(text, path),
                None => self.field("text", path),
            },
            ("kind", Some(kind)) => text_at(kind, path),
            ("json", Some(_)) => Found::taken(parse_json(bytes), path),
            _ => Found::NoField,
        }
    }
}

/// An OSC message: `address`, `args` and `from`.
#[derive(Clone, Copy)]
pub struct MessageView<'a> {
    pub message: &'a Message,
    pub from: &'a dyn Display,
}

impl View for MessageView<'_> {
    fn names(&self) -> &'static [&'static str] {
        &["address", "args", "from"]
    }

    fn field(&self, name: &str, path: &[Step]) -> Found<'_> {
        match name {
            "address" => text_at(&self.message.address, path),
            "args" => Found::taken(self.message.args_json(), path),
            "from" => text_at(self.from.to_string(), path),
            _ => Found::NoField,
        }
    }
}

/// The start of a payload on one line, masked: as text if it is text, else as hex.
pub fn summary(payload: &[u8], secrets: &Secrets) -> String {
    const LOOKED_AT: usize = 4 * SUMMARY_CHARACTERS + 4;
    let start = &payload[..secrets.safe_cut(payload, LOOKED_AT)];
    let text = match str::from_utf8(start) {
        Err(error) if error.error_len().is_none() && start.len() < payload.len() => {
            str::from_utf8(&start[..error.valid_up_to()])
        }
        text => text,
    };
    match text {
        Ok(text) if !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace()) => {
            let line = secrets.mask(text).trim_ascii_end().replace(char::is_control, " ");
            secrets.excerpt(&line, SUMMARY_CHARACTERS)
        }
        _ => {
            let mut masked = start.to_vec();
            secrets.mask_bytes(&mut masked);
            hex::show_up_to(&masked, SUMMARY_CHARACTERS / 3 - 1)
        }
    }
}
