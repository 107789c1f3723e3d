//! The names of nodes, links, workloads or states, and references to them.

use std::collections::BTreeMap;

use wiretrial_base::quoted;

use crate::document::{Field, List, Name};
use crate::findings::Findings;
use crate::source::Span;

pub(super) struct Names<'a> {
    noun: &'static str,
    positions: BTreeMap<&'a str, usize>,
    /// False if a name could not be read, so that any reference might be to it.
    complete: bool,
    repeated: bool,
}

impl<'a> Names<'a> {
    /// Indexes `list` by `id`, and reports names that are used twice.
    pub(super) fn of<T>(
        noun: &'static str,
        list: &'a Field<List<T>>,
        id: impl Fn(&'a T) -> &'a Field<Name>,
        findings: &mut Findings,
    ) -> Self {
        let complete = list.get().is_some();
        let mut names = Self { noun, positions: BTreeMap::new(), complete, repeated: false };
        for (position, item) in list.fields().iter().enumerate() {
            let Some((name, span)) =
                item.get().map(&id).and_then(|id| Some((id.get()?, id.span())))
            else {
                names.complete = false;
                continue;
            };
            if *names.positions.entry(name).or_insert(position) != position {
                names.repeated = true;
                let message = format!("there is already a {noun} named `{name}`");
                findings.add(span, "name.repeated", message).help(format!("rename this {noun}"));
            }
        }
        names
    }

    /// Whether every item has a name of its own.
    pub(super) fn are_sound(&self) -> bool {
        self.complete && !self.repeated
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub(super) fn resolve(&self, name: &Field<Name>, findings: &mut Findings) -> Option<usize> {
        self.resolve_text(name.get()?, name.span(), findings)
    }

    pub(super) fn resolve_text(
        &self,
        name: &str,
        span: Option<Span>,
        findings: &mut Findings,
    ) -> Option<usize> {
        let position = self.position(name);
        if position.is_none() && self.complete {
            let message = format!("there is no {} {}", self.noun, quoted(name));
            let code = format!("{}.unknown", self.noun);
            findings.add(span, &code, message).suggest(name, self.positions.keys().copied());
        }
        position
    }
}
