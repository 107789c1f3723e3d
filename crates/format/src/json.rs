//! Reads one JSON document into a [`Node`].
//!
//! `serde_json` judges the syntax, but does not say where a value stands. A scalar is therefore
//! taken raw, as a slice of the text, and a list or a map begins at the next bracket after that.

use std::fmt;
use std::ops::Range;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use wiretrial_base::Diagnostic;

use crate::source::{Problems, Source, SourceId, Sources, Span};
use crate::tree::{Entry, Node, Scalar, Value};
use crate::yaml::repeated_key;

/// A syntax error ends the reading; a repeated key goes to `problems`.
pub(crate) fn parse(
    id: SourceId,
    sources: &Sources,
    problems: &mut Problems,
) -> Result<Node, Diagnostic> {
    let source = sources.get(id);
    let mut parser = serde_json::Deserializer::from_str(source.text());
    let mut reader = Reader { source, id, problems, read_to: 0, entries: Vec::new() };
    let root = reader.deserialize(&mut parser).and_then(|root| parser.end().map(|()| root));
    root.map_err(|error| syntax_error(&error, source))
}

fn syntax_error(error: &serde_json::Error, source: &Source) -> Diagnostic {
    let text = source.text();
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let words = error.to_string();
    let cause = words.rsplit_once(" at line ").map_or(words.as_str(), |(cause, _)| cause);
    Diagnostic::new("json.syntax", format!("not valid JSON: {cause}"))
        .with_help(
            "JSON has double quotes around keys and text, no comments and no comma after the last \
             item; a file whose name ends in `.yaml` is read as YAML",
        )
        .at(Some(source.locate(at..text.ceil_char_boundary(at + 1))))
}

struct Reader<'a> {
    source: &'a Source,
    id: SourceId,
    problems: &'a mut Problems,
    /// Where the last bracket or scalar ended.
    read_to: usize,
    /// Those of the maps that are open, so that each gets a list of just the right size.
    entries: Vec<Entry>,
}

impl Reader<'_> {
    /// Where the next bracket or scalar begins, and with what.
    fn peek(&self) -> Option<(usize, u8)> {
        let rest = &self.source.text().as_bytes()[self.read_to..];
        let skipped = rest.iter().position(|byte| *byte > b' ' && !matches!(byte, b',' | b':'))?;
        Some((self.read_to + skipped, rest[skipped]))
    }

    fn pass_bracket(&mut self) {
        self.read_to = self.peek().map_or(self.read_to, |(at, _)| at + 1);
    }

    fn pass_scalar(&mut self, raw: &str) -> Range<usize> {
        let start = raw.as_ptr().addr() - self.source.text().as_ptr().addr();
        self.read_to = start + raw.len();
        start..self.read_to
    }

    fn report_repeats(&mut self, entries: &[Entry]) {
        let is_new = |(index, entry): (usize, &Entry)| {
            entries[..index].iter().all(|earlier| earlier.key != entry.key)
        };
        // Nearly every map is this small, and is cleared without a list being made.
        if entries.len() <= 16 && entries.iter().enumerate().all(is_new) {
            return;
        }
        let mut sorted: Vec<_> = entries.iter().collect();
        sorted.sort_by_key(|entry| &entry.key);
        for pair in sorted.windows(2).filter(|pair| pair[0].key == pair[1].key) {
            let problem = repeated_key(&pair[1].key, pair[0].key_span, self.source);
            self.problems.add(pair[1].key_span, "", problem);
        }
    }
}

fn unquote<E: Error>(raw: &str) -> Result<String, E> {
    if raw.contains('\\') {
        serde_json::from_str(raw).map_err(|_| E::custom("an escape is half of a surrogate pair"))
    } else {
        Ok(raw[1..raw.len() - 1].to_owned())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Node, D::Error> {
        if let Some((start, b'[' | b'{')) = self.peek() {
            self.read_to = start + 1;
            let value = parser.deserialize_any(&mut *self)?;
            self.pass_bracket();
            return Ok(Node { value, span: Span::new(self.id, start..self.read_to) });
        }
        let raw = <&RawValue>::deserialize(parser)?.get();
        let value = match raw {
            "null" => Value::Null,
            _ if raw.starts_with('"') => {
                Value::Scalar(Scalar { text: unquote(raw)?, quoted: true })
            }
            _ => Value::Scalar(Scalar { text: raw.to_owned(), quoted: false }),
        };
        Ok(Node { value, span: Span::new(self.id, self.pass_scalar(raw)) })
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let first = self.entries.len();
        while let Some(raw) = map.next_key::<&RawValue>()? {
            let key_span = Span::new(self.id, self.pass_scalar(raw.get()));
            let (key, value) = (unquote(raw.get())?, map.next_value_seed(&mut *self)?);
            self.entries.push(Entry { key, key_span, value });
        }
        let entries: Vec<_> = self.entries.drain(first..).collect();
        self.report_repeats(&entries);
        Ok(Value::Map(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Result<Node, Diagnostic>, Vec<Diagnostic>, Sources) {
        let (mut sources, mut problems) = (Sources::default(), Problems::default());
        let id = sources.add("a.json", text.to_owned());
        let root = parse(id, &sources, &mut problems);
        (root, problems.resolve(&sources), sources)
    }

    #[test]
    fn every_value_keeps_its_text_and_its_place() {
        let text =
            "\t{\"a\" : [ 1.10,[],{ } ,null],\r\n\"\\u00e9\":\"\\ud83d\\ude00,]\", \"c\":{}}\n";
        let (root, _, sources) = read(text);
        let root = root.unwrap();
        assert_eq!(sources.text(root.span), text.trim());
        let Value::List(items) = &root.get("a").unwrap().value else { panic!("a list") };
        let written: Vec<_> = items.iter().map(|item| sources.text(item.span)).collect();
        assert_eq!(written, ["1.10", "[]", "{ }", "null"]);
        assert_eq!((items[0].text(), &items[3].value), (Some("1.10"), &Value::Null));
        assert_eq!(root.get("é").unwrap().text(), Some("😀,]"));
        assert_eq!(sources.text(root.get("c").unwrap().span), "{}");
    }

    #[test]
    fn a_slip_is_located() {
        let deep = "[".repeat(100_000);
        let cases = [
            ("{\"µ\": 1,\n \"µµ\": 2 3}", (2, 10)),
            ("[1,\n]", (2, 1)),
            ("{} x", (1, 4)),
            ("", (1, 1)),
            (&deep, (1, 128)),
        ];
        for (text, place) in cases {
            let location = read(text).0.unwrap_err().location.unwrap();
            assert_eq!((location.line, location.column), place, "{text:.20}");
        }
        assert!(read(r#"["\ud83d"]"#).0.unwrap_err().message.contains("surrogate"));
    }

    #[test]
    fn a_repeated_key_is_reported_in_small_maps_and_large() {
        for others in [0, 40] {
            let keys: String = (0..others).map(|key| format!("\"k{key}\": 0, ")).collect();
            let (_, problems, _) = read(&format!("{{\"a\": 1, {keys}\n\"a\": 2}}"));
            let shown: Vec<_> = problems.iter().map(Diagnostic::to_string).collect();
            assert_eq!(shown, ["a.json:2:1: `a` is written twice"]);
        }
    }
}
