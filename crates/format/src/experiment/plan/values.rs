//! The values that steps and emulators share.

use std::borrow::Cow;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use url::Url;
use wiretrial_base::Diagnostic;
use wiretrial_expr::{Filling, Late};

/// Where something is sent. A name is resolved at that time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Destination {
    /// A name, or an IP address without brackets.
    pub host: String,
    pub port: u16,
}

impl Destination {
    /// `None` if it has no host, or neither a port nor a scheme that implies one.
    pub fn of_url(url: &Url) -> Option<Self> {
        let host = url.host_str()?.trim_matches(['[', ']']).to_owned();
        Some(Self { host, port: url.port_or_known_default()? })
    }

    /// The address, if the host is not a name.
    pub fn socket_address(&self) -> Option<SocketAddr> {
        Some(SocketAddr::new(self.host.parse().ok()?, self.port))
    }
}

impl From<SocketAddr> for Destination {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: address.port() }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transport {
    Udp,
    Tcp,
}

/// Whom a TLS client trusts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tls {
    /// The bytes of a PEM file with certificates. Without one, the system's roots.
    pub ca: Option<Arc<[u8]>>,
}

/// An argument of an OSC message that is sent.
#[derive(Clone, Debug, PartialEq)]
pub enum OscValue {
    Int(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Str(String),
    Bool(bool),
    Blob(Vec<u8>),
    Nil,
}

#[derive(Clone, Debug)]
pub struct OscMessage {
    /// Begins with `/`.
    pub address: Late<String>,
    pub args: Vec<Late<OscValue>>,
}

/// What is sent, written as text or as hex. Over WebSocket, that is also the kind of the message.
#[derive(Clone, Debug)]
pub enum Payload {
    Text(Late<String>),
    Binary(Late<Vec<u8>>),
}

impl Payload {
    pub fn fill(&self, filling: &mut Filling) -> Result<Cow<'_, [u8]>, Diagnostic> {
        Ok(match self {
            Self::Text(text) => match text.fill(filling)? {
                Cow::Borrowed(text) => text.as_bytes().into(),
                Cow::Owned(text) => text.into_bytes().into(),
            },
            Self::Binary(bytes) => match bytes.fill(filling)? {
                Cow::Borrowed(bytes) => bytes.as_slice().into(),
                Cow::Owned(bytes) => bytes.into(),
            },
        })
    }
}

/// An MQTT message to publish.
#[derive(Clone, Debug)]
pub struct Publication {
    /// Not empty, and without wildcards.
    pub topic: Late<String>,
    pub payload: Late<String>,
    /// 0, 1 or 2.
    pub qos: u8,
    pub retain: bool,
}
