//! The rules of one key that need nothing but its own section to be judged.

use std::fmt::Display;

use schemars::{Schema, SchemaGenerator};
use serde_json::Value as Json;

use super::{Choice, Field, Written};
use crate::findings::{Findings, one_of};
use crate::schema::{self, KeySchemas};
use crate::source::Span;

/// A value that a range can be put on.
pub(crate) trait Ranged: 'static {
    type Limit: Copy + Ord + Display + Default + Send + Sync;
    /// What the value does, such as "be" or "have".
    const VERB: &str = "be";
    /// What is counted, such as " items".
    const NOUN: &str = "";
    /// The JSON Schema keywords for the ends of the range.
    const KEYWORDS: Option<[&str; 2]> = None;

    fn measure(&self) -> Self::Limit;
}

/// The section in which a key is checked.
pub(crate) struct Site {
    pub(crate) span: Option<Span>,
    /// The key that says what kind of section this is, and its value if that is known.
    pub(crate) kind: Option<(&'static str, &'static str)>,
}

/// Gives the value as text if it is out of range.
type Excess<T> = Box<dyn Fn(&T) -> Option<String> + Send + Sync>;

struct Range<T> {
    /// Such as "be from 1 to 256".
    demand: String,
    excess: Excess<T>,
    keywords: Vec<(&'static str, Json)>,
}

pub(crate) struct Key<T> {
    name: &'static str,
    doc: &'static str,
    required: bool,
    /// The kinds that have this key; empty for all.
    kinds: Vec<&'static str>,
    default: Option<T>,
    default_by_kind: Vec<(&'static str, T)>,
    range: Option<Range<T>>,
}

impl<T: Written + Clone + PartialEq> Key<T> {
    pub(crate) fn new(name: &'static str, doc: &'static str) -> Self {
        let (kinds, default_by_kind) = (Vec::new(), Vec::new());
        Self { name, doc, required: false, kinds, default: None, default_by_kind, range: None }
    }

    pub(crate) fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// Limits the key to these kinds, and to those that it was limited to before.
    pub(crate) fn only(mut self, kinds: &[impl Choice]) -> Self {
        self.kinds.extend(kinds.iter().map(|kind| kind.word()));
        self
    }

    /// The default.
    pub(crate) fn or(self, default: T) -> Self {
        Self { default: Some(default), ..self }
    }

    /// The default in sections of these kinds.
    pub(crate) fn or_for(mut self, kinds: &[impl Choice], default: T) -> Self {
        self.default_by_kind.extend(kinds.iter().map(|kind| (kind.word(), default.clone())));
        self
    }

    pub(crate) fn check(&self, field: &mut Field<T>, site: &Site, findings: &mut Findings) {
        if !field.is_written() && self.default_for(site).is_some() {
            field.take();
        }
        if !self.kinds.is_empty() {
            let Some((kind_key, kind)) = site.kind else { return };
            if !self.kinds.contains(&kind) {
                return self.refuse_in_kind(field, kind_key, kind, findings);
            }
        }
        if let (Some(range), Some(value)) = (&self.range, field.get())
            && let Some(found) = (range.excess)(value)
        {
            let message = format!("`{}` must {}, not {found}", self.name, range.demand);
            findings.add(field.span().or(site.span), "value.range", message).help(self.summary());
            field.refuse();
        }
        if self.required && field.get().is_none() && !field.is_refused() {
            let message = match site.kind.filter(|_| !self.kinds.is_empty()) {
                Some((kind_key, kind)) => format!("`{kind_key}: {kind}` needs `{}`", self.name),
                None => format!("`{}` is missing", self.name),
            };
            findings.add(site.span, "key.missing", message).help(self.summary());
            field.refuse();
        }
        if let Some(default) = self.default_for(site) {
            if !field.is_written() {
                *field = default.clone().into();
            }
            field.set_implied(field.get() == Some(default));
        }
        field.check_inside(site.span, findings);
    }

    fn refuse_in_kind(&self, field: &mut Field<T>, key: &str, kind: &str, findings: &mut Findings) {
        if field.is_written() && !field.is_refused() {
            let message = format!("`{}` does not go with `{key}: {kind}`", self.name);
            let help = format!("remove it; it belongs to {}", one_of(self.kinds.iter().copied()));
            findings.add(field.span(), "key.other-kind", message).help(help);
        }
        field.take();
    }

    fn default_for(&self, site: &Site) -> Option<&T> {
        let kind = site.kind.map(|(_, kind)| kind);
        let special = self.default_by_kind.iter().find(|(word, _)| Some(*word) == kind);
        special.map(|(_, default)| default).or(self.default.as_ref())
    }

    fn summary(&self) -> String {
        format!("`{}`: {}", self.name, schema::prose(self.doc))
    }

    pub(crate) fn describe(&self, schemas: &mut KeySchemas, generator: &mut SchemaGenerator) {
        let mut value: Schema = T::schema(generator);
        let mut description = schema::prose(self.doc);
        if let Some(range) = &self.range {
            description += &format!(" Must {}.", range.demand);
            for (keyword, limit) in &range.keywords {
                value.insert((*keyword).to_owned(), limit.clone());
            }
        }
        if !self.kinds.is_empty() {
            description += &format!(" Only for {}.", one_of(self.kinds.iter().copied()));
        }
        let blank = T::MAY_BE_BLANK && !self.required;
        let mut value = schema::or_placeholder(value, blank, generator);
        value.insert("description".to_owned(), description.into());
        if let Some(default) = self.default.as_ref().filter(|_| self.default_by_kind.is_empty()) {
            value.insert("default".to_owned(), default.write());
        }
        schemas.add(self.name, value, self.required, &self.kinds);
    }
}

impl<T: Ranged> Key<T> {
    pub(crate) fn within(self, low: T::Limit, high: T::Limit) -> Self {
        let range = if low == high { low.to_string() } else { format!("from {low} to {high}") };
        self.ranged(range, &[low, high], move |n| low <= n && n <= high)
    }

    pub(crate) fn at_least(self, low: T::Limit) -> Self {
        self.ranged(format!("at least {low}"), &[low], move |n| low <= n)
    }

    pub(crate) fn positive(self) -> Self {
        self.ranged("above zero".to_owned(), &[], |n| n > T::Limit::default())
    }

    pub(crate) fn positive_up_to(self, high: T::Limit) -> Self {
        let demand = format!("above zero and at most {high}");
        self.ranged(demand, &[], move |n| n > T::Limit::default() && n <= high)
    }

    fn ranged(
        self,
        range: String,
        ends: &[T::Limit],
        holds: impl Fn(T::Limit) -> bool + Send + Sync + 'static,
    ) -> Self {
        let numbers = ends.iter().filter_map(|end| end.to_string().parse::<u64>().ok());
        let keywords = T::KEYWORDS.into_iter().flatten().zip(numbers.map(Json::from)).collect();
        let excess: Excess<T> =
            Box::new(move |value| (!holds(value.measure())).then(|| value.measure().to_string()));
        let demand = format!("{} {range}{}", T::VERB, T::NOUN);
        Self { range: Some(Range { demand, excess, keywords }), ..self }
    }
}
