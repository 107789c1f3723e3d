//! What the text of a field means. The same functions judge a document before its run, a filled
//! template during it, and the arguments of a single send.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use http::{HeaderName, HeaderValue, Method};
use url::{Host, Url};
use wiretrial_base::Diagnostic;
use wiretrial_expr::{Matcher, Mode, RoutePath, TopicFilter, hex};

use super::codes;
pub use super::document::OscType;
use super::plan::{Destination, OscValue};
use crate::section::Choice;

type Result<T> = std::result::Result<T, Diagnostic>;

/// The largest payload of a UDP datagram over IPv4, in bytes.
pub const LARGEST_DATAGRAM: usize = 65_507;
/// The longest text in an MQTT packet, in bytes.
const LONGEST_MQTT_TEXT: usize = 65_535;

/// A value for a message: all of it or none, since a part of a secret would escape the masking.
pub(super) fn shown(text: &str) -> Cow<'_, str> {
    if text.len() <= 300 { text.into() } else { format!("({} bytes)", text.len()).into() }
}

/// The text without the space around it, if something is left.
pub(super) fn not_blank(text: &str) -> Result<&str> {
    Some(text.trim()).filter(|text| !text.is_empty()).ok_or_else(codes::node_required)
}

pub(super) fn not_empty(text: &str) -> Result<&str> {
    if text.is_empty() { Err(codes::node_required()) } else { Ok(text) }
}

pub(super) fn bytes_up_to<T: AsRef<[u8]>>(value: T, most: usize) -> Result<T> {
    if value.as_ref().len() <= most { Ok(value) } else { Err(codes::node_too_long(most, "bytes")) }
}

pub(super) fn characters_up_to(text: &str, most: usize) -> Result<&str> {
    let fits = text.len() <= most || text.chars().count() <= most;
    if fits { Ok(text) } else { Err(codes::node_too_long(most, "characters")) }
}

/// `payload`, if it fits in a datagram.
pub fn datagram<T: AsRef<[u8]>>(payload: T) -> Result<T> {
    bytes_up_to(payload, LARGEST_DATAGRAM)
}

fn url_with(schemes: [&str; 2], text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| schemes.contains(&url.scheme()))
}

pub fn http_url(text: &str) -> Result<Url> {
    url_with(["http", "https"], not_blank(text)?)
        .ok_or_else(|| codes::node_url_invalid(shown(text)))
}

pub fn ws_url(text: &str) -> Result<Url> {
    url_with(["ws", "wss"], not_blank(text)?).ok_or_else(|| codes::ws_url_invalid(shown(text)))
}

/// Any HTTP token. A standard method may be written in any letter case.
pub fn method(text: &str) -> Result<Method> {
    const STANDARD: [&str; 9] =
        ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE"];
    let word = not_blank(text)?;
    let word = STANDARD.into_iter().find(|it| it.eq_ignore_ascii_case(word)).unwrap_or(word);
    word.parse().map_err(|_| codes::node_method_invalid(shown(text)))
}

/// The method that a route or a wait takes; `None` for any.
pub(super) fn method_pattern(text: &str) -> Result<Option<Method>> {
    match text.trim().to_ascii_uppercase().as_str() {
        "" | "ANY" => Ok(None),
        word => method(word).map(Some),
    }
}

pub(super) fn route_path(text: &str) -> Result<RoutePath> {
    RoutePath::parse(characters_up_to(not_blank(text)?, 512)?)
}

pub fn header_name(text: &str) -> Result<HeaderName> {
    not_blank(text)?.parse().map_err(|_| codes::node_header_invalid())
}

/// `None` for a blank name, whose row is skipped.
pub(super) fn optional_header_name(text: &str) -> Result<Option<HeaderName>> {
    not_blank(text).ok().map(header_name).transpose()
}

/// A line break is refused, so that no value can break out of its header.
pub fn header_value(text: &str) -> Result<HeaderValue> {
    HeaderValue::from_bytes(text.trim_matches([' ', '\t']).as_bytes())
        .map_err(|_| codes::node_header_invalid())
}

/// A header that is written `Name: value`.
pub fn header_line(text: &str) -> Result<(HeaderName, HeaderValue)> {
    let no_colon = || codes::node_header_invalid().with_help("write it as \"Name: value\"");
    let (name, value) = text.split_once(':').ok_or_else(no_colon)?;
    Ok((header_name(name)?, header_value(value)?))
}

pub fn bearer_token(text: &str) -> Result<String> {
    let token = not_blank(text)?;
    header_value(token).map(|_| token.to_owned())
}

/// A WebSocket subprotocol, which is an HTTP token.
pub fn ws_protocol(text: &str) -> Result<String> {
    let token = text.trim();
    let is_token = token.parse::<Method>().is_ok();
    is_token.then(|| token.to_owned()).ok_or_else(|| codes::ws_protocol_invalid(shown(text)))
}

/// A name or an IP address; an IPv6 address with or without brackets.
fn host_name(text: &str) -> Option<String> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let is_valid = if text.contains(':') {
        bare.parse::<Ipv6Addr>().is_ok()
    } else if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        text.parse::<Ipv4Addr>().is_ok()
    } else if text.is_ascii() {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
    } else {
        return Host::parse(text).ok().map(|host| host.to_string());
    };
    is_valid.then(|| bare.to_owned())
}

/// A host whose port is given apart.
pub fn host(text: &str, port: u16) -> Result<Destination> {
    let host = host_name(not_blank(text)?).ok_or_else(|| {
        codes::node_target_invalid(shown(text))
            .with_help("write a name or an IP address, without a port or a scheme")
    })?;
    Ok(Destination { host, port })
}

fn host_and_port(text: &str) -> Option<Destination> {
    let (host, port) = text.rsplit_once(':')?;
    let port = port.parse().ok().filter(|port| *port != 0)?;
    let is_ambiguous = host.contains(':') && !host.starts_with('[');
    Some(Destination { host: host_name(host).filter(|_| !is_ambiguous)?, port })
}

/// `IP:port`, `[IPv6]:port` or `host:port`.
pub fn destination(text: &str) -> Result<Destination> {
    host_and_port(not_blank(text)?).ok_or_else(|| codes::node_target_invalid(shown(text)))
}

/// One or more destinations, with commas, semicolons or line breaks between them.
pub fn destinations(text: &str) -> Result<Vec<Destination>> {
    let pieces = text.split([',', ';', '\n']).map(str::trim).filter(|piece| !piece.is_empty());
    match pieces.map(host_and_port).collect::<Option<Vec<_>>>() {
        Some(all) if all.is_empty() => Err(codes::node_required()),
        Some(all) => Ok(all),
        None => Err(codes::node_target_invalid(shown(text))),
    }
}

/// `IP:port`, where port 0 stands for a free one.
pub fn bind_any_port(text: &str) -> Result<SocketAddr> {
    not_blank(text)?.parse().map_err(|_| codes::node_bind_invalid(shown(text)))
}

/// `IP:port`, with a port that others can know.
pub fn bind(text: &str) -> Result<SocketAddr> {
    let address = bind_any_port(text)?;
    if address.port() == 0 { Err(codes::node_bind_invalid(shown(text))) } else { Ok(address) }
}

/// A multicast group that a socket on `bind` can join.
pub(super) fn group(text: &str, bind: SocketAddr) -> Result<IpAddr> {
    let fits = |group: &IpAddr| group.is_multicast() && group.is_ipv4() == bind.is_ipv4();
    text.trim().parse().ok().filter(fits).ok_or_else(|| codes::node_group_invalid(shown(text)))
}

pub(super) fn mqtt_text(text: &str) -> Result<String> {
    bytes_up_to(text, LONGEST_MQTT_TEXT).map(str::to_owned)
}

/// A topic to publish on.
pub fn topic(text: &str) -> Result<String> {
    if not_empty(text)?.contains(['+', '#', '\0']) {
        return Err(codes::node_topic_wildcard(shown(text)));
    }
    mqtt_text(text)
}

pub(super) fn topic_filter(text: &str) -> Result<TopicFilter> {
    TopicFilter::parse(not_empty(text)?)
}

pub fn matcher(mode: Mode, pattern: &str) -> Result<Matcher> {
    match mode {
        Mode::Any => Ok(Matcher::default()),
        Mode::Hex => Matcher::new(mode, not_blank(pattern)?),
        Mode::Contains | Mode::Regex => Matcher::new(mode, not_empty(pattern)?),
    }
}

/// The address of an OSC message that is sent.
pub fn osc_address(text: &str) -> Result<String> {
    let address = not_blank(text)?;
    let is_valid = address.starts_with('/') && !address.contains('\0');
    is_valid.then(|| address.to_owned()).ok_or_else(|| codes::node_osc_address(shown(text)))
}

/// `text` as a value of the type `kind`. Empty text is the type's zero.
pub fn osc_value(kind: OscType, text: &str) -> Result<OscValue> {
    let word = text.trim();
    let number = if word.is_empty() { "0" } else { word };
    let is_any = |words: [&str; 4]| words.iter().any(|it| it.eq_ignore_ascii_case(number));
    let value = match kind {
        OscType::Int => number.parse().ok().map(OscValue::Int),
        OscType::Long => number.parse().ok().map(OscValue::Long),
        OscType::Float => {
            number.parse().ok().filter(|it: &f32| it.is_finite()).map(OscValue::Float)
        }
        OscType::Double => {
            number.parse().ok().filter(|it: &f64| it.is_finite()).map(OscValue::Double)
        }
        OscType::Str => (!text.contains('\0')).then(|| OscValue::Str(text.to_owned())),
        OscType::Bool if is_any(["true", "1", "yes", "on"]) => Some(OscValue::Bool(true)),
        OscType::Bool => is_any(["false", "0", "no", "off"]).then_some(OscValue::Bool(false)),
        OscType::Blob => hex::parse(word).ok().map(OscValue::Blob),
        OscType::Nil => Some(OscValue::Nil),
    };
    value.ok_or_else(|| codes::node_arg_invalid(shown(text), kind.word()))
}

/// An OSC argument on a command line: `T`, `F`, `N`, or a value after `i:`, `h:`, `f:`, `d:`, `s:`
/// or `b:`. Without a tag, it is the first of `int`, `long`, `float` and `str` that can hold it.
pub fn osc_argument(text: &str) -> Result<OscValue> {
    use OscType::*;
    match text.split_once(':').unwrap_or(("", text)) {
        ("i", value) => osc_value(Int, value),
        ("h", value) => osc_value(Long, value),
        ("f", value) => osc_value(Float, value),
        ("d", value) => osc_value(Double, value),
        ("s", value) => osc_value(Str, value),
        ("b", value) => osc_value(Blob, value),
        _ if text == "T" || text == "F" => Ok(OscValue::Bool(text == "T")),
        _ if text == "N" => Ok(OscValue::Nil),
        _ if text.trim().is_empty() => osc_value(Str, text),
        _ => [Int, Long, Float]
            .into_iter()
            .find_map(|kind| osc_value(kind, text).ok())
            .map_or_else(|| osc_value(Str, text), Ok),
    }
}
