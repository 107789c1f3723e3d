//! Text with `{{expressions}}` in it.

mod fill;
mod filter;
mod generator;
mod parse;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;

pub use self::fill::{Filling, Found, Values};
use self::filter::Filter;
use self::generator::Generator;
use crate::{JsonPath, Result, codes, read_json};

/// The values of an experiment's parameters, by name.
pub type Params = IndexMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template {
    /// No two texts are neighbours.
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Expression(Source, Vec<Filter>),
}

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Named { kind: NameKind, name: String, path: JsonPath },
    Secret(String),
    RunId,
    RunSeed,
    NodeId,
    Now,
    NowIso,
    Counter,
    Generator(Generator),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum NameKind {
    Either,
    Variable,
    Param,
}

/// What a template takes from the run, once its parameters are filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need<'a> {
    Variable(&'a str),
    Secret(&'a str),
    /// `run.id`, `run.seed`, `node.id`, `now` or `counter`.
    Run,
    /// A generator.
    Chance,
}

impl Template {
    /// `text` as it is, braces and all.
    pub fn literal(text: &str) -> Self {
        let mut template = Self::default();
        template.push_text(text);
        template
    }

    /// The template with the values of `params` as part of its text.
    pub fn with_params(self, params: &Params) -> Result<Self> {
        self.with_params_behind(&[], params)
    }

    /// As [`Self::with_params`], but a bare name that is among `variables` stays a variable.
    pub fn with_params_behind(self, variables: &[&str], params: &Params) -> Result<Self> {
        let mut folded = Self::default();
        let mut length = 0;
        for part in self.parts {
            match part {
                Part::Text(text) => folded.push_text(&text),
                Part::Expression(Source::Named { kind, name, path }, filters)
                    if kind == NameKind::Param
                        || (kind == NameKind::Either
                            && params.contains_key(&name)
                            && !variables.contains(&name.as_str())) =>
                {
                    let value = params.get(&name).ok_or_else(|| codes::param_unknown(&name))?;
                    let mut text = String::new();
                    fill::write_found(param_at(value, &path), &name, &path, &filters, &mut text)?;
                    length += text.len();
                    fill::check_length(length)?;
                    folded.push_text(&text);
                }
                part => folded.parts.push(part),
            }
        }
        Ok(folded)
    }

    /// The text, if it has no expression.
    pub fn as_literal(&self) -> Option<&str> {
        match &self.parts[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The bytes of its text, without the expressions.
    pub fn text_length(&self) -> usize {
        self.parts.iter().map(|part| if let Part::Text(text) = part { text.len() } else { 0 }).sum()
    }

    /// One for each expression, in order.
    pub fn needs(&self) -> impl Iterator<Item = Need<'_>> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(_) => None,
            Part::Expression(Source::Named { name, .. }, _) => Some(Need::Variable(name)),
            Part::Expression(Source::Secret(name), _) => Some(Need::Secret(name)),
            Part::Expression(Source::Generator(_), _) => Some(Need::Chance),
            Part::Expression(..) => Some(Need::Run),
        })
    }

    /// Whether it reads the time, `counter` or a generator.
    pub fn varies(&self) -> bool {
        use Source::{Counter, Generator, Now, NowIso};
        let varies =
            |part| matches!(part, &Part::Expression(Now | NowIso | Counter | Generator(_), _));
        self.parts.iter().any(varies)
    }

    fn push_text(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.parts.push(Part::Text(text.to_owned())),
        }
    }
}

/// A parameter is text, and is read as JSON only to follow a path into it.
fn param_at<'a>(value: &'a str, path: &JsonPath) -> Found<'a> {
    if path.steps().is_empty() {
        return Found::Text(value.into());
    }
    read_json(value.as_bytes()).map_or(Found::NoField, |json| Found::taken(json, path.steps()))
}
