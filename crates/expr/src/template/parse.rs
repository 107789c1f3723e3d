//! Reading a template.

use super::{Filter, Generator, NameKind, Part, Source, Template};
use crate::name::split_identifier;
use crate::{JsonPath, Result, codes};

impl Template {
    pub fn parse(text: &str) -> Result<Self> {
        let mut template = Self::default();
        let (mut rest, mut position) = (text, 1);
        while let Some((before, after)) = rest.split_once("{{") {
            position += before.chars().count();
            if let Some(before) = before.strip_suffix('\\') {
                template.push_text(before);
                template.push_text("{{");
                (rest, position) = (after, position + 2);
                continue;
            }
            template.push_text(before);
            let (inside, after) =
                after.split_once("}}").ok_or_else(|| codes::template_unclosed(position))?;
            template.parts.push(expression(inside, position)?);
            (rest, position) = (after, position + inside.chars().count() + 4);
        }
        template.push_text(rest);
        Ok(template)
    }
}

/// `position` is that of the opening braces.
fn expression(text: &str, position: usize) -> Result<Part> {
    if text.trim().is_empty() {
        return Err(codes::template_empty(position));
    }
    let mut pieces = split_outside_quotes(text, '|');
    let source = source(pieces.next().unwrap_or_default(), position)?;
    let filter =
        |name| Filter::named(name).ok_or_else(|| codes::template_unknown_filter(name, position));
    Ok(Part::Expression(source, pieces.map(filter).collect::<Result<_>>()?))
}

fn source(text: &str, position: usize) -> Result<Source> {
    let (word, rest) = split_identifier(text).ok_or_else(|| codes::template_bad_name(position))?;
    if let Some(call) = rest.trim_start().strip_prefix('(') {
        let inside = call.strip_suffix(')').ok_or_else(|| codes::template_bad_call(position))?;
        return Generator::new(word, &arguments(inside, position)?, position)
            .map(Source::Generator);
    }
    let named = |kind, name: &str, steps| match JsonPath::of_steps(steps) {
        Ok(path) => Ok(Source::Named { kind, name: name.to_owned(), path }),
        Err(_) => Err(codes::template_bad_path(position)),
    };
    match (word, rest) {
        ("vars" | "params" | "secret", _) => {
            let (name, steps) = (rest.strip_prefix('.').and_then(split_identifier))
                .ok_or_else(|| codes::template_needs_name(word, position))?;
            match word {
                "vars" => named(NameKind::Variable, name, steps),
                "params" => named(NameKind::Param, name, steps),
                _ if steps.is_empty() => Ok(Source::Secret(name.to_owned())),
                _ => Err(codes::template_bad_path(position)),
            }
        }
        ("run", ".id") => Ok(Source::RunId),
        ("run", ".seed") => Ok(Source::RunSeed),
        ("run", _) => Err(codes::template_run_fields(position)),
        ("node", ".id") => Ok(Source::NodeId),
        ("node", _) => Err(codes::template_node_fields(position)),
        ("now", "") => Ok(Source::Now),
        ("now", ".iso") => Ok(Source::NowIso),
        ("now", _) => Err(codes::template_now_fields(position)),
        ("counter", "") => Ok(Source::Counter),
        ("uuid" | "random_int" | "random_float" | "pick", "") => {
            Generator::new(word, &[], position).map(Source::Generator)
        }
        _ if crate::RESERVED_NAMES.contains(&word) => Err(codes::template_bad_path(position)),
        _ => named(NameKind::Either, word, rest),
    }
}

fn arguments(text: &str, position: usize) -> Result<Vec<&str>> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-.:/+".contains(c);
    split_outside_quotes(text, ',')
        .map(|argument| match argument.chars().next() {
            None => Err(codes::template_arg_empty(position)),
            Some(quote @ ('"' | '\'')) => match argument[1..].split_once(quote) {
                Some((inside, "")) => Ok(inside),
                _ => Err(codes::template_arg_quote(position)),
            },
            Some(_) if argument.chars().all(is_bare) => Ok(argument),
            Some(_) => Err(codes::template_arg_invalid(argument, position)),
        })
        .collect()
}

/// The pieces are trimmed.
fn split_outside_quotes(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut open = None;
    let is_separator = move |character| {
        match open {
            Some(quote) if quote == character => open = None,
            None if matches!(character, '"' | '\'') => open = Some(character),
            _ => {}
        }
        open.is_none() && character == separator
    };
    text.split(is_separator).map(str::trim)
}
