//! The keys of the nodes that send.

use super::*;
use crate::section::{Tagged, choice, variants};

pub(crate) const DEVICE: &str = "127.0.0.1:9000";

choice! {
    /// How a client proves who it is.
    pub(crate) enum Scheme {
        None = "none",
        Basic = "basic",
        Digest = "digest",
        Bearer = "bearer",
    }
}

keys! {
    /// Whom a TLS client trusts.
    struct Trust {
        /// Certificates to trust beside the system's: a PEM file, relative to the experiment's, or
        /// its content.
        ca: ParamText,
    }

    /// An HTTP request.
    struct Http {
        /// What is sent.
        request: Request => required(),
    }

    /// What an HTTP step sends.
    struct Request with trust: Trust {
        /// Any HTTP method.
        method: String => required().fresh(|| "GET".into()),
        /// An `http` or `https` URL. Up to 10 redirects are followed.
        url: StepText => required().fresh(|| "http://127.0.0.1:8080/".into()),
        /// Pairs of name and value, or a map. No `Content-Type` is added.
        headers: Headers<StepText, StepText> => or(Headers::default()),
        /// The body, as text.
        body: Option<StepText> => or(None),
        /// How long the whole exchange may take.
        timeout_ms: u64 => or(10_000).within(1, LONGEST_TIMEOUT_MS).fresh(|| 4000.into()),
        /// The credentials, which go only to the URL's own host.
        auth: Auth => or(Auth { scheme: Scheme::None.into(), ..Auth::default() }),
    }

    /// The credentials of an HTTP request.
    struct Auth by scheme {
        /// `basic` and `bearer` go with the first request; `digest` answers a 401.
        scheme: Scheme => required(),
        /// The user's name.
        username: StepText => only(&[Scheme::Basic, Scheme::Digest]).required(),
        /// The user's password, best as `{{secret.NAME}}`.
        password: StepText => only(&[Scheme::Basic, Scheme::Digest]).or("".into()),
        /// The token, best as `{{secret.NAME}}`.
        token: StepText => only(&[Scheme::Bearer]).required(),
    }

    /// Text that is sent over TCP.
    struct Tcp {
        /// A name or an IP address.
        host: StepText => required().fresh(|| "127.0.0.1".into()),
        /// The port on that host.
        port: u64 => required().within(1, 65_535).fresh(|| 9000.into()),
        /// The text, to which nothing is added.
        payload: StepText => required().fresh(|| "hello\n".into()),
        /// How long connecting and writing may take.
        timeout_ms: u64 => or(4000).within(1, LONGEST_TIMEOUT_MS),
        /// The answer that must come. Without it, silence passes.
        reply: TcpReply,
    }

    /// The answer that must come on a TCP connection.
    struct TcpReply with matching: Matching, waiting: Waiting {
        /// Has no effect: the answer comes on the connection.
        bind: String,
    }

    /// Where datagrams go.
    struct Targets {
        /// One or more of `host:port`, with commas between them. Broadcast and multicast addresses
        /// work too.
        target: StepText => required().fresh(|| DEVICE.into()),
    }

    /// A datagram.
    struct Udp with targets: Targets {
        /// The text, of up to 65,507 bytes.
        text: StepText => required().fresh(|| "hello".into()),
        /// The answer that must come.
        reply: UdpReply,
    }

    /// The socket that sends a datagram and waits for its answer.
    struct ReplySocket with joining: Joining {
        /// The socket's `IP:port`, where port 0 stands for a free one.
        bind: String => required().fresh(|| "0.0.0.0:0".into()),
        /// Whether an answer must come from each target.
        each: bool => or(false).written_out(false),
    }

    /// An OSC message.
    struct Osc with targets: Targets {
        /// The OSC address, which begins with `/`.
        address: StepText => required().fresh(|| "/ping".into()),
        /// The arguments.
        args: List<OscArgument> => or(Vec::new()),
        /// The answer that must come.
        reply: OscReply,
    }

    /// An OSC `int`.
    struct OscInt {
        /// A whole number of 32 bits.
        value: i64 => required().within(i32::MIN.into(), i32::MAX.into()),
    }

    /// An OSC `long`.
    struct OscLong {
        /// A whole number of 64 bits, which may be in quotes.
        value: i64 => required(),
    }

    /// An OSC `float` or `double`.
    struct OscReal {
        /// A number.
        value: f64 => required(),
    }

    /// An OSC `str`.
    struct OscText {
        /// The text.
        value: StepText => required(),
    }

    /// An OSC `bool`.
    struct OscBool {
        /// `true` or `false`.
        value: bool => required(),
    }

    /// An OSC `blob`.
    struct OscBlob {
        /// The bytes, as numbers.
        value: List<Bounded<0, 255>> => required(),
    }

    /// How a broker is spoken to.
    struct MqttSession with trust: Trust {
        /// The broker's port.
        port: u64 => or(1883).within(1, 65_535),
        /// Whether the connection uses TLS, as it also does with `ca`.
        tls: bool => or(false).written_out(false),
        /// The version of the protocol: 4 for MQTT 3.1.1, or 5.
        version: u64 => or(4).within(4, 5).written_out(false),
    }

    /// An MQTT message, and its broker.
    struct Mqtt with session: MqttSession {
        /// The broker's name or IP address.
        host: StepText => required().fresh(|| "127.0.0.1".into()),
        /// The topic, without wildcards.
        topic: StepText => required().fresh(|| "trial/command".into()),
        /// The message, as text.
        payload: StepText => required().fresh(|| "on".into()),
        /// The quality of service.
        qos: u64 => or(0).within(0, 2),
        /// Whether the broker keeps the message for later subscribers.
        retain: bool => or(false),
        /// The name to log in with.
        username: StepText,
        /// The password to log in with, best as `{{secret.NAME}}`.
        password: StepText,
    }

    /// A WebSocket connection.
    struct WsConnect with trust: Trust {
        /// A `ws` or `wss` URL.
        url: StepText => required().fresh(|| "ws://127.0.0.1:9001/".into()),
        /// The handshake's further headers: pairs of name and value, or a map.
        headers: Headers<StepText, StepText> => or(Headers::default()),
        /// The subprotocols to offer, by preference.
        protocols: List<String> => or(Vec::new()),
        /// How long connecting may take.
        timeout_ms: u64 => or(10_000).within(1, LONGEST_TIMEOUT_MS).fresh(|| 5000.into()),
    }

    /// The WebSocket connection that a node uses.
    struct OnConnection {
        /// The id of the `ws_connect` node.
        connection: String => required().fresh(|| "".into()),
    }

    /// A WebSocket message.
    struct WsSend with on: OnConnection {
        /// The message.
        text: StepText => required().fresh(|| "hello".into()),
        /// Whether `text` is the hex of a binary message.
        binary: bool => or(false),
    }

    /// The end of a WebSocket connection.
    struct WsClose with on: OnConnection {
        /// The close code: 1000, or from 3000 to 4999.
        code: u64 => or(1000),
        /// The reason, of up to 123 bytes.
        reason: StepText => or("".into()),
    }

    /// The answer that must come to a datagram.
    struct UdpReply with socket: ReplySocket, matching: Matching, waiting: Waiting {}

    /// The answer that must come to an OSC message.
    struct OscReply with socket: ReplySocket, matching: OscMatching, waiting: Waiting {}
}

pub(crate) type OscArgument = Tagged<NoKeys, OscLiteral>;

variants! {
    /// An argument of an OSC message.
    pub(crate) enum OscLiteral by "type" about () {
        /// A whole number of 32 bits, with the tag `i`.
        Int(OscInt) = "int" => (),
        /// A number of 32 bits, with the tag `f`.
        Float(OscReal) = "float" => (),
        /// A whole number of 64 bits, with the tag `h`.
        Long(OscLong) = "long" => (),
        /// A number of 64 bits, with the tag `d`.
        Double(OscReal) = "double" => (),
        /// Text, with the tag `s`.
        Str(OscText) = "str" => (),
        /// The tag `T` or `F`.
        Bool(OscBool) = "bool" => (),
        /// Bytes, with the tag `b`.
        Blob(OscBlob) = "blob" => (),
        /// The tag `N`.
        Nil(NoKeys) = "nil" => (),
    }
}
