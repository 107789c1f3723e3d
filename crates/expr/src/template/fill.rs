//! Filling a template in.

use std::borrow::Cow;

use serde_json::Value as Json;
use wiretrial_base::Seed;

use super::{Filter, Part, Source, Template};
use crate::json_path::follow;
use crate::{Draws, JsonPath, Purpose, Result, Step, codes, json_text};

const LONGEST_FILLED: usize = 16 << 20;

/// What a template can read. Nothing is asked for that the template does not name.
pub trait Values {
    /// What the variable `name` holds at `path`.
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_>;
    fn secret(&self, name: &str) -> Option<&str>;
    /// Unix milliseconds.
    fn now_ms(&self) -> u64;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Found<'a> {
    /// A string, for a source that need not build JSON.
    Text(Cow<'a, str>),
    Json(Cow<'a, Json>),
    /// The variable has nothing at that path.
    NoField,
    /// There is no such variable.
    Unknown,
}

impl<'a> Found<'a> {
    pub fn within(value: &'a Json, path: &[Step]) -> Self {
        follow(value, path).map_or(Self::NoField, |value| Self::Json(Cow::Borrowed(value)))
    }

    /// As [`Self::within`], in a value that was made for the occasion.
    pub fn taken(value: Json, path: &[Step]) -> Self {
        if path.is_empty() {
            return Self::Json(Cow::Owned(value));
        }
        follow(&value, path).map_or(Self::NoField, |value| Self::Json(Cow::Owned(value.clone())))
    }
}

/// One execution of a node, or one hit of an emulator's rule. Its fields share a stream of draws,
/// so the order in which they are filled is part of the format.
pub struct Filling<'a> {
    values: &'a dyn Values,
    run_id: u64,
    seed: Seed,
    label: &'a str,
    counter: u64,
    draws: Option<Draws>,
    used_seed: bool,
}

impl<'a> Filling<'a> {
    /// `label` is the node's id, or `rule-N`. `counter` counts from 1.
    pub fn new(
        values: &'a dyn Values,
        run_id: u64,
        seed: Seed,
        label: &'a str,
        counter: u64,
    ) -> Self {
        Self { values, run_id, seed, label, counter, draws: None, used_seed: false }
    }

    /// Whether another seed could have given other text.
    pub fn used_seed(&self) -> bool {
        self.used_seed
    }

    fn write(&mut self, source: &Source, filters: &[Filter], out: &mut String) -> Result<()> {
        self.used_seed |= matches!(source, Source::RunSeed | Source::Generator(_));
        let mut number = |n: u64| write_filtered(itoa::Buffer::new().format(n), true, filters, out);
        match source {
            Source::RunId => number(self.run_id),
            Source::RunSeed => number(self.seed.0),
            Source::Counter => number(self.counter),
            Source::Now => number(self.values.now_ms()),
            Source::NowIso => {
                let now = jiff::Timestamp::from_millisecond(self.values.now_ms() as i64);
                write_filtered(&format!("{:.3}", now.unwrap_or_default()), false, filters, out)
            }
            Source::NodeId => write_filtered(self.label, false, filters, out),
            Source::Named { name, path, .. } => {
                write_found(self.values.variable(name, path.steps()), name, path, filters, out)
            }
            Source::Secret(name) => match self.values.secret(name) {
                Some(value) => write_filtered(value, false, filters, out),
                None => Err(codes::name_no_value(format_args!("secret.{name}"))),
            },
            Source::Generator(generator) => {
                let draws = self.draws.get_or_insert_with(|| {
                    Draws::new(self.seed, Purpose::Template, self.label, self.counter)
                });
                write_filtered(&generator.draw(draws), generator.is_numeric(), filters, out)
            }
        }
    }
}

impl Template {
    pub fn fill(&self, filling: &mut Filling) -> Result<Cow<'_, str>> {
        if let Some(text) = self.as_literal() {
            return Ok(text.into());
        }
        let mut text = String::new();
        self.fill_into(filling, &mut text)?;
        Ok(text.into())
    }

    /// Appends to `out`.
    pub fn fill_into(&self, filling: &mut Filling, out: &mut String) -> Result<()> {
        let start = out.len();
        self.parts.iter().try_for_each(|part| {
            match part {
                Part::Text(text) => out.push_str(text),
                Part::Expression(source, filters) => filling.write(source, filters, out)?,
            }
            check_length(out.len() - start)
        })
    }
}

pub(super) fn check_length(length: usize) -> Result<()> {
    if length > LONGEST_FILLED { Err(codes::template_too_large("16 MiB")) } else { Ok(()) }
}

pub(super) fn write_found(
    found: Found,
    name: &str,
    path: &JsonPath,
    filters: &[Filter],
    out: &mut String,
) -> Result<()> {
    match found {
        Found::Text(text) => write_filtered(&text, false, filters, out),
        Found::Json(value) => write_filtered(&json_text(&value), !value.is_string(), filters, out),
        Found::NoField => Err(codes::template_no_field(name, path)),
        Found::Unknown => Err(codes::name_no_value(name)),
    }
}

/// `is_json` says that `text` is a number, a list or such, which `json` must not put in quotes.
fn write_filtered(text: &str, is_json: bool, filters: &[Filter], out: &mut String) -> Result<()> {
    let mut text = Cow::Borrowed(text);
    for filter in filters.strip_prefix(&[Filter::Json]).filter(|_| is_json).unwrap_or(filters) {
        text = filter.apply(&text).into();
        check_length(text.len())?;
    }
    out.push_str(&text);
    Ok(())
}
