//! Open Sound Control 1.0, one packet to a datagram.
//!
//! `rosc` reads and writes single messages. Bundles are taken apart here, since it would recurse
//! without a limit and pass over an element that is broken.

use std::fmt;

use rosc::{OscMessage, OscPacket, OscType};
use serde_json::Value as Json;
use wiretrial_base::Diagnostic;
use wiretrial_expr::{Filling, Secrets, hex, json_text};
use wiretrial_format::experiment::plan::{self, MessagePattern, OscValue};

/// How deep bundles may lie in bundles, and arrays in arrays.
const DEEPEST: usize = 32;
const BUNDLE_MARK: &[u8] = b"#bundle\0";
const TIME_TAG_BYTES: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub address: String,
    pub args: Vec<Argument>,
}

/// Is shown as rules see it: a string bare, a blob as hex, nil as nothing, an array as JSON.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument(OscType);

pub fn encode(message: &Message) -> Vec<u8> {
    let args = message.args.iter().map(|argument| argument.0.clone()).collect();
    let packet = OscPacket::Message(OscMessage { addr: message.address.clone(), args });
    let mut bytes = Vec::new();
    let Ok(_) = rosc::encoder::encode_into(&packet, &mut bytes);
    bytes
}

/// The messages of a datagram, in order, or `None` if any of it is not OSC. The time tags of
/// bundles are passed over.
pub fn decode(datagram: &[u8]) -> Option<Vec<Message>> {
    let mut messages = Vec::new();
    decode_packet(datagram, DEEPEST, &mut messages)?;
    Some(messages)
}

fn decode_packet(packet: &[u8], depth_left: usize, messages: &mut Vec<Message>) -> Option<()> {
    let Some(bundle) = packet.strip_prefix(BUNDLE_MARK) else {
        messages.push(decode_message(packet)?);
        return Some(());
    };
    let depth_left = depth_left.checked_sub(1)?;
    let mut elements = bundle.get(TIME_TAG_BYTES..)?;
    while !elements.is_empty() {
        let (size, rest) = elements.split_first_chunk()?;
        let (element, rest) = rest.split_at_checked(u32::from_be_bytes(*size) as usize)?;
        decode_packet(element, depth_left, messages)?;
        elements = rest;
    }
    Some(())
}

fn decode_message(packet: &[u8]) -> Option<Message> {
    let (address, rest) = split_string(packet).filter(|_| packet.starts_with(b"/"))?;
    // Old senders leave out the type tags, without which arguments cannot be told apart.
    if !rest.starts_with(b",") {
        return Some(Message { address: str::from_utf8(address).ok()?.into(), args: Vec::new() });
    }
    split_string(rest).filter(|(tags, _)| has_sound_arrays(tags))?;
    let (_, OscPacket::Message(message)) = rosc::decoder::decode_udp(packet).ok()? else {
        return None;
    };
    Some(Message { address: message.addr, args: message.args.into_iter().map(Argument).collect() })
}

/// A string, and what follows its padding.
fn split_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = memchr::memchr(0, bytes)?;
    Some((&bytes[..length], bytes.get((length + 1).next_multiple_of(4)..)?))
}

fn has_sound_arrays(tags: &[u8]) -> bool {
    let depth = tags.iter().try_fold(0_usize, |depth, tag| match tag {
        b'[' => (depth < DEEPEST).then_some(depth + 1),
        b']' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}

impl Message {
    pub fn new(address: impl Into<String>, args: impl IntoIterator<Item = OscValue>) -> Self {
        Self { address: address.into(), args: args.into_iter().map(Argument::from).collect() }
    }

    /// Fills in the address, and then the arguments.
    pub fn fill(planned: &plan::OscMessage, filling: &mut Filling) -> Result<Self, Diagnostic> {
        let address = planned.address.fill(filling)?.into_owned();
        let args = planned.args.iter().map(|it| Ok(it.fill(filling)?.into_owned().into()));
        Ok(Self { address, args: args.collect::<Result<_, Diagnostic>>()? })
    }

    /// A rule on an argument that is missing does not hold.
    pub fn matches(&self, pattern: &MessagePattern) -> bool {
        pattern.address.matches(&self.address)
            && pattern.args.iter().all(|(index, rule)| {
                self.args.get(*index).and_then(|it| rule.holds(&it.to_string())) == Some(true)
            })
    }

    pub fn args_json(&self) -> Json {
        self.args.iter().map(Argument::to_json).collect()
    }

    /// One masked line, such as `/fader 3 0.5`.
    pub fn summary(&self, secrets: &Secrets) -> String {
        secrets.excerpt(&self.to_string(), crate::emulator::SUMMARY_CHARACTERS)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)?;
        self.args.iter().try_for_each(|argument| match argument.0 {
            OscType::Blob(_) => write!(f, " <{argument}>"),
            _ => write!(f, " {}", argument.to_json()),
        })
    }
}

impl Argument {
    /// A time tag is its 64 bits as a number, a colour or a MIDI message its four bytes as hex, and
    /// a number that JSON lacks is text.
    pub fn to_json(&self) -> Json {
        json_of(&self.0)
    }
}

fn json_of(argument: &OscType) -> Json {
    let real = |number: f64| match serde_json::Number::from_f64(number) {
        Some(number) => number.into(),
        None => number.to_string().into(),
    };
    match argument {
        OscType::Int(number) => (*number).into(),
        OscType::Long(number) => (*number).into(),
        // Widening 0.1 would give 0.10000000149011612.
        OscType::Float(number) => real(number.to_string().parse().unwrap_or(f64::NAN)),
        OscType::Double(number) => real(*number),
        OscType::Inf => real(f64::INFINITY),
        OscType::String(text) => text.as_str().into(),
        OscType::Char(character) => character.to_string().into(),
        OscType::Bool(truth) => (*truth).into(),
        OscType::Nil => Json::Null,
        OscType::Time(time) => (u64::from(time.seconds) << 32 | u64::from(time.fractional)).into(),
        OscType::Blob(bytes) => hex::show_up_to(bytes, bytes.len()).into(),
        OscType::Color(it) => hex::show(&[it.red, it.green, it.blue, it.alpha]).into(),
        OscType::Midi(it) => hex::show(&[it.port, it.status, it.data1, it.data2]).into(),
        OscType::Array(array) => array.content.iter().map(json_of).collect(),
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            OscType::Nil => Ok(()),
            OscType::Float(number) => number.fmt(f),
            OscType::Double(number) => number.fmt(f),
            other => f.write_str(&json_text(&json_of(other))),
        }
    }
}

impl From<OscValue> for Argument {
    fn from(value: OscValue) -> Self {
        Self(match value {
            OscValue::Int(number) => OscType::Int(number),
            OscValue::Float(number) => OscType::Float(number),
            OscValue::Long(number) => OscType::Long(number),
            OscValue::Double(number) => OscType::Double(number),
            OscValue::Str(text) => OscType::String(text),
            OscValue::Bool(truth) => OscType::Bool(truth),
            OscValue::Blob(bytes) => OscType::Blob(bytes),
            OscValue::Nil => OscType::Nil,
        })
    }
}
