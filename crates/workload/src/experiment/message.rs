//! What a source receives, and what a wait makes of it.

use std::borrow::Cow;
use std::fmt;
use std::net::SocketAddr;
use std::rc::Rc;

use serde_json::Value as Json;
use wiretrial_expr::{Matcher, Secrets};
use wiretrial_format::experiment::plan::{MessagePattern, RequestPattern};
use wiretrial_protocol::emulator::{MessageView, PayloadView, Request, View, summary};
use wiretrial_protocol::{osc, websocket};

pub(super) struct Message {
    pub from: Sender,
    /// Its number in the Inspector.
    pub frame: Option<u64>,
    pub content: Content,
}

#[derive(Clone)]
pub(super) enum Sender {
    Address(SocketAddr),
    /// A broker or a server, as the document names it.
    Named(Rc<str>),
}

pub(super) enum Content {
    /// A datagram, or a piece of a TCP stream.
    Bytes(Vec<u8>),
    Publication {
        topic: String,
        payload: Vec<u8>,
    },
    WebSocket(websocket::Message),
    Request(Box<Request>),
}

/// What a wait looks for.
pub(super) enum Pattern<'p> {
    Payload(Cow<'p, Matcher>),
    Osc(MessagePattern),
    Request(RequestPattern),
}

pub(super) struct Match {
    /// The object that a wait stores.
    pub value: Json,
    pub summary: String,
}

impl Message {
    /// Empty for an HTTP request, whose body is not all of it.
    pub(super) fn payload(&self) -> &[u8] {
        match &self.content {
            Content::Bytes(payload) | Content::Publication { payload, .. } => payload,
            Content::WebSocket(message) => message.bytes(),
            Content::Request(_) => &[],
        }
    }

    pub(super) fn size(&self) -> usize {
        match &self.content {
            Content::Publication { topic, payload } => topic.len() + payload.len(),
            Content::Request(request) => request.size(),
            _ => self.payload().len(),
        }
    }

    /// Only a bundle of OSC can match more than once.
    pub(super) fn matches(&self, pattern: &Pattern, secrets: &Secrets) -> Vec<Match> {
        match (pattern, &self.content) {
            (Pattern::Payload(matcher), _) => Vec::from_iter(self.match_payload(matcher, secrets)),
            (Pattern::Osc(pattern), _) => {
                let messages = osc::decode(self.payload()).unwrap_or_default();
                let matching = messages.iter().filter(|message| message.matches(pattern));
                Vec::from_iter(matching.map(|message| Match {
                    value: MessageView { message, from: &self.from }.to_json(),
                    summary: message.summary(secrets),
                }))
            }
            (Pattern::Request(pattern), Content::Request(request)) if request.matches(pattern) => {
                let value = request.to_json(Some(&pattern.path));
                vec![Match { value, summary: request.summary(secrets) }]
            }
            (Pattern::Request(_), _) => Vec::new(),
        }
    }

    fn match_payload(&self, matcher: &Matcher, secrets: &Secrets) -> Option<Match> {
        let (bytes, from) = (self.payload(), &self.from);
        let matched = matcher.find(bytes)?;
        let kind = match &self.content {
            Content::WebSocket(message) => Some(message.kind()),
            _ => None,
        };
        let mut value = PayloadView { bytes, from, kind, matched, secrets }.to_json();
        let mut summary = summary(bytes, secrets);
        if let Content::Publication { topic, .. } = &self.content {
            value["topic"] = topic.as_str().into();
            summary = format!("{} {summary}", super::excerpt(secrets, topic));
        }
        Some(Match { value, summary })
    }
}

impl fmt::Display for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => address.fmt(f),
            Self::Named(name) => name.fmt(f),
        }
    }
}
