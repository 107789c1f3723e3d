//! What a client's message counts as, and the reply that a rule publishes for it.

use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::{Filling, Found, Match, Step};
use wiretrial_format::experiment::plan::Publication;

use super::Broker;
use super::inbound::End;
use super::outbox::Outbox;
use crate::emulator::note::Note;
use crate::emulator::view::{parse_json, text_at};
use crate::emulator::{View, summary};
use crate::mqtt::Message;
use crate::mqtt::codec::Publish;

pub(super) struct Sender {
    /// As a member of the router.
    pub number: u64,
    pub client_id: Rc<str>,
    pub from: SocketAddr,
}

impl Broker {
    /// Routes a client's message, and then the reply of the first rule that matches it. Adds the
    /// outboxes that the client should wait for to `crowded`. No rule sees a reply or a will.
    pub(super) fn take(
        self: &Rc<Self>,
        publish: &Publish,
        sender: &Sender,
        crowded: &mut Vec<Rc<Outbox>>,
    ) -> Result<(), End> {
        let (core, message) = (&self.core, Message::of(publish));
        let note = || Note {
            request: self.words(message),
            bytes: message.payload,
            publish: Some(message.to_record(&core.address)),
            ..Note::default()
        };
        if core.down().is_some() {
            core.count_down();
            core.tell(sender.from, || Note { down: true, ..note() });
            return Err(End::Down);
        }
        crowded.append(&mut self.route(publish, Some(sender.number)));

        let rules = self.service.rules.iter().enumerate();
        let found = (rules.filter(|(_, rule)| rule.filter.matches(message.topic)))
            .find_map(|(index, rule)| Some((index, rule, rule.matcher.find(message.payload)?)));
        let Some((index, rule, matched)) = found else {
            core.miss();
            core.tell(sender.from, note);
            return Ok(());
        };
        let hit = core.hit(index);
        let Some(reply) = &rule.reply else {
            core.tell(sender.from, || Note { rule: hit.rule, ..note() });
            return Ok(());
        };
        let delay = core.delay(hit, rule.delay);
        let request = Request { message, sender, matched };
        let reply = core.fill(hit, &request, |filling| fill(reply, filling)).and_then(|reply| {
            if delay == Time::ZERO {
                crowded.append(&mut self.route(&reply, None));
            } else {
                let (broker, reply) = (self.clone(), reply.clone());
                core.later(delay, async move { drop(broker.route(&reply, None)) })?;
            }
            Ok(reply)
        });
        core.tell(sender.from, || {
            let words = |reply| self.words(Message::of(&reply));
            Note { rule: hit.rule, ..note() }.of_reply(reply, delay, words)
        });
        Ok(())
    }

    fn words(&self, message: Message) -> String {
        format!("{} {}", message.topic, summary(message.payload, &self.core.context.secrets))
    }
}

fn fill(reply: &Publication, filling: &mut Filling) -> Result<Publish, Diagnostic> {
    let (topic, payload) = (reply.topic.fill(filling)?, reply.payload.fill(filling)?);
    let Publication { qos, retain, .. } = *reply;
    Ok(Message { topic: &topic, payload: payload.as_bytes(), qos, retain }.to_publish())
}

/// The `request` of a reply.
struct Request<'a> {
    message: Message<'a>,
    sender: &'a Sender,
    matched: Match<'a>,
}

impl View for Request<'_> {
    fn names(&self) -> &'static [&'static str] {
        &["topic", "levels", "payload", "json", "match", "qos", "retain", "client", "from"]
    }

    fn field(&self, name: &str, path: &[Step]) -> Found<'_> {
        let Message { topic, payload, qos, retain } = self.message;
        match name {
            "topic" => text_at(topic, path),
            "levels" => Found::taken(topic.split('/').collect(), path),
            "payload" => text_at(String::from_utf8_lossy(payload), path),
            "json" => Found::taken(parse_json(payload), path),
            "match" => match self.matched.text() {
                Some(text) => text_at(text, path),
                None => self.field("payload", path),
            },
            "qos" => Found::taken(qos.into(), path),
            "retain" => Found::taken(retain.into(), path),
            "client" => text_at(&*self.sender.client_id, path),
            "from" => text_at(self.sender.from.to_string(), path),
            _ => Found::NoField,
        }
    }
}
