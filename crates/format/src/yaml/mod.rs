//! Reads one YAML 1.2 document, and so JSON too, into a [`Node`].

mod hints;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};
use indexmap::IndexMap;
use wiretrial_base::{Diagnostic, quoted};

use crate::budget::Budget;
use crate::files::{File, check_document_size};
use crate::source::{Problems, Source, SourceId, Sources, Span};
use crate::trail::Trail;
use crate::tree::{Entry, Node, Scalar, Value};
use crate::{codes, json};

/// How many lists and maps may lie inside one another.
const DEEPEST: usize = 32;

/// Adds `file` to `sources` and reads it. A syntax error ends the reading; faults that leave the
/// structure clear, such as a repeated key, go to `problems`. Anchors and aliases spend `copies`.
pub fn parse(
    file: &File,
    sources: &mut Sources,
    problems: &mut Problems,
    copies: &mut Budget,
) -> Result<Node, Diagnostic> {
    check_document_size(&file.bytes, &file.shown_as)?;
    let id = sources.add(&file.shown_as, file.text()?.into_owned());
    if let Some(root) = sound_json(id, sources) {
        return Ok(root);
    }
    let source = sources.get(id);
    let parser = Parser::new_from_str(source.text());
    Reader { parser, source, id, problems, copies, anchors: BTreeMap::new() }.document()
}

/// The tree of a text that is JSON and has no fault. The YAML parser gives the same tree, but holds
/// every token of a map in braces before it gives the first, and takes several times as long.
fn sound_json(id: SourceId, sources: &Sources) -> Option<Node> {
    let mut problems = Problems::default();
    let root =
        sources.get(id).text().starts_with('{').then(|| json::parse(id, sources, &mut problems))?;
    root.ok().filter(|root| problems.is_empty() && Weight::of(root).depth <= DEEPEST)
}

/// Whether there is a `#` outside the scalars of `text`.
pub fn has_comments(text: &str) -> bool {
    let mut parser = Parser::new_from_str(text);
    let mut in_scalars = 0;
    while let Some(Ok((event, span))) = parser.next_event() {
        let bytes = span.byte_range().filter(|_| matches!(event, Event::Scalar { .. }));
        in_scalars += bytes.and_then(|it| text.get(it)).map_or(0, |it| it.matches('#').count());
    }
    text.matches('#').count() > in_scalars
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    source: &'a Source,
    id: SourceId,
    problems: &'a mut Problems,
    copies: &'a mut Budget,
    anchors: BTreeMap<usize, (Node, Weight)>,
}

type Spanned<'a> = (Event<'a>, Range<usize>);

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Spanned<'a>, Diagnostic> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.byte_range().unwrap_or_default())),
            Some(Err(error)) => Err(hints::syntax_error(&error, self.source)),
            None => Ok((Event::stream_end(), 0..0)),
        }
    }

    fn locate(&self, bytes: Range<usize>, problem: Diagnostic) -> Diagnostic {
        problem.at(Some(self.source.locate(bytes)))
    }

    fn document(&mut self) -> Result<Node, Diagnostic> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => break,
                (Event::DocumentStart { .. }, bytes) => {
                    let first = self.next()?;
                    let node = self.node(first, Trail::Root, 0)?;
                    // A stray `---` begins an empty document, which says nothing.
                    if node.value != Value::Null && root.replace(node).is_some() {
                        return Err(self.locate(bytes, codes::yaml_documents()));
                    }
                }
                _ => {}
            }
        }
        root.ok_or_else(|| self.locate(0..0, codes::yaml_empty()))
    }

    /// The node that begins with `event`, inside `depth` lists and maps.
    fn node(&mut self, first: Spanned<'a>, trail: Trail, depth: usize) -> Result<Node, Diagnostic> {
        let (event, mut bytes) = first;
        let anchor = event.anchor_id();
        let tag = event.tag().map(|tag| tag.original());
        let mut value = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, bytes, depth),
            Event::Scalar { value, style, .. } => {
                self.scalar(value.into_owned(), style, bytes.clone(), trail)?
            }
            _ if depth == DEEPEST => return Err(self.locate(bytes, too_deep())),
            Event::SequenceStart { .. } => self.list(&mut bytes, trail, depth + 1)?,
            _ => self.map(&mut bytes, trail, depth + 1)?,
        };
        let span = Span::new(self.id, bytes);
        if let Some(tag) = tag {
            self.report(span, trail, codes::yaml_tag(quoted(&tag)));
            value = Value::Invalid;
        }
        let node = Node { value, span };
        if let Some(anchor) = anchor {
            let weight = Weight::of(&node);
            self.spend(weight, span.bytes())?;
            self.anchors.insert(anchor, (node.clone(), weight));
        }
        Ok(node)
    }

    fn report(&mut self, span: Span, trail: Trail, problem: Diagnostic) {
        self.problems.add(span, trail.to_string(), problem);
    }

    fn spend(&mut self, weight: Weight, bytes: Range<usize>) -> Result<(), Diagnostic> {
        let spent = self.copies.spend(weight.values, weight.text_bytes);
        spent.map_err(|problem| self.locate(bytes, problem))
    }

    fn alias(&mut self, id: usize, bytes: Range<usize>, depth: usize) -> Result<Node, Diagnostic> {
        let Some(&(_, weight)) = self.anchors.get(&id) else {
            return Err(self.locate(bytes, codes::yaml_alias()));
        };
        if depth + weight.depth > DEEPEST {
            return Err(self.locate(bytes, too_deep()));
        }
        self.spend(weight, bytes)?;
        Ok(self.anchors[&id].0.clone())
    }

    fn scalar(
        &mut self,
        text: String,
        style: ScalarStyle,
        bytes: Range<usize>,
        trail: Trail,
    ) -> Result<Value, Diagnostic> {
        if !matches!(style, ScalarStyle::Plain { .. }) {
            return Ok(Value::Scalar(Scalar { text, quoted: true }));
        }
        if let Some(problem) = hints::false_space(&text) {
            return Err(self.locate(bytes, problem));
        }
        if let Some(problem) = hints::false_quotes(&text) {
            self.report(Span::new(self.id, bytes), trail, problem);
            return Ok(Value::Invalid);
        }
        Ok(match text.as_str() {
            "" | "~" | "null" | "Null" | "NULL" => Value::Null,
            _ => Value::Scalar(Scalar { text, quoted: false }),
        })
    }

    /// Reads to the end of a list, and extends `bytes` to there.
    fn list(
        &mut self,
        bytes: &mut Range<usize>,
        trail: Trail,
        depth: usize,
    ) -> Result<Value, Diagnostic> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, end) => {
                    bytes.end = end.end;
                    return Ok(Value::List(items));
                }
                first => items.push(self.node(first, Trail::Index(&trail, items.len()), depth)?),
            }
        }
    }

    /// Reads to the end of a map, and extends `bytes` to there.
    fn map(
        &mut self,
        bytes: &mut Range<usize>,
        trail: Trail,
        depth: usize,
    ) -> Result<Value, Diagnostic> {
        let mut written = IndexMap::<String, (Span, Node)>::new();
        let mut merged = IndexMap::new();
        let mut lost_entry = false;
        loop {
            let first = self.next()?;
            if let (Event::MappingEnd { .. }, end) = first {
                bytes.end = end.end;
                break;
            }
            let key = self.node(first, trail, depth)?;
            let key_span = key.span;
            let key = self.key(key, trail);
            let inner = key.as_ref().map_or(trail, |key| Trail::Key(&trail, &key.text));
            let first = self.next()?;
            let mut value = self.node(first, inner, depth)?;
            if value.value == Value::Null && value.span.bytes().is_empty() {
                value.span = key_span;
            }
            match &key {
                None => lost_entry = true,
                Some(Scalar { text, quoted: false }) if text == "<<" => {
                    lost_entry |= !self.merge(value, inner, &mut merged);
                }
                Some(key) => match written.get(&key.text) {
                    Some(&(earlier, _)) => {
                        self.report(key_span, inner, repeated_key(&key.text, earlier, self.source));
                    }
                    None => drop(written.insert(key.text.clone(), (key_span, value))),
                },
            }
        }
        if lost_entry {
            // Otherwise the lost key would be reported again, as missing.
            return Ok(Value::Invalid);
        }
        merged.retain(|key, _| !written.contains_key(key));
        let entry = |(key, (key_span, value))| Entry { key, key_span, value };
        Ok(Value::Map(merged.into_iter().chain(written).map(entry).collect()))
    }

    fn key(&mut self, node: Node, trail: Trail) -> Option<Scalar> {
        match node.value {
            Value::Scalar(scalar) => return Some(scalar),
            Value::Invalid => {}
            other => self.report(node.span, trail, codes::yaml_key(other.describe())),
        }
        None
    }

    /// Takes the entries of the value of `<<`, where the first map to have a key wins. Returns
    /// whether the value was sound.
    fn merge(
        &mut self,
        node: Node,
        trail: Trail,
        into: &mut IndexMap<String, (Span, Node)>,
    ) -> bool {
        match node.value {
            Value::Map(entries) => {
                for Entry { key, key_span, value } in entries {
                    into.entry(key).or_insert((key_span, value));
                }
                true
            }
            Value::List(maps) => maps.into_iter().all(|map| self.merge(map, trail, into)),
            Value::Invalid => false,
            other => {
                self.report(node.span, trail, codes::yaml_merge(other.describe()));
                false
            }
        }
    }
}

pub(crate) fn repeated_key(key: &str, earlier: Span, source: &Source) -> Diagnostic {
    codes::key_repeated(quoted(key), source.line_of(earlier.bytes().start))
}

fn too_deep() -> Diagnostic {
    codes::yaml_too_deep(DEEPEST)
}

/// What a copy of a node costs.
#[derive(Clone, Copy)]
struct Weight {
    values: usize,
    text_bytes: usize,
    depth: usize,
}

impl Weight {
    fn of(node: &Node) -> Self {
        let empty = Self { values: 1, text_bytes: 0, depth: 1 };
        match &node.value {
            Value::List(items) => items.iter().fold(empty, |sum, item| sum.holding("", item)),
            Value::Map(entries) => {
                entries.iter().fold(empty, |sum, entry| sum.holding(&entry.key, &entry.value))
            }
            _ => Self { values: 1, text_bytes: node.text().map_or(0, str::len), depth: 0 },
        }
    }

    fn holding(self, key: &str, child: &Node) -> Self {
        let child = Self::of(child);
        Self {
            values: self.values + child.values,
            text_bytes: self.text_bytes + key.len() + child.text_bytes,
            depth: self.depth.max(child.depth + 1),
        }
    }
}
