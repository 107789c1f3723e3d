//! Writes a link's profile out as its values.

use serde_json::Value as Json;
use wiretrial_base::quoted;

use crate::document::{Field, Impairments, Link};
use crate::findings::Findings;
use crate::profiles::profiles;
use crate::section::Written;
use crate::source::Span;
use crate::tree::{Entry, Node, Scalar, Value};

pub(super) fn write_out(link: &mut Link, findings: &mut Findings) {
    let Some(id) = link.profile.get() else { return };
    let Some(profile) = profiles().iter().find(|profile| profile.id == id) else {
        let message = format!("there is no profile {}", quoted(id));
        let known = profiles().iter().map(|profile| profile.id);
        findings.add(link.profile.span(), "profile.unknown", message).suggest(id, known);
        return link.profile.refuse();
    };
    let values = to_node(&profile.values, link.profile.span().unwrap_or_default());
    let Some(base) = Link::read(&values, findings) else { return };
    let both = link.both.take();
    link.forward = overlay(base.forward.or(&base.both), link.forward.or(&both));
    link.reverse = overlay(base.reverse.or(&base.both), link.reverse.or(&both));
    link.model = link.model.or(&base.model).clone();
}

/// Each key that is `written` replaces the profile's whole.
fn overlay(profile: &Field<Impairments>, written: &Field<Impairments>) -> Field<Impairments> {
    let (Some(base), Some(own)) = (profile.get(), written.get()) else {
        return written.or(profile).clone();
    };
    let merged = Impairments {
        duplicate: own.duplicate.or(&base.duplicate).clone(),
        drop: own.drop.or(&base.drop).clone(),
        loss: own.loss.or(&base.loss).clone(),
        corrupt: own.corrupt.or(&base.corrupt).clone(),
        rate: own.rate.or(&base.rate).clone(),
        queue: own.queue.or(&base.queue).clone(),
        delay: own.delay.or(&base.delay).clone(),
        jitter: own.jitter.or(&base.jitter).clone(),
        reorder: own.reorder.or(&base.reorder).clone(),
    };
    Field::at(merged, written.span())
}

/// `json` as if all of it were written at `span`.
fn to_node(json: &Json, span: Span) -> Node {
    let entry = |(key, value): (&String, &Json)| Entry {
        key: key.clone(),
        key_span: span,
        value: to_node(value, span),
    };
    let value = match json {
        Json::Null => Value::Null,
        Json::String(text) => Value::Scalar(Scalar { text: text.clone(), quoted: true }),
        Json::Bool(_) | Json::Number(_) => {
            Value::Scalar(Scalar { text: json.to_string(), quoted: false })
        }
        Json::Array(items) => Value::List(items.iter().map(|item| to_node(item, span)).collect()),
        Json::Object(map) => Value::Map(map.iter().map(entry).collect()),
    };
    Node { value, span }
}
