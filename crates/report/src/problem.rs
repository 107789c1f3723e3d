//! A diagnostic with its marked source line, for terminals and for plain text.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use wiretrial_base::{Diagnostic, FieldName, Location};

use crate::table::more;
use crate::text::{printable, wrapped};

/// Of a longer chain of uses, the outer ones are only counted.
const USES_SHOWN: usize = 5;
/// About what the gutter and `= help: ` take of a line.
const NOTE_INDENT: usize = 13;
const PLAIN_WIDTH: usize = 120;

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub(crate) diagnostic: Diagnostic,
    /// Undecided rather than wrong.
    pub(crate) doubtful: bool,
    /// Stands beside the mark.
    pub(crate) label: Option<String>,
    pub(crate) notes: Vec<String>,
    /// What a command does, and the command, which is never wrapped so that it can be copied.
    pub(crate) command: Option<(String, String)>,
}

impl From<&Diagnostic> for Problem {
    fn from(diagnostic: &Diagnostic) -> Self {
        Self {
            label: whereabouts(diagnostic),
            diagnostic: diagnostic.clone(),
            doubtful: false,
            notes: diagnostic.detail.iter().cloned().collect(),
            command: None,
        }
    }
}

/// `workloads[1].stop`, or in an experiment ``node `pay`, field `headers` row 2``.
fn whereabouts(Diagnostic { path, node, field, .. }: &Diagnostic) -> Option<String> {
    let field = field.as_ref().map(|FieldName { key, index }| match index {
        Some(index) => format!("field `{key}` row {index}"),
        None => format!("field `{key}`"),
    });
    let node = node.as_ref().map(|id| format!("node `{id}`"));
    node.into_iter().chain(field.or_else(|| path.clone())).reduce(|a, b| format!("{a}, {b}"))
}

impl Problem {
    pub(crate) fn plain(&self) -> String {
        self.render(Renderer::plain(), PLAIN_WIDTH)
    }

    pub(crate) fn styled(&self, width: usize) -> String {
        self.render(Renderer::styled(), width)
    }

    fn render(&self, renderer: Renderer, width: usize) -> String {
        let Diagnostic { code, message, location, quoted, help, chain, .. } = &self.diagnostic;
        let room = width.saturating_sub(NOTE_INDENT).max(40);
        let remark =
            |level: Level<'static>, text: &str| level.message(wrapped(text, room).join("\n"));
        let level = if self.doubtful { Level::WARNING } else { Level::ERROR };
        let title = level.primary_title(printable(message)).id(printable(code));
        let mut group = Group::with_title(title);

        if let Some(location) = location {
            group = group.element(place(location, AnnotationKind::Primary, self.label.as_deref()));
        }
        for used_at in chain.iter().take(USES_SHOWN) {
            group = group.element(place(used_at, AnnotationKind::Context, Some("used here")));
        }
        if chain.len() > USES_SHOWN {
            group = group.element(remark(Level::NOTE, &more(chain.len() - USES_SHOWN, "use")));
        }
        let unplaced_label = self.label.iter().filter(|_| !location.as_ref().is_some_and(has_text));
        let notes = unplaced_label.chain(&self.notes).map(|note| remark(Level::NOTE, note));
        let quotation = (!quoted.is_empty()).then(|| {
            let lines = quoted.iter().flat_map(|line| wrapped(line, room - 2));
            let lines: String = lines.map(|line| format!("\n│ {line}")).collect();
            let is_traceback = code == "section.exception";
            let lead =
                if is_traceback { "it was raised here" } else { "its standard error ends with" };
            Level::NOTE.message(format!("{lead}:{lines}"))
        });
        let command = self.command.iter().map(|(purpose, command)| {
            Level::HELP.message(format!("{purpose}:\n{}", printable(command)))
        });
        group = group
            .elements(notes)
            .elements(quotation)
            .elements(help.iter().map(|help| remark(Level::HELP, help)))
            .elements(command);
        let text = renderer.term_width(width.max(60)).render(&[group]);
        location.iter().chain(chain.iter().take(USES_SHOWN)).fold(text, with_true_column)
    }
}

fn has_text(location: &Location) -> bool {
    !location.excerpt.trim().is_empty()
}

fn place(location: &Location, kind: AnnotationKind, label: Option<&str>) -> Element<'static> {
    let Location { file, line, column, excerpt, mark } = location;
    let (file, line) = (printable(file), *line as usize);
    if !has_text(location) {
        return Origin::path(file).line(line).char_column(*column as usize).into();
    }
    let offset = |at| shown_before(excerpt, at).len();
    let span = offset(mark.start)..offset(mark.end.max(mark.start));
    let annotation = kind.span(span).label(label.map(printable));
    Snippet::source(printable(excerpt)).path(file).line_start(line).annotation(annotation).into()
}

fn shown_before(excerpt: &str, at: usize) -> String {
    printable(&excerpt[..excerpt.floor_char_boundary(at)])
}

/// The renderer counts columns from the start of the excerpt, which a long line has lost.
fn with_true_column(text: String, location: &Location) -> String {
    let origin = |column| format!("{}:{}:{column}\n", printable(&location.file), location.line);
    let counted = shown_before(&location.excerpt, location.mark.start).chars().count() + 1;
    text.replacen(&origin(counted), &origin(location.column as usize), 1)
}
