//! References to data files, and their content once it is embedded.

use std::net::IpAddr;
use std::sync::Arc;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;
use wiretrial_base::Time;
use wiretrial_network::Offset;

use crate::data::{self, Protocol, decode_column, encode_column};
use crate::findings::Findings;
use crate::section::{List, Section, Written, choice, scalar_text, section, words, wrong_type};
use crate::tree::Node;

section! {
    /// Measured samples whose shape a jitter follows.
    pub struct JitterTable {
        /// A file of 100 to 1,000,000 plain numbers, relative to the scenario.
        file: String => required(),
        /// The digest that the file must have.
        sha256: Digest,
        /// Embedded by the tool: how many samples the file had.
        samples: u64 => within(100, 1_000_000),
        /// Embedded by the tool: what `values` are multiplied by, in thousandths.
        scale: u64 => within(1, u32::MAX.into()).or(data::JitterTable::DEFAULT_SCALE.into()),
        /// Embedded by the tool: 4,096 equally likely values.
        values: Encoded,
    }
}

impl Section for JitterTable {}

choice! {
    /// How a link's trace is written.
    pub enum LinkTraceFormat {
        Csv = "csv",
        Mahimahi = "mahimahi",
    }
}

section! {
    /// The recorded behaviour of one direction of a link.
    pub struct LinkTrace by format {
        /// The trace's file, relative to the scenario.
        file: String => required(),
        /// How the file is written. A name that ends in `.csv` implies `csv`.
        format: LinkTraceFormat,
        /// Whole milliseconds to average into rates. If absent, each opportunity is replayed.
        window: Time => only(&[LinkTraceFormat::Mahimahi]).positive(),
        /// When the trace starts over. If absent, the last row lasts as long as the one before.
        period: Time => only(&[LinkTraceFormat::Csv]).positive(),
        /// Where in the trace a run begins: a duration, or `random`.
        offset: Offset => or(Offset::Fixed(Time::ZERO)),
        /// The digest that the file must have.
        sha256: Digest,
        /// Embedded by the tool: the trace's rows.
        points: Points,
        /// Embedded by the tool: the trace's delivery opportunities.
        opportunities: Encoded,
    }
}

impl Section for LinkTrace {}

section! {
    /// The rows of a link's trace, column by column.
    pub struct Points {
        /// When each row begins.
        at_ns: Column => required(),
        /// The rate of each row; zero is a stall.
        rate_bps: Column,
        /// The delay of each row.
        delay_ns: Column,
        /// The chance of a loss in each row, in millionths of a percent.
        loss_micro_percent: Column,
        /// When the trace starts over.
        period_ns: u64 => required(),
    }
}

impl Section for Points {}

choice! {
    /// How a trace of packets is written.
    pub enum PacketTraceFormat {
        Csv = "csv",
        Pcap = "pcap",
    }
}

section! {
    /// The times and sizes of packets to replay.
    pub struct PacketTrace by format {
        /// The trace's file, relative to the scenario.
        file: String => required(),
        /// How the file is written. Implied by `.csv`, `.txt`, `.pcap`, `.pcapng` and `.cap`.
        format: PacketTraceFormat,
        /// Which flow of a capture to replay.
        select: Select => only(&[PacketTraceFormat::Pcap]),
        /// The digest that the file must have.
        sha256: Digest,
        /// Embedded by the tool: how many packets were raised to the least size.
        padded: u64 => or(0),
        /// Embedded by the tool: the packets.
        packets: Encoded,
    }
}

impl Section for PacketTrace {}

section! {
    /// Narrows a capture down to one flow.
    pub struct Select {
        /// The sender's address.
        src: IpAddr,
        /// The receiver's address.
        dst: IpAddr,
        /// The sender's port.
        src_port: u64 => within(0, 65_535),
        /// The receiver's port.
        dst_port: u64 => within(0, 65_535),
        /// The transport protocol.
        protocol: Protocol,
    }
}

impl Section for Select {}

words!(Protocol { Udp = "udp", Tcp = "tcp", });

impl Written for IpAddr {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let address = node.text().and_then(|text| text.parse().ok());
        address.or_else(|| wrong_type(node, "an IPv4 or IPv6 address", findings))
    }

    fn write(&self) -> Json {
        self.to_string().into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

impl Written for Offset {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        const FORMS: &str = "a duration or `random`";
        match scalar_text(node, FORMS, findings)? {
            "random" => Some(Self::Random),
            text if text.starts_with(char::is_alphabetic) => wrong_type(node, FORMS, findings),
            _ => Time::read(node, findings).map(Self::Fixed),
        }
    }

    fn write(&self) -> Json {
        match self {
            Self::Fixed(time) => time.write(),
            Self::Random => "random".into(),
        }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [Time::schema(generator), { "const": "random" }] })
    }
}

/// A SHA-256 in lower-case hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest(pub(crate) String);

impl Written for Digest {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let is_digest = |text: &&str| text.len() == 64 && hex::decode(text).is_ok();
        let digest = node.text().filter(is_digest).map(|text| Self(text.to_ascii_lowercase()));
        digest.or_else(|| wrong_type(node, "64 hex digits, as `sha256sum` prints them", findings))
    }

    fn write(&self) -> Json {
        self.0.write()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^[0-9a-fA-F]{64}$" })
    }
}

/// Embedded content in hex, shared by all the entries that name its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded(pub(crate) Arc<str>);

impl Written for Encoded {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        scalar_text(node, "hex digits", findings).map(|text| Self(text.into()))
    }

    fn write(&self) -> Json {
        (*self.0).into()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

/// Whole numbers: a list while it is short enough to read, else packed into hex.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column(pub(crate) Arc<[u64]>);

impl Written for Column {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        let numbers = match node.text().map(decode_column) {
            Some(decoded) => {
                decoded.map_err(|problem| findings.push(Some(node.span), problem)).ok()
            }
            None => List::read(node, findings)?.iter().map(|number| number.copied()).collect(),
        };
        numbers.map(|numbers| Self(numbers.into()))
    }

    fn write(&self) -> Json {
        const LONGEST_LIST: usize = 256;
        if self.0.len() > LONGEST_LIST { encode_column(&self.0).into() } else { (*self.0).into() }
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["array", "string"], "items": { "type": "integer", "minimum": 0 } })
    }
}
