//! The keys of emulators.

use serde_json::json;

use super::*;
use crate::experiment::plan::{Delimiter, Fault, Order, ResponseFault, Transport};
use crate::section::{Tagged, choice, variants, words};

pub(crate) const EMULATOR_BIND: &str = "127.0.0.1:18080";
const MOST_RULES: usize = 64;
const LONGEST_OUTAGE_MS: u64 = 3_600_000;

words!(Fault { Unavailable = "unavailable", Reset = "reset", Timeout = "timeout", });
words!(Order { Sequence = "sequence", Cycle = "cycle", Random = "random", });
words!(Delimiter { Lf = "lf", CrLf = "crlf", Cr = "cr", None = "none", });
words!(ResponseFault {
    None = "none",
    Timeout = "timeout",
    Reset = "reset",
    Malformed = "malformed",
});

choice! {
    /// How the bytes of a reply are written.
    pub(crate) enum Spelling {
        Text = "text",
        Hex = "hex",
    }
}

fn too_many_rules(it: Excess) -> Diagnostic {
    codes::emulator_rules_too_many(it.max)
}

pub(crate) type Emulator = Tagged<EmulatorKeys, Protocol>;

variants! {
    /// A stand-in for a device or a service. The first route or rule that matches answers.
    pub(crate) enum Protocol by "protocol" about Transport {
        /// An HTTP/1.1 server.
        Http(HttpEmulator) = "http" => Transport::Tcp,
        /// A device that speaks OSC over UDP.
        Osc(OscEmulator) = "osc" => Transport::Udp,
        /// A device that answers datagrams.
        Udp(UdpEmulator) = "udp" => Transport::Udp,
        /// A server that answers lines of a TCP stream.
        Tcp(TcpEmulator) = "tcp" => Transport::Tcp,
        /// A WebSocket server, on any path.
        WebSocket(Dialogue) = "websocket" or "ws" => Transport::Tcp,
        /// An MQTT broker, which also answers by its rules.
        Mqtt(MqttEmulator) = "mqtt" => Transport::Tcp,
    }
}

keys! {
    /// An emulator in an experiment.
    struct EmulatorNode {
        /// What is played.
        emulator: Emulator => required().params_only().fresh(|| json!({
            "name": "API",
            "protocol": "http",
            "bind": EMULATOR_BIND,
            "routes": [{ "path": "/*", "responses": [{ "body": "{\"ok\":true}" }] }],
        })),
    }

    /// A change to an emulator.
    struct EmulatorState {
        /// The id of the `emulator` node.
        emulator: String => required().fresh(|| "".into()),
        /// Whether it is held down, whatever its `outage` says.
        down: bool => or(false),
        /// What an HTTP emulator does with a request while it is held down.
        fault: Fault => or(Fault::Unavailable),
        /// What is added to the delay of every answer from now on.
        delay_ms: u64 => or(0).within(0, LONGEST_PAUSE_MS).written_out(false),
    }

    /// Emulators that are kept for later.
    struct Library {
        /// The version of the format, which is 1.
        version: u64 => required().within(1, 1)
            .else_raise(|it| codes::doc_version_unsupported(it.found, it.max)),
        /// The emulators.
        emulators: List<LibraryEntry> => required(),
    }

    /// An emulator in a library.
    struct LibraryEntry {
        /// What it is chosen by.
        id: String => required(),
        /// What it is for.
        note: String => or(String::new()),
        /// What is played.
        emulator: Emulator => required(),
    }

    /// What every emulator has.
    struct EmulatorKeys {
        /// What reports call it.
        name: String => required().within(0, 120).else_raise(too_long),
        /// The `IP:port` to listen on.
        bind: String => required(),
        /// A schedule on which it goes down.
        outage: Outage,
    }

    /// Up, then down, and so on.
    struct Outage {
        /// How long it is up each time.
        up_ms: u64 => required().within(10, LONGEST_OUTAGE_MS).fresh(|| 5000.into()),
        /// How long it is down each time.
        down_ms: u64 => required().within(10, LONGEST_OUTAGE_MS).fresh(|| 2000.into()),
        /// What an HTTP emulator does with a request while it is down.
        fault: Fault => or(Fault::Unavailable),
    }

    /// The wait before an answer.
    struct Timing {
        /// How long the answer waits.
        delay_ms: u64 => or(0).within(0, LONGEST_PAUSE_MS),
        /// The most that is added to that, at random.
        jitter_ms: u64 => or(0).within(0, LONGEST_PAUSE_MS),
    }

    /// The routes of an HTTP emulator.
    struct HttpEmulator {
        /// The requests that it knows.
        routes: List<Route> => or(Vec::new()).within(0, MOST_RULES).else_raise(too_many_rules),
        /// The answer to any other request, instead of 404.
        fallback: Response,
    }

    /// Requests, and their answers.
    struct Route with matching: RequestMatching {
        /// The path, in which `:name` takes one part and a last `*` all the rest.
        path: ParamText => required(),
        /// `sequence` stays on the last response, `cycle` begins again, `random` draws by weight.
        order: Order => or(Order::Sequence),
        /// The answers.
        responses: List<Response> => required().within(1, 16)
            .else_raise(|it| match it.found.as_str() {
                "0" => codes::emulator_response_required(),
                _ => codes::emulator_responses_too_many(it.max),
            }),
    }

    /// An HTTP response.
    struct Response with timing: Timing {
        /// The HTTP status.
        status: u64 => or(200).within(100, 599),
        /// Pairs of name and value, or a map. Without a `Content-Type`, the body decides it.
        headers: Headers<ParamText, ReplyText> => or(Headers::default()).within(0, 32)
            .else_raise(|it| codes::emulator_headers_too_many(it.max)),
        /// The body.
        body: ReplyText => or("".into()),
        /// Instead of answering: stays silent, resets the connection, or sends half the body.
        fault: ResponseFault => or(ResponseFault::None),
        /// Its share of the answers, in random order.
        weight: u64 => or(1).within(0, u32::MAX.into()),
    }

    /// Where the reply to a datagram goes.
    struct Returning with timing: Timing {
        /// The `IP:port` that gets the reply, instead of the sender.
        to: ParamText => or("".into()),
    }

    /// The rules of an OSC emulator.
    struct OscEmulator {
        /// The messages that it knows.
        rules: List<OscRule> => or(Vec::new()).within(0, MOST_RULES).else_raise(too_many_rules),
    }

    /// OSC messages, and their answer.
    struct OscRule with matching: OscMatching, returning: Returning {
        /// The answer.
        reply: OscAnswer,
    }

    /// An OSC message that an emulator sends.
    struct OscAnswer {
        /// The OSC address.
        address: ReplyText => required().fresh(|| "/pong".into()),
        /// The arguments.
        args: List<AnswerArgument> => or(Vec::new()).within(0, 16)
            .else_raise(|it| codes::emulator_args_too_many(it.max)),
    }

    /// An argument that an emulator sends.
    struct AnswerArgument {
        /// What the value is turned into once it is filled in.
        r#type: OscType => required(),
        /// The value, as text: a `blob` in hex, and empty for the type's zero.
        value: ReplyText => or("".into()),
    }

    /// The rules of a UDP emulator.
    struct UdpEmulator {
        /// The datagrams that it knows.
        rules: List<UdpRule> => or(Vec::new()).within(0, MOST_RULES).else_raise(too_many_rules),
    }

    /// Datagrams, and their answer.
    struct UdpRule with matching: Matching, returning: Returning {
        /// The answer.
        reply: Answer,
    }

    /// The bytes that an emulator sends.
    struct Answer by kind {
        /// How they are written. Over WebSocket, `hex` makes a binary message.
        kind: Spelling => required(),
        /// The text.
        text: ReplyText => only(&[Spelling::Text]).required(),
        /// The bytes in hex.
        hex: ReplyText => only(&[Spelling::Hex]).required(),
    }

    /// The rules of a TCP emulator.
    struct TcpEmulator with dialogue: Dialogue {
        /// What ends a message, and is added to the greeting and to each reply.
        delimiter: Delimiter => or(Delimiter::Lf),
    }

    /// What is said on each connection.
    struct Dialogue {
        /// What a client is sent when it connects.
        greeting: ReplyText => or("".into()),
        /// The messages that it knows.
        rules: List<DialogueRule> => or(Vec::new()).within(0, MOST_RULES)
            .else_raise(too_many_rules),
    }

    /// Messages on a connection, and their answer.
    struct DialogueRule with matching: Matching, timing: Timing {
        /// The answer.
        reply: Answer,
        /// Whether to hang up after it.
        close: bool => or(false),
    }

    /// The content and the rules of a broker.
    struct MqttEmulator {
        /// The name that clients must log in with; if empty, any client is let in.
        username: ParamText => or("".into()),
        /// The password that goes with it.
        password: ParamText => or("".into()),
        /// The messages that it holds from the start.
        retained: List<Retained> => or(Vec::new()).within(0, MOST_RULES).else_raise(too_many_rules),
        /// The messages that it answers, besides passing them on.
        rules: List<MqttRule> => or(Vec::new()).within(0, MOST_RULES).else_raise(too_many_rules),
    }

    /// A message that a broker holds.
    struct Retained {
        /// The topic, without wildcards.
        topic: ParamText => required(),
        /// The message.
        payload: ParamText => or("".into()),
        /// The quality of service.
        qos: u64 => or(0).within(0, 2),
    }

    /// MQTT messages, and their answer.
    struct MqttRule with matching: Matching, timing: Timing {
        /// The topic filter, in which `+` is one level and `#` all the rest.
        topic: ParamText => required(),
        /// The answer.
        reply: MqttAnswer,
    }

    /// A message that a broker publishes.
    struct MqttAnswer {
        /// The topic, without wildcards.
        topic: ReplyText => required().fresh(|| "trial/state".into()),
        /// The message.
        payload: ReplyText => or("".into()),
        /// The quality of service.
        qos: u64 => or(0).within(0, 2),
        /// Whether the broker keeps it for later subscribers.
        retain: bool => or(false),
    }
}
