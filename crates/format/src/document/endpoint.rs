//! Where a workload sends to, and where a door listens.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;
use wiretrial_base::quoted;

use crate::findings::Findings;
use crate::section::{Name, Section, Written, scalar_text, section};
use crate::tree::{Node, Value};

const LOCALHOST: &str = "localhost";
const LONGEST_HOST: usize = 253;

/// The value of `to`. Which forms a workload takes depends on its kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Node(Name),
    /// `host:port`, where the host may be a node.
    Service(Service),
    NodePort(NodePort),
}

section! {
    /// A port of a node.
    pub struct NodePort {
        /// The node.
        node: Name => required(),
        /// The port.
        port: u64 => required().within(1, 65_535),
    }
}

impl Section for NodePort {}

impl Written for Target {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        if matches!(node.value, Value::Map(_)) {
            return NodePort::read(node, findings).map(Self::NodePort);
        }
        let text = scalar_text(node, "a node, or a host and a port", findings)?;
        if text.contains([':', '.']) || text.bytes().all(|byte| byte.is_ascii_digit()) {
            read_parsed(node, text, findings).map(Self::Service)
        } else {
            Name::read(node, findings).map(Self::Node)
        }
    }

    fn check(&mut self, span: Option<crate::source::Span>, findings: &mut Findings) {
        if let Self::NodePort(map) = self {
            map.check(span, findings);
        }
    }

    fn write(&self) -> Json {
        match self {
            Self::Node(name) => name.write(),
            Self::Service(service) => service.to_string().into(),
            Self::NodePort(map) => match map.node.get().zip(map.port.get()) {
                Some((node, port)) => format!("{node}:{port}").into(),
                None => map.write(),
            },
        }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "anyOf": [Name::schema(generator), address_schema(1), NodePort::schema(generator)],
        })
    }
}

/// `host:port`. A bare port is one of `localhost`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    /// A name or an IP address, without brackets.
    pub host: String,
    pub port: u16,
}

impl Service {
    /// Whether a connection to it may reach what listens at `address`, a loopback address.
    pub(crate) fn may_be(&self, address: SocketAddr) -> bool {
        let localhost: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        let is_localhost = localhost.contains(&address.ip());
        self.port == address.port()
            && match self.host.parse::<IpAddr>() {
                Ok(ip) => ip == address.ip() || (ip.is_unspecified() && is_localhost),
                Err(_) => self.host.eq_ignore_ascii_case(LOCALHOST) && is_localhost,
            }
    }
}

impl FromStr for Service {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match host_and_port(text)? {
            (_, 0) => Err("a port is a number from 1 to 65535"),
            (host, port) => Ok(Self { host: host.to_owned(), port }),
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

/// An address on this machine's loopback. Port 0 is any free one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loopback(pub SocketAddr);

impl FromStr for Loopback {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, port) = host_and_port(text)?;
        let named = host.eq_ignore_ascii_case(LOCALHOST).then_some(Ipv4Addr::LOCALHOST.into());
        let ip = named.or(host.parse().ok()).filter(IpAddr::is_loopback);
        let ip = ip.ok_or("only this machine may come in: use `127.0.0.1`, `[::1]` or a bare port");
        Ok(Self(SocketAddr::new(ip?, port)))
    }
}

impl Written for Loopback {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let text = scalar_text(node, "a port, or a loopback address and a port", findings)?;
        read_parsed(node, text, findings)
    }

    fn write(&self) -> Json {
        self.0.to_string().into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        address_schema(0)
    }
}

fn host_and_port(text: &str) -> Result<(&str, u16), &'static str> {
    const FORMS: &str = "write `port` or `host:port`, such as `localhost:5432` or `[::1]:5432`";
    let (host, port) = text.trim().rsplit_once(':').unwrap_or((LOCALHOST, text.trim()));
    let is_name = |host: &&str| {
        (1..=LONGEST_HOST).contains(&host.len())
            && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    let host = match host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
        Some(address) => Some(address).filter(|it| it.parse::<Ipv6Addr>().is_ok()),
        None => Some(host).filter(is_name),
    };
    if port.is_empty() || !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(FORMS);
    }
    Ok((host.ok_or(FORMS)?, port.parse().map_err(|_| "the highest port is 65535")?))
}

fn read_parsed<T: FromStr<Err = &'static str>>(
    node: &Node,
    text: &str,
    findings: &mut Findings,
) -> Option<T> {
    let refuse = |help| {
        let message = format!("{} cannot be the address here", quoted(text));
        findings.add(Some(node.span), "value.address", message).help(help);
    };
    text.parse().map_err(refuse).ok()
}

fn address_schema(least_port: u16) -> Schema {
    json_schema!({
        "anyOf": [
            { "type": "integer", "minimum": least_port, "maximum": u16::MAX },
            { "type": "string", "pattern": "^(.+:)?[0-9]+$" },
        ],
    })
}
