//! The texts that were read, places in them, and the problems found at those places.

use std::collections::BTreeSet;
use std::iter;
use std::ops::Range;

use wiretrial_base::{Diagnostic, Location};

/// Bytes shown on each side of the start of a mark in a long line.
const EXCERPT_REACH: usize = 120;

/// Bytes between the positions that are kept, so that neither many lines nor long ones cost much.
const BLOCK: usize = 1024;

/// One of the texts in [`Sources`]. The default is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceId(u32);

/// One use of a template or an included file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UseId(u32);

/// A range of bytes in a source, and the use through which it was reached. The default is the
/// start of the first source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    source: SourceId,
    start: u32,
    end: u32,
    used_at: Option<UseId>,
}

impl Span {
    /// Sources are limited to a size far below 4 GiB.
    pub fn new(source: SourceId, bytes: Range<usize>) -> Self {
        Self { source, start: bytes.start as u32, end: bytes.end as u32, used_at: None }
    }

    pub fn through(self, used_at: Option<UseId>) -> Self {
        Self { used_at, ..self }
    }

    pub fn source(self) -> SourceId {
        self.source
    }

    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A named text, indexed so that finding a line and column does not depend on its size.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    /// Where each block of the text begins, and where it ends.
    blocks: Vec<Position>,
}

/// What lies before a byte.
#[derive(Clone, Copy, Debug, Default)]
struct Position {
    lines: u32,
    /// The offset at which its line begins.
    line_start: u32,
    /// In that line.
    characters: u32,
}

impl Position {
    /// The position of the end of `range`, if this is that of its start.
    fn after(mut self, text: &[u8], mut range: Range<usize>) -> Self {
        let start = range.start;
        let breaks = memchr::memchr2_iter(b'\r', b'\n', &text[range.clone()]).map(|at| start + at);
        for at in breaks.filter(|&at| !text[at..].starts_with(b"\r\n")) {
            range.start = at + 1;
            self = Self { lines: self.lines + 1, line_start: range.start as u32, characters: 0 };
        }
        Self { characters: self.characters + count_characters(&text[range]), ..self }
    }
}

fn count_characters(bytes: &[u8]) -> u32 {
    if bytes.is_ascii() {
        return bytes.len() as u32;
    }
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u32
}

impl Source {
    pub fn new(name: &str, text: String) -> Self {
        let ends = (0..text.len()).step_by(BLOCK).scan(Position::default(), |position, start| {
            *position = position.after(text.as_bytes(), start..text.len().min(start + BLOCK));
            Some(*position)
        });
        let blocks = iter::once(Position::default()).chain(ends).collect();
        Self { name: name.to_owned(), text, blocks }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn position(&self, offset: usize) -> Position {
        let block = offset / BLOCK;
        self.blocks[block].after(self.text.as_bytes(), block * BLOCK..offset)
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.position(offset.min(self.text.len())).lines as usize + 1
    }

    /// Where `bytes` start. The mark ends with that line at the latest.
    pub fn locate(&self, bytes: Range<usize>) -> Location {
        let text = &self.text;
        let start = text.floor_char_boundary(bytes.start);
        let Position { lines, line_start, characters } = self.position(start);
        let from =
            text.floor_char_boundary(start.saturating_sub(EXCERPT_REACH)).max(line_start as usize);
        let rest = &text[start..text.floor_char_boundary(start + EXCERPT_REACH)];
        let to = start + memchr::memchr2(b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        Location {
            file: self.name.clone(),
            line: lines + 1,
            column: characters + 1,
            excerpt: text[from..to].to_owned(),
            mark: start - from..text.floor_char_boundary(bytes.end).clamp(start, to) - from,
        }
    }
}

/// The documents read so far, and the uses of templates and included files among them.
#[derive(Debug, Default)]
pub struct Sources {
    sources: Vec<Source>,
    uses: Vec<Span>,
}

impl Sources {
    pub fn add(&mut self, name: &str, text: String) -> SourceId {
        self.sources.push(Source::new(name, text));
        SourceId(self.sources.len() as u32 - 1)
    }

    /// Records a use written at `span`, for [`Span::through`].
    pub fn add_use(&mut self, span: Span) -> UseId {
        self.uses.push(span);
        UseId(self.uses.len() as u32 - 1)
    }

    pub fn get(&self, id: SourceId) -> &Source {
        &self.sources[id.0 as usize]
    }

    pub fn locate(&self, span: Span) -> Location {
        self.get(span.source).locate(span.bytes())
    }

    /// What is written at `span`.
    pub fn text(&self, span: Span) -> &str {
        self.get(span.source).text.get(span.bytes()).unwrap_or_default()
    }

    /// Locates `problem` at `span`. One that is already located, in another file, keeps its place,
    /// and `span` begins its chain.
    pub fn place(&self, span: Span, mut problem: Diagnostic) -> Diagnostic {
        let here = self.locate(span);
        match &problem.location {
            // An inline experiment has placed its own problems.
            Some(own) if own.file == here.file && !problem.chain.is_empty() => return problem,
            Some(own) if own.file == here.file => {}
            Some(_) => problem.chain.push(here),
            None => problem.location = Some(here),
        }
        problem.chain.extend(self.chain(span));
        problem
    }

    /// The uses that led to `span`, innermost first.
    pub fn chain(&self, span: Span) -> Vec<Location> {
        self.outwards(span).skip(1).map(|used_at| self.locate(used_at)).collect()
    }

    fn outwards(&self, span: Span) -> impl Iterator<Item = Span> {
        iter::successors(Some(span), |inner| inner.used_at.map(|id| self.uses[id.0 as usize]))
    }
}

/// Collects a file's problems, to report them together.
#[derive(Debug, Default)]
pub struct Problems {
    found: Vec<(Span, Diagnostic)>,
    /// How many came after the [`Self::KEPT`] in `found`.
    unkept: usize,
}

impl Problems {
    /// How many problems are reported one by one.
    pub const SHOWN: usize = 100;

    /// How many are kept to choose those from, which bounds the memory that a bad file can take.
    pub(crate) const KEPT: usize = 20_000;

    /// Adds a problem with the field `path` (empty for the whole file) written at `span`, to be
    /// located as by [`Sources::place`].
    pub fn add(&mut self, span: Span, path: impl Into<String>, problem: Diagnostic) {
        if self.found.len() == Self::KEPT {
            self.unkept += 1;
            return;
        }
        let path = Some(path.into()).filter(|path| !path.is_empty());
        self.found.push((span, Diagnostic { path, ..problem }));
    }

    /// Takes note of `more` problems that were not kept.
    pub(crate) fn count(&mut self, more: usize) {
        self.unkept += more;
    }

    /// Records that all problems but the `first` few were reached through `used_at`.
    pub fn attribute(&mut self, first: usize, used_at: UseId) {
        for (span, _) in self.found.iter_mut().skip(first) {
            *span = span.through(Some(used_at));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn len(&self) -> usize {
        self.found.len() + self.unkept
    }

    /// Whether more problems would only be counted, so that a costly hint is not worth finding.
    pub fn is_full(&self) -> bool {
        self.found.len() >= Self::SHOWN
    }

    /// The problems in file order, and a count of those past [`Self::SHOWN`]. A fault in a template
    /// is reported once, however often the template is used.
    pub fn resolve(mut self, sources: &Sources) -> Vec<Diagnostic> {
        self.found.sort_by_cached_key(|(span, _)| {
            let mut starts: Vec<_> = sources.outwards(*span).map(|span| span.start).collect();
            starts.reverse();
            starts
        });
        let mut seen = BTreeSet::new();
        let mut distinct = self.found.iter().filter(|(span, problem)| {
            let own_line = problem.location.as_ref().map(|location| location.line);
            seen.insert((span.through(None), own_line, &problem.message))
        });
        let place = |(span, problem): &(Span, Diagnostic)| sources.place(*span, problem.clone());
        let mut shown: Vec<_> = distinct.by_ref().take(Self::SHOWN).map(place).collect();
        let rest = distinct.count() + self.unkept;
        if rest > 0 {
            let message = format!("{rest} more {}", if rest == 1 { "problem" } else { "problems" });
            shown.push(Diagnostic::new("problems.more", message).with_help("mend these first"));
        }
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_in_any_convention_and_columns_count_characters() {
        let source = Source::new("a.yaml", "a\r\nb\rµµ: x\r\nnext".to_owned());
        let location = source.locate(11..16);
        assert_eq!((location.line, location.column), (3, 5));
        assert_eq!(location.excerpt, "µµ: x");
        assert_eq!(&location.excerpt[location.mark], "x");
    }

    #[test]
    fn a_line_end_may_straddle_two_blocks() {
        let source = Source::new("a.csv", format!("{}\r\nµb", "a".repeat(BLOCK - 1)));
        let location = source.locate(BLOCK + 3..BLOCK + 4);
        assert_eq!((location.line, location.column, &*location.excerpt), (2, 2, "µb"));
    }

    #[test]
    fn a_long_line_is_cut_around_the_mark() {
        let source = Source::new("a.json", format!("{0}here{0}", "€".repeat(5000)));
        let location = source.locate(15_000..15_004);
        assert_eq!(location.column, 5001);
        assert!(location.excerpt.len() <= 2 * EXCERPT_REACH + 3);
        assert_eq!(&location.excerpt[location.mark], "here");
    }

    #[test]
    fn problems_come_in_file_order_once_each_with_their_uses() {
        let mut sources = Sources::default();
        let id = sources.add("a.yaml", "template\nplain\nuse\nuse\n".to_owned());
        let mut problems = Problems::default();
        for used_at in [19..22, 15..18] {
            let span = Span::new(id, 0..8).through(Some(sources.add_use(Span::new(id, used_at))));
            problems.add(span, "a", Diagnostic::new("test", "in the template"));
        }
        problems.add(Span::new(id, 9..14), "", Diagnostic::new("test", "plain"));
        let [plain, templated] = &problems.resolve(&sources)[..] else { panic!("two problems") };
        assert_eq!(plain.to_string(), "a.yaml:2:1: plain");
        assert_eq!(templated.to_string(), "a.yaml:1:1: in the template");
        assert_eq!(templated.chain[0].line, 3);
    }

    #[test]
    fn problems_past_the_cap_are_counted() {
        let mut sources = Sources::default();
        let id = sources.add("a.yaml", "x".repeat(250));
        let mut problems = Problems::default();
        for at in 0..250 {
            problems.add(Span::new(id, at..at + 1), "", Diagnostic::new("test", "wrong"));
        }
        let shown = problems.resolve(&sources);
        assert_eq!(shown[Problems::SHOWN].message, "150 more problems");
    }
}
