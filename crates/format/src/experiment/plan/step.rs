//! What each type of node does.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use http::{HeaderName, HeaderValue, Method};
use url::Url;
use wiretrial_base::{Place, Time};
use wiretrial_expr::{Comparison, JsonPath, Late, Matcher, TopicFilter};

use super::{
    Destination, EmulatorPlan, Fault, LateMessagePattern, LateRequestPattern, LoadPlan, NodeIndex,
    OscMessage, Payload, Publication, RelayPlan, RelayProfile, Tls,
};

#[derive(Clone, Debug)]
pub enum Step {
    Start,
    End,
    Fork,
    Join,
    Delay(Time),
    Log(Late<String>),
    BranchStatus(u16),
    BranchValue(Test),
    Loop {
        max: u32,
        until: Option<Test>,
    },

    Http(Box<HttpRequest>),
    /// An `http` node with `load`.
    Load(Box<LoadPlan>),
    Tcp(Box<TcpSend>),
    Udp(Box<UdpSend>),
    Osc(Box<OscSend>),
    Mqtt(Box<MqttPublish>),
    WsConnect(Box<WsConnect>),
    WsSend {
        connection: NodeIndex,
        payload: Payload,
    },
    WsClose {
        connection: NodeIndex,
        code: u16,
        reason: Late<String>,
    },

    WaitOsc(Box<Wait<Listener, LateMessagePattern>>),
    WaitUdp(Box<Wait<Listener, Late<Matcher>>>),
    WaitMqtt(Box<Wait<MqttSubscription, Late<Matcher>>>),
    /// Its source is a [`Step::WsConnect`].
    WaitWs(Box<Wait<NodeIndex, Late<Matcher>>>),
    WaitHttp(Box<Wait<Listener, LateRequestPattern>>),

    AssertStatus(u16),
    AssertBody {
        contains: Late<String>,
    },
    AssertHeader {
        name: Late<HeaderName>,
        contains: Late<String>,
    },
    AssertLatency(Time),
    AssertValue(Test),
    Extract {
        variable: String,
        from: Extraction,
    },

    Emulator(Arc<EmulatorPlan>),
    /// `down: None` hands the emulator back to its schedule. `delay` is added to every answer.
    EmulatorState {
        emulator: NodeIndex,
        down: Option<Fault>,
        delay: Time,
    },
    Impairment(Arc<RelayPlan>),
    ImpairmentChange {
        relay: NodeIndex,
        profile: Box<RelayProfile>,
    },
}

/// A value, and the `op` and `expected` that it is held to.
#[derive(Clone, Debug)]
pub struct Test {
    pub value: Late<String>,
    pub comparison: Late<Comparison>,
}

/// The part of the last response that is stored.
#[derive(Clone, Debug)]
pub enum Extraction {
    Status,
    Header(HeaderName),
    Body,
    Json(JsonPath),
    /// A matcher in the mode `regex`, and its pattern as written.
    Regex {
        matcher: Matcher,
        pattern: String,
    },
}

#[derive(Clone, Debug)]
pub struct HttpRequest {
    pub method: Method,
    /// `http` or `https`, with a host.
    pub url: Late<Url>,
    pub headers: Vec<Header>,
    pub body: Option<Late<String>>,
    pub auth: Auth,
    /// For the whole exchange.
    pub timeout: Time,
    pub tls: Tls,
}

impl HttpRequest {
    /// Whether it may differ from one filling to the next, though the variables stay the same.
    pub fn varies(&self) -> bool {
        let login = match &self.auth {
            Auth::None => vec![],
            Auth::Basic(login) | Auth::Digest(login) => vec![&login.username, &login.password],
            Auth::Bearer(token) => vec![token],
        };
        let texts = login.into_iter().chain(&self.body).map(Late::template);
        let headers = self.headers.iter().flat_map(|it| [it.name.template(), it.value.template()]);
        texts.chain(headers).chain([self.url.template()]).any(|template| template.varies())
    }
}

#[derive(Clone, Debug)]
pub struct Header {
    /// `None` if it is blank: the row is skipped.
    pub name: Late<Option<HeaderName>>,
    pub value: Late<HeaderValue>,
}

#[derive(Clone, Debug)]
pub enum Auth {
    None,
    Basic(Login),
    Digest(Login),
    /// The token, which is fit to stand in a header.
    Bearer(Late<String>),
}

#[derive(Clone, Debug)]
pub struct Login {
    pub username: Late<String>,
    pub password: Late<String>,
}

#[derive(Clone, Debug)]
pub struct TcpSend {
    pub target: Late<Destination>,
    pub payload: Late<String>,
    /// For connecting and writing; without `reply`, for the whole step.
    pub timeout: Time,
    /// It comes on the same connection.
    pub reply: Option<Wait<(), Late<Matcher>>>,
}

#[derive(Clone, Debug)]
pub struct UdpSend {
    /// At least one.
    pub targets: Late<Vec<Destination>>,
    /// Fits in a datagram.
    pub text: Late<String>,
    pub reply: Option<Reply<Late<Matcher>>>,
}

#[derive(Clone, Debug)]
pub struct OscSend {
    /// At least one.
    pub targets: Late<Vec<Destination>>,
    pub message: OscMessage,
    pub reply: Option<Reply<LateMessagePattern>>,
}

/// The answer to a datagram, which is sent from the socket that waits for it.
#[derive(Clone, Debug)]
pub struct Reply<Pattern> {
    /// Its port may be 0.
    pub wait: Wait<Listener, Pattern>,
    /// Whether every target must answer. Never together with a `count`.
    pub each: bool,
}

#[derive(Clone, Debug)]
pub struct MqttPublish {
    pub broker: Broker,
    pub message: Publication,
}

#[derive(Clone, Debug)]
pub struct Broker {
    pub address: Late<Destination>,
    /// Its fields are filled in after those of the message.
    pub login: Option<Login>,
    /// `None` for plain TCP.
    pub tls: Option<Tls>,
    pub version: MqttVersion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MqttVersion {
    /// MQTT 3.1.1.
    V4,
    V5,
}

/// It is made before the first step, so the broker's address is fixed and its login holds nothing
/// but text and secrets.
#[derive(Clone, Debug)]
pub struct MqttSubscription {
    pub broker: Broker,
    pub filter: TopicFilter,
    /// 0, 1 or 2.
    pub qos: u8,
}

#[derive(Clone, Debug)]
pub struct WsConnect {
    /// `ws` or `wss`, with a host.
    pub url: Late<Url>,
    pub headers: Vec<Header>,
    /// By preference.
    pub protocols: Vec<String>,
    pub timeout: Time,
    pub tls: Tls,
}

/// A wait, or a send's `reply`.
#[derive(Clone, Debug)]
pub struct Wait<Source, Pattern> {
    pub source: Source,
    pub pattern: Pattern,
    pub until: Until,
}

/// When a wait is over, and where its match goes.
#[derive(Clone, Debug)]
pub struct Until {
    pub timeout: Time,
    pub variable: String,
    /// Exactly so many must match by the timeout. Without it, the first match ends the wait.
    pub count: Option<u64>,
    /// A path into the value of each match, at which no two may be equal. Only with `count`.
    pub distinct: Option<JsonPath>,
}

/// A socket that is opened before the first step. Those with one address share it.
#[derive(Clone, Debug)]
pub struct Listener {
    pub bind: SocketAddr,
    /// A multicast group to join, of the family of `bind`. Never for HTTP.
    pub group: Option<IpAddr>,
    /// Of `bind`.
    pub place: Place,
}
