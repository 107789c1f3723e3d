//! The rules of one key that need nothing but its own section to be judged.

use std::fmt::Display;

use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Number, Value as Json};
use wiretrial_base::Diagnostic;

use super::{Choice, Field, KeyOutline, Outline, Written, fresh_keys};
use crate::findings::{Findings, one_of};
use crate::schema::{self, KeySchemas};
use crate::source::Span;

/// A value that a range can be put on.
pub(crate) trait Ranged: 'static {
    type Limit: Copy + PartialOrd + Display + Default + Send + Sync;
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
type Judge<T> = Box<dyn Fn(&T) -> Option<String> + Send + Sync>;

struct Range<T> {
    /// Such as "be from 1 to 256".
    demand: String,
    judge: Judge<T>,
    /// The low end and the high one, as far as they are plain numbers.
    ends: Vec<Number>,
    keywords: Option<[&'static str; 2]>,
    /// The kinds in which it holds; empty for all.
    kinds: Vec<&'static str>,
}

/// A value that is out of its range.
pub(crate) struct Excess {
    pub(crate) key: &'static str,
    pub(crate) found: String,
    /// Empty where the range has no such end.
    pub(crate) min: String,
    pub(crate) max: String,
    /// What the key means.
    pub(crate) summary: String,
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
    raise: Option<fn(Excess) -> Diagnostic>,
    writes_default: bool,
    fresh: Option<fn() -> Json>,
    has_params_only: bool,
}

impl<T: Written + Clone + PartialEq> Key<T> {
    pub(crate) fn new(name: &'static str, doc: &'static str) -> Self {
        Self {
            name,
            doc,
            required: false,
            kinds: Vec::new(),
            default: None,
            default_by_kind: Vec::new(),
            range: None,
            raise: None,
            writes_default: false,
            fresh: None,
            has_params_only: false,
        }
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

    /// Whether the canonical form has the key even when it is empty or at its default.
    pub(crate) fn written_out(self, writes_default: bool) -> Self {
        Self { writes_default, ..self }
    }

    /// What an editor begins with.
    pub(crate) fn fresh(self, value: fn() -> Json) -> Self {
        Self { fresh: Some(value), ..self }
    }

    /// Says that what a step would fill in can here use nothing but parameters.
    pub(crate) fn params_only(self) -> Self {
        Self { has_params_only: true, ..self }
    }

    /// How a value out of range is reported. Such a value is kept, so that it can be saved again.
    pub(crate) fn else_raise(self, raise: fn(Excess) -> Diagnostic) -> Self {
        Self { raise: Some(raise), ..self }
    }

    /// Limits the range to sections of this kind.
    pub(crate) fn judged_for(mut self, kind: impl Choice) -> Self {
        self.range.iter_mut().for_each(|range| range.kinds.push(kind.word()));
        self
    }

    pub(crate) fn write(&self, field: &Field<T>, map: &mut Map<String, Json>) {
        match field.get().filter(|_| self.writes_default) {
            Some(value) => drop(map.insert(self.name.to_owned(), value.write())),
            None => field.write_into(self.name, map),
        }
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
        self.check_range(field, site, findings);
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
        field.key = self.name;
        field.check_inside(site.span, findings);
    }

    fn check_range(&self, field: &mut Field<T>, site: &Site, findings: &mut Findings) {
        let Some((range, value)) = self.range.as_ref().zip(field.get()) else { return };
        let holds_here =
            range.kinds.is_empty() || site.kind.is_some_and(|it| range.kinds.contains(&it.1));
        let Some(found) = (range.judge)(value).filter(|_| holds_here) else { return };
        let (span, key, summary) = (field.span().or(site.span), self.name, self.summary());
        if let Some(raise) = self.raise {
            let end = |index| range.ends.get(index).map(Number::to_string).unwrap_or_default();
            findings.push(span, raise(Excess { key, found, min: end(0), max: end(1), summary }));
        } else {
            let message = format!("`{key}` must {}, not {found}", range.demand);
            findings.add(span, "value.range", message).help(summary);
            field.refuse();
        }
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
            let keywords = range.keywords.filter(|_| range.kinds.is_empty());
            for (keyword, end) in keywords.into_iter().flatten().zip(&range.ends) {
                value.insert(keyword.to_owned(), end.clone().into());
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

    pub(crate) fn outline(&self) -> KeyOutline {
        let mut value = T::outline();
        if self.has_params_only {
            value.limit_to_params();
        }
        let fresh = self.fresh.map(|fresh| fresh()).or_else(|| match &value {
            Outline::Map { fields } if self.default.is_none() => Some(fresh_keys(fields).into()),
            _ => None,
        });
        let end = |index| self.range.as_ref()?.ends.get(index).cloned();
        KeyOutline {
            key: self.name,
            description: schema::prose(self.doc),
            value,
            required: self.required,
            default: self.default.as_ref().map(T::write),
            fresh,
            min: end(0),
            max: end(1),
            only_for: self.kinds.clone(),
        }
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
        let ends = ends.iter().filter_map(|end| end.to_string().parse().ok()).collect();
        let judge: Judge<T> =
            Box::new(move |value| (!holds(value.measure())).then(|| value.measure().to_string()));
        let demand = format!("{} {range}{}", T::VERB, T::NOUN);
        let range = Range { demand, judge, ends, keywords: T::KEYWORDS, kinds: Vec::new() };
        Self { range: Some(range), ..self }
    }
}
