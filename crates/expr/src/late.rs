//! A field whose value may be known only when its step executes.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use wiretrial_base::Place;

use crate::{Filling, Result, Template};

type Parse<T> = Arc<dyn Fn(&str) -> Result<T> + Send + Sync>;

/// A template, and what its text means. Text that is final is parsed once, before the run; any
/// other is parsed at each execution by the same function, so a field's rules are written once.
#[derive(Clone)]
pub struct Late<T> {
    template: Template,
    place: Arc<Place>,
    value: Value<T>,
}

#[derive(Clone)]
enum Value<T> {
    Fixed(T),
    Parsed(Parse<T>),
}

impl<T: Clone> Late<T> {
    /// `template` has had its parameters filled in.
    pub fn new(
        template: Template,
        place: Place,
        parse: impl Fn(&str) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let value = match template.as_literal() {
            Some(text) => Value::Fixed(parse(text).map_err(|problem| place.blame(problem))?),
            None => Value::Parsed(Arc::new(parse)),
        };
        Ok(Self { template, place: Arc::new(place), value })
    }

    pub fn fill(&self, filling: &mut Filling) -> Result<Cow<'_, T>> {
        match &self.value {
            Value::Fixed(value) => Ok(Cow::Borrowed(value)),
            Value::Parsed(parse) => (self.template.fill(filling).and_then(|text| parse(&text)))
                .map(Cow::Owned)
                .map_err(|problem| self.place.blame(problem)),
        }
    }

    /// The value, if it is the same at every execution.
    pub fn fixed(&self) -> Option<&T> {
        match &self.value {
            Value::Fixed(value) => Some(value),
            Value::Parsed(_) => None,
        }
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn template(&self) -> &Template {
        &self.template
    }
}

impl Late<String> {
    /// A field that takes any text.
    pub fn text(template: Template, place: Place) -> Self {
        Self::new(template, place, |text| Ok(text.to_owned())).expect("no text is refused")
    }
}

impl<T> fmt::Debug for Late<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.template.fmt(f)
    }
}
