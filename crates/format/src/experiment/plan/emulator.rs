//! A stand-in for a device or a service.
//!
//! Its templates read nothing but `request`, built-ins and generators: no other variable, and no
//! secret.

use std::net::SocketAddr;

use http::{HeaderName, HeaderValue};
use wiretrial_base::{Place, Time};
use wiretrial_expr::{Late, Matcher, TopicFilter};

use super::{MessagePattern, OscMessage, Payload, Publication, RequestPattern, Transport};

#[derive(Clone, Debug)]
pub struct EmulatorPlan {
    pub name: String,
    pub bind: SocketAddr,
    /// Of `bind`.
    pub place: Place,
    pub outage: Option<Outage>,
    pub service: Service,
}

/// Up, then down, and so on from the opening.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outage {
    pub up: Time,
    pub down: Time,
    pub fault: Fault,
}

/// What an HTTP emulator does with a request while it is down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fault {
    #[default]
    Unavailable,
    Reset,
    Timeout,
}

/// Of the routes or rules, the first that matches answers.
#[derive(Clone, Debug)]
pub enum Service {
    Http(HttpService),
    Osc(Vec<OscRule>),
    Udp(Vec<UdpRule>),
    /// The delimiter also ends the greeting and each reply.
    Tcp {
        delimiter: Delimiter,
        dialogue: Dialogue,
    },
    WebSocket(Dialogue),
    Mqtt(MqttService),
}

impl Service {
    /// The `protocol`, as a report names it.
    pub fn protocol(&self) -> &'static str {
        match self {
            Self::Http(_) => "http",
            Self::Osc(_) => "osc",
            Self::Udp(_) => "udp",
            Self::Tcp { .. } => "tcp",
            Self::WebSocket(_) => "websocket",
            Self::Mqtt(_) => "mqtt",
        }
    }

    pub fn transport(&self) -> Transport {
        match self {
            Self::Osc(_) | Self::Udp(_) => Transport::Udp,
            _ => Transport::Tcp,
        }
    }

    /// How many routes or rules it has.
    pub fn rule_count(&self) -> usize {
        match self {
            Self::Http(http) => http.routes.len(),
            Self::Osc(rules) => rules.len(),
            Self::Udp(rules) => rules.len(),
            Self::Tcp { dialogue, .. } | Self::WebSocket(dialogue) => dialogue.rules.len(),
            Self::Mqtt(mqtt) => mqtt.rules.len(),
        }
    }
}

/// The wait before an answer: `fixed`, plus a whole number of milliseconds up to `jitter`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Delay {
    pub fixed: Time,
    pub jitter: Time,
}

#[derive(Clone, Debug, Default)]
pub struct HttpService {
    pub routes: Vec<Route>,
    pub fallback: Option<Response>,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub pattern: RequestPattern,
    pub order: Order,
    /// At least one. In [`Order::Random`], not every weight is 0.
    pub responses: Vec<Response>,
}

/// Which response a route gives next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// One after the other, staying on the last.
    Sequence,
    Cycle,
    /// By weight.
    Random,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(HeaderName, Late<HeaderValue>)>,
    pub body: Late<String>,
    pub fault: ResponseFault,
    pub weight: u32,
    pub delay: Delay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResponseFault {
    None,
    Timeout,
    Reset,
    Malformed,
}

#[derive(Clone, Debug)]
pub struct OscRule {
    pub pattern: MessagePattern,
    pub reply: Option<OscMessage>,
    /// Where the reply goes, if not to the sender.
    pub to: Option<SocketAddr>,
    pub delay: Delay,
}

#[derive(Clone, Debug)]
pub struct UdpRule {
    pub matcher: Matcher,
    /// Fits in a datagram.
    pub reply: Option<Payload>,
    /// Where the reply goes, if not to the sender.
    pub to: Option<SocketAddr>,
    pub delay: Delay,
}

/// What a TCP or WebSocket emulator says on each connection.
#[derive(Clone, Debug)]
pub struct Dialogue {
    /// `None` if it is written empty.
    pub greeting: Option<Late<String>>,
    pub rules: Vec<DialogueRule>,
}

#[derive(Clone, Debug)]
pub struct DialogueRule {
    pub matcher: Matcher,
    pub reply: Option<Payload>,
    /// Whether to hang up after the reply.
    pub close: bool,
    pub delay: Delay,
}

/// What ends a message in a TCP stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// A carriage return before it is dropped too.
    Lf,
    CrLf,
    Cr,
    /// Each read is a message.
    None,
}

impl Delimiter {
    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::Lf => b"\n",
            Self::CrLf => b"\r\n",
            Self::Cr => b"\r",
            Self::None => b"",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct MqttService {
    /// The user name and password that clients must give.
    pub login: Option<(String, String)>,
    pub retained: Vec<Retained>,
    pub rules: Vec<MqttRule>,
}

/// A message that the broker holds from the start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retained {
    pub topic: String,
    pub payload: String,
    pub qos: u8,
}

#[derive(Clone, Debug)]
pub struct MqttRule {
    pub filter: TopicFilter,
    pub matcher: Matcher,
    pub reply: Option<Publication>,
    pub delay: Delay,
}
