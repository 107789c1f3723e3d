//! A value together with where it was written.

use serde_json::{Map, Value as Json};

use super::Written;
use crate::findings::Findings;
use crate::source::Span;
use crate::tree::{Entry, Node, Value};

/// One key or list item of a document.
///
/// A value that was refused is told apart from one that is absent, so that the rules which depend
/// on it stay silent while all the others still report.
#[derive(Clone, Debug)]
pub struct Field<T> {
    state: State<T>,
    span: Option<Span>,
    /// Known once its section is checked; empty for an item of a list.
    pub(crate) key: &'static str,
}

#[derive(Clone, Debug)]
enum State<T> {
    Absent,
    Refused,
    /// Boxed, since most keys of a section are absent.
    Given(Box<T>),
    /// Follows from the rest of the document, so the canonical form leaves it out.
    Implied(Box<T>),
}

/// Whether and where a key is written, for rules about keys of different types.
#[derive(Clone, Copy)]
pub(crate) struct Presence {
    pub(crate) name: &'static str,
    pub(crate) is_written: bool,
    pub(crate) span: Option<Span>,
}

impl<T> Field<T> {
    pub(crate) const ABSENT: Self = Self { state: State::Absent, span: None, key: "" };

    /// The value, written or by default.
    pub fn get(&self) -> Option<&T> {
        match &self.state {
            State::Given(value) | State::Implied(value) => Some(value),
            State::Absent | State::Refused => None,
        }
    }

    /// The value of a key that is required or has a default, in a document that was read whole.
    pub(crate) fn given(&self) -> &T {
        self.get().expect("a document without this key is refused")
    }

    /// The value, which from now on counts as written.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.set_implied(false);
        self.value_mut()
    }

    fn value_mut(&mut self) -> Option<&mut T> {
        match &mut self.state {
            State::Given(value) | State::Implied(value) => Some(value),
            State::Absent | State::Refused => None,
        }
    }

    pub fn copied(&self) -> Option<T>
    where
        T: Copy,
    {
        self.get().copied()
    }

    /// The value, to which an empty one is first given if there is none.
    pub fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.state = State::Given(Box::new(self.take().into_value().unwrap_or_default()));
        self.get_mut().expect("a value was just given")
    }

    /// Leaves the key absent.
    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    pub fn into_value(self) -> Option<T> {
        match self.state {
            State::Given(value) | State::Implied(value) => Some(*value),
            State::Absent | State::Refused => None,
        }
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Field<U> {
        let state = match self.state {
            State::Absent => State::Absent,
            State::Refused => State::Refused,
            State::Given(value) => State::Given(Box::new(convert(*value))),
            State::Implied(value) => State::Implied(Box::new(convert(*value))),
        };
        Field { state, span: self.span, key: self.key }
    }

    pub(crate) fn at(value: T, span: Option<Span>) -> Self {
        Self { state: State::Given(Box::new(value)), span, key: "" }
    }

    /// Says whether the canonical form leaves the value out.
    pub(crate) fn set_implied(&mut self, implied: bool) {
        self.state = match std::mem::replace(&mut self.state, State::Absent) {
            State::Given(value) | State::Implied(value) if implied => State::Implied(value),
            State::Given(value) | State::Implied(value) => State::Given(value),
            empty => empty,
        };
    }

    pub(crate) fn refused(span: Option<Span>) -> Self {
        Self { state: State::Refused, span, key: "" }
    }

    pub(crate) fn refuse(&mut self) {
        self.state = State::Refused;
    }

    pub(crate) fn span(&self) -> Option<Span> {
        self.span
    }

    pub(crate) fn is_refused(&self) -> bool {
        matches!(self.state, State::Refused)
    }

    /// Whether the key is there, even with a value that is wrong or equals the default.
    pub(crate) fn is_written(&self) -> bool {
        self.span.is_some() || matches!(self.state, State::Given(_) | State::Refused)
    }

    pub(crate) fn presence(&self, name: &'static str) -> Presence {
        Presence { name, is_written: self.is_written(), span: self.span }
    }

    /// The value if it is written and right, `Some(None)` if it is absent, `None` if it is wrong.
    pub(crate) fn optional(&self) -> Option<Option<&T>> {
        (!self.is_refused()).then(|| self.get())
    }

    /// This field if it is written, else `other`.
    pub(crate) fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.is_written() { self } else { other }
    }

    pub(crate) fn read(node: &Node, findings: &mut Findings) -> Self
    where
        T: Written,
    {
        let state = T::read(node, findings).map(Box::new).map_or(State::Refused, State::Given);
        Self { state, span: Some(node.span), key: "" }
    }

    /// A map or a list may begin on a later line than its key, and so is placed at the key.
    pub(crate) fn read_entry(entry: &Entry, findings: &mut Findings) -> Self
    where
        T: Written,
    {
        let field = Self::read(&entry.value, findings);
        match entry.value.value {
            Value::Scalar(_) => field,
            _ => Self { span: Some(entry.key_span), ..field },
        }
    }

    /// Checks the keys inside the value. One that is in no file is reported at `parent`.
    pub(crate) fn check_inside(&mut self, parent: Option<Span>, findings: &mut Findings)
    where
        T: Written,
    {
        let span = self.span.or(parent);
        if let Some(value) = self.value_mut() {
            value.check(span, findings);
        }
    }

    pub(crate) fn write_into(&self, key: &str, map: &mut Map<String, Json>)
    where
        T: Written,
    {
        if let State::Given(value) = &self.state {
            let json = value.write();
            if !(T::OMITTED_WHEN_EMPTY && is_empty(&json)) {
                map.insert(key.to_owned(), json);
            }
        }
    }
}

fn is_empty(json: &Json) -> bool {
    json.as_array().is_some_and(Vec::is_empty) || json.as_object().is_some_and(Map::is_empty)
}

impl<T> Default for Field<T> {
    fn default() -> Self {
        Self::ABSENT
    }
}

impl<T> From<T> for Field<T> {
    fn from(value: T) -> Self {
        Self::at(value, None)
    }
}

/// Where a value was written makes no difference to it.
impl<T: PartialEq> PartialEq for Field<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}
