//! A diagnostic with its marked source line, for terminals and for plain text.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use wiretrial_base::{Diagnostic, Location};

use crate::table::more;
use crate::text::{printable, wrapped};

/// Of a longer chain of uses, the outer ones are only counted.
const USES_SHOWN: usize = 5;
/// About what the gutter and `= help: ` take of a line.
const NOTE_INDENT: usize = 13;
const PLAIN_WIDTH: usize = 100;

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
            label: diagnostic.path.clone(),
            diagnostic: diagnostic.clone(),
            doubtful: false,
            notes: Vec::new(),
            command: None,
        }
    }
}

impl Problem {
    pub(crate) fn plain(&self) -> String {
        self.render(Renderer::plain(), PLAIN_WIDTH)
    }

    pub(crate) fn styled(&self, width: usize) -> String {
        self.render(Renderer::styled(), width)
    }

    fn render(&self, renderer: Renderer, width: usize) -> String {
        let Diagnostic { code, message, location, help, chain, .. } = &self.diagnostic;
        let remark = |level: Level<'static>, text: &str| {
            level.message(wrapped(text, width.saturating_sub(NOTE_INDENT).max(40)).join("\n"))
        };
        let level = if self.doubtful { Level::WARNING } else { Level::ERROR };
        let title = level.primary_title(printable(message)).id(printable(code));
        let mut group = Group::with_title(title);

        if let Some(location) = location {
            group = group.elements(place(location, AnnotationKind::Primary, self.label.as_deref()));
        }
        for used_at in chain.iter().take(USES_SHOWN) {
            group = group.elements(place(used_at, AnnotationKind::Context, Some("used here")));
        }
        if chain.len() > USES_SHOWN {
            group = group.element(remark(Level::NOTE, &more(chain.len() - USES_SHOWN, "use")));
        }
        let unplaced_label = self.label.iter().filter(|_| !location.as_ref().is_some_and(has_text));
        let notes = unplaced_label.chain(&self.notes).map(|note| remark(Level::NOTE, note));
        let command = self.command.iter().map(|(purpose, command)| {
            Level::HELP.message(format!("{purpose}:\n{}", printable(command)))
        });
        group = group
            .elements(notes)
            .elements(help.iter().map(|help| remark(Level::HELP, help)))
            .elements(command);
        renderer.term_width(width.max(60)).render(&[group])
    }
}

fn has_text(location: &Location) -> bool {
    !location.excerpt.trim().is_empty()
}

fn place(location: &Location, kind: AnnotationKind, label: Option<&str>) -> Vec<Element<'static>> {
    let Location { file, line, column, excerpt, mark } = location;
    // The origin is given apart: the excerpt of a long line does not begin at its first column.
    let origin = Origin::path(printable(file)).line(*line as usize).char_column(*column as usize);
    if !has_text(location) {
        return vec![origin.into()];
    }
    let offset = |at| printable(&excerpt[..excerpt.floor_char_boundary(at)]).len();
    let span = offset(mark.start)..offset(mark.end.max(mark.start));
    let snippet = Snippet::source(printable(excerpt))
        .line_start(*line as usize)
        .annotation(kind.span(span).label(label.map(printable)));
    vec![origin.into(), snippet.into()]
}
