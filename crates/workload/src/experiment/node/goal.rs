//! Which matches satisfy a wait: the first, an exact count, or one from each target.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;

use serde_json::{Value as Json, json};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::{JsonPath, Secrets, json_text};
use wiretrial_format::experiment::plan::{Destination, Until};

use crate::experiment::inbox::{Arrival, Inbox};
use crate::experiment::message::{Match, Sender};
use crate::experiment::{Result, codes, excerpt};

pub(super) struct Answer {
    value: Json,
    source: Source,
}

/// The message that an answer was found in.
pub(super) struct Source {
    pub summary: String,
    pub arrival: Rc<Arrival>,
    pub latency: Time,
}

/// Of a goal that was reached.
pub(super) struct Outcome {
    /// What the variable receives.
    pub value: Json,
    /// `None` if the goal was silence.
    pub last: Option<Source>,
}

pub(super) enum Offer {
    Taken,
    /// It matches, but is of no use here.
    Left,
}

pub(super) struct Goal<'p> {
    last: Option<Answer>,
    rule: Rule<'p>,
}

enum Rule<'p> {
    First,
    Count { expected: u64, actual: u64, distinct: Option<&'p JsonPath>, seen: BTreeSet<String> },
    Each(Vec<Target>),
}

struct Target {
    name: String,
    address: SocketAddr,
    reply: Option<Json>,
}

impl Answer {
    pub(super) fn new(
        Match { mut value, summary }: Match,
        arrival: Rc<Arrival>,
        latency: Time,
    ) -> Self {
        value["ms"] = latency.as_millis().into();
        Self { value, source: Source { summary, arrival, latency } }
    }

    /// What is at `path` in the stored value, or else in a payload that is JSON. The path may name
    /// that payload `json`, whatever the source.
    fn find(&self, path: &JsonPath) -> Option<String> {
        let text = |value: &Json| path.find(value).map(|found| json_text(found).into_owned());
        text(&self.value).or_else(|| {
            let parsed = || wiretrial_expr::read_json(self.source.arrival.message.payload()).ok();
            let payload: Json = self.value.get("json").cloned().or_else(parsed)?;
            text(&payload).or_else(|| text(&json!({ "json": payload })))
        })
    }
}

impl<'p> Goal<'p> {
    pub(super) fn of(until: &'p Until) -> Self {
        let rule = until.count.map_or(Rule::First, |expected| {
            let distinct = until.distinct.as_ref();
            Rule::Count { expected, actual: 0, distinct, seen: BTreeSet::new() }
        });
        Self { last: None, rule }
    }

    pub(super) fn each(targets: &[Destination], addresses: &[SocketAddr]) -> Self {
        let targets = targets.iter().zip(addresses);
        let targets =
            targets.map(|(name, &address)| Target { name: name.to_string(), address, reply: None });
        Self { last: None, rule: Rule::Each(targets.collect()) }
    }

    /// Fails if the answer shows that the goal cannot be reached.
    pub(super) fn offer(
        &mut self,
        answer: Answer,
        inbox: &Inbox,
        secrets: &Secrets,
    ) -> Result<Offer> {
        match &mut self.rule {
            Rule::First => {}
            Rule::Count { expected, actual, distinct, seen } => {
                if let Some(path) = distinct {
                    let key =
                        answer.find(path).ok_or_else(|| codes::wait_distinct_missing(&path))?;
                    if let Some(key) = seen.replace(key) {
                        return Err(codes::wait_duplicate(path, excerpt(secrets, &key)));
                    }
                }
                *actual += 1;
                if actual > expected {
                    let Source { summary, arrival, .. } = answer.source;
                    let sender = &arrival.message.from;
                    return Err(codes::wait_too_many(summary, sender, expected, &inbox.name));
                }
            }
            Rule::Each(targets) => {
                match answered_by(targets, &answer.source.arrival.message.from) {
                    Some(target) => target.reply = Some(answer.value.clone()),
                    None => return Ok(Offer::Left),
                }
            }
        }
        self.last = Some(answer);
        Ok(Offer::Taken)
    }

    /// The outcome, if it is known without waiting for the timeout.
    pub(super) fn early(&mut self) -> Option<Outcome> {
        let replies = match &self.rule {
            Rule::First => None,
            Rule::Each(targets) if targets.iter().all(|target| target.reply.is_some()) => {
                Some(Json::from_iter(targets.iter().filter_map(|target| target.reply.clone())))
            }
            Rule::Count { .. } | Rule::Each(_) => return None,
        };
        Some(self.outcome(replies.map(|replies| ("replies", replies))))
    }

    /// Whether a count has all its messages, so that another can only refute it.
    pub(super) fn is_full(&self) -> bool {
        matches!(self.rule, Rule::Count { expected, actual, .. } if actual == expected)
    }

    pub(super) fn at_timeout(&mut self) -> Option<Outcome> {
        let Rule::Count { actual, .. } = self.rule else { return None };
        self.is_full().then(|| self.outcome(Some(("count", actual.into()))))
    }

    /// The value of the last answer, with one more field.
    fn outcome(&mut self, field: Option<(&str, Json)>) -> Outcome {
        let (value, last) = self.last.take().map(|it| (it.value, it.source)).unzip();
        let mut value = value.unwrap_or_default();
        if let Some((name, field)) = field {
            value[name] = field;
        }
        Outcome { value, last }
    }

    /// What is still missing, if it has had a part of what it needs.
    pub(super) fn shortfall(&self, ms: u64, inbox: &Inbox) -> Option<Diagnostic> {
        self.last.as_ref()?;
        match &self.rule {
            Rule::First => None,
            Rule::Count { expected, actual, .. } => {
                Some(codes::wait_too_few(expected, actual, ms, &inbox.name))
            }
            Rule::Each(targets) => {
                let silent = targets.iter().filter(|it| it.reply.is_none()).map(|it| &*it.name);
                Some(codes::wait_unanswered(Vec::from_iter(silent).join(", "), ms))
            }
        }
    }
}

/// The target without a reply that `sender` speaks for. A device may answer from another port if it
/// is the only target at its address, and any stranger may answer for a group.
fn answered_by<'t>(targets: &'t mut [Target], sender: &Sender) -> Option<&'t mut Target> {
    let &Sender::Address(from) = sender else { return None };
    let neighbours = targets.iter().filter(|target| target.address.ip() == from.ip()).count();
    targets.iter_mut().filter(|target| target.reply.is_none()).find(|target| {
        match (neighbours, target.address.ip()) {
            (0, IpAddr::V4(address)) => address.is_multicast() || address.is_broadcast(),
            (0, address) => address.is_multicast(),
            (1, address) => address == from.ip(),
            _ => target.address == from,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stranger_answers_for_a_group_and_for_nothing_else() {
        let answered = |target: &str| {
            let mut targets = ["192.0.2.1:9", target].map(|name| Target {
                name: name.to_owned(),
                address: name.parse().unwrap(),
                reply: None,
            });
            let stranger = Sender::Address("192.0.2.7:9".parse().unwrap());
            answered_by(&mut targets, &stranger).map(|target| target.name.clone())
        };
        for group in ["239.1.2.3:9", "255.255.255.255:9", "[ff02::1]:9"] {
            assert_eq!(answered(group).as_deref(), Some(group));
        }
        assert_eq!(answered("192.0.2.2:9"), None);
    }
}
