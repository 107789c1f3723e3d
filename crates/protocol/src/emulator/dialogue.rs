//! The greeting and the rules that the TCP and WebSocket emulators share.

use std::borrow::Cow;
use std::cell::Cell;
use std::net::SocketAddr;
use std::rc::Rc;

use wiretrial_base::Time;
use wiretrial_expr::{Found, Step};
use wiretrial_format::experiment::plan::{Dialogue, Payload};

use super::core::{Core, Hit};
use super::note::Note;
use super::view::text_at;
use super::{PayloadView, View, summary};

pub(super) struct Speaker {
    pub core: Rc<Core>,
    dialogue: Dialogue,
    greeted: Cell<u64>,
}

/// After `delay`, the reply is sent and then the connection may be closed.
#[derive(Default)]
pub(super) struct Answer<'a> {
    pub delay: Time,
    pub reply: Option<Cow<'a, [u8]>>,
    pub is_text: bool,
    pub closes: bool,
}

impl Speaker {
    pub(super) fn new(core: Rc<Core>, dialogue: Dialogue) -> Rc<Self> {
        Rc::new(Self { core, dialogue, greeted: Cell::new(0) })
    }

    /// Its `counter` counts connections.
    pub(super) fn greeting(&self, from: SocketAddr) -> Option<String> {
        let greeting = self.dialogue.greeting.as_ref()?;
        self.greeted.update(|count| count + 1);
        let hit = Hit { rule: None, number: self.greeted.get() };
        let filled = self.core.fill(hit, &Newcomer(from), |filling| greeting.fill(filling));
        let tell = |error| {
            let request = "connection".into();
            self.core.tell(from, || Note { request, error: Some(error), ..Note::default() });
        };
        filled.map(Cow::into_owned).map_err(tell).ok()
    }

    /// Counts a message and decides on its answer. `kind` is that of a WebSocket message.
    pub(super) fn answer(
        &self,
        bytes: &[u8],
        kind: Option<&'static str>,
        from: SocketAddr,
    ) -> Answer<'_> {
        let (core, secrets) = (&self.core, &*self.core.context.secrets);
        let note = || Note { request: summary(bytes, secrets), bytes, ..Note::default() };
        if core.down().is_some() {
            core.count_down();
            core.tell(from, || Note { down: true, ..note() });
            return Answer { closes: true, ..Answer::default() };
        }
        let mut rules = self.dialogue.rules.iter().enumerate();
        let found = rules.find_map(|(index, rule)| Some((index, rule, rule.matcher.find(bytes)?)));
        let Some((index, rule, matched)) = found else {
            core.miss();
            core.tell(from, note);
            return Answer::default();
        };
        let hit = core.hit(index);
        let request = PayloadView { bytes, from: &from, kind, matched, secrets };
        let fill = |reply| core.fill(hit, &request, |filling| Payload::fill(reply, filling));
        let reply = rule.reply.as_ref().map(fill).transpose();
        let has_effect = rule.close || matches!(reply, Ok(Some(_)));
        let delay = if has_effect { core.delay(hit, rule.delay) } else { Time::ZERO };
        core.tell(from, || {
            let reply = reply.as_ref().map_err(Clone::clone);
            let words =
                |reply: &Option<Cow<[u8]>>| summary(reply.as_deref().unwrap_or(&[]), secrets);
            Note { rule: hit.rule, ..note() }.of_reply(reply, delay, words)
        });
        let is_text = matches!(rule.reply, Some(Payload::Text(_)));
        Answer { delay, reply: reply.unwrap_or(None), is_text, closes: rule.close }
    }
}

/// The `request` of a greeting.
struct Newcomer(SocketAddr);

impl View for Newcomer {
    fn names(&self) -> &'static [&'static str] {
        &["from"]
    }

    fn field(&self, name: &str, path: &[Step]) -> Found<'_> {
        if name == "from" { text_at(self.0.to_string(), path) } else { Found::NoField }
    }
}
